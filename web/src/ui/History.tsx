import { Tag } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../../api/client";
import { duration, Json, Status, When } from "../../ui/bits";
import { toneOf } from "../../ui/tone";

export function History({ entries }: { entries: Schemas["Entry"][] }) {
  const { t } = useTranslation();
  return (
    <ol className="timeline" aria-label={t("History")}>
      {entries.map((entry, i) => (
        <li key={i}>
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
          <Value
            label={t("Input")}
            value={entry.input}
            note={entry.idempotency_key && `${t("Idempotency key")} ${entry.idempotency_key}`}
          />
          <Value label={t("Output")} value={entry.output} open={toneOf(entry.outcome) === "error"} />
        </li>
      ))}
    </ol>
  );
}

/** JSON behind a label. It is laid out only when opened, since it may be large. */
export function Value({ label, value, note, open = false }: { label: string; value: unknown; note?: string; open?: boolean }) {
  const [shown, setShown] = useState(open);
  if (value === undefined || value === null) return null;
  return (
    <details open={shown} onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>{note ? `${label} · ${note}` : label}</summary>
      {shown && <Json value={value} />}
    </details>
  );
}
