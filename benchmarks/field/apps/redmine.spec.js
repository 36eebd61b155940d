const { test, expect } = require('@playwright/test');

test.beforeEach(async ({ page }) => {
  await page.goto('/login');
  await page.locator('#username').fill('jsmith');
  await page.locator('#password').fill('tracker-pass-1');
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.locator('#loggedas')).toContainText('jsmith');
});

test('an issue is reported', { tag: '@report' }, async ({ page }) => {
  await page.goto('/projects/shop/issues/new');
  await page.getByLabel('Subject').fill('Basket loses items');
  await page.getByLabel('Priority').selectOption('High');
  await page.getByRole('button', { name: 'Create', exact: true }).click();
  await expect(page.locator('#flash_notice')).toHaveText('Issue #3 created.');
  await expect(page.locator('.attributes .priority .value')).toHaveText('High');
});

test('a note is added', { tag: '@note' }, async ({ page }) => {
  await page.goto('/issues/1');
  await page.getByRole('link', { name: 'Edit' }).first().click();
  await page.locator('#issue_notes').fill('Seen again on Monday');
  await page.getByRole('button', { name: 'Submit' }).click();
  await expect(page.locator('#history')).toContainText('Seen again on Monday');
});

test('a file is attached', { tag: '@attach' }, async ({ page }) => {
  await page.goto('/issues/2/edit');
  const buffer = Buffer.from('order;total\n'.repeat(9000));
  await page.locator('input[type=file]').setInputFiles({ name: 'orders.csv', mimeType: 'text/csv', buffer });
  await expect(page.locator('#attachments_1 input.token')).toHaveValue(/\w+/);
  await page.getByRole('button', { name: 'Submit' }).click();
  await expect(page.locator('.attachments')).toContainText('orders.csv');
});

test('search finds an issue', { tag: '@search' }, async ({ page }) => {
  await page.locator('#q').fill('invoice');
  await page.locator('#q').press('Enter');
  await expect(page.getByRole('heading', { name: /^Results/ })).toHaveText('Results (1)');
  await page.getByRole('link', { name: 'Invoice has no date' }).click();
  await expect(page).toHaveURL('/issues/2');
});
