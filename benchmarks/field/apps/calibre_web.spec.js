const { test: base, expect } = require('@playwright/test');

const test = base.extend({
  page: async ({ page }, use) => {
    await page.goto('/library/login');
    await page.getByLabel('Username').fill('admin');
    await page.getByLabel('Password').fill('Dog-eared-42');
    await page.getByRole('button', { name: 'Login' }).click();
    await expect(page.getByRole('heading', { name: 'Books', exact: true })).toBeVisible();
    await use(page);
  },
});

test('a book is put on a new shelf', { tag: '@shelf' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Create a Shelf' }).click();
  await page.getByLabel('Title').fill('Holiday');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('.alert')).toHaveText('Shelf Holiday created');
  await page.getByRole('link', { name: 'Calibre-Web' }).click();
  await page.locator('.load-more .title', { hasText: 'Persuasion' }).click();
  const details = page.getByRole('dialog', { name: 'Book Details' });
  await details.getByRole('button', { name: 'Add to shelf' }).click();
  await details.locator('#add-to-shelves').getByText('Holiday').click();
  await expect(details.getByRole('group', { name: 'Remove from shelves' })).toHaveText('Holiday');
});

test('an upload takes its title and author from the file', { tag: '@upload' }, async ({ page }) => {
  await page.locator('#btn-upload').setInputFiles('/srv/data/fixtures/pg84.epub');
  await expect(page.locator('input#title')).toHaveValue('Frankenstein', { timeout: 8_000 });
  await expect(page.locator('#authors')).toHaveValue('Mary Shelley');
});

test('a book gets a second tag from the suggestions', { tag: '@tags' }, async ({ page }) => {
  await page.goto('/library/book/1');
  await page.getByRole('button', { name: 'Edit Metadata' }).click();
  await page.locator('#tags').press('End');
  await page.locator('#tags').pressSequentially(', Adv');
  await page.locator('.tt-suggestion', { hasText: 'Adventure' }).click();
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('.alert')).toHaveText('Metadata successfully updated');
  await expect(page.locator('.tags a')).toHaveText(['Adventure', 'Sea']);
});

test('a title is corrected in the table of books', { tag: '@table' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Books List' }).click();
  const titles = page.locator('#books-table a[data-name=title]');
  await expect(titles).toHaveCount(4);
  await page.getByRole('searchbox').fill('stevenson');
  await page.getByRole('searchbox').press('Enter');
  await expect(titles).toHaveText(['Kidnaped']);
  await titles.click();
  await page.locator('.editable-input input').fill('Kidnapped');
  await page.locator('.editable-submit').click();
  await expect(titles).toHaveText(['Kidnapped']);
});

test('a book is mailed to an e-reader', { tag: '@send' }, async ({ page }) => {
  await page.goto('/library/book/2');
  await page.getByRole('button', { name: 'Send Epub to eReader' }).click();
  await expect(page.locator('.alert')).toContainText('queued for sending to reader@home.example');
  await page.getByRole('link', { name: 'Tasks' }).click();
  await expect(page.getByRole('row', { name: 'Persuasion' })).toContainText('Finished');
});

test('a book opens in the reader', { tag: '@read' }, async ({ page }) => {
  await page.goto('/library/book/1');
  const opened = page.waitForEvent('popup');
  await page.getByRole('button', { name: 'Read in Browser' }).click();
  const reader = await opened;
  const chapter = reader.frameLocator('#viewer iframe');
  await expect(chapter.getByText('Call me Ishmael.')).toBeVisible({ timeout: 8_000 });
});
