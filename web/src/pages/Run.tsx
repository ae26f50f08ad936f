import { Alert, Card, Descriptions, Flex, Tag } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, useParams } from "react-router";
import { api, type Schemas } from "../api/client";
import { useHistory, type Reading } from "../api/history";
import { useRole } from "../api/session";
import { useWord } from "../i18n";
import { Heading, RunLink, Status } from "../ui/bits";
import { Json } from "../ui/Code";
import { History } from "../ui/History";
import { Loaded } from "../ui/Loaded";
import { definitionPath, entityPath, searchPath } from "../ui/paths";
import { When } from "../ui/time";
import { Unread } from "../ui/Timeline";
import { RunOperations } from "./run/Operations";
import { RunGraph } from "./run/RunGraph";
import { Waiting } from "./run/RunTable";

export default function RunPage() {
  const { id = "" } = useParams();
  return <Run key={id} id={id} />;
}

const ended: Schemas["Run"]["status"][] = ["succeeded", "undone", "cancelled", "suppressed", "expired"];

function Run({ id }: { id: string }) {
  const history = useHistory<Schemas["RunDetail"]>(
    ["run", id],
    (query) => api.GET("/api/v1/runs/{id}", { params: { path: { id }, query } }),
    ({ status }) => !ended.includes(status),
  );
  return (
    <Loaded query={history.query}>
      {(parts) => {
        // Only the first page has the event, and the last has the newest status.
        const [first, last] = [parts[0]?.page, parts.at(-1)?.page];
        return (
          first &&
          last && <Detail run={{ ...last, event: first.event, payload: first.payload, caused: first.caused }} history={history} />
        );
      }}
    </Loaded>
  );
}

function Detail({ run, history }: { run: Schemas["RunDetail"]; history: Reading<Schemas["Entry"]> }) {
  const { t } = useTranslation();
  const operator = useRole("operator");
  const [step, setStep] = useState<string>();
  const shown = history.entries.filter((entry) => (step ? entry.step === step && !entry.flow : entry.outcome !== "joined"));
  const only = step && (
    <Tag closable onClose={() => setStep(undefined)}>
      {step}
    </Tag>
  );
  return (
    <>
      <Heading extra={operator && <RunOperations run={run} />}>
        {run.name} <Status of={run.status} />
      </Heading>
      <Situation run={run} />
      <Card size="small">
        <Facts run={run} />
      </Card>
      <div className="columns">
        <div className="stack">
          <RunGraph run={run} history={history.entries} onPick={setStep} />
          <Card size="small" title={t("Payload")}>
            <Json value={run.payload} />
          </Card>
        </div>
        <Card size="small" title={t("History")} extra={only}>
          <Unread of={history} />
          <History key={step} entries={shown} />
        </Card>
      </div>
    </>
  );
}

/** The answer to "why is it stuck?". */
function Situation({ run }: { run: Schemas["Run"] }) {
  const { t } = useTranslation();
  if (run.reason)
    return (
      <Alert showIcon type={run.status === "failed" ? "error" : "info"} title={<span className="text">{run.reason}</span>} />
    );
  if (!run.waiting?.length) return null;
  const waits = run.waiting.slice(0, 5).map((wait, i) => (
    <div key={i}>
      <Waiting wait={wait} />
    </div>
  ));
  const blocker = run.blocked_by && (
    <>
      {t("Blocked by")} <RunLink id={run.blocked_by} />
    </>
  );
  return <Alert showIcon type="info" title={waits} description={blocker} />;
}

function Facts({ run }: { run: Schemas["RunDetail"] }) {
  const { t } = useTranslation();
  const word = useWord();
  const keyPath = run.kind === "machine" ? entityPath(run.name, run.key) : searchPath(run.key);
  const facts = [
    { label: t("Run"), children: <span className="mono">{run.id}</span> },
    {
      label: t("Definition"),
      children: <Link to={definitionPath(run.kind, run.name)}>{`${word(run.kind)} v${run.version}`}</Link>,
    },
    { label: t("Key"), children: run.key && <Link to={keyPath}>{run.key}</Link> },
    { label: t("Event"), children: run.event && <Link to={searchPath(run.event.id ?? "")}>{run.event.type}</Link> },
    { label: t("Started"), children: <When at={run.started} exact /> },
    { label: t("Updated"), children: <When at={run.updated} /> },
    { label: t("Caused by"), children: run.cause && <RunLink id={run.cause} /> },
    {
      label: t("Led to"),
      children: run.caused?.length && (
        <Flex gap="0 8px" wrap>
          {run.caused.slice(0, 10).map((id) => (
            <RunLink key={id} id={id} />
          ))}
        </Flex>
      ),
    },
    { label: t("Receiver"), children: run.receiver },
    { label: t("Acknowledged by"), children: run.acked_by },
  ];
  return <Descriptions size="small" column={{ xs: 1, md: 2, xl: 3, xxl: 4 }} items={facts.filter((fact) => fact.children)} />;
}
