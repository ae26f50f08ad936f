import { useQuery } from "@tanstack/react-query";
import { Badge, Card, Checkbox, Flex, Select, Table } from "antd";
import { useTranslation } from "react-i18next";
import { Link, useParams } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { live, useFilters, usePages } from "../api/hooks";
import { Graph, type Look } from "../graph/Graph";
import { useGraph } from "../graph/useGraph";
import { Heading, Status } from "../ui/bits";
import { Loaded } from "../ui/Loaded";
import { PagedTable } from "../ui/PagedTable";
import { definitionPath, entityPath } from "../ui/paths";
import { duration, When } from "../ui/time";

type Count = Schemas["StateCount"];

export default function Machine() {
  const { t } = useTranslation();
  const { name = "" } = useParams();
  const [{ state, overdue }, setFilters] = useFilters("state", "overdue");
  const path = { name };
  const counts = useQuery({
    queryKey: ["counts", name],
    queryFn: () => body(api.GET("/api/v1/counts/{name}", { params: { path, query: { since: "1h" } } })),
    refetchInterval: live,
  });
  const states = counts.data?.states ?? [];
  const entities = usePages(["entities", name, state, overdue], (cursor) =>
    api.GET("/api/v1/machines/{name}", { params: { path, query: { state, overdue: overdue ? "true" : undefined, cursor } } }),
  );

  const look = (count?: Count): Look =>
    count
      ? {
          lit: count.state === state,
          tone: count.overdue ? "warning" : count.entities ? "processing" : "default",
          badge: <Badge count={count.entities} overflowCount={999_999} color="var(--ant-color-primary)" />,
          detail: [count.overdue && t("{{n}} overdue", { n: count.overdue }), t("{{in}} in · {{out}} out", count)]
            .filter(Boolean)
            .join(" · "),
        }
      : {};
  const filters = (
    <Flex gap={12} align="center">
      <Checkbox checked={!!overdue} onChange={({ target }) => setFilters({ overdue: target.checked ? "true" : undefined })}>
        {t("Overdue")}
      </Checkbox>
      <Select
        allowClear
        showSearch={{ optionFilterProp: ["value", "label"] }}
        size="small"
        aria-label={t("State")}
        placeholder={t("State")}
        value={state}
        options={states.map(({ state, label }) => ({ value: state, label: label ?? state }))}
        onChange={(state) => setFilters({ state })}
        style={{ width: 170 }}
      />
    </Flex>
  );
  return (
    <>
      <Heading extra={<Link to={definitionPath("machine", name)}>{t("Definition")}</Link>}>{name}</Heading>
      <div className="columns wide-first">
        <Card
          size="small"
          title={t("States, with their flow in the last hour")}
          extra={<span className="quiet">{t("Point at a state to see its events")}</span>}
        >
          <Loaded query={useGraph("machine", name)}>
            {(graph) => (
              <Graph
                drawing={graph}
                height="max(520px, 100vh - 190px)"
                look={({ id }) => look(states.find((count) => count.state === id))}
                onPick={({ id }) => setFilters({ state: id === state || id.startsWith("/") ? undefined : id })}
              />
            )}
          </Loaded>
        </Card>
        <Card size="small" title={t("Entities")} extra={filters}>
          <PagedTable<Schemas["Entity"]>
            query={entities}
            rowKey="key"
            empty={t("No entity matches.")}
            scroll={{ y: "max(448px, 100vh - 262px)" }}
            columns={[
              { title: t("Key"), ellipsis: true, render: (_, { key }) => <Link to={entityPath(name, key)}>{key}</Link> },
              {
                title: t("State"),
                render: (_, entity) => (
                  <>
                    {entity.label ?? entity.state} {entity.overdue && <Status of="overdue" />}
                  </>
                ),
              },
              { title: t("Since"), width: 140, render: (_, { since }) => <When at={since} /> },
            ]}
          />
        </Card>
      </div>
      <Card size="small" title={t("The last hour")}>
        <Loaded query={counts}>{() => <Counts states={states} />}</Loaded>
      </Card>
    </>
  );
}

function Counts({ states }: { states: Count[] }) {
  const { t } = useTranslation();
  const number = (title: string, dataIndex: keyof Count) => ({ title, dataIndex, align: "right" as const });
  return (
    <Table<Count>
      size="small"
      rowKey="state"
      pagination={false}
      dataSource={states}
      columns={[
        {
          title: t("State"),
          render: (_, { state, label, path }) => (
            <span style={{ paddingLeft: 18 * (path.length - 1) }}>
              {label} <span className="quiet">{state}</span>
            </span>
          ),
        },
        number(t("Entities"), "entities"),
        number(t("Overdue"), "overdue"),
        number(t("In"), "in"),
        number(t("Out"), "out"),
        number(t("Rejected events"), "rejected"),
        { ...number(t("Mean stay"), "mean_ms"), render: (_, count) => (count.out ? duration(count.mean_ms) : "–") },
      ]}
    />
  );
}
