const { test, expect } = require('@playwright/test');

async function signIn(page, returnTo) {
  await page.goto(`/index.php?title=Special:UserLogin&returnto=${returnTo}`);
  await page.getByLabel('Username').fill('Priya');
  await page.getByLabel('Password').fill('handbook-pass-1');
  await page.getByRole('button', { name: 'Log in' }).click();
  await expect(page.locator('#pt-userpage')).toHaveText('Priya');
}

const scriptReady = (page, name) => page.waitForFunction(it => window.mw?.loader.getState(it) === 'ready', name);

test.describe('a reader', () => {
  test('follows a search suggestion', { tag: '@suggest' }, async ({ page }) => {
    await page.goto('/wiki/Main_Page');
    await page.getByRole('searchbox').click();
    await scriptReady(page, 'mediawiki.searchSuggest');
    await page.getByRole('searchbox').pressSequentially('Tra');
    await page.locator('.suggestions-results').getByText('Travel policy').click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('Travel policy');
  });

  test('browses a category and sorts a table', { tag: '@browse' }, async ({ page }) => {
    await page.goto('/wiki/Travel_policy');
    await page.locator('#catlinks').getByRole('link', { name: 'Finance' }).click();
    await page.getByRole('link', { name: 'Daily allowances' }).click();
    await page.locator('th.headerSort', { hasText: 'Rate' }).click();
    await expect(page.locator('.wikitable td:first-child')).toHaveText(['Porto', 'Lyon', 'Oslo']);
    await expect(page.locator('.mw-parser-output p')).toContainText('at most 840 euros a week');
  });
});

test.describe('an author', () => {
  test('edits a page', { tag: '@edit' }, async ({ page }) => {
    await signIn(page, 'Travel_policy');
    await page.getByRole('link', { name: 'Edit', exact: true }).click();
    await page.locator('#wpTextbox1').fill('Take the train. Book at https://rail.example.org/business today.');
    await page.getByLabel('Summary:').fill('Prefer trains');
    await page.getByRole('button', { name: 'Save changes' }).click();
    await expect(page).toHaveURL('/wiki/Travel_policy');
    await expect(page.locator('.mw-parser-output')).toContainText('Take the train.');
  });

  test('watches a page', { tag: '@watch' }, async ({ page }) => {
    await signIn(page, 'Daily_allowances');
    await scriptReady(page, 'mediawiki.page.watch.ajax');
    await page.locator('#ca-watch a').click();
    await expect(page.locator('.mw-notification')).toContainText('added to your watchlist');
    await page.goto('/wiki/Special:EditWatchlist');
    await expect(page.getByRole('link', { name: 'Daily allowances' })).toBeVisible();
  });

  test('renames a page', { tag: '@move' }, async ({ page }) => {
    await signIn(page, 'Travel_policy');
    await page.locator('#p-cactions').hover();
    await page.getByRole('link', { name: 'Move' }).click();
    await expect(page.locator('#wpNewTitleMain input')).toHaveAttribute('role', 'combobox');
    await page.locator('#wpNewTitleMain input').fill('Business trips');
    await page.getByRole('button', { name: 'Move page' }).click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('Move succeeded');
  });
});
