import { useQuery } from "@tanstack/react-query";
import { Alert, Card, Descriptions, Form, Select, Tag } from "antd";
import { useTranslation } from "react-i18next";
import { Link, useParams } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { live, useFilters } from "../api/hooks";
import { optionalJSON } from "../api/json";
import { useRole } from "../api/session";
import { useWord } from "../i18n";
import { Heading, RunLink, Status } from "../ui/bits";
import { Json } from "../ui/Code";
import { Ask, JsonField } from "../ui/forms";
import { Loaded } from "../ui/Loaded";
import { machinePath, searchPath } from "../ui/paths";
import { When } from "../ui/time";
import { Moves, newestMoves } from "./entity/Moves";

type Detail = Schemas["EntityDetail"];

export default function Entity() {
  const { t } = useTranslation();
  const { name = "" } = useParams();
  const [{ key = "" }] = useFilters("key");
  const operator = useRole("operator");
  const query = useQuery({
    queryKey: ["entity", name, key],
    queryFn: () =>
      body(
        api.GET("/api/v1/machines/{name}/{key}", {
          params: { path: { name, key }, query: { newest: true, limit: newestMoves } },
        }),
      ),
    refetchInterval: live,
  });
  return (
    <Loaded query={query}>
      {(entity) => {
        const actions = (
          <>
            <Link to={searchPath(key)} style={{ alignSelf: "center" }}>
              {t("Whole story")}
            </Link>
            {operator && <SendEvent machine={name} entity={entity} />}
          </>
        );
        return (
          <>
            <Heading extra={actions}>
              <Link to={machinePath(name)}>{name}</Link> {key} <Tag color="processing">{entity.label ?? entity.state}</Tag>
              {entity.overdue && <Status of="overdue" />}
            </Heading>
            {entity.blocked_by && (
              <Alert
                showIcon
                type="error"
                title={t("A step has failed, and later steps wait for it.")}
                action={<RunLink id={entity.blocked_by} />}
              />
            )}
            <div className="columns">
              <div className="stack">
                <Card size="small">
                  <Facts entity={entity} />
                </Card>
                <Card size="small" title={t("Data")}>
                  <Json value={entity.data} />
                </Card>
              </div>
              <Card size="small" title={t("History, newest first")}>
                <Moves key={`${name}/${key}`} path={{ name, key }} newest={entity} />
              </Card>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function Facts({ entity }: { entity: Detail }) {
  const { t } = useTranslation();
  const word = useWord();
  const facts = [
    { label: t("State"), children: entity.path.join(" › ") },
    { label: t("Since"), children: <When at={entity.since} /> },
    ...Object.entries(entity.views ?? {}).map(([audience, view]) => ({ label: `${t("View")} ${audience}`, children: view })),
    ...entity.timers.map((timer) => ({
      label: `${word(timer.kind)} (${timer.state})`,
      children: <When at={timer.at} />,
    })),
    ...entity.held.map((held) => ({ label: t("Held event"), children: held.type })),
    ...(entity.run ? [{ label: t("Steps under way"), children: <RunLink id={entity.run} /> }] : []),
    { label: t("Takes now"), children: entity.allowed.join(", ") || "–" },
  ];
  return <Descriptions size="small" column={1} items={facts} />;
}

function SendEvent({ machine, entity }: { machine: string; entity: Detail }) {
  const { t } = useTranslation();
  const send = ({ type, data }: { type: string; data?: string }) =>
    api.POST("/api/v1/machines/{name}/{key}", {
      params: { path: { name: machine, key: entity.key } },
      body: { type, data: optionalJSON(data) ?? {}, from: entity.state },
    });
  return (
    <Ask label={t("Send event")} button={{ type: "primary", disabled: !entity.allowed.length }} submit={send}>
      <p className="text">{t("{{key}} is in the state {{state}}.", { key: entity.key, state: entity.label ?? entity.state })}</p>
      <Form.Item name="type" label={t("Event")} rules={[{ required: true }]}>
        <Select options={entity.allowed.map((value) => ({ value }))} />
      </Form.Item>
      <JsonField name="data" label={t("Data")} example="{}" />
    </Ask>
  );
}
