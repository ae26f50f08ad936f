import { expect, type Page } from "@playwright/test";
import { shipping, test } from "./baton";
import { press, yaml } from "./page";

const cutOff = (page: Page) => page.route("**/*", (route) => route.abort("connectionrefused"));

test("a page that is first opened while the server is away says so, and comes when it is back", async ({ page, baton }) => {
  await baton.open(page, "/runs");
  await expect(page.getByText("No run matches.")).toBeVisible();
  await cutOff(page);
  await page.getByRole("link", { name: "Dead letters" }).click();
  await expect(page.getByText("This could not be loaded")).toBeVisible();
  await page.unrouteAll();
  await expect(page.getByText("Every message has been taken.")).toBeVisible();
});

test("an outage is told once, in the reader's language", async ({ page, baton }) => {
  await baton.open(page, "/");
  await expect(page.getByText("no breaker is open")).toBeVisible();
  await press(page, "中文");
  await cutOff(page);
  await page.waitForEvent("requestfailed", (request) => request.url().endsWith("/status"));
  await expect(page.getByRole("alert")).toHaveText([/^无法连接服务器/]);
  await page.unrouteAll();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a draft outlasts an outage, and is checked after it", async ({ page, baton, shop }) => {
  await baton.save(shipping(shop));
  await baton.open(page, "/definitions/flow/ship");
  await expect(page.getByRole("status", { name: "Findings" })).toBeVisible();
  await cutOff(page);
  await yaml(page).fill(shipping(shop).replace("do: log", "do: lag"));
  await expect(page.getByText("This could not be checked.")).toBeVisible();
  await page.unrouteAll();
  await expect(page.getByRole("status", { name: "Findings" })).toContainText("lag");
});
