/** A number, a boolean or null. It is kept as written, so that no digit is lost. */
export class Bare {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Value = string | Bare | Value[] | Fields;
export interface Fields {
  [name: string]: Value;
}
export type Path = (string | number)[];

/** What Baton does not read as text when it has no quotes. 013800 and NO are text. */
export const isBare = (text: string) =>
  /^(-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|true|True|TRUE|false|False|FALSE|null|Null|NULL|~)$/.test(text);

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Bare);

export const isScalar = (value: unknown): value is string | Bare => typeof value === "string" || value instanceof Bare;

export function at(root: Value | undefined, path: Path): Value | undefined {
  return path.reduce<Value | undefined>(
    (value, key) => (value && !isScalar(value) && Object.hasOwn(value, key) ? (value as Fields)[key] : undefined),
    root,
  );
}

export const textOf = (value: Value | undefined) => (value instanceof Bare ? value.text : typeof value === "string" ? value : "");

/** Where a list is expected, a single value is a list of one. */
export const listOf = (value: Value | undefined): Value[] => (Array.isArray(value) ? value : value === undefined ? [] : [value]);

export const entriesOf = (value: Value | undefined) => (isFields(value) ? Object.entries(value) : []);

/** A copy with the value at a path replaced, or without it. */
export function replaced(root: Value | undefined, [key, ...rest]: Path, value: Value | undefined): Value | undefined {
  if (key === undefined) return value;
  const inner = replaced(at(root, [key]), rest, value);
  if (typeof key === "number")
    return (Array.isArray(root) ? root : []).toSpliced(key, 1, ...(inner === undefined ? [] : [inner]));
  const others = entriesOf(root).filter(([name]) => name !== key);
  return Object.fromEntries(inner === undefined ? others : [...others, [key, inner]]);
}

/** The order of fields does not count. */
export function same(a: Value | undefined, b: Value | undefined): boolean {
  if (!a || !b || isScalar(a) || isScalar(b)) return a === b || (a instanceof Bare && b instanceof Bare && a.text === b.text);
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => same(at(a, [key]), at(b, [key])))
  );
}

/** Spells a value for a field of a form, where text that looks like a number has quotes. */
export const shown = (value: Value | undefined) => (typeof value === "string" && isBare(value) ? `"${value}"` : textOf(value));

/** The reverse of shown. */
export function typed(text: string): string | Bare {
  if (isBare(text.trim())) return new Bare(text.trim());
  const inner = /^"(.*)"$/.exec(text)?.[1];
  return inner && isBare(inner) ? inner : text;
}

/** The first of name, name_2, name_3 and so on that is free. */
export function unused(name: string, taken: string[]): string {
  let free = name;
  for (let n = 2; taken.includes(free); n++) free = `${name}_${n}`;
  return free;
}
