import { expect, type Locator, type Page } from "@playwright/test";

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last();
export const node = (page: Page, id: string) => page.locator(`.react-flow__node[data-id="${id}"]`);
export const yaml = (page: Page) => page.getByRole("textbox", { name: "YAML" });

/** A dialog stands still for a moment before it zooms in, and a click begun then can miss. */
async function clickWhenStill(target: Locator) {
  await target.waitFor();
  await expect(target.page().locator(".ant-zoom-appear, .ant-zoom-enter")).toHaveCount(0);
  await target.click();
}

export async function press(page: Page, ...names: string[]) {
  for (const name of names) await clickWhenStill(button(page, name));
}

export const confirm = (page: Page, name: string) =>
  clickWhenStill(page.getByRole("dialog").getByRole("button", { name, exact: true }));
