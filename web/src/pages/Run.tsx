import { Alert, Card, Descriptions, Flex, Tag } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, useParams } from "react-router";
import { api, type Schemas } from "../api/client";
import { usePages } from "../api/hooks";
import { useRole } from "../api/session";
import { useWord } from "../i18n";
import { definitionPath, entityPath, Heading, Json, RunLink, searchPath, Status, When } from "../ui/bits";
import { Loaded } from "../ui/Loaded";
import { More } from "../ui/PagedTable";
import { History } from "./run/History";
import { RunOperations } from "./run/Operations";
import { RunGraph } from "./run/RunGraph";
import { Waiting } from "./run/RunTable";

export default function RunPage() {
  const { id = "" } = useParams();
  return <Run key={id} id={id} />;
}

function Run({ id }: { id: string }) {
  const { t } = useTranslation();
  const operator = useRole("operator");
  const [step, setStep] = useState<string>();
  const query = usePages(["run", id], (cursor) =>
    api.GET("/api/v1/runs/{id}", { params: { path: { id }, query: { cursor, limit: 500 } } }),
  );
  return (
    <Loaded query={query}>
      {({ pages }) => {
        const run = pages[0] as Schemas["RunDetail"];
        const history = pages.flatMap((page) => page.history ?? []);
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
                <RunGraph run={run} history={history} onPick={setStep} />
                <Card size="small" title={t("Payload")}>
                  <Json value={run.payload ?? null} />
                </Card>
              </div>
              <Card size="small" title={t("History")} extra={only}>
                <History
                  key={step}
                  entries={history.filter((entry) => (step ? entry.step === step : entry.outcome !== "joined"))}
                />
                <More query={query} />
              </Card>
            </div>
          </>
        );
      }}
    </Loaded>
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
