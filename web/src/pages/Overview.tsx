import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Alert, Card, Segmented } from "antd";
import type { CSSProperties } from "react";
import { useTranslation } from "react-i18next";
import { api, body, type Schemas } from "../api/client";
import { live, useFilters } from "../api/hooks";
import { Heading } from "../ui/bits";
import { Loaded } from "../ui/Loaded";
import { duration, When } from "../ui/time";
import { Chart } from "./overview/Chart";
import { Cluster } from "./overview/Cluster";
import { NeedsPerson } from "./overview/NeedsPerson";

export default function Overview() {
  const { t } = useTranslation();
  const [{ since = "15m" }, setFilters] = useFilters("since");
  const overview = useQuery({
    queryKey: ["overview", since],
    queryFn: () => body(api.GET("/api/v1/overview", { params: { query: { since } } })),
    refetchInterval: live,
    placeholderData: keepPreviousData,
  });
  const range = (
    <Segmented
      aria-label={t("Time range")}
      value={since}
      options={["15m", "1h", "6h", "1d", "7d"]}
      onChange={(since) => setFilters({ since })}
    />
  );
  return (
    <>
      <Heading extra={range}>{t("Overview")}</Heading>
      <Loaded query={overview}>
        {(data) => (
          <>
            {data.alerts.map((alert) => (
              <Alert
                key={alert.name}
                type="error"
                showIcon
                title={`${alert.name}: ${alert.summary ?? alert.value}`}
                action={<When at={alert.since} />}
              />
            ))}
            <NeedsPerson piles={data.needs_person} />
            <Charts series={data.series} minutes={data.bucket_ms / 60_000} />
            <Cluster backlogs={data.backlogs} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Charts({ series, minutes }: { series: Schemas["Point"][]; minutes: number }) {
  const { t } = useTranslation();
  const line = (name: string, value: (point: Schemas["Point"]) => number | null) => ({
    name,
    data: series.map((point) => [point.at, value(point)] as [string, number | null]),
  });
  const failureRate = ({ failed, undone, succeeded }: Schemas["Point"]) =>
    failed + undone + succeeded ? (100 * (failed + undone)) / (failed + undone + succeeded) : null;
  const rounded = (n: number) => String(Number(n.toFixed(1)));
  return (
    <div className="columns" style={{ "--least": "300px" } as CSSProperties}>
      <Card size="small" title={t("Per minute")}>
        <Chart
          format={rounded}
          lines={[line(t("Events"), (p) => p.events / minutes), line(t("Runs"), (p) => p.started / minutes)]}
        />
      </Card>
      <Card size="small" title={t("Failure rate")}>
        <Chart format={(n) => `${rounded(n)}%`} lines={[line(t("Failure rate"), failureRate)]} alarming />
      </Card>
      <Card size="small" title={t("Mean time of a run")}>
        <Chart format={duration} lines={[line(t("Mean time of a run"), (p) => (p.succeeded ? p.mean_ms : null))]} />
      </Card>
    </div>
  );
}
