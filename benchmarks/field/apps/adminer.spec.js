const { test, expect } = require('@playwright/test');
const fs = require('fs');

const account = { server: '127.0.0.1:5432', username: 'librarian', password: 'reading-room-7', db: 'library' };
const rows = (page) => page.locator('#table tbody tr');
const column = (page, name) => page.locator(`#table td[id$="[${name}]"]`);
const notice = (page) => page.locator('#content > .message');

async function browse(page, table) {
  await page.locator('#tables li').filter({ hasText: table }).getByRole('link', { name: 'select' }).click();
  await expect(page.getByRole('heading', { level: 2 })).toHaveText(`Select: ${table}`);
  await page.waitForLoadState();
}

test.beforeEach(async ({ page }) => {
  await page.goto('/adminer/');
  await page.locator('[name="auth[driver]"]').selectOption('PostgreSQL');
  for (const [name, value] of Object.entries(account)) await page.locator(`[name="auth[${name}]"]`).fill(value);
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.locator('h2')).toHaveText('Schema: public');
});

test('books are found by title and sorted by year', { tag: '@search' }, async ({ page }) => {
  await browse(page, 'books');
  await page.locator('legend').getByRole('link', { name: 'Search' }).click();
  await page.locator('[name="where[0][col]"]').selectOption('title');
  await page.locator('[name="where[0][op]"]').selectOption('ILIKE %%');
  await page.locator('[name="where[0][val]"]').fill('house');
  await page.getByRole('button', { name: 'Select', exact: true }).click();
  await expect(column(page, 'title')).toHaveText(['To the Lighthouse', 'Bleak House', 'The House of Mirth']);
  await page.locator('#table').getByRole('link', { name: 'published' }).click();
  await expect(column(page, 'published')).toHaveText(['1853', '1905', '1927']);
});

test('an author is added', { tag: '@insert' }, async ({ page }) => {
  await browse(page, 'authors');
  await page.getByRole('link', { name: 'New item' }).click();
  await page.locator('[name="fields[name]"]').fill("Flann O'Brien");
  await page.locator('[name="fields[born]"]').fill('1911-10-05');
  await page.getByRole('button', { name: 'Save', exact: true }).click();
  await expect(notice(page)).toContainText('has been inserted');
  await expect(rows(page).last()).toContainText("Flann O'Brien");
});

test('the stock of a book is corrected in place', { tag: '@modify' }, async ({ page }) => {
  await browse(page, 'books');
  const copies = rows(page).filter({ hasText: 'Bleak House' }).locator('[id$="[copies]"]');
  await copies.click({ modifiers: ['Control'] });
  await copies.getByRole('textbox').fill('12');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(notice(page)).toContainText('1 item has been affected');
  await expect(copies).toHaveText('12');
});

test('a long table loads its remaining rows', { tag: '@more' }, async ({ page }) => {
  await browse(page, 'loans');
  await expect(rows(page)).toHaveCount(50);
  await page.getByRole('link', { name: 'Load more data' }).click();
  await expect(column(page, 'card').last()).toHaveText('card-64');
  await expect(rows(page)).toHaveCount(64);
});

test('a table is designed', { tag: '@create' }, async ({ page }) => {
  await page.locator('#menu').getByRole('link', { name: 'Create table' }).click();
  await page.waitForURL(/create=/);
  await page.locator('[name=name]').fill('shelves');
  const fields = page.locator('#edit-fields tbody tr');
  await fields.nth(0).getByLabel('Column name').fill('room');
  await fields.nth(0).locator('[name$="[type]"]').selectOption('text');
  await fields.nth(1).getByLabel('Column name').fill('metres');
  await fields.nth(1).locator('[name$="[type]"]').selectOption('numeric');
  await fields.nth(1).getByLabel('NULL').check();
  await page.getByRole('button', { name: 'Save' }).first().click();
  await expect(notice(page)).toContainText('Table has been created');
  await expect(page.locator('.scrollable tbody tr')).toHaveText([/^room\s*text\s*$/, /^metres\s*numeric NULL/]);
});

test('authors are imported and exported as CSV', { tag: '@csv' }, async ({ page }) => {
  await browse(page, 'authors');
  await page.locator('#content').getByRole('link', { name: 'Import' }).click();
  const buffer = Buffer.from('name,born\nSelma Lagerlöf,1858-11-20\nItalo Svevo,1861-12-19\n');
  await page.locator('[name=csv_file]').setInputFiles({ name: 'authors.csv', mimeType: 'text/csv', buffer });
  await page.getByRole('button', { name: 'Import' }).click();
  await expect(notice(page)).toContainText('2 rows have been imported');
  await page.waitForLoadState();
  await page.locator('legend').getByRole('link', { name: 'Export' }).click();
  await page.locator('[name=output]').selectOption('save');
  await page.locator('[name=format]').selectOption('CSV,');
  const saved = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export' }).click();
  const download = await saved;
  expect(fs.readFileSync(await download.path(), 'utf8')).toContain('Italo Svevo,1861-12-19');
});

test('a withdrawn book is deleted', { tag: '@delete' }, async ({ page }) => {
  await browse(page, 'books');
  await rows(page).filter({ hasText: 'Ethan Frome' }).getByRole('checkbox').check();
  page.once('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(notice(page)).toContainText('1 item has been affected');
  await expect(rows(page)).toHaveCount(5);
});
