import { expect, type Page } from "@playwright/test";
import { shipping, test } from "./baton";
import { button, confirm, node, press, yaml } from "./page";

async function enter(page: Page, label: string, text: string) {
  const field = page.locator(".workbench").getByLabel(label, { exact: true }).last();
  await field.fill(text);
  await field.blur();
}

async function draw(page: Page, from: string, to: string) {
  await node(page, from).locator(".source").hover();
  await page.mouse.down();
  await node(page, to).hover();
  await page.mouse.up();
}

test("build a rule by dragging, back-test it, publish it and see the next event take the new path", async ({
  page,
  baton,
  shop,
}) => {
  await baton.save(shipping(shop));
  await baton.run("order.paid", '{"orderId": "small", "amount": 20}');
  await baton.run("order.paid", '{"orderId": "big", "amount": 9000}');
  await baton.open(page, "/definitions");
  await page.getByRole("link", { name: "ship" }).click();

  await button(page, "suppress").dragTo(node(page, "reserve"));
  await enter(page, "Step", "too_big");
  await press(page, "Condition");
  await enter(page, "Field", "payload.amount");
  await page.getByLabel("Comparison").click();
  await page.getByRole("option", { name: "is over" }).click();
  await enter(page, "Value", "5000");
  await enter(page, "Suppress", "see ticket #7");
  await expect(node(page, "too_big")).toContainText("see ticket #7");
  await draw(page, "reserve", "done");
  await page.getByRole("menuitem", { name: "If it fails" }).click();

  await page.getByRole("tab", { name: "Trial" }).click();
  await page.getByLabel("Payload").fill('{"orderId": 12345678901234567891, "amount": 6000}');
  await press(page, "Run the trial");
  await expect(page.getByRole("tabpanel", { name: "Trial" })).toContainText("12345678901234567891 suppressed");
  await expect(node(page, "done").locator(".faded")).toBeVisible();
  await expect(node(page, "reserve").locator(".tone-success")).toBeVisible();

  await press(page, "Review and save");
  await expect(page.getByRole("dialog")).toContainText("+    if: payload.amount > 5000");
  await press(page, "Continue");
  await expect(page.getByRole("dialog")).toContainText("suppressed reserve → too_big");
  await expect(page.getByRole("dialog").getByRole("link")).toHaveText(["big"]);
  await press(page, "Continue", "Publish");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("flow v2");

  const added = '    on_error: done\n  - id: too_big\n    suppress: "see ticket #7"\n    if: payload.amount > 5000\n';
  expect((await baton.call("GET", "/definitions/flow/ship")).source).toBe(shipping(shop).replace("  - id: done", `${added}$&`));
  const run = await baton.run("order.paid", '{"orderId": "next", "amount": 7000}', "suppressed");
  await page.goto(`${baton.url}/runs/${run}`);
  await expect(page.getByRole("list", { name: "History" })).toContainText("too_big");
  await expect(node(page, "done").locator(".faded")).toBeVisible();
});

test("the YAML and the graph share one history, and unsaved work is guarded", async ({ page, baton, shop }) => {
  await baton.save(shipping(shop));
  await baton.open(page, "/definitions/flow/ship");
  await button(page, "sleep").press("Enter");
  await expect(yaml(page)).toContainText("sleep: 1m");
  await yaml(page).press("ControlOrMeta+End");
  await page.keyboard.insertText("    next: nowhere");
  await expect(page.getByRole("status", { name: "Findings" })).toContainText("nowhere");
  await expect(node(page, "sleep").locator(".tone-error")).toBeVisible();

  await page.getByRole("link", { name: "Runs" }).click();
  await press(page, "Keep editing");
  await expect(page.getByRole("dialog")).toBeHidden();
  await yaml(page).press("ControlOrMeta+z");
  await expect(page.getByText("No problems found")).toBeVisible();
  await yaml(page).press("ControlOrMeta+z");
  await expect(node(page, "sleep")).toBeHidden();
  await press(page, "Redo");
  await expect(node(page, "sleep")).toBeVisible();
});

test("a stale copy is explained, a canary promoted and a version rolled back", async ({ page, baton }) => {
  const vars = (limit: number) => `kind: vars\nname: shop\nvalues:\n  limit: ${limit} # yuan\n  account: 98765432109876543210\n`;
  await baton.save(vars(1));
  await baton.open(page, "/definitions/vars/shop");
  await expect(page.getByLabel("account")).toHaveValue("98765432109876543210");
  await enter(page, "limit", "3");
  await baton.save(vars(2));
  await press(page, "Review and save");
  await expect(page.getByRole("dialog")).toContainText("saved version 2 while you were editing");
  await press(page, "Compare with theirs");
  await expect(page.getByRole("dialog")).toContainText("-  limit: 2 # yuan");
  await press(page, "Continue", "Continue");
  await page.getByText("Try it on some keys first").click();
  await press(page, "Start the canary");

  await page.getByRole("link", { name: "canary" }).click();
  await expect(page.getByText("A canary has 10% of keys")).toBeVisible();
  await press(page, "Promote");
  await confirm(page, "Promote");
  await expect(page.getByText("A canary has")).toBeHidden();
  expect((await baton.call("GET", "/definitions/vars/shop")).source).toBe(vars(3));

  await page.getByRole("link", { name: "shop" }).click();
  await press(page, "Versions", "Show", "Roll back");
  await page.getByRole("dialog", { name: "Roll back" }).getByRole("button", { name: "Roll back" }).click();
  await expect(page.getByLabel("limit")).toHaveValue("1");
  expect(await baton.call("GET", "/definitions/vars/shop")).toMatchObject({ version: 4, source: vars(1) });
});

test("a new machine gets a state and a row", async ({ page, baton }) => {
  await baton.open(page, "/definitions?kind=machine");
  await press(page, "New definition");
  await page.getByRole("dialog").getByLabel("Name").fill("工单");
  await page.keyboard.press("Enter");
  await expect(node(page, "open")).toBeVisible();
  await press(page, "State");
  await enter(page, "State", "parked");
  await expect(node(page, "parked").locator(".tone-warning")).toBeVisible();
  await draw(page, "open", "parked");
  await page.getByText("Table", { exact: true }).click();
  await enter(page, "Condition 3", "!payload.urgent");
  await press(page, "Review and save", "Continue", "Continue", "Publish");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("machine v1");
  const { source } = await baton.call("GET", `/definitions/machine/${encodeURIComponent("工单")}`);
  expect(source).toContain('  - from: open\n    event: something.happened\n    to: parked\n    when: "!payload.urgent"\n');
});

test("an operator can look but not change", async ({ page, baton, shop }) => {
  await baton.save(shipping(shop));
  const { token } = await baton.call("POST", "/tokens", '{"name": "duty", "role": "operator"}');
  await baton.open(page, "/definitions/flow/ship", token);
  await node(page, "reserve").click();
  await expect(page.getByLabel("Url")).toBeDisabled();
  await expect(yaml(page)).toHaveAttribute("aria-readonly", "true");
  await expect(button(page, "Review and save")).toBeHidden();
  await expect(button(page, "Delete")).toBeHidden();
  await expect(page.getByRole("toolbar")).toBeHidden();
});

test("every step of the palette is drawn, and the draft outlives its session", async ({ page, baton }) => {
  await baton.open(page, "/definitions/flow/everything?new");
  await expect(button(page, "http")).toBeVisible();
  const names = await page.getByRole("toolbar").getByRole("button").allTextContents();
  for (const name of names) await page.getByRole("toolbar").getByRole("button", { name, exact: true }).click();
  for (const name of names) await expect(node(page, name)).toBeAttached();

  await page.context().clearCookies();
  await press(page, "Review and save");
  await page.getByLabel("Token").fill(baton.token);
  await press(page, "Sign in");
  await expect(node(page, "suppress")).toBeAttached();
});

test("a definition is deleted once nothing refers to it, and its name can be used again", async ({ page, baton }) => {
  await baton.save(`kind: flow
name: inner
steps: [{id: rest, sleep: 1m}]
---
kind: flow
name: outer
on: [{event: go}]
steps: [{id: ask, call: inner}]
`);
  const remove = async () => {
    await press(page, "Delete");
    await confirm(page, "Delete");
  };
  await baton.open(page, "/definitions/flow/inner");
  await remove();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("flow/outer");

  await page.goto(`${baton.url}/definitions/flow/outer`);
  await press(page, "sleep"); // Unsaved work does not hold the page of what is gone.
  await remove();
  await expect(page.getByRole("table").getByRole("link")).toHaveText(["inner"]);

  await page.goto(`${baton.url}/definitions/flow/outer?new`);
  await press(page, "Review and save", "Continue", "Continue", "Publish");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("flow v3");
});

test("every kind of definition begins as a text without mistakes", async ({ page, baton }) => {
  const kinds: string[] = (await baton.call("GET", "/schema.json")).properties.kind.enum;
  expect(kinds).toContain("alert");
  await baton.open(page, "/");
  for (const kind of kinds.filter((kind) => kind !== "test")) {
    await page.goto(`${baton.url}/definitions/${kind}/fresh?new`);
    await expect(page.getByRole("status", { name: "Findings" }), kind).toContainText(/No problems found|Line/);
    await expect(page.locator(".findings .error"), kind).toHaveCount(0);
  }
});

test("a back-test explains a group whose path is the same, and what is undecided", async ({ page, baton, shop }) => {
  await baton.save(shipping(shop));
  await baton.run("order.paid", '{"orderId": 1}');
  await baton.open(page, "/definitions/flow/ship");
  for (const [draft, words] of [
    [`${shipping(shop)}output: other\n`, "The same path, with other values."],
    [shipping(shop).replace("/reserve/", "/hold/"), "Undecided: the outcome depends on"],
  ] as const) {
    await yaml(page).fill(draft);
    await press(page, "Review and save", "Continue");
    await expect(page.getByRole("dialog")).toContainText(words);
    await press(page, "Back", "Keep editing");
  }
});
