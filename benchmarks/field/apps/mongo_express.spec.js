const { readFileSync } = require('node:fs');
const { test, expect } = require('@playwright/test');

test.use({ httpCredentials: { username: 'support', password: 'paper-crane-9' } });

const rows = page => page.locator('.tableWrapper tbody tr');

test.beforeEach(async ({ page }) => {
  await page.goto('/db/shop/orders');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Viewing Collection: orders');
});

test('an order taken by phone is added', { tag: '@add' }, async ({ page }) => {
  await page.getByRole('button', { name: 'New Document' }).click();
  const dialog = page.locator('#addDocument');
  await expect(dialog.locator('.CodeMirror')).toHaveClass(/CodeMirror-focused/);
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.insertText('{ number: 2001, customer: "Noor Haddad", status: "new", total: 18 }');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('.alert')).toContainText('Document added!');
  await expect(page.getByRole('button', { name: 'Delete all' })).toContainText('13 documents');
});

test('a packed order is marked as shipped', { tag: '@edit' }, async ({ page }) => {
  await page.getByRole('cell', { name: 'Chidi Okafor' }).click();
  await expect(page.getByRole('heading', { level: 1 })).toContainText('Editing Document');
  await page.locator('.CodeMirror').getByText('packed').dblclick();
  await page.keyboard.type('shipped');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('.alert')).toContainText('Document updated!');
  await expect(rows(page).filter({ hasText: 'Chidi Okafor' })).toContainText('shipped');
});

test('a payment is traced to its order by the amount', { tag: '@find' }, async ({ page }) => {
  await page.getByPlaceholder('Key').fill('total');
  await page.getByPlaceholder('Value').fill('42.5');
  await page.getByRole('combobox').selectOption('Number');
  await page.getByRole('button', { name: 'Find' }).click();
  await expect(rows(page)).toHaveText([/Elin Berg/]);
  await expect(rows(page).locator('pre').first()).toContainText('Malmo');
});

test('the cheapest order is first once sorted', { tag: '@sort' }, async ({ page }) => {
  await page.getByTitle('Sort by total').click();
  await expect(rows(page).first()).toContainText('Lena Vogt');
  await expect(rows(page)).toHaveCount(10);
});

test('an aggregation sums the orders by status', { tag: '@report' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Advanced' }).click();
  await page.getByPlaceholder('Query').fill('[{ $group: { _id: "$status", sum: { $sum: "$total" } } }]');
  await page.getByLabel('Aggregate query').check();
  await page.getByRole('button', { name: 'Find' }).click();
  await expect(rows(page)).toHaveCount(3);
  await expect(rows(page).filter({ hasText: 'packed' }).getByRole('cell').last()).toHaveText('91');
});

test('the orders are exported for the accountant', { tag: '@export' }, async ({ page }) => {
  const started = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export --csv' }).click();
  const lines = readFileSync(await (await started).path(), 'utf8').split('\n');
  expect(lines[0]).toContain('"address.city"');
  expect(lines).toHaveLength(13);
});

test('a cancelled order is deleted', { tag: '@remove' }, async ({ page }) => {
  const order = rows(page).filter({ hasText: 'Dana Weiss' });
  await order.getByRole('button').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await expect(page.locator('.alert')).toContainText('Document deleted!');
  await expect(order).toHaveCount(0);
});
