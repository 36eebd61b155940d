const { test: base, expect } = require('@playwright/test');

const test = base.extend({
  page: async ({ page }, use) => {
    await page.goto('/index.php?route=/database/structure&db=library');
    await page.getByLabel('Username:').fill('clerk');
    await page.getByLabel('Password:').fill('shelves-pass-1');
    await page.getByRole('button', { name: 'Log in' }).click();
    await expect(page.locator('#topmenu')).toBeVisible();
    await use(page);
  },
});

const table = (page, name) => page.locator('#tablesForm tr').filter({ hasText: name });

test('books are searched by year', { tag: '@search' }, async ({ page }) => {
  await table(page, 'books').getByRole('link', { name: 'Search' }).click();
  await page.locator('[name="criteriaColumnOperators[2]"]').selectOption('<');
  await page.locator('[name="criteriaValues[2]"]').fill('1850');
  await page.locator('#tbl_search_form').getByRole('button', { name: 'Go' }).click();
  await expect(page.locator('.table_results td[data-type=string]')).toHaveText(['Emma', 'Jane Eyre']);
});

test('a book is deleted', { tag: '@delete' }, async ({ page }) => {
  await table(page, 'books').getByRole('link', { name: 'Browse' }).click();
  await expect(page.getByText('Showing rows')).toContainText('0 - 3 (4 total');
  await page.locator('.table_results tr', { hasText: 'Dracula' }).getByRole('link', { name: 'Delete' }).click();
  await page.getByRole('button', { name: 'OK' }).click();
  await expect(page.locator('.table_results td[data-type=string]')).toHaveText(['Emma', 'Jane Eyre', 'Ulysses']);
});

test('a query is run in the editor', { tag: '@query' }, async ({ page }) => {
  await page.locator('#topmenu').getByRole('link', { name: 'SQL' }).click();
  await page.locator('#sqlqueryform .CodeMirror').click();
  await page.keyboard.insertText('SELECT title FROM books JOIN loans ON book = books.id;');
  await page.locator('#sqlqueryform').getByRole('button', { name: 'Go' }).click();
  await expect(page.locator('.table_results td.data')).toHaveText('Ulysses');
});

test('a dump is imported', { tag: '@import' }, async ({ page }) => {
  const rows = Array.from({ length: 2000 }, (_, n) => `('Reader ${n}')`);
  const buffer = Buffer.from(`CREATE TABLE members (name TEXT);\nINSERT INTO members VALUES ${rows};\n`);
  await page.locator('#topmenu').getByRole('link', { name: 'Import' }).click();
  await page.locator('#input_import_file').setInputFiles({ name: 'members.sql', mimeType: 'text/plain', buffer });
  await page.locator('#buttonGo').click();
  await expect(page.getByText('Import has been successfully finished')).toContainText('2 queries executed');
});
