import dayjs from "dayjs";
import "dayjs/locale/zh-cn";
import i18next from "i18next";
import { useCallback } from "react";
import { initReactI18next, useTranslation } from "react-i18next";
import editor from "./zh-editor.json";
import pages from "./zh.json";

// The English text is the key, so a text without a translation is a type error.
const zh = { ...pages, ...editor };
export type Text = keyof typeof zh;

declare module "i18next" {
  interface CustomTypeOptions {
    resources: { translation: typeof zh };
    keySeparator: false;
    nsSeparator: false;
  }
}

export type Language = "en" | "zh-CN";

i18next.on("languageChanged", (language) => {
  document.documentElement.lang = language;
  dayjs.locale(language.toLowerCase());
});

void i18next.use(initReactI18next).init({
  lng: localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en"),
  resources: { "zh-CN": { translation: zh }, en: { translation: Object.fromEntries(Object.keys(zh).map((key) => [key, key])) } },
  keySeparator: false,
  nsSeparator: false,
  interpolation: { escapeValue: false, skipOnVariables: true }, // React escapes.
});

export function setLanguage(language: Language) {
  localStorage.setItem("language", language);
  void i18next.changeLanguage(language);
}

/** Translates a word of the API, such as a status. One that a later server adds stays as it is. */
export function useWord(): (word: string) => string {
  const { t } = useTranslation();
  return useCallback(
    (word) => {
      const text = word.replaceAll("_", " ");
      return Object.hasOwn(zh, text) ? t(text as Text) : text;
    },
    [t],
  );
}
