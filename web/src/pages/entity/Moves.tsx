import { Button } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { api, type Schemas } from "../../api/client";
import { useHistory } from "../../api/history";
import { RunLink, Status } from "../../ui/bits";
import { Folded } from "../../ui/Code";
import { Loaded } from "../../ui/Loaded";
import { When } from "../../ui/time";
import { Timeline, Unread } from "../../ui/Timeline";

/** How many entries an entity's page opens with. */
export const newestMoves = 100;

interface Props {
  /** The machine's name and the entity's key. */
  path: { name: string; key: string };
  newest: Schemas["Move"][];
}

/** An entity's history, newest first. The server pages only from the oldest entry, so the rest is read when asked for. */
export function Moves({ path, newest }: Props) {
  const { t } = useTranslation();
  const [whole, setWhole] = useState(false);
  if (whole) return <AllMoves path={path} newest={newest} />;
  const beginsWithCreation = newest.some(({ outcome, from }) => outcome === "moved" && !from);
  return (
    <>
      {(!beginsWithCreation || newest.length === newestMoves) && (
        <Button block type="text" onClick={() => setWhole(true)}>
          {t("Load the earlier entries")}
        </Button>
      )}
      <List moves={newest} />
    </>
  );
}

function AllMoves({ path, newest }: Props) {
  const history = useHistory<Schemas["EntityDetail"]>(["moves", path], (query) =>
    api.GET("/api/v1/machines/{name}/{key}", { params: { path, query } }),
  );
  return (
    <Loaded query={history.query}>
      {() => (
        <>
          <Unread of={history} />
          <List moves={history.busy ? newest : history.entries} />
        </>
      )}
    </Loaded>
  );
}

function List({ moves }: { moves: Schemas["Move"][] }) {
  const { t } = useTranslation();
  return (
    <Timeline label={t("History")} items={moves.toReversed()}>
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
