import { expect, test } from "vitest";
import { parseCondition, spellCondition, type Operator } from "./condition";

test.each<[Operator, string, string]>([
  [">", "5000", "5000"],
  [">=", "vars.limit", "vars.limit"],
  ["==", "12345678901234567890", "12345678901234567890"],
  ["==", "013800", '"013800"'],
  ["==", '"12"', '"12"'],
  ["==", 'say "hi" && \\', String.raw`"say \"hi\" && \\"`],
  ["!=", "nil", "nil"],
  ["startsWith", "138", '"138"'],
  ["in", '上海, 7, "a,b"', '["上海", 7, "a,b"]'],
  ["not in", "vars.blocked", "vars.blocked"],
])("payload.x %s %s", (operator, value, source) => {
  const condition = { join: "&&" as const, clauses: [{ field: "payload.x", operator, value }] };
  expect(spellCondition(condition)).toBe(`payload.x ${operator} ${source}`);
  expect(parseCondition(`payload.x ${operator} ${source}`)).toEqual(condition);
});

test("other spellings are understood", () => {
  const condition = parseCondition("payload.a=='x' or payload?.b<2");
  expect(condition && spellCondition(condition)).toBe('payload.a == "x" || payload?.b < 2');
});

test.each([
  "payload.a > 1 && payload.b > 1 || payload.c > 1",
  "len(payload.items) > 1",
  "payload.a > 1 + 2",
  "payload.a > 1 &&",
  "payload.a == [1, 2]",
  "payload.a in [vars.b]",
  "!payload.ok",
])("%s is left as text", (text) => expect(parseCondition(text)).toBeUndefined());
