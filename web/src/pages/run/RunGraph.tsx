import { Card } from "antd";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../../api/client";
import { Graph } from "../../graph/Graph";
import { stepOf, type Drawing } from "../../graph/layout";
import { useGraph } from "../../graph/useGraph";
import { Loaded } from "../../ui/Loaded";
import { trace } from "../../graph/trace";

interface Props {
  run: Schemas["RunDetail"];
  history: Schemas["Entry"][];
  onPick: (step?: string) => void;
}

export function RunGraph({ run, history, onPick }: Props) {
  const { t } = useTranslation();
  return (
    <Card size="small" title={t("Path")}>
      <Loaded query={useGraph(run.kind, run.name, run.version)}>
        {(graph) => {
          const drawing: Drawing = graph.rows?.find(({ row }) => row === run.row) ?? graph;
          return (
            <Graph
              drawing={drawing}
              height="max(380px, 100vh - 360px)"
              {...trace(drawing, run, history)}
              onPick={(node) => onPick(node.id.startsWith("/") ? undefined : stepOf(node))}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}
