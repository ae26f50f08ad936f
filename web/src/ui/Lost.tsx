import { Button, Result } from "antd";
import { useTranslation } from "react-i18next";
import { useRouteError } from "react-router";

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
