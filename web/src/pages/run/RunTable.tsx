import { Tag, type TableProps } from "antd";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import type { paths } from "../../api/schema";
import { useWord } from "../../i18n";
import { RunLink, Status } from "../../ui/bits";
import { PagedTable, type Pages } from "../../ui/PagedTable";
import { searchPath } from "../../ui/paths";
import { When } from "../../ui/time";

type Run = Schemas["Run"];

export type RunFilter = NonNullable<paths["/api/v1/runs"]["get"]["parameters"]["query"]>;

export function RunTable(props: { query: Pages<Run> } & Pick<TableProps<Run>, "rowSelection">) {
  const { t } = useTranslation();
  return (
    <PagedTable<Run>
      {...props}
      rowKey="id"
      empty={t("No run matches.")}
      columns={[
        { title: t("Run"), width: 130, render: (_, run) => <RunLink id={run.id} /> },
        { title: t("Name"), dataIndex: "name", width: "18%", ellipsis: true },
        { title: t("Key"), width: "16%", ellipsis: true, render: (_, { key }) => key && <Link to={searchPath(key)}>{key}</Link> },
        { title: t("Status"), width: 110, render: (_, run) => <Status of={run.status} /> },
        { title: t("Why"), ellipsis: true, render: (_, run) => <Why run={run} /> },
        { title: t("Started"), width: 150, render: (_, run) => <When at={run.started} /> },
      ]}
    />
  );
}

/** Why a run ended as it did, or else what it waits for. */
export function Why({ run }: { run: Run }) {
  const wait = run.waiting?.[0];
  return (
    <span title={run.reason}>
      {run.receiver && <Tag>{run.receiver}</Tag>} {run.reason || (wait && <Waiting wait={wait} />)}
    </span>
  );
}

export function Waiting({ wait }: { wait: Schemas["Wait"] }) {
  const { t } = useTranslation();
  const word = useWord();
  return (
    <>
      {wait.step && `${wait.step}: `}
      {t("waits for {{what}}", { what: word(`the ${wait.for}`) })} {wait.title ?? wait.lane}
      {wait.held_by === "breaker" && ` · ${t("breaker open")}`}{" "}
      {wait.until && wait.for !== "call" && (
        <span className="quiet">
          (<When at={wait.until} />)
        </span>
      )}
    </>
  );
}
