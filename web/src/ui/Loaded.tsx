import { Alert, Button, Result, Skeleton } from "antd";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { hasStatus } from "../api/client";
import { Unreachable } from "../api/reach";

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Shows a query's data, or that it is loading, or why it failed. Data that has gone stale stays, under a warning. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  const { t } = useTranslation();
  if (query.data !== undefined) {
    const error = query.error instanceof Unreachable ? null : query.error; // The shell says that once for the page.
    return (
      <>
        {error && <Alert type="warning" banner title={`${t("This may be out of date.")} ${error.message}`} />}
        {children(query.data)}
      </>
    );
  }
  if (!query.error) return <Skeleton active className="loading" />;
  const absent = hasStatus(query.error, 404);
  return (
    <Result
      status={absent ? "info" : "error"}
      title={absent ? t("Not found") : t("This could not be loaded")}
      subTitle={query.error.message}
      extra={<Button onClick={() => query.refetch()}>{t("Try again")}</Button>}
    />
  );
}
