import { at, entriesOf, listOf, textOf, type Path, type Value } from "./value";
import { all, insert, rename, set, type Edit } from "./yaml";

export interface State {
  name: string;
  /** The map that holds it. */
  within: Path;
}

/** All the states of a machine, at any depth. */
export function statesIn(root: Value | undefined, within: Path = ["states"]): State[] {
  return entriesOf(at(root, within)).flatMap(([name]) => [{ name, within }, ...statesIn(root, [...within, name, "states"])]);
}

export const stateNames = (root: Value | undefined, within?: Path) => statesIn(root, within).map(({ name }) => name);

/** What a row's fields may name. */
export function rowOffers(root: Value | undefined) {
  const to = stateNames(root);
  return { to, from: ["start", "any", ...to] };
}

/** The rows follow. A state that has been saved may hold entities, so the new name replaces it. */
export function renameState(root: Value | undefined, { name, within }: State, to: string, saved: boolean): Edit {
  const rows = listOf(at(root, ["transitions"])).flatMap((row, i) => {
    const from = listOf(at(row, ["from"])).map((_, n) => ["from", n]);
    return [["to"], ["from"], ...from].map((path) => ["transitions", i, ...path]);
  });
  const mentions = [...rows, [...within.slice(0, -1), "initial"]].filter((path) => textOf(at(root, path)) === name);
  return all([
    ...mentions.map((path) => set(path, to)),
    ...(saved ? [insert([...within, name, "replaces"], 0, name)] : []),
    rename(within, name, to),
  ]);
}
