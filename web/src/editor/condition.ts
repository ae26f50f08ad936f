import { isBare } from "./value";

export const operators = ["==", "!=", ">", ">=", "<", "<=", "contains", "startsWith", "endsWith", "in", "not in"] as const;
export type Operator = (typeof operators)[number];

/** The value is as a person types it: text has quotes only if it would be taken for something else. */
export interface Clause {
  field: string;
  operator: Operator;
  value: string;
}

export interface Condition {
  join: "&&" | "||";
  clauses: Clause[];
}

const reference = String.raw`(?:(?:payload|event|steps|data|vars|error|result|entity|item)(?:\??\.[\p{L}_][\p{L}\d_]*)+)`;
const quoted = String.raw`"(?:[^"\\]|\\["\\nt])*"`;
const literal = String.raw`(?:${quoted}|'[^'\\]*'|-?\d+(?:\.\d+)?|true|false|nil|${reference})`;
const whole = (pattern: string, text: string) => new RegExp(`^${pattern}$`, "u").test(text);
const clause = new RegExp(
  String.raw`\s*(${reference}|item\b|index\b)\s*(${operators.join("|")})\s*(${literal}|\[\s*${literal}(?:\s*,\s*${literal})*\s*\])\s*(&&|\|\||and\b|or\b|$)`,
  "guy",
);

/** The fields that a text mentions, to be offered again. */
export const references = (text: string) => [...new Set(text.match(new RegExp(String.raw`\b${reference}`, "gu")))].sort();

/** Takes an expression apart, if it is comparisons joined all by "and" or all by "or". */
export function parseCondition(text: string): Condition | undefined {
  const matches = [...text.matchAll(clause)];
  const joins = new Set(matches.flatMap(([, , , , join]) => (join ? [join === "&&" || join === "and" ? "&&" : "||"] : [])));
  if (joins.size > 1 || (text.trim() && matches.at(-1)?.[4] !== "")) return undefined;
  const clauses: Clause[] = [];
  for (const [, field = "", name, source = ""] of matches) {
    const operator = name as Operator;
    const items = source.match(new RegExp(literal, "gu")) ?? [];
    const value = items.map((item) => unquoted(item, operator)).join(", ");
    // What would not be written back with the same meaning is left to free text.
    const meant = items.map((item) => (item.startsWith("'") ? JSON.stringify(item.slice(1, -1)) : item)).join(", ");
    if (valueSource(value, operator) !== (source.startsWith("[") ? `[${meant}]` : meant)) return undefined;
    clauses.push({ field, operator, value });
  }
  return { join: joins.has("||") ? "||" : "&&", clauses };
}

/** Clauses that are not filled in yet are left out. */
export function spellCondition({ join, clauses }: Condition): string {
  return clauses
    .filter(({ field, value }) => field.trim() && value.trim())
    .map(({ field, operator, value }) => `${field.trim()} ${operator} ${valueSource(value, operator)}`)
    .join(` ${join} `);
}

const takesList = (operator: Operator) => operator === "in" || operator === "not in";
const takesText = (operator: Operator) => ["contains", "startsWith", "endsWith"].includes(operator);

function valueSource(value: string, operator: Operator): string {
  if (!takesList(operator) || whole(reference, value.trim())) return itemSource(value, operator);
  const items = value.match(new RegExp(String.raw`\s*${quoted}\s*(?=[,，]|$)|[^,，]+`, "gu")) ?? [];
  return `[${items.flatMap((item) => (item.trim() ? itemSource(item, operator) : [])).join(", ")}]`;
}

function itemSource(typed: string, operator: Operator): string {
  const text = typed.trim();
  if (whole(reference, text) || whole(quoted, text)) return text;
  if (takesText(operator)) return JSON.stringify(text);
  if (text === "nil" || text === "null") return "nil";
  return isBare(text) && whole(literal, text) ? text : JSON.stringify(text);
}

function unquoted(source: string, operator: Operator): string {
  if (!/^["']/.test(source)) return source;
  const text = source.startsWith("'") ? source.slice(1, -1) : source.slice(1, -1).replace(/\\(["\\])/g, "$1");
  const spelt = source.startsWith("'") ? JSON.stringify(text) : source;
  return text && !(takesList(operator) && /[,，]/.test(text)) && itemSource(text, operator) === spelt ? text : spelt;
}
