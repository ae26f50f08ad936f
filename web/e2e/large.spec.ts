import { expect, type Page } from "@playwright/test";
import { test } from "./baton";
import { button, node, press, yaml } from "./page";

const times = <T>(length: number, make: (i: number) => T) => Array.from({ length }, (_, i) => make(i));
const history = (page: Page) => page.getByRole("list", { name: "History" }).getByRole("listitem");
const lastPage = (page: Page) => page.locator(".ant-pagination-item").last();

/** A ring of states with short cuts, which makes its diagram wide. */
const ring = (states: number) => `kind: machine
name: ring
key: payload.id
states: {${times(states, (i) => `s${i}: {}`).join(", ")}}
transitions:
  - {from: start, event: made, to: s0}
${times(states, (i) => `  - {from: s${i}, event: next, to: s${(i + 1) % states}}`).join("\n")}
${times(states - 1, (i) => `  - {from: s0, event: jump${i}, to: s${i + 1}}`).join("\n")}
`;

test("a run with a long history shows its whole path, its end and its payload", async ({ page, baton }) => {
  await baton.save(`kind: flow
name: loop
on: [{event: go}]
steps:
  - {id: all, each: payload.items, steps: [{id: one, set: {n: "\${item}"}}]}
  - {id: after, do: log, with: {message: done}}
  - {id: last, fail: the very end}
`);
  const run = await baton.run("go", JSON.stringify({ items: times(3000, (i) => i), tail: "the last field" }), "failed");
  await baton.open(page, `/runs/${run}`);
  await expect(node(page, "after").locator(".tone-success")).toBeAttached();
  await expect(history(page)).toHaveCount(100);
  await lastPage(page).click();
  await expect(history(page).filter({ hasText: "the very end" }).first()).toBeVisible();

  await expect(page.getByText("the last field")).toBeHidden();
  await page.getByRole("button", { name: /Show all .* characters/ }).click();
  await expect(page.getByText("the last field")).toBeVisible();
});

test("an entity's history goes back to its creation", async ({ page, baton }) => {
  const event = (id: number, type: string) => ({ id: String(id), type, data: { id: "e" } });
  await baton.save(ring(3));
  await baton.call("POST", "/events", JSON.stringify(event(-1, "made")));
  await baton.open(page, "/machines/ring/entity?key=e");
  await expect(history(page)).toHaveCount(1);
  await expect(button(page, "Load the earlier entries")).toBeHidden();

  await baton.call("POST", "/events", JSON.stringify(times(1000, (i) => event(i, "next"))));
  await press(page, "Load the earlier entries");
  await expect(lastPage(page)).toHaveText("10");
  await press(page, "Load the earlier entries");
  await expect(lastPage(page)).toHaveText("11");
  await lastPage(page).click();
  await expect(history(page)).toHaveText([/made/]);
});

test("a large machine opens at a size that can be read, and its table turns to a new row", async ({ page, baton }) => {
  await baton.save(ring(18));
  await baton.open(page, "/definitions/machine/ring");
  await expect(node(page, "s0")).toBeInViewport();
  await expect(page.locator(".react-flow__viewport")).toHaveAttribute("style", /scale\(0\.[7-9]/);
  expect((await page.locator(".graph").boundingBox())?.width).toBeGreaterThan(720);

  await page.getByText("Table", { exact: true }).click();
  await press(page, "Row");
  await expect(button(page, "Row 37")).toBeAttached();
  await expect(button(page, "Row 1")).toBeHidden();
});

test("a graph that is shrunk to fit keeps clear of its frame", async ({ page, baton }) => {
  const steps = times(5, (i) => `{id: s${i}, sleep: 1m}`).join(", ");
  await baton.save(`{kind: flow, name: tall, on: [{event: go}], steps: [${steps}]}`);
  await baton.open(page, "/definitions/flow/tall");
  await expect(page.locator(".react-flow__viewport")).toHaveAttribute("style", /scale\(0\.[7-9]/);
  const top = (selector: string) => page.locator(selector).evaluate((element) => element.getBoundingClientRect().top);
  expect((await top(".kind-trigger")) - (await top(".graph"))).toBeGreaterThan(5);
});

test("a flow that is too long to draw can still be edited", async ({ page, baton }) => {
  await baton.save(`kind: flow\nname: long\nsteps:\n${times(4000, (i) => `  - {id: s${i}, sleep: 1m}\n`).join("")}`);
  await baton.open(page, "/definitions/flow/long");
  await expect(page.getByText("A graph of more than 1000 nodes is not drawn.")).toBeVisible();
  await expect(yaml(page)).toContainText("name: long");
});

test("a definition is found by its name among more than a page of them", async ({ page, baton }) => {
  await baton.save(times(1200, (i) => `kind: contact\nname: c${1000 + i}\nemail: c@example.com\n`).join("---\n"));
  await baton.open(page, "/definitions");
  await page.getByLabel("Find by name").fill("C2199");
  await expect(page.getByRole("table").getByRole("link")).toHaveText(["c2199"]);
});
