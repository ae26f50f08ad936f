import { expect } from "@playwright/test";
import { shipping, test } from "./baton";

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
  await page.getByRole("dialog").getByRole("button", { name: "Retry" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("succeeded");
  expect(shop.paths).toEqual([`/reserve/${order}`, `/reserve/${order}`]);
});
