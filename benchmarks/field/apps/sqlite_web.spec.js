const { readFileSync } = require('node:fs');
const { test, expect } = require('@playwright/test');

test.beforeEach(async ({ page }) => {
  await page.goto('/login/');
  await page.getByLabel('Password').fill('greenhouse-pass-1');
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.getByRole('link', { name: 'Log-out' })).toBeVisible();
});

test('a buyer finds a table and pages through it', { tag: '@browse' }, async ({ page }) => {
  await page.getByPlaceholder('table name...').pressSequentially('pla');
  await expect(page.locator('.table-link:visible')).toHaveText(['plants']);
  await page.locator('#sidebar').getByRole('link', { name: 'plants' }).click();
  await page.getByRole('link', { name: 'Content' }).click();
  await expect(page.locator('tbody tr')).toHaveCount(5);
  await expect(page.locator('.pagination')).toContainText('Page 1 / 3');
  await page.getByRole('link', { name: '»' }).click();
  await expect(page.locator('tbody tr')).toContainText(['Thyme', 'Yarrow']);
});

test('a buyer adds a plant and corrects its stock', { tag: '@edit' }, async ({ page }) => {
  await page.goto('/plants/insert/');
  await page.locator('#id_name').fill('Lovage');
  await page.locator('#id_price').fill('4.75');
  await page.locator('#id_stock').fill('18');
  await page.getByRole('button', { name: 'Insert' }).click();
  await expect(page.locator('.alert')).toContainText('Successfully inserted record');
  await page.getByRole('row', { name: 'Lovage' }).getByLabel('Edit').click();
  await page.waitForLoadState();
  await page.locator('[name=chk_stock]').check();
  await page.locator('#id_stock').fill('81');
  await page.getByRole('button', { name: 'Update' }).click();
  await expect(page.locator('.alert')).toContainText('Successfully updated 1 record');
});

test('a buyer bookmarks a query', { tag: '@query' }, async ({ page }) => {
  await page.goto('/plants/');
  await page.locator('.nav-tabs').getByRole('link', { name: 'Query' }).click();
  await page.locator('[name=sql]').first().fill('SELECT name, stock + 10 AS target FROM plants WHERE stock < 5');
  await page.getByRole('button', { name: 'Execute' }).click();
  await expect(page.locator('tbody tr')).toContainText(['Dill', 'Sorrel']);
  await page.waitForLoadState();
  await page.getByTitle('Add Bookmark').click();
  await page.getByPlaceholder('Bookmark name...').fill('Reorder');
  await page.locator('#save-bookmark').click();
  await page.goto('/query/');
  await page.getByRole('button', { name: 'Bookmarks' }).click();
  await page.getByRole('link', { name: 'Reorder' }).click();
  await expect(page.locator('td.num')).toHaveText(['13', '12']);
});

test('a clerk imports deliveries and exports suppliers', { tag: '@transfer' }, async ({ page }) => {
  await page.goto('/deliveries/import/');
  await page.getByLabel('Input file').setInputFiles('fixtures/deliveries.csv');
  await page.getByRole('button', { name: 'Import' }).click();
  await expect(page.locator('.alert')).toContainText('Successfully imported 400 objects');
  await page.goto('/suppliers/export/');
  await page.getByLabel('Format').selectOption('csv');
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export' }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain('Gärtnerei Vogt');
});
