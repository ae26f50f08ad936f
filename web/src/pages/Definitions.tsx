import { Card, Form, Input, Select, Table, Tabs } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";
import type { Schemas } from "../api/client";
import { useDefinitions } from "../api/definitions";
import { live, useFilters } from "../api/hooks";
import { useRole } from "../api/session";
import { kinds } from "../editor/templates";
import { useWord } from "../i18n";
import { Heading, Nothing } from "../ui/bits";
import { Ask } from "../ui/forms";
import { Loaded } from "../ui/Loaded";
import { definitionPath } from "../ui/paths";
import { When } from "../ui/time";
import { Canary } from "./definitions/Canary";

export default function Definitions() {
  const { t } = useTranslation();
  const word = useWord();
  const navigate = useNavigate();
  const editor = useRole("editor");
  const [{ kind }, setFilters] = useFilters("kind");
  const [sought, setSought] = useState("");
  const definitions = useDefinitions({ refetchInterval: 5 * live });
  const fits = (one: Schemas["Definition"]) =>
    (!kind || one.kind === kind) && one.name.toLowerCase().includes(sought.trim().toLowerCase());
  const search = (
    <Input
      allowClear
      aria-label={t("Find by name")}
      placeholder={t("Find by name")}
      value={sought}
      onChange={({ target }) => setSought(target.value)}
    />
  );
  const create = (
    <Ask<{ kind: string; name: string }>
      label={t("New definition")}
      button={{ type: "primary" }}
      initial={{ kind: kind ?? "flow" }}
      submit={async ({ kind, name }) => navigate(`${definitionPath(kind, name.trim())}?new`)}
    >
      <Form.Item name="kind" label={t("Kind")}>
        <Select options={kinds.map((value) => ({ value, label: word(value) }))} />
      </Form.Item>
      <Form.Item
        name="name"
        label={t("Name")}
        rules={[{ required: true, whitespace: true, pattern: /^[^/]+$/, message: t("Give a name without a slash.") }]}
      >
        <Input autoFocus />
      </Form.Item>
    </Ask>
  );
  return (
    <>
      <Heading extra={editor && create}>{t("Definitions")}</Heading>
      <Canary />
      <Card size="small">
        <Tabs
          tabBarExtraContent={search}
          activeKey={kind ?? "all"}
          onChange={(key) => setFilters({ kind: key === "all" ? undefined : key })}
          items={["all", ...kinds].map((key) => ({ key, label: word(key) }))}
        />
        <Loaded query={definitions}>
          {(all) => (
            <Table
              size="small"
              dataSource={all.filter(fits)}
              rowKey={({ kind, name }) => `${kind}/${name}`}
              pagination={{ pageSize: 50, hideOnSinglePage: true, showSizeChanger: false }}
              locale={{ emptyText: <Nothing text={all.length ? t("No definition matches.") : t("Nothing is saved yet.")} /> }}
              columns={[
                { title: t("Name"), render: (_, { kind, name }) => <Link to={definitionPath(kind, name)}>{name}</Link> },
                { title: t("Kind"), render: (_, { kind }) => word(kind) },
                { title: t("Version"), dataIndex: "version" },
                { title: t("By"), dataIndex: "by" },
                { title: t("Updated"), render: (_, { at }) => <When at={at} /> },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
