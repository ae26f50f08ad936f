import { at, Bare, entriesOf, isFields, listOf, textOf, unused, type Fields, type Path, type Value } from "./value";
import { all, insert, set, type Edit } from "./yaml";

/** What each type of step begins as. The first field names the type. */
export const blanks: Record<string, (id: string) => Fields> = {
  switch: () => ({ switch: [{ next: "end" }] }),
  set: () => ({ set: { name: "value" } }),
  sleep: () => ({ sleep: "1m" }),
  wait: () => ({ wait: { event: "something.happened" }, timeout: "1d" }),
  approve: () => ({ approve: { title: "Go on?" }, timeout: "1d" }),
  parallel: (id) => ({ parallel: { first: [note(`${id}_first`)], second: [note(`${id}_second`)] } }),
  each: (id) => ({ each: "payload.items", steps: [note(`${id}_item`)] }),
  call: () => ({ call: "another-flow" }),
  fail: () => ({ fail: "Something is wrong" }),
  suppress: () => ({ suppress: "Nothing to do" }),
};

export const note = (id: string): Fields => ({ id, do: "log", with: { message: id } });

export const typeOf = (step: Fields) => ["do", ...Object.keys(blanks)].find((type) => type in step) ?? "do";

export interface Step {
  id: string;
  fields: Fields;
  /** The list that holds it, and its place there. */
  list: Path;
  index: number;
}

export const pathOf = (step: Step): Path => [...step.list, step.index];

/** All the steps of a flow or a row, at any depth. */
export function stepsIn(root: Value | undefined, list: Path): Step[] {
  return listOf(at(root, list)).flatMap((fields, index) => {
    if (!isFields(fields)) return [];
    const inner = [["steps"], ...entriesOf(fields.parallel).map(([branch]) => ["parallel", branch])];
    return [{ id: textOf(fields.id), fields, list, index }, ...inner.flatMap((path) => stepsIn(root, [...list, index, ...path]))];
  });
}

export const siblings = (steps: Step[], of: Step) =>
  steps.filter((step) => JSON.stringify(step.list) === JSON.stringify(of.list));

export function freeID(steps: Step[], name: string): string {
  return unused(name.replace(/[^\p{L}\d_]/gu, "_"), ["end", "hold", ...steps.map((step) => step.id)]);
}

/** The new step takes over where the one before it went on, so that it lies on the path. */
export function addAfter(step: Step, fields: Fields): Edit {
  const { next } = step.fields;
  if (next === undefined) return insert(step.list, step.index + 1, fields);
  return all([insert(step.list, step.index + 1, { ...fields, next }), set([...pathOf(step), "next"], undefined)]);
}

/** Points every exit that leads to one step at another. */
function redirect(steps: Step[], from: string, to: string): Edit[] {
  return steps.flatMap((step) => {
    const cases = listOf(step.fields.switch).map((_, i) => ["switch", i, "next"]);
    const exits = [["next"], ["on_error"], ["on_timeout"], ...cases];
    return exits.filter((exit) => textOf(at(step.fields, exit)) === from).map((exit) => set([...pathOf(step), ...exit], to));
  });
}

export function renameStep(steps: Step[], step: Step, id: string): Edit {
  return all([...redirect(steps, step.id, id), set([...pathOf(step), "id"], id)]);
}

/** Whatever led to the step now leads to where it went on. */
export function removeStep(steps: Step[], step: Step): Edit {
  const list = siblings(steps, step);
  const [before, next] = [list[step.index - 1], textOf(step.fields.next)];
  const fallsIn = before && !["next", "fail", "suppress"].some((field) => field in before.fields);
  return all([
    ...redirect(steps, step.id, next || (list[step.index + 1]?.id ?? "end")),
    ...(fallsIn && next ? [set([...pathOf(before), "next"], next)] : []),
    set(pathOf(step), undefined),
  ]);
}

export type Exit = "next" | "on_error" | "on_timeout" | "case";

/** A new case goes before the default, and holds for nothing until it is given a condition. */
export function connect(step: Step, exit: Exit, to: string): Edit {
  if (exit !== "case") return set([...pathOf(step), exit], to);
  return insert([...pathOf(step), "switch"], beforeDefault(listOf(step.fields.switch)), { when: new Bare("false"), next: to });
}

export function beforeDefault(cases: Value[]): number {
  const fallback = cases.findIndex((one) => at(one, ["when"]) === undefined);
  return fallback < 0 ? cases.length : fallback;
}
