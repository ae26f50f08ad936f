import { Card, Form, Input, Select, Tabs } from "antd";
import { useTranslation } from "react-i18next";
import { Link, useNavigate } from "react-router";
import { api, type Schemas } from "../api/client";
import { useFilters, usePages } from "../api/hooks";
import { useRole } from "../api/session";
import { kinds } from "../editor/templates";
import { useWord } from "../i18n";
import { definitionPath, Heading, When } from "../ui/bits";
import { Ask } from "../ui/forms";
import { PagedTable } from "../ui/PagedTable";
import { Canary } from "./definitions/Canary";

export default function Definitions() {
  const { t } = useTranslation();
  const word = useWord();
  const navigate = useNavigate();
  const editor = useRole("editor");
  const [{ kind }, setFilters] = useFilters("kind");
  const definitions = usePages(["definitions", kind], (cursor) =>
    api.GET("/api/v1/definitions", { params: { query: { kind, cursor } } }),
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
          activeKey={kind ?? "all"}
          onChange={(key) => setFilters({ kind: key === "all" ? undefined : key })}
          items={["all", ...kinds].map((key) => ({ key, label: word(key) }))}
        />
        <PagedTable<Schemas["Definition"]>
          query={definitions}
          rowKey={({ kind, name }) => `${kind}/${name}`}
          empty={t("Nothing is saved yet.")}
          columns={[
            { title: t("Name"), render: (_, { kind, name }) => <Link to={definitionPath(kind, name)}>{name}</Link> },
            { title: t("Kind"), render: (_, { kind }) => word(kind) },
            { title: t("Version"), dataIndex: "version" },
            { title: t("By"), dataIndex: "by" },
            { title: t("Updated"), render: (_, { at }) => <When at={at} /> },
          ]}
        />
      </Card>
    </>
  );
}
