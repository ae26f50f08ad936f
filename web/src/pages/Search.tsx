import { useQuery } from "@tanstack/react-query";
import { Alert, Card, Flex, Tag } from "antd";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { live, useFilters } from "../api/hooks";
import { useWord } from "../i18n";
import { Heading, Nothing, Status } from "../ui/bits";
import { Loaded } from "../ui/Loaded";
import { entityPath, runPath } from "../ui/paths";
import { When } from "../ui/time";
import { Timeline } from "../ui/Timeline";
import { Why } from "./run/RunTable";

export default function Search() {
  const { t } = useTranslation();
  const [{ q = "" }] = useFilters("q");
  const story = useQuery({
    queryKey: ["search", q],
    queryFn: () => body(api.GET("/api/v1/search", { params: { query: { q } } })),
    refetchInterval: live,
  });
  return (
    <>
      <Heading>{t("The story of {{q}}", { q })}</Heading>
      <Loaded query={story}>
        {({ entities, timeline, more }) => (
          <>
            {more && (
              <Alert type="info" showIcon title={t("The story is longer. This is the part nearest to what you searched for.")} />
            )}
            <Flex gap={14} wrap>
              {entities.map(({ machine, key, label, state, overdue, since }) => (
                <Card size="small" key={`${machine}/${key}`}>
                  <Link to={entityPath(machine, key)}>
                    {machine} {key}
                  </Link>{" "}
                  <Tag color="processing">{label ?? state}</Tag> {overdue && <Status of="overdue" />} <When at={since} />
                </Card>
              ))}
            </Flex>
            <Card size="small">
              {!timeline.length && <Nothing text={t("Nothing has this key or id. Finished runs are deleted after a time.")} />}
              <Timeline key={q} label={t("History")} items={timeline}>
                {(happening) => <Happening {...happening} />}
              </Timeline>
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}

function Happening({ at, kind, run, move, event, dead_letter: letter }: Schemas["Happening"]) {
  const word = useWord();
  return (
    <div className="line">
      <span className="quiet" style={{ width: 84 }}>
        {word(run?.kind === "machine" ? "steps" : (run?.kind ?? kind))}
      </span>
      {run && (
        <>
          <Link to={runPath(run.id)}>{run.name}</Link> <Status of={run.status} /> <Why run={run} />
        </>
      )}
      {move && (
        <>
          <Link to={entityPath(move.machine, move.key)}>{move.machine}</Link> <strong>{move.event}</strong>
          {move.outcome !== "moved" && <Status of={move.outcome} />}{" "}
          {move.reason ?? [move.from, move.to].filter(Boolean).join(" → ")}
        </>
      )}
      {letter && <Link to="/dead-letters">{letter.reason}</Link>}
      {kind === "event" && (
        <>
          <strong>{event?.type}</strong> <span className="quiet">{event?.source}</span>
        </>
      )}
      <When at={at} exact />
    </div>
  );
}
