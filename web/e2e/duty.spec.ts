import { expect } from "@playwright/test";
import { shipping, test } from "./baton";
import { confirm, node, press } from "./page";

test("find a failed order by its key, see the cause, retry it and watch it finish", async ({ page, baton, shop }) => {
  const order = "12345678901234567891";
  await baton.save(shipping(shop));
  shop.refusing = true;
  await baton.run("order.paid", `{"orderId": ${order}}`, "failed");

  await baton.open(page, "/");
  await page.keyboard.press("/");
  await page.keyboard.type(order);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: order })).toBeVisible();
  await page.getByRole("link", { name: "ship" }).click();

  await expect(page.getByRole("heading", { level: 1 })).toContainText("failed");
  await expect(page.getByRole("alert")).toContainText("422");
  await expect(page.getByRole("list", { name: "History" })).toContainText("the warehouse is closed");
  await expect(page.getByText(`"orderId": ${order}`)).toBeVisible();

  shop.refusing = false;
  await page.getByRole("button", { name: "Retry" }).click();
  await confirm(page, "Retry");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("succeeded");
  expect(shop.paths).toEqual([`/reserve/${order}`, `/reserve/${order}`]);
});

test("a number keeps its digits when it changes on an open page", async ({ page, baton }) => {
  await baton.save(`kind: machine
name: account
key: payload.id
states: {open: {}}
transitions:
  - {from: start, event: opened, to: open, set: {card: "\${payload.card}"}}
  - {from: open, event: renewed, set: {card: "\${payload.card}"}}
`);
  await baton.call("POST", "/machines/account/a", '{"type": "opened", "data": {"card": 12345678901234567891}}');
  await baton.open(page, "/machines/account/entity?key=a");
  await expect(page.getByText('"card": 12345678901234567891')).toBeVisible();
  await baton.call("POST", "/machines/account/a", '{"type": "renewed", "data": {"card": 12345678901234567892}}');
  await expect(page.getByText('"card": 12345678901234567892')).toBeVisible();
});

test("a worker's token names its actions, and no other does", async ({ page, baton }) => {
  const choose = async (role: string) => {
    await page.getByLabel("Role").click();
    await page.locator(".ant-select-dropdown").getByTitle(role).click();
  };
  await baton.open(page, "/admin");
  for (const role of ["worker", "editor"]) {
    await press(page, "New token");
    await page.getByLabel("Name").fill(`our ${role}`);
    await choose("worker");
    await page.getByLabel("Actions that it may serve").fill("resize,print,");
    await page.getByLabel("Name").click();
    await choose(role);
    await confirm(page, "New token");
    await press(page, "OK");
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }
  await expect(page.getByRole("row", { name: "our worker" }).first()).toContainText(/resize, print|print, resize/);
  const { items } = await baton.call("GET", "/tokens");
  expect(items[0].name).toBe("our editor");
  expect(items[0].actions).toBeUndefined();
});

test("the Chinese console translates a graph's own words, and leaves the author's", async ({ page, baton }) => {
  await baton.save(`kind: flow
name: words
on: [{event: go}]
steps:
  - id: pick
    switch: [{when: payload.big, next: both}, {next: all}]
  - id: both
    parallel:
      error: [{id: left, do: log, with: {message: a}, on_error: hold}]
      timeout: [{id: right, sleep: 1m}]
  - id: all
    each: payload.items
    steps: [{id: one, sleep: 1m}]
`);
  await baton.open(page, "/definitions/flow/words");
  const labels = async () => (await page.locator(".edge-label div").allTextContents()).sort();
  const own = ["payload.big", "error", "timeout"];
  await expect.poll(labels).toEqual([...own, "otherwise", "error", "each item", "no items"].sort());
  await press(page, "中文");
  await expect.poll(labels).toEqual([...own, "其他情况", "失败", "每一项", "列表为空"].sort());
  await expect(node(page, "/hold")).toHaveText("等待人工处理");
  await expect(node(page, "pick")).toHaveText("pick条件分支");
});
