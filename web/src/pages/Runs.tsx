import { AutoComplete, Card, Flex, Input, Select } from "antd";
import { useState, type Key } from "react";
import { useTranslation } from "react-i18next";
import { useLocation } from "react-router";
import { api, type Schemas } from "../api/client";
import { useNames } from "../api/definitions";
import { useFilters, usePages } from "../api/hooks";
import { useRole } from "../api/session";
import { useWord } from "../i18n";
import { Heading } from "../ui/bits";
import { BulkOperations } from "./run/Operations";
import { RunTable, type RunFilter } from "./run/RunTable";

const statuses: Schemas["Run"]["status"][] = [
  "running",
  "waiting",
  "paused",
  "failed",
  "succeeded",
  "undone",
  "cancelled",
  "suppressed",
  "expired",
];

export default function RunsPage() {
  // Picks, dialogs and typed text belong to one filter, however it comes to change.
  return <Runs key={useLocation().search} />;
}

function Runs() {
  const { t } = useTranslation();
  const word = useWord();
  const [filters, narrow] = useFilters("name", "status", "key", "awaits");
  const filter = filters as RunFilter;
  const [ids, setIds] = useState<Key[]>([]);
  const operator = useRole("operator");
  const names = useNames("flow", "machine", "notification").options;
  const runs = usePages(["runs", filter], (cursor) => api.GET("/api/v1/runs", { params: { query: { ...filter, cursor } } }));
  // A run that has left the list is no longer picked.
  const picked = runs.data?.pages.flatMap(({ items }) => items.filter(({ id }) => ids.includes(id))) ?? [];
  return (
    <>
      <Heading extra={operator && <BulkOperations picked={picked} filter={filter} onDone={() => setIds([])} />}>
        {t("Runs")}
      </Heading>
      <Flex gap={8} wrap>
        <AutoComplete
          backfill
          options={names}
          defaultValue={filter.name}
          showSearch={{ filterOption: true }}
          onSelect={(name) => narrow({ name })}
        >
          <Input.Search
            allowClear
            aria-label={t("Name")}
            placeholder={t("Name")}
            onSearch={(name) => narrow({ name })}
            style={{ width: 240 }}
          />
        </AutoComplete>
        <Select
          allowClear
          aria-label={t("Status")}
          placeholder={t("Status")}
          value={filter.status}
          options={statuses.map((value) => ({ value, label: word(value) }))}
          onChange={(status) => narrow({ status })}
          style={{ width: 150 }}
        />
        <Input.Search
          allowClear
          aria-label={t("Key")}
          placeholder={t("Key")}
          defaultValue={filter.key}
          onSearch={(key) => narrow({ key })}
          style={{ width: 240 }}
        />
        <Select
          allowClear
          aria-label={t("Needs a person")}
          placeholder={t("Needs a person")}
          value={filter.awaits}
          options={[
            { value: "approval", label: t("Approvals") },
            { value: "ack", label: t("Unanswered notifications") },
          ]}
          onChange={(awaits) => narrow({ awaits })}
          style={{ width: 220 }}
        />
      </Flex>
      <Card size="small">
        <RunTable
          query={runs}
          rowSelection={operator ? { selectedRowKeys: picked.map((run) => run.id), onChange: setIds } : undefined}
        />
      </Card>
    </>
  );
}
