const fs = require('node:fs');
const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 3_500 });
const test = playwright.test.extend({ actionTimeout: 4_000 });
const names = page => page.locator('td.col-name');

async function columnMenu(page, column, item) {
  await page.locator(`th.col-${column} svg`).click();
  await page.getByRole('link', { name: item }).click();
}

test('a tree is found by name and opened', { tag: '@search' }, async ({ page }) => {
  await page.goto('/parks/trees');
  await page.getByLabel('Search:').fill('oak');
  await page.getByRole('button', { name: 'Apply' }).click();
  await expect(names(page)).toHaveText(['Abbey oak', 'Market oak']);
  await page.getByRole('link', { name: '5', exact: true }).click();
  await expect(page.locator('td.col-district')).toHaveText('Old Town');
});

test('a filter keeps the tall trees', { tag: '@filter' }, async ({ page }) => {
  await page.goto('/parks/trees');
  await page.locator('[name=_filter_column]').selectOption('height');
  await page.locator('[name=_filter_op]').selectOption('gte');
  await page.locator('[name=_filter_value]').fill('25');
  await page.getByRole('button', { name: 'Apply' }).click();
  await expect(names(page)).toHaveText(['Abbey oak', 'Quay plane', 'Ferry poplar']);
});

test('a facet narrows the table to one district', { tag: '@facet' }, async ({ page }) => {
  await page.goto('/parks/trees');
  await columnMenu(page, 'district', 'Facet by this');
  const facet = page.locator('#facet-district');
  await expect(facet.getByRole('listitem')).toHaveText(['Harbour 3', 'Old Town 3', 'Northfield 2']);
  await facet.getByRole('link', { name: 'Northfield' }).click();
  await expect(names(page)).toHaveText(['School lime', 'Depot birch']);
});

test('the order holds on the second page', { tag: '@pages' }, async ({ page }) => {
  await page.goto('/parks/trees');
  await columnMenu(page, 'height', 'Sort descending');
  await expect(page.locator('td.col-height')).toHaveText(['31', '28', '25', '22', '18']);
  await page.getByRole('link', { name: 'Next page' }).click();
  await expect(names(page)).toHaveText(['Mill willow', 'Depot birch', 'Chapel yew']);
});

test('the whole table is downloaded as CSV', { tag: '@export' }, async ({ page }) => {
  await page.goto('/parks/trees');
  await page.getByLabel('download file').check();
  await page.getByLabel('stream all rows').check();
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export CSV' }).click();
  const csv = fs.readFileSync(await (await download).path(), 'utf8');
  expect(csv).toContain('8,Depot birch,Northfield,12');
});

test('a warden reports damage', { tag: '@report' }, async ({ page }) => {
  await page.goto('/-/login');
  await page.getByLabel('Username').fill('warden');
  await page.getByLabel('Password').fill('acorn-walk-7');
  await page.getByRole('button', { name: 'Log in' }).click();
  await expect(page.locator('.actor strong')).toHaveText('warden');
  await page.goto('/parks/report_damage');
  await page.getByLabel('ticket').fill('T-204');
  await page.getByLabel('damage').fill('Split branch over the path');
  await page.getByRole('button', { name: 'Run SQL' }).click();
  await expect(page.locator('.message-info')).toHaveText('Report filed');
  await expect(page.locator('td.col-damage')).toHaveText(['Split branch over the path']);
});
