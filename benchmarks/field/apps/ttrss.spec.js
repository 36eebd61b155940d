const { test, expect } = require('@playwright/test');

const titles = (page) => page.locator('#headlines-frame a.title');
const article = (page, title) => page.locator('#headlines-frame .cdm', { hasText: title });
const feed = (page, name) => page.locator('#feedTree .dijitTreeRow', { hasText: name });

test.beforeEach(async ({ page }) => {
  await page.goto('/');
  await expect(page.locator('#widget_login')).toBeVisible();
  await page.locator('#login').fill('noor');
  await page.locator('[name=password]').fill('reader-pass-1');
  await page.getByRole('button', { name: 'Log in' }).click();
  await expect(titles(page)).toHaveCount(3, { timeout: 12_000 });
});

test('a starred article is kept', { tag: '@star' }, async ({ page }) => {
  const saved = page.waitForResponse((reply) => /markSelected/.test(reply.request().postData()));
  await article(page, 'Comet').locator('.marked-pic').click();
  await saved;
  await feed(page, 'Starred articles').click();
  await expect(titles(page)).toHaveText(['Comet returns in May']);
});

test('articles are searched', { tag: '@search' }, async ({ page }) => {
  await page.getByTitle('Actions...').click();
  await page.getByRole('menuitem', { name: 'Search...' }).click();
  await page.locator('#search_query').fill('lunar eclipse');
  await page.locator('#searchDlg').getByRole('button', { name: 'Search', exact: true }).click();
  await expect(titles(page)).toHaveText(['Lunar eclipse on Friday']);
});

test('an article is tagged', { tag: '@tag' }, async ({ page }) => {
  await article(page, 'Comet').getByTitle('Edit tags').click();
  await page.locator('#tags_str').fill('sky, spring');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(article(page, 'Comet').locator('a.tag')).toHaveText(['sky', 'spring']);
});

test('everything is marked as read', { tag: '@catchup' }, async ({ page }) => {
  await expect(article(page, 'Comet').locator('.content-inner')).toHaveText('Look east before dawn.');
  page.once('dialog', (dialog) => dialog.accept());
  await page.locator('#toolbar-main').getByText('Mark as read').click();
  await expect(page.locator('#headlines-frame')).toContainText('No articles found');
});
