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
import "@xyflow/react/dist/style.css";
import { useMemo, useState, type ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Tone } from "../ui/tone";
import { useDark } from "../ui/Theme";
import "./graph.css";
import { isDot, layOut, pathThrough, type Drawing, type GraphEdge, type GraphNode, type Line } from "./layout";

/** How a page wants one node shown. */
export interface Look {
  tone?: Tone;
  /** The place that the page is about. The view opens on it. */
  lit?: boolean;
  faded?: boolean;
  badge?: ReactNode;
  /** Replaces the node's own second line. */
  detail?: ReactNode;
}

type PlaceNode = Node<{ node: GraphNode; look: Look; pick?: (node: GraphNode) => void }>;
type LineEdge = Edge<{ line: Line; labelled: boolean }>;

interface GraphProps extends Omit<ReactFlowProps, "nodes" | "edges" | "height"> {
  drawing: Drawing;
  height: number | string;
  look?: (node: GraphNode) => Look;
  taken?: (edge: GraphEdge) => boolean;
  onPick?: (node: GraphNode) => void;
}

/** Below this zoom the labels cannot be read, so a large graph opens on a part. */
const readable = 0.7;

export function Graph({ drawing, height, look, taken, onPick, ...flow }: GraphProps) {
  const { t } = useTranslation();
  const [dark] = useDark();
  const layout = useMemo(() => layOut(drawing), [drawing]);
  const [pointed, setPointed] = useState<string>();
  const places = layout.nodes.map(({ node, x, y, ...size }): PlaceNode => {
    return {
      id: node.id,
      type: "place",
      position: { x, y },
      ...size,
      measured: size,
      data: { node, look: look?.(node) ?? {}, pick: onPick },
    };
  });
  const frames = layout.frames.map(({ id, x, y, ...size }): Node => {
    return { id, type: "frame", position: { x, y }, ...size, data: {}, zIndex: -1, selectable: false };
  });
  const edges = layout.lines.map((line): LineEdge => {
    const [{ from, to, kind }] = line.edges;
    const near = layout.dense && [from, line.id].includes(pointed ?? places.find((place) => place.data.look.lit)?.id ?? "");
    const on = near || (taken && line.edges.some(taken));
    const markerEnd = { type: MarkerType.ArrowClosed, color: on ? "var(--ant-color-primary)" : "var(--ant-color-text-tertiary)" };
    return {
      id: line.id,
      source: from,
      target: to,
      type: "line",
      className: `edge-${kind} ${on ? "taken" : ""}`,
      markerEnd,
      data: { line, labelled: near || !layout.dense },
    };
  });
  return (
    <div className="graph" style={{ height }}>
      <ReactFlow
        nodes={[...frames, ...places]}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        colorMode={dark ? "dark" : "light"}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        minZoom={0.1}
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
          await view.fitView({ maxZoom: 1, padding: 0.04 });
          const focus = places.find((place) => place.data.look.lit) ?? places[0];
          if (view.getZoom() >= (layout.dense ? readable / 2 : readable) || !focus) return;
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
          title={[node.id, node.detail, node.if].filter(Boolean).join("\n")}
          aria-current={look.lit}
          onClick={() => pick?.(node)}
        >
          <span className="name">
            <strong>{node.label}</strong>
            {look.badge}
          </span>
          <small>{look.detail ?? node.detail ?? node.if ?? node.kind}</small>
        </button>
      )}
      <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
    </>
  );
}

function Wire({ data, markerEnd }: EdgeProps<LineEdge>) {
  if (!data) return null;
  const { points, labels, labelAt } = data.line;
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
