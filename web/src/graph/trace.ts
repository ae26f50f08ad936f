import type { Schemas } from "../api/client";
import type { Look } from "./Graph";
import type { Drawing, GraphEdge, GraphNode } from "./layout";
import { toneOf } from "../ui/tone";

type Entry = Schemas["Entry"];

/** Works out from a run's history which nodes it has been to and which edges it took. */
export function trace(drawing: Pick<Drawing, "edges">, run: Pick<Schemas["Run"], "status" | "waiting">, history: Entry[]) {
  const visits = new Map<string, Entry[]>();
  for (const entry of history) {
    if (!entry.step || entry.flow || entry.outcome === "joined") continue;
    const id = entry.undoing ? `${entry.step}/undo` : entry.step;
    const earlier = visits.get(id);
    if (earlier) earlier.push(entry);
    else visits.set(id, [entry]);
  }
  const current = new Set(run.waiting?.filter((wait) => !wait.flow).map((wait) => wait.step));
  const had = (id: string, ...outcomes: string[]) => visits.get(id)?.some((entry) => outcomes.includes(entry.outcome)) ?? false;
  const decided = (id: string, ...notes: string[]) => visits.get(id)?.some((entry) => notes.includes(entry.note ?? "")) ?? false;

  const left = ({ from, to, kind, label }: GraphEdge): boolean => {
    if (from.startsWith("/")) return true;
    if (from.endsWith("/end")) return had(from.slice(0, -"/end".length), "succeeded");
    switch (kind) {
      case "case":
        return label === "otherwise" ? decided(from, "default", "no case holds") : decided(from, `true: ${label}`);
      case "error":
        return had(from, "failed", "timed_out");
      case "timeout":
        return had(from, "timed_out");
      case "skip":
        return had(from, "skipped");
      case "branch":
      case "undo":
        return visits.has(to) || current.has(to);
      default:
        return had(from, "succeeded", "skipped");
    }
  };
  const ends = new Set(drawing.edges.filter(left).map((edge) => edge.to));
  const reached = (id: string) =>
    visits.has(id) ||
    current.has(id) ||
    id.startsWith("/on/") ||
    (/\/(start|end|hold)$/.test(id) && ends.has(id)) ||
    id === "/start";

  return {
    taken: (edge: GraphEdge) => left(edge) && reached(edge.to),
    look: ({ id }: Pick<GraphNode, "id">): Look => {
      const outcome = visits.get(id)?.at(-1)?.outcome ?? (current.has(id) ? run.status : "");
      return { tone: toneOf(outcome), lit: current.has(id), faded: !reached(id) };
    },
  };
}
