const playwright = require('@playwright/test');

const SHOP = 'http://127.0.0.1:8082'; // the stock service, through mitmproxy
const expect = playwright.expect.configure({ timeout: 3_500 });
const test = playwright.test.extend({
  actionTimeout: 4_000,
  page: async ({ page, request }, use) => {
    await request.get(`${SHOP}/stock.json`);
    await page.goto('/');
    await expect(page.locator('.connection-indicator')).toHaveText('connected', { timeout: 6_000 });
    await use(page);
  },
});
const paths = page => page.locator('td.col-path');
const statuses = page => page.locator('td.col-status');

test('new traffic is listed as it passes', { tag: '@live' }, async ({ page, request }) => {
  await expect(page.locator('td.col-method')).toHaveText(['GET']);
  await request.get(`${SHOP}/retired.json`);
  await expect(statuses(page)).toHaveText(['200', '404']);
});

test('the body of a response is shown', { tag: '@body' }, async ({ page }) => {
  await paths(page).getByText('stock.json').click();
  const detail = page.locator('.flow-detail');
  await detail.getByRole('link', { name: 'Response' }).click();
  await expect(detail.locator('.contentview pre')).toContainText('"kettles": 14');
});

test('a search hides the other flows', { tag: '@search' }, async ({ page, request }) => {
  await request.get(`${SHOP}/prices.json`);
  await expect(paths(page)).toHaveCount(2);
  await page.getByPlaceholder('Search').fill('~u prices');
  await expect(paths(page)).toHaveText([/prices\.json$/]);
});

test('a request is held until it is resumed', { tag: '@intercept' }, async ({ page, request }) => {
  const saved = page.waitForResponse(response => response.request().method() === 'PUT');
  await page.getByPlaceholder('Intercept').fill('~q & ~u prices');
  await saved;
  await page.getByPlaceholder('Intercept').blur();
  request.get(`${SHOP}/prices.json`, { timeout: 20_000 }).catch(() => {});
  await expect(page.locator('tr.intercepted')).toContainText('prices.json');
  await page.getByRole('button', { name: 'Resume All' }).click();
  await expect(statuses(page)).toHaveText(['200', '200']);
});

test('a copy of a flow is replayed', { tag: '@replay' }, async ({ page }) => {
  await paths(page).first().click();
  await page.getByRole('button', { name: 'Duplicate' }).click();
  await expect(paths(page)).toHaveText([/stock\.json$/, /stock\.json$/]);
  await paths(page).last().click();
  await page.getByRole('button', { name: 'Replay' }).click();
  await expect(paths(page).last().locator('.fa-repeat')).toBeVisible();
  await expect(statuses(page).last()).toHaveText('200');
});

test('a flow is deleted', { tag: '@delete' }, async ({ page, request }) => {
  await request.get(`${SHOP}/prices.json`);
  await paths(page).getByText('prices.json').click();
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(paths(page)).toHaveText([/stock\.json$/]);
});
