import { useQuery } from "@tanstack/react-query";
import { Alert, Card, Flex, Tag } from "antd";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { live, useFilters } from "../api/hooks";
import { useWord } from "../i18n";
import { entityPath, Heading, Status, When } from "../ui/bits";
import { Loaded } from "../ui/Loaded";
import { Nothing } from "../ui/PagedTable";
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
              {entities?.map(({ machine, key, label, state, overdue, since }) => (
                <Card size="small" key={`${machine}/${key}`}>
                  <Link to={entityPath(machine, key)}>
                    {machine} {key}
                  </Link>{" "}
                  <Tag color="processing">{label ?? state}</Tag> {overdue && <Status of="overdue" />} <When at={since} />
                </Card>
              ))}
            </Flex>
            <Card size="small">
              {!timeline?.length && <Nothing text={t("Nothing has this key or id. Finished runs are deleted after a time.")} />}
              <ol className="timeline">
                {timeline?.map((happening, i) => (
                  <Happening key={i} {...happening} />
                ))}
              </ol>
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
    <li>
      <div className="line">
        <span className="quiet" style={{ width: 84 }}>
          {word(run?.kind === "machine" ? "steps" : (run?.kind ?? kind))}
        </span>
        {run && (
          <>
            <Link to={`/runs/${run.id}`}>{run.name}</Link> <Status of={run.status} /> <Why run={run} />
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
    </li>
  );
}
