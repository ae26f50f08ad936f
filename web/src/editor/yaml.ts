// Edits splice the text, and never print the document afresh, so whatever they do not touch stays as it was typed.
import { isAlias, isCollection, isMap, isPair, isScalar as isScalarNode, isSeq, parseDocument } from "yaml";
import type { Document, Node, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { at, Bare, entriesOf, isBare, isScalar, listOf, replaced, same, type Path, type Value } from "./value";

/** A change of the source. It throws Tangled if it cannot be made alone. */
export type Edit = (text: string) => string;

/** The edit would change something else too, as when an anchor shares the value. */
export class Tangled extends Error {}

type Collection = YAMLMap<Scalar, Node | null> | YAMLSeq<Node>;

let parsed: { text: string; doc: Document } | undefined;

/** Keeps its last answer: the text that one edit reads back is the one that the forms and the next edit begin with. */
function parse(text: string): Document {
  if (parsed?.text !== text) parsed = { text, doc: parseDocument(text, { schema: "failsafe", keepSourceTokens: true }) };
  return parsed.doc;
}

/** Reads one document as Baton does. It gives nothing for a text with mistakes. */
export function read(text: string): Value | undefined {
  const doc = parse(text);
  if (doc.errors.length) return undefined;
  try {
    doc.toJS(); // Throws for aliases that are unknown or multiply without bound.
    return valueOf(doc.contents, doc);
  } catch {
    return undefined;
  }
}

function valueOf(node: unknown, doc: Document): Value {
  if (isAlias(node)) return valueOf(node.resolve(doc), doc);
  if (isSeq(node)) return node.items.map((item) => valueOf(item, doc));
  if (isMap(node)) {
    const pairs = node.items.map(({ key, value }) => [String(key), valueOf(value, doc)] as const);
    const merged = listOf(pairs.find(([key]) => key === "<<")?.[1]).toReversed();
    return Object.fromEntries([...merged.flatMap(entriesOf), ...pairs.filter(([key]) => key !== "<<")]);
  }
  if (!isScalarNode(node)) return new Bare("");
  const text = String(node.value ?? "");
  return node.type === "PLAIN" && !node.tag && (text === "" || isBare(text)) ? new Bare(text) : text;
}

/** Sets the value at a path, making what leads to it. Without a value, it removes. */
export function set(path: Path, value: Value | undefined): Edit {
  return verified(
    (root) => (same(at(root, path), value) ? root : replaced(root, path, value)),
    (source) => source.set(path, value),
  );
}

/** Adds an item to a list, which may be absent or a single value. */
export function insert(path: Path, index: number, value: Value): Edit {
  const longer = (root: Value) => (same(at(root, path), new Bare("")) ? [] : listOf(at(root, path))).toSpliced(index, 0, value);
  return verified(
    (root) => replaced(root, path, longer(root)),
    (source, root) => {
      const list = source.node(path);
      return isSeq(list) && list.items.length ? source.add(list as Collection, index, value) : source.set(path, longer(root));
    },
  );
}

/** Exchanges an item of a list with the one after it. */
export function swap(path: Path, index: number): Edit {
  return verified(
    (root) => {
      const list = listOf(at(root, path));
      return replaced(root, path, list.toSpliced(index, 2, ...list.slice(index, index + 2).reverse()));
    },
    (source) => source.swap(source.collection(path), index),
  );
}

export function rename(path: Path, from: string, to: string): Edit {
  return verified(
    (root) => replaced(replaced(root, [...path, from], undefined), [...path, to], at(root, [...path, from])),
    (source) => source.rename(source.collection(path), from, to),
  );
}

export function all(edits: Edit[]): Edit {
  return (text) => edits.reduce((changed, edit) => edit(changed), text);
}

/** Reads the result back, so that a splice can never change more than was meant. */
function verified(meaning: (root: Value) => Value | undefined, splice: (source: Source, root: Value) => string): Edit {
  return (text) => {
    const root = read(text);
    if (root === undefined) throw new Tangled();
    const meant = meaning(root);
    if (same(root, meant)) return text;
    const changed = splice(new Source(text), root);
    if (!same(read(changed), meant)) throw new Tangled();
    return changed;
  };
}

/** The long lists stay last in their map, where they hide nothing. */
const last = ["steps", "states", "transitions"];

class Source {
  private readonly text: string;
  private readonly doc: Document;
  private readonly newline: string;
  private readonly json: boolean;

  constructor(text: string) {
    this.text = text;
    this.doc = parse(text);
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
    this.json = /^\s*\{/.test(text);
  }

  node(path: Path): unknown {
    return path.length ? this.doc.getIn(path, true) : this.doc.contents;
  }

  collection(path: Path): Collection {
    const node = this.node(path);
    if (!isCollection(node)) throw new Tangled();
    return node as Collection;
  }

  set(path: Path, value: Value | undefined): string {
    const [outer, key] = [path.slice(0, -1), path.at(-1)];
    if (key === undefined) throw new Tangled();
    const node = this.node(outer);
    if (isAlias(node)) throw new Tangled();
    if (!isCollection(node) || !node.items.length) return this.set(outer, replaced(undefined, [key], value));
    const parent = node as Collection;
    const index = isMap(parent) ? parent.items.findIndex((pair) => pair.key.value === key) : Number(key);
    const exists = index >= 0 && index < parent.items.length;
    if (value === undefined) {
      if (!exists) throw new Tangled();
      return parent.items.length > 1 ? this.remove(parent, index) : this.set(outer, isMap(parent) ? {} : []);
    }
    if (exists) return this.replace(parent, index, value);
    const list = isMap(parent) ? parent.items.findIndex((pair) => last.includes(String(pair.key))) : -1;
    const place = list > 0 && ![...last, "output"].includes(String(key)) ? list : parent.items.length;
    return this.add(parent, place, value, isMap(parent) ? String(key) : undefined);
  }

  add(parent: Collection, index: number, value: Value, key?: string): string {
    const { start } = this.span(parent, 0);
    const indent = " ".repeat(start - this.lineStart(start));
    const item = this.item(parent, key, value, indent);
    if (index === 0) {
      if (parent.flow) return this.splice(start, start, `${item}, `);
      const top = this.commentsAbove(start);
      return this.splice(top, top, item + this.newline + indent);
    }
    const { end } = this.span(parent, index - 1);
    if (parent.flow) return this.splice(end, end, `, ${item}`);
    return this.splice(this.lineEnd(end), this.lineEnd(end), this.newline + indent + item);
  }

  swap(parent: Collection, index: number): string {
    const whole = (i: number) => {
      const { start, end } = this.span(parent, i);
      return parent.flow ? [start, end] : [this.commentsAbove(start), this.lineEnd(end)];
    };
    const [[a = 0, b], [c, d = 0]] = [whole(index), whole(index + 1)];
    return this.splice(a, d, this.text.slice(c, d) + this.text.slice(b, c) + this.text.slice(a, b));
  }

  rename(parent: Collection, from: string, to: string): string {
    const range = isMap(parent) && parent.items.find((pair) => pair.key.value === from)?.key.range;
    if (!range) throw new Tangled();
    return this.splice(range[0], range[1], this.inline(to, parent.flow));
  }

  private replace(parent: Collection, index: number, value: Value): string {
    const item = parent.items[index];
    const old = isPair(item) ? item.value : item;
    const { start, end } = this.span(parent, index);
    const [from = end] = old?.range ?? [];
    if (isScalarNode(old) && isScalar(value) && from < end && !old.type?.startsWith("BLOCK")) {
      return this.splice(from, end, this.inline(value, parent.flow, old.type));
    }
    if (isCollection(old) && old.flow && old.items.length) return this.splice(from, end, this.inline(value, true));
    const indent = " ".repeat(start - this.lineStart(start));
    return this.splice(start, end, this.item(parent, isPair(item) ? String(item.key) : undefined, value, indent));
  }

  private remove(parent: Collection, index: number): string {
    const { start, end } = this.span(parent, index);
    if (parent.flow) {
      return index ? this.splice(this.span(parent, index - 1).end, end, "") : this.splice(start, this.span(parent, 1).start, "");
    }
    // The first field of an item shares its line with the dash, which the next field takes over.
    if (this.text.slice(this.lineStart(start), start).trim()) {
      return this.text.slice(0, start) + this.text.slice(this.lineEnd(end)).trimStart();
    }
    return this.text.slice(0, this.lineStart(start)) + this.text.slice(this.lineEnd(end)).replace(/^\r?\n/, "");
  }

  /** From an item's dash or key to the end of its value, without the comments that follow. */
  private span(parent: Collection, index: number): { start: number; end: number } {
    const item = parent.items[index] as Node | Pair<Scalar, Node | null>;
    const dashes = parent.srcToken?.type === "block-seq" ? parent.srcToken.items.flatMap((token) => token.start) : [];
    const dash = dashes.filter((token) => token.type === "seq-item-ind")[index];
    const start = dash?.offset ?? (isPair(item) ? item.key : item).range?.[0] ?? 0;
    const value = isPair(item) ? (item.value ?? item.key) : item;
    if (isCollection(value) && !value.flow) return { start, end: this.span(value as Collection, value.items.length - 1).end };
    return { start, end: this.text.slice(0, value.range?.[1]).trimEnd().length };
  }

  private item(parent: Collection, key: string | undefined, value: Value, indent: string): string {
    if (!parent.flow) return this.block(key, value, indent);
    return (key === undefined ? "" : `${this.inline(key, true)}: `) + this.inline(value, true);
  }

  /** Spells a field, or without a key an item of a list. The first line has no indent of its own. */
  private block(key: string | undefined, value: Value, indent: string): string {
    const head = key === undefined ? "-" : `${this.inline(key)}:`;
    if (isScalar(value) || !Object.keys(value).length) return `${head} ${this.inline(value)}`;
    const inner = `${indent}  `;
    const lines = Object.entries(value).map(([name, item]) => this.block(Array.isArray(value) ? undefined : name, item, inner));
    return head + (key === undefined ? " " : this.newline + inner) + lines.join(this.newline + inner);
  }

  private inline(value: Value, flow = false, style?: Scalar.Type): string {
    if (value instanceof Bare) return value.text;
    if (Array.isArray(value)) return `[${value.map((item) => this.inline(item, true)).join(", ")}]`;
    if (typeof value !== "string") {
      const fields = Object.entries(value).map(([key, item]) => `${this.inline(key, true)}: ${this.inline(item, true)}`);
      return `{${fields.join(", ")}}`;
    }
    if (this.json || style === "QUOTE_DOUBLE" || /[\p{Cc}\u2028\u2029]/u.test(value)) return JSON.stringify(value);
    if (style !== "QUOTE_SINGLE" && isPlain(value, flow)) return value;
    return style === "QUOTE_SINGLE" || value.includes('"') ? `'${value.replaceAll("'", "''")}'` : JSON.stringify(value);
  }

  /** Where the comment lines that lead up to an item begin. */
  private commentsAbove(start: number): number {
    const line = this.lineStart(start);
    if (this.text[line - 1] !== "\n") return start;
    const above = this.lineStart(line - 1);
    const indent = this.text.slice(line, start);
    return this.text.startsWith(`${indent}#`, above) ? this.commentsAbove(above + indent.length) : start;
  }

  private lineStart(offset: number): number {
    const first = this.text.startsWith("\ufeff") ? 1 : 0; // A byte order mark is no indent.
    return offset <= first ? offset : this.text.lastIndexOf("\n", offset - 1) + 1 || first;
  }

  private lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  private splice(from: number, to: number, text: string): string {
    return this.text.slice(0, from) + text + this.text.slice(to);
  }
}

/** Whether text reads back as itself without quotes. */
function isPlain(text: string, flow: boolean): boolean {
  if (isBare(text) || (flow && /[,[\]{}?]/.test(text))) return false;
  return /^[\p{L}\d$_(/+]/u.test(text) && !/\s#|:\s|[:\s]$/.test(text);
}
