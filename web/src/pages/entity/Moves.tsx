import { Button } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { api, type Schemas } from "../../api/client";
import { usePages } from "../../api/hooks";
import { RunLink, Status } from "../../ui/bits";
import { Folded } from "../../ui/Code";
import { Loaded } from "../../ui/Loaded";
import { When } from "../../ui/time";
import { Timeline } from "../../ui/Timeline";

/** How many entries an entity's page opens with. */
export const newestMoves = 100;

interface Props {
  /** The machine's name and the entity's key. */
  path: { name: string; key: string };
  /** The page that the entity was read with. */
  newest: Pick<Schemas["EntityDetail"], "history" | "next">;
}

/** An entity's history, newest first. Earlier entries are read when asked for. */
export function Moves({ path, newest }: Props) {
  const { t } = useTranslation();
  const [more, setMore] = useState(false);
  if (more) return <MoreMoves path={path} />;
  return (
    <>
      {newest.next && (
        <Button block type="text" onClick={() => setMore(true)}>
          {t("Load the earlier entries")}
        </Button>
      )}
      <List pages={[newest]} />
    </>
  );
}

function MoreMoves({ path }: Pick<Props, "path">) {
  const { t } = useTranslation();
  const query = usePages<Schemas["EntityDetail"]>(["moves", path], (cursor) =>
    api.GET("/api/v1/machines/{name}/{key}", { params: { path, query: { newest: true, limit: 1000, cursor } } }),
  );
  return (
    <Loaded query={query}>
      {({ pages }) => (
        <>
          {query.hasNextPage && (
            <Button block type="text" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
              {t("Load the earlier entries")}
            </Button>
          )}
          <List pages={pages} />
        </>
      )}
    </Loaded>
  );
}

function List({ pages }: { pages: Props["newest"][] }) {
  const { t } = useTranslation();
  return (
    <Timeline label={t("History")} items={pages.flatMap(({ history }) => history.toReversed())}>
      {(move) => <Move move={move} />}
    </Timeline>
  );
}

function Move({ move }: { move: Schemas["Move"] }) {
  const { t } = useTranslation();
  return (
    <>
      <div className="line">
        {move.event && <strong>{move.event}</strong>}
        <Status of={move.outcome} />
        <span>{[move.from, move.to].filter(Boolean).join(" → ")}</span>
        <When at={move.at} exact />
      </div>
      <div className="text">{move.reason}</div>
      <div className="quiet">
        {move.by ?? move.source} {move.run && <RunLink id={move.run} />}
      </div>
      <Folded label={t("Data")} value={move.set} />
    </>
  );
}
