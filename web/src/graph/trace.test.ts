import { expect, test } from "vitest";
import { trace } from "./trace";

const edges = [
  { from: "/start", to: "decide", kind: "next" },
  { from: "decide", to: "freeze", kind: "case", label: "payload.big" },
  { from: "decide", to: "clear", kind: "case", label: "otherwise" },
  { from: "freeze", to: "clear", kind: "next" },
  { from: "clear", to: "/end", kind: "next" },
].map((edge) => ({ ...edge, line: 1 }));

test("only the edge that a switch chose is taken, even if both targets were reached", () => {
  const history = [
    { step: "decide", outcome: "succeeded", note: "true: payload.big" },
    { step: "freeze", outcome: "succeeded" },
    { step: "clear", outcome: "failed" },
  ].map((entry) => ({ ...entry, at: "2027-01-01T00:00:00Z" }));
  const { taken, look } = trace({ edges }, { status: "failed", waiting: [{ step: "clear", for: "operator" }] }, history);
  expect(edges.map(taken)).toEqual([true, true, false, true, false]);
  expect(look({ id: "clear" })).toEqual({ tone: "error", lit: true, faded: false });
  expect(look({ id: "/end" }).faded).toBe(true);
});
