import { MoonOutlined, SunOutlined } from "@ant-design/icons";
import { Button } from "antd";
import { useTranslation } from "react-i18next";
import { setLanguage } from "../i18n";
import { useDark } from "./Theme";

export function Preferences() {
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
