const { test, expect } = require('@playwright/test');

const row = (page, name) => page.locator('#files tbody tr', { hasText: name });

test.beforeEach(async ({ page }) => {
  await page.goto('/?h');
  await page.getByPlaceholder('password').fill('darkroom-22');
  await page.getByRole('button', { name: 'login' }).click();
  await expect(page.locator('#files')).toContainText('briefs/');
});

test('an editor uploads a contact sheet', { tag: '@upload' }, async ({ page }) => {
  const name = `sheet-${Date.now()}.csv`;
  await page.goto('/shoots/');
  await page.locator('#file1').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.alloc(40_000, name) });
  await page.locator('#modal-ok').click();
  await expect(page.locator('#toastb')).toContainText('File uploaded successfully');
  await page.reload();
  await expect(row(page, name).getByRole('cell').nth(2)).toHaveText('40 000');
});

test('an editor makes a folder', { tag: '@folder' }, async ({ page }) => {
  await page.goto('/shoots/');
  await page.locator('#opa_mkd').click();
  await page.getByPlaceholder('awesome mix').fill('Spring catalogue');
  await page.getByRole('button', { name: 'make directory' }).click();
  await expect(page.locator('#path')).toContainText('Spring catalogue');
});

test('an editor searches by file name', { tag: '@search' }, async ({ page }) => {
  await page.locator('#opa_srch').click();
  await page.locator('#srch_namev').fill('harbour');
  await expect(row(page, 'harbour')).toHaveCount(2);
  await expect(row(page, 'harbour-brief.txt')).toBeVisible();
});
