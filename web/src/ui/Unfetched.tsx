import { Button, Result } from "antd";
import { useEffect, type ComponentType } from "react";
import { useTranslation } from "react-i18next";
import { send, useAway } from "../api/reach";

/** Returns what to show for a page whose code did not come. A browser remembers a failed import, so only a reload helps. */
export function standIn(): Promise<ComponentType> {
  // If the server is there, the fault may last, and reloading unasked would never end.
  return send("/api/v1/session").then(
    () => Unfetched,
    () => ReloadsOnReturn,
  );
}

function ReloadsOnReturn() {
  const away = useAway();
  useEffect(() => {
    if (!away) location.reload();
  }, [away]);
  return <Unfetched />;
}

function Unfetched() {
  const { t } = useTranslation();
  const away = useAway();
  return (
    <Result
      status="error"
      title={t("This could not be loaded")}
      extra={!away && <Button onClick={() => location.reload()}>{t("Try again")}</Button>}
    />
  );
}
