import type { TFunction } from "i18next";
import type { Text } from "../i18n";
import { stepOf, type Drawing, type GraphEdge, type GraphNode } from "./layout";

/** The nodes that no document names, by kind. */
const fixed: Partial<Record<string, Text>> = {
  start: "start",
  end: "end",
  join: "all done",
  hold: "held for a person",
  any: "any state",
};

const isEscalation = (id: string) => id.startsWith("escalate/");

/**
 * Gives a drawing the console's own words wherever a kind or an id says what the server's mean, and gives each node
 * a second line. What a step does is a sentence of the server's, and stays as it is.
 */
export function translated({ nodes, edges }: Drawing, t: TFunction, word: (word: string) => string): Drawing {
  const loops = new Set(nodes.filter(({ kind }) => kind === "each").map(({ id }) => id));

  const nodeLabel = (node: GraphNode) => {
    const text = fixed[node.kind];
    if (text) return t(text);
    if (node.kind === "undo") return `${t("undo")} ${stepOf(node)}`;
    return node.kind === "link" ? word(node.id) : node.label;
  };
  const nodeDetail = ({ id, kind, detail, if: condition }: GraphNode) => {
    if (fixed[kind]) return undefined;
    return detail ?? condition ?? (isEscalation(id) ? t("for an acknowledgement") : word(kind));
  };
  const edgeLabel = ({ from, to, kind, label, row }: GraphEdge) => {
    if (row || !label) return label;
    if (isEscalation(from)) return kind === "timeout" ? t("no answer") : t("acknowledged");
    switch (kind) {
      case "error":
      case "timeout":
        return t(kind);
      case "skip":
        return to === `${from}/end` ? t("no items") : t("skipped");
      case "branch":
        return loops.has(from) ? t("each item") : label;
      case "case":
        return label === "otherwise" ? t(label) : label;
      default:
        return label;
    }
  };
  return {
    nodes: nodes.map((node) => ({ ...node, label: nodeLabel(node), detail: nodeDetail(node) })),
    edges: edges.map((edge) => ({ ...edge, label: edgeLabel(edge) })),
  };
}
