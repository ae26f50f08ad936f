import { Card, Flex, Form, InputNumber, Table } from "antd";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import { useCanary } from "../../api/canary";
import { api, type Schemas } from "../../api/client";
import { live } from "../../api/hooks";
import { useRole } from "../../api/session";
import { Status } from "../../ui/bits";
import { Ask } from "../../ui/forms";
import { Loaded } from "../../ui/Loaded";
import { definitionPath } from "../../ui/paths";
import { When } from "../../ui/time";

/** The canary in progress, if there is one. */
export function Canary() {
  const query = useCanary(live);
  return !query.isPending && <Loaded query={query}>{(canary) => canary && <Progress {...canary} />}</Loaded>;
}

function Progress({ mark, share, by, at, definitions, outcomes, sampled }: Schemas["Canary"]) {
  const { t } = useTranslation();
  const editor = useRole("editor");
  // A change of vars shows in the runs of definitions that are not themselves on trial.
  const rows = new Map<string, Pick<Schemas["CanaryMember"], "kind" | "name"> & Partial<Schemas["CanaryMember"]>>();
  for (const row of [...outcomes, ...definitions]) rows.set(`${row.kind}/${row.name}`, row);
  const column = (side: "stable" | "canary", title: string) => ({
    title,
    width: "38%",
    render: (_: unknown, row: { kind: string; name: string; stable?: number; canary?: number }) => (
      <Outcomes
        version={row[side]}
        of={outcomes.filter((one) => one.side === side && one.kind === row.kind && one.name === row.name)}
      />
    ),
  });
  const onTrial = (
    <p className="text">
      <strong>{definitions.map(({ name, canary }) => `${name} v${canary}`).join(", ")}</strong>
    </p>
  );
  const controls = (
    <Flex gap={8}>
      <Ask<{ share: number }>
        label={t("Change the share")}
        button={{ size: "small" }}
        initial={{ share }}
        submit={({ share }) => api.PUT("/api/v1/canary", { body: { share, mark } })}
      >
        {onTrial}
        <Form.Item name="share" label={t("Share of keys")} rules={[{ required: true }]}>
          <InputNumber min={1} max={99} precision={0} suffix="%" />
        </Form.Item>
      </Ask>
      <Ask
        label={t("Abort")}
        button={{ size: "small", danger: true }}
        submit={() => api.POST("/api/v1/canary/abort", { body: { mark } })}
      >
        {onTrial}
        {t("All keys go back to the stable versions, and new definitions are deleted.")}
      </Ask>
      <Ask
        label={t("Promote")}
        button={{ size: "small", type: "primary" }}
        submit={() => api.POST("/api/v1/canary/promote", { body: { mark } })}
      >
        {onTrial}
        {t("All keys get the new versions.")}
      </Ask>
    </Flex>
  );
  return (
    <Card size="small" title={t("A canary has {{share}}% of keys", { share })} extra={editor && controls}>
      <Table
        size="small"
        pagination={false}
        dataSource={[...rows.values()]}
        rowKey={({ kind, name }) => `${kind}/${name}`}
        columns={[
          { title: t("Definition"), render: (_, { kind, name }) => <Link to={definitionPath(kind, name)}>{name}</Link> },
          column("stable", t("Stable")),
          column("canary", t("Canary")),
        ]}
        footer={() => (
          <span className="quiet">
            {by} · <When at={at} /> {sampled && `· ${t("Only the newest runs are counted.")}`}
          </span>
        )}
      />
    </Card>
  );
}

function Outcomes({ version, of }: { version?: number; of: Schemas["CanaryOutcome"][] }) {
  const { t } = useTranslation();
  const total = of.reduce((sum, { runs }) => sum + runs, 0);
  const counts = new Map<string, number>();
  for (const [status, n] of of.flatMap(({ statuses }) => Object.entries(statuses)))
    counts.set(status, (counts.get(status) ?? 0) + n);
  return (
    <Flex gap="4px 12px" wrap>
      {!!version && <strong>v{version}</strong>}
      {!total && <span className="quiet">{t("No runs yet")}</span>}
      {[...counts].map(([status, n]) => (
        <span key={status}>
          <Status of={status} /> {n} <span className="quiet">({Number(((100 * n) / total).toFixed(1))}%)</span>
        </span>
      ))}
    </Flex>
  );
}
