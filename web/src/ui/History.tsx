import { Tag } from "antd";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../api/client";
import { Status } from "./bits";
import { Folded } from "./Code";
import { duration, When } from "./time";
import { Timeline } from "./Timeline";
import { toneOf } from "./tone";

/** What a run did, in a server or in a trial. */
export function History({ entries }: { entries: Schemas["Entry"][] }) {
  const { t } = useTranslation();
  return (
    <Timeline label={t("History")} items={entries}>
      {(entry) => (
        <>
          <div className="line">
            {entry.undoing && <Tag color="warning">{t("undo")}</Tag>}
            {entry.step && (
              <strong>
                {entry.flow && `${entry.flow} / `}
                {entry.step}
                {entry.item !== undefined && `[${entry.item}]`}
              </strong>
            )}
            <Status of={entry.outcome} />
            <span className="quiet">
              {[
                entry.action,
                entry.attempt && entry.attempt > 1 && t("attempt {{n}}", { n: entry.attempt }),
                entry.took_ms && duration(entry.took_ms),
                entry.by,
              ]
                .filter(Boolean)
                .join(" · ")}
            </span>
            <When at={entry.at} exact />
          </div>
          {entry.note && <div className="text">{entry.note}</div>}
          <Folded
            label={entry.idempotency_key ? `${t("Input")} · ${t("Idempotency key")} ${entry.idempotency_key}` : t("Input")}
            value={entry.input}
          />
          <Folded label={t("Output")} value={entry.output} open={toneOf(entry.outcome) === "error"} />
        </>
      )}
    </Timeline>
  );
}
