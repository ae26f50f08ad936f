import {
  Background,
  BaseEdge,
  Controls,
  EdgeLabelRenderer,
  Handle,
  MarkerType,
  Position,
  ReactFlow,
  type Edge,
  type EdgeProps,
  type Node,
  type NodeProps,
  type ReactFlowProps,
} from "@xyflow/react";
import "@xyflow/react/style.css";
import { useMemo, useState, type ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useWord } from "../i18n";
import { Nothing } from "../ui/bits";
import { useDark } from "../ui/Theme";
import type { Tone } from "../ui/tone";
import "./graph.css";
import { translated } from "./labels";
import { isDot, layOut, lineOf, pathThrough, shapeOf } from "./layout";
import type { Box, Drawing, GraphEdge, GraphNode, Route, Shape } from "./layout";

/** How a page wants one node shown. */
export interface Look {
  tone?: Tone;
  /** The place that the page is about. The view opens on it. */
  lit?: boolean;
  faded?: boolean;
  badge?: ReactNode;
  /** Replaces the node's own second line. */
  detail?: string;
}

type PlaceNode = Node<{ node: GraphNode; look: Look; pick?: (node: GraphNode) => void }>;
type LineEdge = Edge<{ route: Route; labelled: boolean }>;

interface GraphProps extends Omit<ReactFlowProps, "nodes" | "edges" | "height"> {
  drawing: Drawing;
  height: number | string;
  look?: (node: GraphNode) => Look;
  taken?: (edge: GraphEdge) => boolean;
  onPick?: (node: GraphNode) => void;
}

/** Below this zoom the labels cannot be read, so a large graph opens on a part. */
const readable = 0.7;
/** With more nodes than this, those out of view are not drawn. With fewer, Tab and the browser's search reach them all. */
const many = 60;
/** The layout recurses along a path, and overflows the stack at a few thousand nodes. */
const mostNodes = 1000;

export function Graph(props: GraphProps) {
  const { t } = useTranslation();
  if (props.drawing.nodes.length <= mostNodes) return <Diagram {...props} />;
  return <Nothing text={t("A graph of more than {{n}} nodes is not drawn.", { n: mostNodes })} />;
}

function Diagram({ drawing, height, look, taken, onPick, ...flow }: GraphProps) {
  const { t } = useTranslation();
  const [dark] = useDark();
  const word = useWord();
  const worded = useMemo(() => translated(drawing, t, word), [drawing, t, word]);
  const shape = useMemo(() => JSON.stringify(shapeOf(worded)), [worded]);
  const layout = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  const [pointed, setPointed] = useState<string>();
  const places = worded.nodes.map((node): PlaceNode => {
    const { x, y, ...size } = layout.boxes.get(node.id) as Box;
    const data = { node, look: look?.(node) ?? {}, pick: onPick };
    return { id: node.id, type: "place", position: { x, y }, ...size, measured: size, handles: handlesOf(size), data };
  });
  const lit = places.find((place) => place.data.look.lit);
  const frames = layout.frames.map(({ id, x, y, ...size }): Node => {
    return { id, type: "frame", position: { x, y }, ...size, data: {}, zIndex: -1, selectable: false };
  });
  const takenLines = new Set(taken && drawing.edges.filter(taken).map(lineOf));
  const edges = layout.routes.map((route): LineEdge => {
    const { id, from, to, kind } = route;
    const near = layout.dense && [from, id].includes(pointed ?? lit?.id ?? "");
    const on = near || takenLines.has(id);
    const markerEnd = { type: MarkerType.ArrowClosed, color: on ? "var(--ant-color-primary)" : "var(--ant-color-text-tertiary)" };
    return {
      id,
      source: from,
      target: to,
      type: "line",
      className: `edge-${kind} ${on ? "taken" : ""}`,
      markerEnd,
      data: { route, labelled: near || !layout.dense },
    };
  });
  return (
    <div className="graph" style={{ height }}>
      <ReactFlow
        nodes={[...frames, ...places]}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        forceColorMode={dark ? "dark" : "light"}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        minZoom={0.1}
        onlyRenderVisibleElements={places.length > many}
        onNodeMouseEnter={(_, node) => setPointed(node.id)}
        onEdgeMouseEnter={(_, edge) => setPointed(edge.id)}
        onNodeMouseLeave={() => setPointed(undefined)}
        onEdgeMouseLeave={() => setPointed(undefined)}
        proOptions={{ hideAttribution: true }}
        ariaLabelConfig={{
          "controls.zoomIn.ariaLabel": t("Zoom in"),
          "controls.zoomOut.ariaLabel": t("Zoom out"),
          "controls.fitView.ariaLabel": t("Show all"),
        }}
        onInit={async (view) => {
          await view.fitView({ maxZoom: 1, padding: "2%" });
          const focus = lit ?? places[0];
          if (view.getZoom() >= readable || !focus) return;
          await view.fitView({ nodes: [focus], minZoom: readable, maxZoom: readable });
          // Near the top of the graph, centring would leave half of the view empty.
          await view.setViewport({ ...view.getViewport(), y: Math.min(view.getViewport().y, 16) });
        }}
        {...flow}
      >
        <Background />
        <Controls showInteractive={false} />
      </ReactFlow>
    </div>
  );
}

/** Without these, every node is drawn once to be measured, in view or not. */
const handlesOf = ({ width, height }: Pick<Box, "width" | "height">): Node["handles"] => [
  { type: "target", position: Position.Top, x: width / 2, y: 0 },
  { type: "source", position: Position.Bottom, x: width / 2, y: height },
];

function Place({ data: { node, look, pick }, isConnectable }: NodeProps<PlaceNode>) {
  const classes = [`kind-${node.kind}`, `tone-${look.tone ?? "default"}`, look.lit && "lit", look.faded && "faded"]
    .filter(Boolean)
    .join(" ");
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={isConnectable} />
      {isDot(node) ? (
        <div className={`dot ${classes}`} title={node.label} />
      ) : (
        <button
          type="button"
          className={`place ${classes}`}
          title={[...new Set([node.id, look.detail, node.detail, node.if])].filter(Boolean).join("\n")}
          aria-current={look.lit}
          onClick={() => pick?.(node)}
        >
          <span className="name">
            <strong>{node.label}</strong>
            {look.badge}
          </span>
          <small>{look.detail ?? node.detail}</small>
        </button>
      )}
      <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
    </>
  );
}

function Wire({ data, markerEnd }: EdgeProps<LineEdge>) {
  if (!data) return null;
  const { points, labels, labelAt } = data.route;
  return (
    <>
      <BaseEdge path={pathThrough(points)} markerEnd={markerEnd} />
      <EdgeLabelRenderer>
        <div className="edge-label" style={{ transform: `translate(-50%, -50%) translate(${labelAt.x}px, ${labelAt.y}px)` }}>
          {data.labelled &&
            labels.map((label) => (
              <div key={label} title={label}>
                {label}
              </div>
            ))}
        </div>
      </EdgeLabelRenderer>
    </>
  );
}

const nodeTypes = { place: Place, frame: () => <div className="frame" /> };
const edgeTypes = { line: Wire };
