const { test, expect } = require('@playwright/test');

const admin = test.extend({
  page: async ({ page }, use) => {
    await page.goto('/wp-login.php');
    await expect(page.getByLabel('Username or Email Address')).toBeFocused();
    await page.getByLabel('Username or Email Address').fill('maria');
    await page.getByLabel('Password', { exact: true }).fill('editor-pass-1');
    await page.getByRole('button', { name: 'Log In' }).click();
    await expect(page.getByRole('heading', { name: 'Dashboard', level: 1 })).toBeVisible();
    await use(page);
  },
});

test('a visitor comments on a post', { tag: '@comment' }, async ({ page }) => {
  await page.goto('/');
  await page.getByRole('heading').getByRole('link', { name: 'Pruning roses', exact: true }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Pruning roses');
  await page.getByRole('textbox', { name: 'Comment' }).fill('Does this work for climbers too?');
  await page.getByRole('textbox', { name: 'Name' }).fill('Tom');
  await page.getByRole('textbox', { name: 'Email' }).fill('tom@example.com');
  await page.getByRole('button', { name: 'Post Comment' }).click();
  await expect(page.locator('.comment-content')).toContainText('climbers');
});

test('search finds a post', { tag: '@search' }, async ({ page }) => {
  await page.goto('/?s=cactus');
  await page.locator('main').getByRole('searchbox').fill('compost');
  await page.locator('main').getByRole('button', { name: 'Search' }).click();
  await expect(page.locator('.search-result-count')).toHaveText('We found 1 result for your search.');
  await page.locator('.entry-title a').click();
  await expect(page).toHaveTitle(/Winter compost/);
  await expect(page.locator('.entry-content')).toContainText('Turn the heap');
});

admin('an editor adds and deletes a category', { tag: '@category' }, async ({ page }) => {
  await page.goto('/wp-admin/edit-tags.php?taxonomy=category');
  await page.getByRole('textbox', { name: 'Name' }).fill('Vegetables');
  await page.getByRole('button', { name: 'Add New Category' }).click();
  const row = page.locator('#the-list tr', { hasText: 'Vegetables' });
  await expect(page.locator('#ajax-response')).toContainText('Category added.');
  await row.hover();
  page.once('dialog', dialog => dialog.accept());
  await row.getByRole('button', { name: 'Delete' }).click();
  await expect(row).toHaveCount(0);
});

admin('an editor renames a post with Quick Edit', { tag: '@rename' }, async ({ page }) => {
  await page.goto('/wp-admin/edit.php');
  const row = page.locator('#the-list tr', { hasText: 'Winter compost' });
  await row.hover();
  await row.getByRole('button', { name: 'Quick edit' }).click();
  await page.getByRole('textbox', { name: 'Title' }).fill('Spring compost');
  await page.getByRole('button', { name: 'Update' }).click();
  await expect(page.locator('a.row-title', { hasText: 'Spring compost' })).toBeVisible();
});

admin('an editor uploads a file', { tag: '@upload' }, async ({ page }) => {
  await page.goto('/wp-admin/media-new.php?browser-uploader');
  const buffer = Buffer.from('Sow beans in May.\n'.repeat(70_000));
  await page.locator('#async-upload').setInputFiles({ name: 'calendar.txt', mimeType: 'text/plain', buffer });
  await page.locator('#html-upload').click();
  await expect(page.locator('.wp-list-table .filename')).toContainText('calendar.txt');
});
