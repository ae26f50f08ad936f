import { expect, test } from "vitest";
import { renameState, statesIn } from "./states";
import { addAfter, connect, removeStep, renameStep, stepsIn, type Step } from "./steps";
import { at, Bare, isScalar, listOf, replaced, same, shown, typed, type Path, type Value } from "./value";
import { insert, read, rename, set, swap, Tangled, type Edit } from "./yaml";

const flow = `# Holds big orders.
kind: flow
name: 'hold'   # do not rename
on: order.created

steps:
# First, the check.
- id: check
  switch:
    - {when: payload.id == 12345678901234567890, next: tell}   # the big one
    - next: end
- id: tell
  do: http
  with:
    body: {phone: 013800, country: NO, price: 1.10, tags: [a, "b"]}
    note: |
      two
      lines
    empty:
    url: "https://shop.example.com"
  next: end

# The end.
`;

test("scalars are read as Baton reads them", () => {
  const root = read(flow);
  expect(at(root, ["on"])).toBe("order.created");
  expect(at(root, ["steps", 1, "with", "body"])).toEqual({
    phone: "013800",
    country: "NO",
    price: new Bare("1.10"),
    tags: ["a", "b"],
  });
});

const step = (id: string) => stepsIn(read(flow), ["steps"]).find((step) => step.id === id) as Step;
const steps = stepsIn(read(flow), ["steps"]);
const body = ["steps", 1, "with", "body"];

test.each<[string, Edit, string, string]>([
  ["keeps quotes and a comment", set(["name"], "it's"), "'hold'", "'it''s'"],
  ["quotes a hash", set(["on"], "order #1"), "order.created", '"order #1"'],
  ["quotes a leading bang", set(["on"], "!payload.ok"), "order.created", '"!payload.ok"'],
  ["quotes text that looks like a number", set(["on"], "12"), "order.created", '"12"'],
  ["quotes a template in braces", set([...body, "country"], "${vars.land}"), "NO", '"${vars.land}"'],
  ["keeps every digit", set([...body, "price"], typed("98765432109876543210")), "1.10", "98765432109876543210"],
  ["puts a field before the steps", set(["key"], "payload.id"), "created\n", "created\nkey: payload.id\n"],
  [
    "makes a list of a single value",
    insert(["on"], 1, { cron: "@daily" }),
    "on: order.created",
    'on:\n  - order.created\n  - cron: "@daily"',
  ],
  ["inserts above a step's comment", insert(["steps"], 0, { id: "a" }), "# First", "- id: a\n# First"],
  ["removes the field after a dash", set(["steps", 1, "id"], undefined), "id: tell\n  ", ""],
  ["removes within braces", set([...body, "phone"], undefined), "phone: 013800, ", ""],
  ["renames a field", rename(body, "phone", "mobile"), "phone", "mobile"],
  ["puts a new step on the path", addAfter(step("tell"), { id: "z" }), "  next: end\n\n", "- id: z\n  next: end\n\n"],
  [
    "puts a case before the default",
    connect(step("check"), "case", "tell"),
    "    - next: end",
    "    - when: false\n      next: tell\n    - next: end",
  ],
])("an edit %s", (_, edit, before, after) => {
  expect(edit(flow)).toBe(flow.replace(before, () => after));
});

test("exits follow a step that is renamed or removed", () => {
  expect(renameStep(steps, step("tell"), "call")(flow)).toBe(flow.replaceAll("tell", "call"));
  expect(at(read(removeStep(steps, step("tell"))(flow)), ["steps", 0, "switch", 0, "next"])).toBe("end");
});

test("rows follow a renamed state, which replaces the saved one", () => {
  const text = "states:\n  a:\n  b: {}\ntransitions:\n  - {from: [b, a], to: a}\n";
  const [a] = statesIn(read(text));
  expect(a && renameState(read(text), a, "c", true)(text)).toBe(
    "states:\n  c:\n    replaces:\n      - a\n  b: {}\ntransitions:\n  - {from: [b, c], to: c}\n",
  );
});

test("a shared value is not changed in one place, and a merged one is overridden", () => {
  const text = "a: &x {n: 1, m: 2}\nb: *x\nc:\n  <<: *x\n";
  expect(() => set(["a", "n"], "z")(text)).toThrow(Tangled);
  expect(() => set(["b", "n"], "z")(text)).toThrow(Tangled);
  expect(set(["c", "n"], "z")(text)).toBe(`${text}  n: z\n`);
});

test("JSON stays JSON", () => {
  expect(JSON.parse(set(["b", "c"], ["x"])('{"a": 1}'))).toEqual({ a: 1, b: { c: ["x"] } });
});

test.each(["013800", "12", "true", "a b", new Bare("1.10")])("a field gives back %j", (value) => {
  expect(typed(shown(value))).toEqual(value);
});

const scalars = [
  "",
  " ",
  "a #b",
  "!x",
  "a: b",
  "${a}, [b]",
  "013800",
  "NO",
  "True",
  "~",
  "12",
  "订单",
  "a\nb",
  `'"`,
  "- x",
  "x:",
  "*a",
];

function pathsIn(value: Value | undefined, path: Path = []): Path[] {
  if (value === undefined || isScalar(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const here = [...path, Array.isArray(value) ? Number(key) : key];
    return [here, ...pathsIn(inner, here)];
  });
}

test.each([1, 2, 3, 4, 5, 6])("random edits mean what they say, and leave the rest alone (seed %i)", (seed) => {
  let state = seed;
  const below = (n: number) => (state = (state * 48271) % 2147483647) % n;
  const any = <T>(items: T[]) => items[below(items.length)] as T;
  const scalar = () => (below(5) ? any(scalars) : new Bare("12345678901234567890"));
  const value = (): Value => any([scalar, scalar, () => [value(), scalar()], () => ({ [any(scalars)]: value() }), () => []])();
  const newline = seed % 2 ? "\n" : "\r\n";
  const [head, tail] = [flow.slice(0, flow.indexOf("steps:")), "\n# The end.\n"].map((part) => part.replaceAll("\n", newline));

  for (let round = 0; round < 25; round++) {
    let text = flow.replaceAll("\n", newline);
    for (let n = 0; n < 6; n++) {
      const root = read(text);
      const path = any([["steps"], ...pathsIn(at(root, ["steps"]), ["steps"])]);
      const [old, fresh] = [at(root, path), value()];
      const items = listOf(old);
      const index = below(items.length + 1);
      const edits: [Edit, Value | undefined][] =
        path.length > 1
          ? [
              [set(path, fresh), fresh],
              [set(path, undefined), undefined],
            ]
          : [];
      if (Array.isArray(old)) edits.push([insert(path, index, fresh), old.toSpliced(index, 0, fresh)]);
      else if (old && !isScalar(old)) edits.push([set([...path, "extra"], fresh), { ...old, extra: fresh }]);
      if (items.length > 1) edits.push([swap(path, 0), [...items.slice(0, 2).reverse(), ...items.slice(2)]]);
      const [edit, expected] = any(edits);
      const before = text;
      expect(() => (text = edit(before)), `${path.join(".")} to ${JSON.stringify(expected)} in\n${before}`).not.toThrow();
      expect(same(read(text), replaced(root, path, expected)), text).toBe(true);
      expect([text.slice(0, head?.length), text.slice(-(tail?.length ?? 0))]).toEqual([head, tail]);
      if (newline !== "\n") expect(text).not.toMatch(/[^\r]\n/);
    }
  }
});

test("a byte order mark changes no edit", () => {
  const text = "# Why.\nkind: flow\nname: a\n";
  const edits = [set(["key"], "payload.id"), set(["kind"], { a: "b" }), set(["kind"], undefined)];
  for (const source of [text, text.replace("# Why.\n", "")]) {
    for (const edit of edits) expect(edit(`\ufeff${source}`)).toBe(`\ufeff${edit(source)}`);
  }
});
