import { expect, test } from "@playwright/test";
import { press } from "./press.js";

test("finds the opening hours", async ({ page }) => {
  await page.goto("/");
  await page.getByRole("link", { name: "Opening" }).click();
});

test.describe("staff", () => {
  test.use({ storageState: ".auth/staff.json" });

  test("opens the desk", async ({ page }) => {
    await page.goto("/");
  });
});

test("has a known bug", async ({ page }) => {
  test.fail();
  await page.goto("/");
  expect(await page.title()).toBe("Town library");
});

test("had a known bug", async ({ page }) => {
  test.fail();
  await page.goto("/");
});

test("reserves a book", async ({ page }) => {
  await press(page, "Reserve");
  await expect(page.getByRole("status")).toContainText("Held for");
});

test.skip("renews a book", async () => {});
