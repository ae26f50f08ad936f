import dagre from "@dagrejs/dagre";
import type { Schemas } from "../api/client";

export type GraphNode = Schemas["GraphNode"];
export type GraphEdge = Schemas["GraphEdge"];

export interface Drawing {
  nodes: GraphNode[] | null;
  edges: GraphEdge[] | null;
}

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** All the edges of one kind from one node to another, drawn as one line. */
export interface Line {
  id: string;
  edges: [GraphEdge, ...GraphEdge[]];
  labels: string[];
  points: Point[];
  labelAt: Point;
}

export interface Layout {
  nodes: (Box & { node: GraphNode })[];
  /** The boxes around steps and states that hold others, outermost first. */
  frames: (Box & { id: string })[];
  lines: Line[];
  /** Whether the labels of the lines have no room of their own. */
  dense: boolean;
}

export const isDot = (node: GraphNode) => ["start", "end", "join"].includes(node.kind);

const labelWidth = 170;

/** Estimates the width of small text, in which a Chinese character is about two Latin ones. */
function widthOf(text: string): number {
  return [...text].reduce((sum, char) => sum + (char > "\u2e7f" ? 11 : 6), 8);
}

export function layOut(drawing: Drawing): Layout {
  const nodes = drawing.nodes ?? [];
  const g = new dagre.graphlib.Graph({ compound: true, multigraph: true });
  // A state diagram has too many edges to make room for all their labels. They show when pointed at.
  const dense = drawing.edges?.some((edge) => edge.kind === "transition") ?? false;
  g.setGraph({ nodesep: 22, ranksep: dense ? 18 : 30, edgesep: 10 });

  // dagre joins no edge to a frame, so a parent is a node of its own inside its frame.
  const parents = new Set(nodes.map((node) => node.parent));
  const frameOf = (id: string) => `${id}/frame`;
  for (const node of nodes) {
    g.setNode(node.id, isDot(node) ? { width: 16, height: 16 } : { width: 176, height: dense ? 42 : 48 });
    const outermost = parents.has(node.id) ? frameOf(node.id) : node.id;
    if (outermost !== node.id) {
      g.setNode(outermost, {});
      g.setParent(node.id, outermost);
    }
    if (node.parent) g.setParent(outermost, frameOf(node.parent));
  }

  const lines = new Map<string, Pick<Line, "id" | "edges" | "labels">>();
  for (const edge of drawing.edges ?? []) {
    if (edge.from === edge.to && edge.kind === "stay") continue; // The table shows rows that stay.
    const id = JSON.stringify([edge.from, edge.to, edge.kind]);
    const line = lines.get(id);
    if (line) line.edges.push(edge);
    else lines.set(id, { id, edges: [edge], labels: [] });
  }
  for (const line of lines.values()) {
    const [{ from, to, kind }] = line.edges;
    line.labels = [...new Set(line.edges.flatMap((edge) => edge.label ?? []))];
    const room = dense
      ? { width: 1, height: 1 }
      : { width: Math.min(labelWidth, Math.max(0, ...line.labels.map(widthOf))), height: 15 * line.labels.length };
    g.setEdge(from, to, { ...room, labelpos: "c", weight: kind === "next" ? 3 : 1 }, line.id);
  }
  dagre.layout(g);

  const boxOf = (id: string): Box => {
    const { x, y, width, height } = g.node(id) as Box;
    return { x: x - width / 2, y: y - height / 2, width, height };
  };
  return {
    dense,
    nodes: nodes.map((node) => ({ ...boxOf(node.id), node })),
    frames: nodes.filter((node) => parents.has(node.id)).map((node) => ({ ...boxOf(frameOf(node.id)), id: frameOf(node.id) })),
    lines: [...lines.values()].map((line) => {
      const {
        points,
        x = 0,
        y = 0,
      } = g.edge(line.edges[0].from, line.edges[0].to, line.id) as Partial<Point> & { points: Point[] };
      return { ...line, points, labelAt: { x, y } };
    }),
  };
}

/** A curve from the first point to the last that rounds the corners between. */
export function pathThrough(points: Point[]): string {
  return points
    .map((point, i) => {
      const next = points[i + 1];
      if (i === 0) return `M${point.x},${point.y}`;
      if (!next) return `L${point.x},${point.y}`;
      return `Q${point.x},${point.y} ${(point.x + next.x) / 2},${(point.y + next.y) / 2}`;
    })
    .join(" ");
}
