import { Card, Select, Tabs } from "antd";
import { useTranslation } from "react-i18next";
import { api } from "../api/client";
import { useNames } from "../api/definitions";
import { useFilters, usePages } from "../api/hooks";
import { useRole } from "../api/session";
import { Heading, Nothing } from "../ui/bits";
import { Loaded } from "../ui/Loaded";
import { Blocklist } from "./notifications/Blocklist";
import { Inbox } from "./notifications/Inbox";
import { ChannelTest, Preview } from "./notifications/Rehearse";
import { RunTable } from "./run/RunTable";

export default function Notifications() {
  const { t } = useTranslation();
  const [{ tab }, setFilters] = useFilters("tab");
  const editor = useRole("editor");
  const tabs = [
    { key: "sent", label: t("Sent"), children: <Sent /> },
    { key: "inbox", label: t("Inbox"), children: <Inbox /> },
    { key: "blocklist", label: t("Blocklist"), children: <Blocklist /> },
    { key: "preview", label: t("Preview"), children: <Preview /> },
    ...(editor ? [{ key: "test", label: t("Channel test"), children: <ChannelTest /> }] : []),
  ];
  return (
    <>
      <Heading>{t("Notifications")}</Heading>
      <Card size="small">
        <Tabs destroyOnHidden activeKey={tab ?? "sent"} onChange={(tab) => setFilters({ tab })} items={tabs} />
      </Card>
    </>
  );
}

function Sent() {
  const { t } = useTranslation();
  const { query, options } = useNames("notification");
  const [{ name = options[0]?.value }, setFilters] = useFilters("name");
  if (!name) return <Loaded query={query}>{() => <Nothing text={t("No notification is defined yet.")} />}</Loaded>;
  return (
    <div className="stack">
      <Select
        showSearch
        aria-label={t("Notification")}
        value={name}
        options={options}
        onChange={(name) => setFilters({ name })}
        style={{ width: 280 }}
      />
      <SentAs name={name} />
    </div>
  );
}

function SentAs({ name }: { name: string }) {
  return (
    <RunTable
      query={usePages(["runs", { name }], (cursor) => api.GET("/api/v1/runs", { params: { query: { name, cursor } } }))}
    />
  );
}
