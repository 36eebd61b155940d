const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 3_500 });
const test = playwright.test.extend({
  actionTimeout: 4_000,
  page: async ({ page }, use) => {
    await page.goto('/login');
    const form = page.locator('#login-form');
    await form.getByLabel('Username').fill('mira');
    await form.getByLabel('Password').fill('reading-list-1');
    await form.getByRole('button', { name: 'Login' }).click();
    await expect(page.locator('#shaarli-menu-desktop-logout')).toBeVisible();
    await use(page);
  },
});

test('a link is saved under the title of its page', { tag: '@add' }, async ({ page }) => {
  await page.goto('/admin/shaare?post=http://127.0.0.1:8100/bees.html');
  await expect(page.locator('#lf_title')).toHaveValue('Keeping bees in town');
  await page.getByLabel('Description').fill('Read before **spring**.');
  await page.getByRole('button', { name: 'Save' }).click();
  const saved = page.locator('.linklist-item').first();
  await expect(saved.locator('.linklist-link')).toHaveText('Keeping bees in town');
  await expect(saved.locator('.linklist-item-description strong')).toHaveText('spring');
});

test('search narrows the list', { tag: '@search' }, async ({ page }) => {
  const search = page.locator('#search-linklist');
  await search.getByLabel('Search text').fill('sourdough');
  await search.getByRole('button', { name: 'Search' }).click();
  await expect(page.locator('.linklist-link')).toHaveText(['Sourdough basics']);
});

test('a tag is renamed', { tag: '@tags' }, async ({ page }) => {
  await page.goto('/admin/tags');
  await page.getByPlaceholder('Tag', { exact: true }).fill('cooking');
  await page.getByPlaceholder('New name').fill('kitchen');
  await page.getByRole('button', { name: 'Rename tag' }).click();
  await expect(page.locator('#shaarli-success-alert')).toContainText('renamed in 2 bookmarks');
  await expect(page.locator('.linklist-item-tags')).toHaveText(['kitchen', 'kitchen']);
});

test('bookmarks from a browser are imported', { tag: '@import' }, async ({ page }) => {
  const link = name => `<DT><A HREF="https://maps.example/${name}" ADD_DATE="1741600000">Map of ${name}</A>\n`;
  const text = `<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n${['Ghent', 'Porto', 'Turku'].map(link).join('')}</DL><p>\n`;
  await page.goto('/admin/import');
  const file = { name: 'bookmarks.html', mimeType: 'text/html', buffer: Buffer.from(text) };
  await page.locator('input[type=file]').setInputFiles(file);
  await page.getByRole('button', { name: 'Import' }).click();
  await expect(page.locator('#shaarli-success-alert')).toContainText('3 bookmarks imported');
});
