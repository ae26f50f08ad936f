import { Badge } from "antd";
import type { Schemas } from "../api/client";
import { Graph, type Look } from "../graph/Graph";
import { stepOf, type Drawing, type GraphEdge, type GraphNode, type Point } from "../graph/layout";
import type { trace } from "../graph/trace";
import { useDraft } from "./draft";

export interface CanvasProps {
  drawing: Drawing;
  findings: Schemas["Finding"][];
  picked?: string;
  onPick: (id?: string) => void;
  /** The trial whose path is lit. */
  tried?: ReturnType<typeof trace>;
}

interface Extras {
  /** The person has drawn an edge, and let go at a point of the window. */
  onDraw?: (from: string, to: string, at: Point) => void;
  onEdge?: (edge: GraphEdge) => void;
}

const nodeAt = ({ x, y }: Point) => document.elementFromPoint(x, y)?.closest<HTMLElement>(".react-flow__node-place")?.dataset.id;

/** A draft's graph, with its findings. */
export function Canvas({ drawing, findings, picked, onPick, tried, onDraw, onEdge }: CanvasProps & Extras) {
  const { readOnly } = useDraft();
  const look = (node: GraphNode): Look => {
    if (tried) return tried.look(node);
    const own = findings.filter(({ step, state, line }) => ((step ?? state) ? (step ?? state) === node.id : line === node.line));
    const tone = own.some(({ severity }) => severity === "error") ? "error" : "warning";
    const lit = node.id === picked;
    if (!own.length) return { lit, tone: lit ? "processing" : "default" };
    const title = own.map(({ message }) => message).join("\n");
    return { lit, tone, badge: <Badge size="small" count={own.length} color={`var(--ant-color-${tone})`} title={title} /> };
  };
  return (
    <Graph
      key={drawing.nodes.length} // A graph that has grown is fitted afresh.
      drawing={drawing}
      height="100%"
      look={look}
      taken={tried?.taken}
      onPick={(node) => onPick(stepOf(node))}
      onPaneClick={() => onPick()}
      onEdgeClick={(_, { source, target }) => {
        const edge = drawing.edges.find(({ from, to }) => from === source && to === target);
        if (edge) onEdge?.(edge);
      }}
      deleteKeyCode={null}
      nodesConnectable={!readOnly && !!onDraw}
      onConnectEnd={(event, { fromNode, fromHandle, toNode }) => {
        const { clientX: x = 0, clientY: y = 0 } = ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
        const other = nodeAt({ x, y }) ?? toNode?.id;
        if (!fromNode || !other || other === fromNode.id) return;
        if (fromHandle.type === "source") onDraw?.(fromNode.id, other, { x, y });
        else onDraw?.(other, fromNode.id, { x, y });
      }}
    />
  );
}
