import { useQuery } from "@tanstack/react-query";
import { Alert, Card, Flex, Progress, Segmented, Statistic, Tag } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { ApiError, checked, type Schemas } from "../api/client";
import { parseJSON } from "../api/json";
import { send } from "../api/reach";
import { useWord } from "../i18n";
import { Status } from "../ui/bits";
import { runPath, searchPath } from "../ui/paths";
import { Refusal } from "./Review";

const hour = 3_600_000;
const windows = { "1h": hour, "1d": 24 * hour, "7d": 168 * hour, "30d": 720 * hour };

/** Reads the answer line by line as it comes, which the typed client cannot. */
async function* backtest(source: string, since: string, signal: AbortSignal): AsyncGenerator<Schemas["BacktestLine"]> {
  const request = { method: "POST", headers: { "Content-Type": "application/yaml" }, body: source, signal };
  const response = await checked(await send(`/api/v1/backtests?since=${since}`, request));
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.map((line) => parseJSON(line) as Schemas["BacktestLine"]);
  }
}

/** Starts at once, and stops when it is no longer shown. */
export function Backtest({ source }: { source: string }) {
  const { t } = useTranslation();
  const [since, setSince] = useState<keyof typeof windows>("7d");
  const [progress, setProgress] = useState({ events: 0, percent: 0 });
  const { data: report, error } = useQuery({
    queryKey: ["backtest", source, since],
    staleTime: "static",
    gcTime: 0,
    queryFn: async ({ signal }) => {
      setProgress({ events: 0, percent: 0 });
      for await (const { progress, report, problem } of backtest(source, since, signal)) {
        if (problem) throw new ApiError(problem);
        if (report) return report;
        if (progress)
          setProgress({ ...progress, percent: 100 - (100 * (Date.now() - Date.parse(progress.at))) / windows[since] });
      }
      throw new Error(t("The connection closed before the report came."));
    },
  });
  return (
    <div className="stack">
      <Flex gap={12} align="center" justify="space-between">
        {t("What would have differed, had this been in force?")}
        <Segmented
          aria-label={t("Time range")}
          value={since}
          options={Object.keys(windows) as (typeof since)[]}
          onChange={setSince}
        />
      </Flex>
      {error && <Refusal error={error} />}
      {report && <Report {...report} />}
      {!report && !error && (
        <div role="status">
          <Progress status="active" percent={progress.percent} showInfo={false} />
          {t("{{n}} events read", { n: progress.events })}
        </div>
      )}
    </div>
  );
}

function Report({ replayed, changed, undecided, dead_letters: letters, groups, not_judged }: Schemas["Findings"]) {
  const { t } = useTranslation();
  const word = useWord();
  return (
    <>
      <Flex gap="8px 48px" wrap>
        <Statistic title={t("Events replayed")} value={replayed} />
        <Statistic title={t("Would differ")} value={changed} />
        <Statistic title={t("Undecided")} value={undecided} />
        <Statistic title={t("Dead letters")} value={`${letters.before} → ${letters.after}`} />
      </Flex>
      {undecided > 0 && (
        <span className="quiet">
          {t("Undecided: the outcome depends on a call or an approval that was never made, so there is no answer to replay.")}
        </span>
      )}
      {not_judged && (
        <Alert
          showIcon
          type="warning"
          title={t("Not judged, as no replay goes through them: the changes to {{names}}.", { names: not_judged.join(", ") })}
        />
      )}
      {!groups.length && (
        <Alert
          showIcon
          type={replayed && !not_judged ? "success" : "info"}
          title={replayed ? t("Nothing would have differed.") : t("No event in this time concerns the change.")}
        />
      )}
      {groups.map(({ name, count, unit, before, after, examples, undecided }, i) => (
        <Card size="small" key={i} title={`${name} · ${count} ${word(unit)}`} extra={undecided && <Tag>{t("Undecided")}</Tag>}>
          <dl className="sides">
            <dt>{t("Before")}</dt>
            <Side outcome={before} />
            <dt>{t("After")}</dt>
            {before && JSON.stringify(before) === JSON.stringify(after) ? (
              <dd>
                {undecided
                  ? t("The same as far as is known. The rest depends on an answer that is not recorded.")
                  : t("The same path, with other values.")}
              </dd>
            ) : (
              <Side outcome={after} />
            )}
            <dt>{t("For example")}</dt>
            <dd>
              {examples.map(({ key, run, event }, n) => (
                <a key={n} className="mono" target="_blank" href={run ? runPath(run) : searchPath(event?.id ?? key ?? "")}>
                  {key || run || event?.id}
                </a>
              ))}
            </dd>
          </dl>
        </Card>
      ))}
    </>
  );
}

function Side({ outcome }: { outcome?: Schemas["Outcome"] }) {
  const { t } = useTranslation();
  if (!outcome) return <dd className="quiet">{t("Nothing happens")}</dd>;
  return (
    <dd>
      <Status of={outcome.end} /> <span>{outcome.path.join(" → ")}</span>
      {outcome.unanswered && <Tag>{t("Stopped at {{step}}, which has no answer.", { step: outcome.unanswered })}</Tag>}
    </dd>
  );
}
