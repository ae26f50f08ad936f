import {
  ApartmentOutlined,
  BellOutlined,
  DashboardOutlined,
  EditOutlined,
  LogoutOutlined,
  PlayCircleOutlined,
  SafetyOutlined,
  SearchOutlined,
  WarningOutlined,
} from "@ant-design/icons";
import { Alert, Button, Flex, Input, Layout, Menu, Typography, type InputRef } from "antd";
import { useEffect, useRef } from "react";
import { useTranslation } from "react-i18next";
import { Link, Outlet, useLocation, useNavigate } from "react-router";
import { api } from "../api/client";
import { useChange } from "../api/hooks";
import { useAway } from "../api/reach";
import { useRole, useSession } from "../api/session";
import { useWord } from "../i18n";
import { Loaded } from "./Loaded";
import logo from "./logo.svg";
import { searchPath } from "./paths";
import { Preferences } from "./Preferences";
import { SignIn } from "./SignIn";

export function Shell() {
  const { t } = useTranslation();
  const word = useWord();
  const away = useAway();
  const signOut = useChange(() => api.DELETE("/api/v1/session").then(() => location.assign("/")));
  return (
    <Loaded query={useSession()}>
      {(session) =>
        session === null ? (
          <SignIn />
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
                  <Typography.Text type="secondary" className="who">
                    {session.name} · {word(session.role)}
                  </Typography.Text>
                  <Preferences />
                  <Button type="text" icon={<LogoutOutlined />} aria-label={t("Sign out")} onClick={() => signOut.mutate()} />
                </Flex>
              </header>
              {away && <Alert banner title={t("The server cannot be reached. This page will catch up when it is back.")} />}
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
        selectedKeys={[`/${useLocation().pathname.split("/")[1]}`]}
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
        if (value.trim() && !nativeEvent.isComposing) void navigate(searchPath(value.trim()));
      }}
    />
  );
}
