import { expect } from "@playwright/test";
import { shipping, test } from "./baton";
import { button, press } from "./page";

test("the pages for someone on duty fit a phone, in both languages", async ({ page, baton, shop }) => {
  await baton.save(`${shipping(shop)}---
kind: machine
name: door
key: payload.id
states: {shut: {}}
transitions: [{from: start, event: built, to: shut}]
`);
  shop.refusing = true;
  const id = await baton.run("order.paid", '{"orderId": "A-1001"}', "failed");
  await baton.call("POST", "/events", '{"type": "order.paid", "data": {}}');
  await baton.call("POST", "/machines/door/front", '{"type": "built"}');
  await baton.call("PUT", "/blocklist/somebody.with.a.long.name@example.com", "{}");
  await baton.call("PUT", "/definitions?canary=10", shipping(shop).replace("shipped", "sent"), "application/yaml");
  await baton.open(page, "/");
  await page.setViewportSize({ width: 390, height: 800 });

  const shows = {
    "/": "A-1001",
    "/runs?status=failed": "A-1001",
    [`/runs/${id}`]: "422",
    "/search?q=A-1001": "422",
    "/dead-letters": "orderId",
    "/machines/door": "front",
    "/machines/door/entity?key=front": "built",
    "/notifications?tab=blocklist": "somebody",
    "/definitions": "v2",
    "/definitions/flow/ship": "ship",
    "/admin": "flow/ship",
  };
  for (const other of ["中文", "English"]) {
    for (const [path, text] of Object.entries(shows)) {
      await page.goto(baton.url + path);
      await expect(page.getByRole("main").getByText(text).first(), path).toBeVisible();
      await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth), path).toBe(390);
    }
    expect((await page.locator(".top input").boundingBox())?.width).toBeGreaterThan(200);
    await expect(button(page, other === "中文" ? "Sign out" : "退出登录")).toBeInViewport({ ratio: 1 });
    await press(page, other);
  }
  await page.goto(`${baton.url}/dead-letters`);
  await expect(page.getByRole("row", { name: "orderId" })).toBeInViewport({ ratio: 1 });
});
