import { Alert, Table } from "antd";
import { useTranslation } from "react-i18next";
import { ApiError, type Schemas } from "../api/client";
import { useWord } from "../i18n";

/** Why the server refused, with each mistake's line. */
export function Refusal({ error }: { error: Error }) {
  const { t } = useTranslation();
  const faults = error instanceof ApiError ? error.problem.errors : undefined;
  const lines = faults?.map(({ line, message, hint }, i) => (
    <div key={i}>{[line && t("Line {{n}}", { n: line }), message, hint].filter(Boolean).join(" · ")}</div>
  ));
  return <Alert type="error" showIcon title={error.message} description={lines} />;
}

const marks: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };

/** What a dry run says that a save would do. */
export function Changes({ saved }: { saved: Schemas["Saved"] }) {
  const { t } = useTranslation();
  const word = useWord();
  const changed = saved.definitions.filter(({ changed }) => changed);
  if (!changed.length) return <Alert type="info" showIcon title={t("This is the same as the version in force.")} />;
  return changed.map(({ kind, name, diff, touches }) => (
    <div className="stack" key={`${kind}/${name}`}>
      <pre className="code diff" tabIndex={0}>
        {diff
          ?.trimEnd()
          .split("\n")
          .map((line, i) => (
            <div key={i} className={i < 2 ? "quiet" : marks[line.charAt(0)]}>
              {line}
            </div>
          ))}
      </pre>
      {!!touches?.length && (
        <Table<Schemas["Touch"]>
          size="small"
          pagination={false}
          dataSource={touches}
          rowKey={({ kind, name }) => `${kind}/${name}`}
          columns={[
            { title: t("What it touches"), render: (_, { kind, name }) => `${word(kind)} ${name}` },
            {
              title: t("Live runs, which keep their version"),
              render: (_, { live_runs, more }) => `${live_runs}${more ? "+" : ""}`,
            },
            { title: t("Entities"), render: (_, { kind, entities }) => (kind === "machine" ? entities : "–") },
          ]}
        />
      )}
    </div>
  ));
}
