import dagre from "@dagrejs/dagre";
import type { Schemas } from "../api/client";

export type GraphNode = Schemas["GraphNode"];
export type GraphEdge = Schemas["GraphEdge"];

export type Drawing = Pick<Schemas["Graph"], "nodes" | "edges">;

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
  from: string;
  to: string;
  kind: string;
  labels: string[];
}

/** All that a layout depends on. Most edits leave it as it is, and then nothing is laid out again. */
export interface Shape {
  nodes: { id: string; parent?: string; width: number; height: number }[];
  lines: Line[];
  /** A state diagram has too many edges to make room for all their labels. They show when pointed at. */
  dense: boolean;
}

export type Route = Line & { points: Point[]; labelAt: Point };

export interface Layout {
  boxes: Map<string, Box>;
  /** The boxes around steps and states that hold others, outermost first. */
  frames: (Box & { id: string })[];
  routes: Route[];
  dense: boolean;
}

export const isDot = (node: GraphNode) => ["start", "end", "join"].includes(node.kind);

/** The step that a node is, undoes or ends. */
export const stepOf = ({ id, kind }: GraphNode) => (kind === "undo" || kind === "join" ? id.slice(0, id.lastIndexOf("/")) : id);

export const lineOf = ({ from, to, kind }: GraphEdge) => JSON.stringify([from, to, kind]);

const labelWidth = 170;

/** Estimates the width of small text, in which a Chinese character is about two Latin ones. */
function widthOf(text: string): number {
  return [...text].reduce((sum, char) => sum + (char > "\u2e7f" ? 11 : 6), 8);
}

export function shapeOf({ nodes, edges }: Drawing): Shape {
  const dense = edges.some((edge) => edge.kind === "transition");
  const sizeOf = (node: GraphNode) => {
    if (isDot(node)) return { width: 16, height: 16 };
    // A state diagram spreads sideways, so a state is only as wide as its name and a count.
    return dense
      ? { width: Math.min(176, Math.max(104, 36 + 1.35 * widthOf(node.label))), height: 42 }
      : { width: 176, height: 48 };
  };
  const lines = new Map<string, Line>();
  for (const edge of edges) {
    const { from, to, kind, label } = edge;
    if (kind === "stay") continue; // The table shows rows that stay.
    const id = lineOf(edge);
    const line = lines.get(id) ?? { id, from, to, kind, labels: [] };
    if (label && !line.labels.includes(label)) line.labels.push(label);
    lines.set(id, line);
  }
  return {
    nodes: nodes.map((node) => ({ id: node.id, parent: node.parent, ...sizeOf(node) })),
    lines: [...lines.values()],
    dense,
  };
}

/**
 * dagre adds a node for each rank that a line crosses, so its time grows with the lines' total length, which the order
 * of the nodes gives roughly. Past a budget it gets only the short lines and one way to each node.
 */
function routedLines({ nodes, lines }: Shape): Set<Line> {
  const [budget, short] = [600, 6];
  const places = new Map(nodes.map(({ id }, i) => [id, i]));
  const lengthOf = ({ from, to }: Line) => Math.abs((places.get(to) ?? 0) - (places.get(from) ?? 0));
  if (lines.reduce((sum, line) => sum + lengthOf(line) - 1, 0) <= budget) return new Set(lines);
  const [routed, reached] = [new Set<Line>(), new Set<string>()];
  for (const line of lines.toSorted((a, b) => lengthOf(a) - lengthOf(b))) {
    if (lengthOf(line) <= short || !reached.has(line.to)) routed.add(line);
    if (line.from !== line.to) reached.add(line.to);
  }
  return routed;
}

/** A way round the right of two boxes, the further out the longer it is. */
function detour(from: Box, to: Box): Pick<Route, "points" | "labelAt"> {
  const sideOf = ({ x, y, width, height }: Box) => ({ x: x + width, y: y + height / 2 });
  const [start, end] = [sideOf(from), sideOf(to)];
  const x = Math.max(start.x, end.x) + 24 + Math.sqrt(Math.abs(end.y - start.y));
  const bend = 24 * Math.sign(end.y - start.y);
  const side = [start.y, start.y + bend, end.y - bend, end.y].map((y) => ({ x, y }));
  return { points: [start, ...side, end], labelAt: { x, y: start.y + bend } };
}

export function layOut(shape: Shape): Layout {
  const { nodes, lines, dense } = shape;
  const routed = routedLines(shape);
  const g = new dagre.graphlib.Graph({ compound: true, multigraph: true });
  g.setGraph({ nodesep: dense ? 14 : 22, ranksep: dense ? 18 : 30, edgesep: dense ? 6 : 10 });

  // dagre joins no edge to a frame, so a parent is a node of its own inside its frame.
  const parents = new Set(nodes.map((node) => node.parent));
  const frameOf = (id: string) => `${id}/frame`;
  for (const { id, parent, width, height } of nodes) {
    g.setNode(id, { width, height });
    const outermost = parents.has(id) ? frameOf(id) : id;
    if (outermost !== id) {
      g.setNode(outermost, {});
      g.setParent(id, outermost);
    }
    if (parent) g.setParent(outermost, frameOf(parent));
  }
  for (const { id, from, to, kind, labels } of routed) {
    const room = dense
      ? { width: 1, height: 1 }
      : { width: Math.min(labelWidth, Math.max(0, ...labels.map(widthOf))), height: 15 * labels.length };
    g.setEdge(from, to, { ...room, labelpos: "c", weight: kind === "next" ? 3 : 1 }, id);
  }
  dagre.layout(g);

  const boxOf = (id: string): Box => {
    const { x, y, width, height } = g.node(id) as Box;
    return { x: x - width / 2, y: y - height / 2, width, height };
  };
  return {
    dense,
    boxes: new Map(nodes.map(({ id }) => [id, boxOf(id)])),
    frames: nodes.filter(({ id }) => parents.has(id)).map(({ id }) => ({ ...boxOf(frameOf(id)), id: frameOf(id) })),
    routes: lines.map((line) => {
      if (!routed.has(line)) return { ...line, ...detour(boxOf(line.from), boxOf(line.to)) };
      const { points, x = 0, y = 0 } = g.edge(line.from, line.to, line.id) as Partial<Point> & { points: Point[] };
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
