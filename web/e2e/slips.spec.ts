import { expect, type Page } from "@playwright/test";
import { test } from "./baton";
import { button, confirm, press, yaml } from "./page";

const approvals = (title = "May we?") => `kind: flow
name: refund
key: payload.id
on: [{event: asked}]
steps:
  - {id: manager, approve: {title: "${title}"}, timeout: 1d}
  - {id: finance, approve: {title: "Is there money?"}, timeout: 1d}
`;

/** Collects the requests that change something, from now on. */
function changes(page: Page): string[] {
  const sent: string[] = [];
  page.on("request", (request) => request.method() !== "GET" && sent.push(request.url()));
  return sent;
}

test("the second click of a double click misses the row that has moved under it", async ({ page, baton }) => {
  for (const address of ["ann", "bob"]) await baton.call("PUT", `/blocklist/${address}`, "{}");
  await baton.open(page, "/notifications?tab=blocklist");
  const sent = changes(page);
  const unblock = page.getByRole("button", { name: "Unblock" });
  await unblock.first().click();
  await expect(unblock).toHaveCount(1);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.reload();
  await expect(page.getByRole("cell", { name: "bob" })).toBeVisible();
  expect(sent).toHaveLength(1);
});

test("a dialog that is submitted twice at once acts once", async ({ page, baton }) => {
  await baton.open(page, "/admin");
  const sent = changes(page);
  await press(page, "New token");
  await page.getByLabel("Name").fill("once");
  await page.locator("form").evaluate((form: HTMLFormElement) => (form.requestSubmit(), setTimeout(() => form.requestSubmit())));
  await expect(page.getByRole("cell", { name: "once" }).first()).toBeVisible();
  expect(sent).toHaveLength(1);
});

test("an approval answers only the step that its dialog names", async ({ page, baton }) => {
  await baton.save(approvals());
  const id = await baton.run("asked", '{"id": 1}', "waiting");
  await baton.open(page, `/runs/${id}`);
  await press(page, "Approve");
  await baton.call("POST", `/runs/${id}/approve`);
  await expect(page.getByRole("alert")).toContainText("finance");
  await confirm(page, "Approve");
  await expect(page.getByRole("dialog")).toContainText(/manager · May we\?.*has moved on/);
  expect((await baton.call("GET", `/runs/${id}`)).status).toBe("waiting");

  await confirm(page, "Cancel");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await press(page, "Approve");
  await expect(page.getByRole("dialog")).toContainText("finance · Is there money?");
  await confirm(page, "Approve");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("succeeded");
});

test("an event is not sent to an entity that has changed state behind the dialog", async ({ page, baton }) => {
  await baton.save(`kind: machine
name: door
key: payload.id
states: {shut: {}, ajar: {}}
transitions:
  - {from: start, event: push, to: shut}
  - {from: ajar, event: push, to: shut}
  - {from: shut, event: push, to: ajar}
`);
  const push = () => baton.call("POST", "/machines/door/a", '{"type": "push"}');
  await push();
  await baton.open(page, "/machines/door/entity?key=a");
  await press(page, "Send event");
  await page.getByRole("combobox", { name: "Event" }).click();
  await page.locator(".ant-select-dropdown").getByTitle("push").click();
  await push();
  await confirm(page, "Send event");
  await expect(page.getByRole("dialog")).toContainText("is in ajar, not in shut");
});

test("promoting does not publish a canary that has replaced the one on screen", async ({ page, baton }) => {
  const tryOut = (title: string) => baton.call("PUT", "/definitions?canary=10", approvals(title), "application/yaml");
  await baton.save(approvals());
  await tryOut("Seen");
  await baton.open(page, "/definitions");
  await press(page, "Promote");
  await tryOut("Unseen");
  await expect(page.getByText("v3", { exact: true })).toBeVisible();
  await confirm(page, "Promote");
  await expect(page.getByRole("dialog")).toContainText(/refund v2.*has changed/);
  expect((await baton.call("GET", "/definitions/flow/refund")).version).toBe(1);
});

test("going back to where a definition was saved asks before it drops a draft", async ({ page, baton }) => {
  await baton.save(`${approvals()}---\n{kind: vars, name: limits, values: {most: 1}}`);
  await baton.open(page, "/definitions/vars/limits");
  await yaml(page).fill("{kind: vars, name: limits, values: {most: 2}}");
  await press(page, "Review and save", "Continue", "Continue", "Publish");
  await expect(page.getByText("Version 2 is saved.")).toBeVisible();
  await page.getByRole("navigation").getByRole("link", { name: "Definitions" }).click();
  await page.getByRole("link", { name: "refund" }).click();
  await expect(yaml(page)).toContainText("manager");
  await yaml(page).fill(approvals("A draft"));
  await expect(page.getByText("not saved")).toBeVisible();
  await page.evaluate(() => history.go(-2));
  await press(page, "Keep editing");
  await expect(yaml(page)).toContainText("A draft");
});

test("a pick does not outlive its list, and a filter is one step back", async ({ page, baton }) => {
  await baton.save(approvals());
  await baton.run("asked", '{"id": "hidden"}', "waiting");
  await baton.run("asked", '{"id": "shown"}', "waiting");
  await baton.open(page, "/runs?key=shown");
  await page.getByRole("searchbox", { name: "Key" }).fill("hidden");
  await page.keyboard.press("Enter");
  await page.getByRole("row", { name: "hidden" }).getByRole("checkbox").check();
  await expect(button(page, "Cancel run")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("link", { name: "shown" })).toBeVisible();
  await expect(button(page, "Cancel run")).toHaveCount(0);

  await page.getByRole("row", { name: "shown" }).getByRole("checkbox").check();
  await press(page, "Approve");
  await expect(page.getByRole("dialog")).toContainText(/the picked run\.\s*refund shown manager/);
  await confirm(page, "Approve");
  await expect(page.getByRole("row", { name: "shown" })).toContainText("finance");

  for (const [text, ...keys] of [["ref", "ArrowDown"], ["refund"]] as const) {
    await page.getByRole("combobox", { name: "Name" }).fill(text);
    await expect(page.locator(".ant-select-dropdown").getByTitle("refund")).toBeVisible();
    const listed = page.waitForResponse(/runs\?name=refund&/);
    for (const key of [...keys, "Enter"]) await page.keyboard.press(key);
    await listed;
    await page.goBack();
    await expect(page).toHaveURL(/\?key=shown$/);
    await expect(page.getByRole("combobox", { name: "Name" })).toHaveValue("");
  }
});

test("an operation by filter says how many runs it will touch", async ({ page, baton }) => {
  await baton.save(approvals());
  const events = Array.from({ length: 130 }, (_, id) => ({ type: "asked", data: { id } }));
  await baton.call("POST", "/events", JSON.stringify(events));
  await baton.open(page, "/runs?status=waiting");
  await press(page, "Pause");
  await expect(page.getByRole("dialog")).toContainText("Runs that match now: 130");
  await confirm(page, "Pause");
  await expect(page.getByText("130 done, 0 refused")).toBeVisible();
});

test("a viewer is offered nothing under Admin", async ({ page, baton }) => {
  const { token } = await baton.call("POST", "/tokens", '{"name": "vic", "role": "viewer"}');
  await baton.open(page, "/admin", token);
  await expect(page.getByText("This page is for admins.")).toBeVisible();
  await expect(button(page, "New token")).toHaveCount(0);
});
