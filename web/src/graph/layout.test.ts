import { expect, test } from "vitest";
import { layOut, shapeOf, type Drawing } from "./layout";

/** A chain of steps that all lead to one more when they fail. */
function chain(length: number, line = 1): Drawing {
  const ids = Array.from({ length }, (_, i) => `s${i}`);
  return {
    nodes: [...ids, "rescue"].map((id) => ({ id, kind: "do", label: id, line })),
    edges: ids.flatMap((from, i) => [
      { from, to: ids[i + 1] ?? "rescue", kind: "next", line },
      { from, to: "rescue", kind: "error", label: "error", line },
    ]),
  };
}

test("moving a text's lines leaves its shape as it is", () => {
  expect(shapeOf(chain(3, 7))).toEqual(shapeOf(chain(3)));
});

test("long lines are all drawn, from box to box, without a point for each step that they pass", () => {
  const { boxes, routes } = layOut(shapeOf(chain(200)));
  const tops = [...boxes.values()].map(({ y }) => y);
  expect(tops).toEqual([...new Set(tops)].sort((a, b) => a - b));
  expect(routes).toHaveLength(400);
  expect(Math.max(...routes.map(({ points }) => points.length))).toBeLessThan(20);

  const middleRight = (id: string) => {
    const { x = NaN, y = NaN } = boxes.get(id) ?? {};
    return { x: x + 176, y: y + 24 };
  };
  const points = routes.find(({ from, kind }) => from === "s0" && kind === "error")?.points;
  expect([points?.[0], points?.at(-1)]).toEqual([middleRight("s0"), middleRight("rescue")]);
});
