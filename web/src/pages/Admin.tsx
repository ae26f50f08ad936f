import { App, Card, Form, Input, Result, Select, Typography } from "antd";
import { useTranslation } from "react-i18next";
import { api, body, type Schemas } from "../api/client";
import { useNames } from "../api/definitions";
import { usePages } from "../api/hooks";
import { useRole } from "../api/session";
import { useWord } from "../i18n";
import { Heading } from "../ui/bits";
import { Ask } from "../ui/forms";
import { PagedTable } from "../ui/PagedTable";
import { When } from "../ui/time";

const roles = ["sender", "worker", "viewer", "operator", "editor", "admin"];

export default function AdminPage() {
  const { t } = useTranslation();
  return useRole("admin") ? <Admin /> : <Result status="info" title={t("This page is for admins.")} />;
}

function Admin() {
  const { t } = useTranslation();
  const word = useWord();
  const tokens = usePages(["tokens"], (cursor) => api.GET("/api/v1/tokens", { params: { query: { cursor } } }));
  const audit = usePages(["audit"], (cursor) => api.GET("/api/v1/audit", { params: { query: { cursor } } }));
  return (
    <>
      <Heading>{t("Admin")}</Heading>
      <Card size="small" title={t("Tokens")} extra={<NewToken />}>
        <PagedTable<Schemas["Token"]>
          query={tokens}
          rowKey="id"
          empty={t("No token is stored.")}
          columns={[
            { title: t("Name"), dataIndex: "name" },
            { title: t("Role"), render: (_, { role }) => word(role) },
            { title: t("Actions"), render: (_, { actions }) => actions?.join(", ") },
            { title: t("Created"), render: (_, { created }) => <When at={created} /> },
            { title: t("By"), dataIndex: "by" },
            { title: t("Expires"), render: (_, { expires }) => (expires ? <When at={expires} /> : t("never")) },
            {
              width: 100,
              render: (_, { id, name }) => (
                <Ask
                  label={t("Revoke")}
                  button={{ size: "small", danger: true }}
                  submit={() => api.DELETE("/api/v1/tokens/{id}", { params: { path: { id } } })}
                >
                  {t("Whoever holds {{name}} loses access within seconds.", { name })}
                </Ask>
              ),
            },
          ]}
        />
      </Card>
      <Card size="small" title={t("Audit log")}>
        <PagedTable<Schemas["Audit"]>
          query={audit}
          rowKey={(row) => JSON.stringify(row)}
          empty={t("Nothing has been done yet.")}
          columns={[
            { title: t("Time"), width: 200, render: (_, { at }) => <When at={at} exact /> },
            { title: t("By"), dataIndex: "by", width: 150, ellipsis: true },
            { title: t("Action"), dataIndex: "action", width: 190 },
            { title: t("Target"), dataIndex: "target", ellipsis: true },
            { title: t("Detail"), dataIndex: "detail", ellipsis: true },
          ]}
        />
      </Card>
    </>
  );
}

function NewToken() {
  const { t } = useTranslation();
  const word = useWord();
  const { modal } = App.useApp();
  const create = async (values: Schemas["NewToken"]) => {
    const { token } = await body(api.POST("/api/v1/tokens", { body: { ...values, expires_in: values.expires_in || undefined } }));
    modal.success({
      title: t("Copy the token now: it is not shown again."),
      content: (
        <Typography.Text code copyable>
          {token}
        </Typography.Text>
      ),
    });
  };
  return (
    <Ask label={t("New token")} button={{ size: "small", type: "primary" }} initial={{ role: "viewer" }} submit={create}>
      <Form.Item name="name" label={t("Name")} rules={[{ required: true }]}>
        <Input autoFocus />
      </Form.Item>
      <Form.Item name="role" label={t("Role")}>
        <Select options={roles.map((value) => ({ value, label: word(value) }))} />
      </Form.Item>
      <ServedActions />
      <Form.Item name="expires_in" label={t("Expires after (optional)")}>
        <Input placeholder="90d" />
      </Form.Item>
    </Ask>
  );
}

/** Only a worker's token names actions. They may be new, since their worker announces them. */
function ServedActions() {
  const { t } = useTranslation();
  const role = Form.useWatch<string>("role");
  const { options } = useNames("action");
  if (role !== "worker") return null;
  return (
    <Form.Item name="actions" label={t("Actions that it may serve")} preserve={false} rules={[{ required: true }]}>
      <Select mode="tags" options={options} tokenSeparators={[",", "，"]} notFoundContent={null} />
    </Form.Item>
  );
}
