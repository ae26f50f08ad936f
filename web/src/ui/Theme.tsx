import { App, ConfigProvider, theme } from "antd";
import en from "antd/locale/en_US";
import zh from "antd/locale/zh_CN";
import { createContext, use, useEffect, useState, type ReactNode } from "react";
import { useTranslation } from "react-i18next";

const Dark = createContext<[boolean, (dark: boolean) => void]>([false, () => undefined]);

export const useDark = () => use(Dark);

const readableOnWhite = {
  colorSuccess: "#2b9a3e",
  colorSuccessBg: "#effaf0",
  colorSuccessBgHover: "#dcf4df",
  colorSuccessBorder: "#b0e0b7",
  colorWarning: "#cf7d00",
  colorError: "#d9363e",
};

function prefersDark(): boolean {
  const chosen = localStorage.getItem("theme");
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

export function Theme({ children }: { children: ReactNode }) {
  const [dark, setDark] = useState(prefersDark);
  const { i18n } = useTranslation();
  useEffect(() => {
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
  }, [dark]);
  const choose = (dark: boolean) => {
    localStorage.setItem("theme", dark ? "dark" : "light");
    setDark(dark);
  };
  return (
    <Dark value={[dark, choose]}>
      <ConfigProvider
        locale={i18n.language === "zh-CN" ? zh : en}
        button={{ autoInsertSpace: false }}
        theme={{
          algorithm: dark ? theme.darkAlgorithm : theme.defaultAlgorithm,
          token: {
            colorPrimary: dark ? "#7396ff" : "#2f5bea",
            colorLink: dark ? "#8aa6ff" : "#2f5bea",
            ...(dark ? {} : readableOnWhite),
          },
        }}
      >
        <App>{children}</App>
      </ConfigProvider>
    </Dark>
  );
}
