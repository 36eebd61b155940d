import { expect, test } from "@playwright/test";
import { press } from "./press.js";

test("borrows a book", async ({ page }) => {
  await press(page, "Borrow");
  await expect(page.getByRole("status")).toContainText("Lent to");
});

test.describe("news", () => {
  test.describe.configure({ retries: 1 });

  test("shows what is new", async ({ page }) => {
    await press(page, "News");
    await expect(page.getByRole("status")).toContainText("New on the shelves");
  });
});

test("has a title", { tag: "@phone" }, async ({ page }) => {
  await page.goto("/");
  await expect(page).toHaveTitle("Library");
});
