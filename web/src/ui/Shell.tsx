import {
  ApartmentOutlined,
  BellOutlined,
  DashboardOutlined,
  EditOutlined,
  LogoutOutlined,
  MoonOutlined,
  PlayCircleOutlined,
  SafetyOutlined,
  SearchOutlined,
  SunOutlined,
  WarningOutlined,
} from "@ant-design/icons";
import { Button, Flex, Input, Layout, Menu, Result, Typography, type InputRef } from "antd";
import { useEffect, useRef } from "react";
import { useTranslation } from "react-i18next";
import { Link, Outlet, useLocation, useNavigate, useRouteError } from "react-router";
import { api } from "../api/client";
import { useChange } from "../api/hooks";
import { useRole, useSession } from "../api/session";
import { setLanguage, useWord } from "../i18n";
import { Loaded } from "./Loaded";
import logo from "./logo.svg";
import { SignIn } from "./SignIn";
import { useDark } from "./Theme";

export function Shell() {
  const { t } = useTranslation();
  const word = useWord();
  const signOut = useChange(() => api.DELETE("/api/v1/session").then(() => location.assign("/")));
  return (
    <Loaded query={useSession()}>
      {(session) =>
        session === null ? (
          <SignIn preferences={<Preferences />} />
        ) : (
          <Layout className="shell">
            <Layout.Sider theme="light" width={184} breakpoint="lg" collapsedWidth={56}>
              <Link to="/" className="brand">
                <img src={logo} alt="" width={26} /> Baton
              </Link>
              <Navigation />
            </Layout.Sider>
            <Layout>
              <header className="top">
                <SearchBox />
                <Flex gap={4} align="center">
                  <Typography.Text type="secondary">
                    {session.name} · {word(session.role)}
                  </Typography.Text>
                  <Preferences />
                  <Button type="text" icon={<LogoutOutlined />} aria-label={t("Sign out")} onClick={() => signOut.mutate()} />
                </Flex>
              </header>
              <Layout.Content className="content">
                <Outlet />
              </Layout.Content>
            </Layout>
          </Layout>
        )
      }
    </Loaded>
  );
}

function Navigation() {
  const { t } = useTranslation();
  const admin = useRole("admin");
  const places = [
    { key: "/", icon: <DashboardOutlined />, name: t("Overview") },
    { key: "/runs", icon: <PlayCircleOutlined />, name: t("Runs") },
    { key: "/machines", icon: <ApartmentOutlined />, name: t("Machines") },
    { key: "/notifications", icon: <BellOutlined />, name: t("Notifications") },
    { key: "/dead-letters", icon: <WarningOutlined />, name: t("Dead letters") },
    { key: "/definitions", icon: <EditOutlined />, name: t("Definitions") },
    ...(admin ? [{ key: "/admin", icon: <SafetyOutlined />, name: t("Admin") }] : []),
  ];
  return (
    <nav>
      <Menu
        mode="inline"
        selectedKeys={["/" + useLocation().pathname.split("/")[1]]}
        items={places.map(({ key, icon, name }) => ({ key, icon, label: <Link to={key}>{name}</Link> }))}
      />
    </nav>
  );
}

/** "/" reaches it from anywhere but a field. */
function SearchBox() {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const input = useRef<InputRef>(null);
  useEffect(() => {
    const listen = (event: KeyboardEvent) => {
      if (event.key === "/" && !(event.target as HTMLElement).closest("input, textarea, [contenteditable]")) {
        event.preventDefault();
        input.current?.focus({ cursor: "all" });
      }
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
  return (
    <Input
      ref={input}
      type="search"
      className="search"
      prefix={<SearchOutlined />}
      suffix={<Typography.Text keyboard>/</Typography.Text>}
      aria-label={t("Search")}
      placeholder={t("Business key, event id or run id")}
      onPressEnter={({ currentTarget: { value }, nativeEvent }) => {
        if (value.trim() && !nativeEvent.isComposing) void navigate(`/search?${new URLSearchParams({ q: value.trim() })}`);
      }}
    />
  );
}

function Preferences() {
  const { t, i18n } = useTranslation();
  const [dark, setDark] = useDark();
  const english = i18n.language === "en";
  return (
    <>
      <Button type="text" onClick={() => setLanguage(english ? "zh-CN" : "en")}>
        {english ? "中文" : "English"}
      </Button>
      <Button
        type="text"
        icon={dark ? <SunOutlined /> : <MoonOutlined />}
        aria-label={dark ? t("Light theme") : t("Dark theme")}
        onClick={() => setDark(!dark)}
      />
    </>
  );
}

/** Stands in for a page that does not exist, or that has crashed. */
export function Lost() {
  const { t } = useTranslation();
  const error = useRouteError();
  return (
    <Result
      status="warning"
      title={error ? t("This page could not be shown") : t("There is no such page")}
      subTitle={error instanceof Error && error.message}
      extra={<Button href="/">{t("Overview")}</Button>}
    />
  );
}
