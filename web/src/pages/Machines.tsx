import { Card } from "antd";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import { api, type Schemas } from "../api/client";
import { usePages } from "../api/hooks";
import { Heading } from "../ui/bits";
import { PagedTable } from "../ui/PagedTable";
import { machinePath } from "../ui/paths";

export default function Machines() {
  const { t } = useTranslation();
  const machines = usePages(["machines"], (cursor) => api.GET("/api/v1/machines", { params: { query: { cursor } } }));
  return (
    <>
      <Heading>{t("Machines")}</Heading>
      <Card size="small">
        <PagedTable<Schemas["Machine"]>
          query={machines}
          rowKey="name"
          empty={t("No machine is defined yet.")}
          columns={[
            { title: t("Name"), width: 220, render: (_, { name }) => <Link to={machinePath(name)}>{name}</Link> },
            { title: t("Version"), dataIndex: "version", width: 100 },
            { title: t("States"), ellipsis: true, render: (_, { states }) => states.join(", ") },
          ]}
        />
      </Card>
    </>
  );
}
