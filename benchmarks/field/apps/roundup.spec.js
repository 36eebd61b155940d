const { test, expect } = require('@playwright/test');

test.beforeEach(async ({ page }) => {
  await page.goto('/');
  await page.locator('[name=__login_name]').fill('mira');
  await page.locator('[name=__login_password]').fill('issues-pass-1');
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.getByText('Hello, mira')).toBeVisible();
});

test('an issue is filed', { tag: '@file' }, async ({ page }) => {
  await page.goto('/issue?@template=item');
  await page.locator('[name=title]').fill('Scanner skips pages');
  await page.locator('[name=priority]').selectOption('urgent');
  await page.getByRole('button', { name: 'Submit New Entry' }).click();
  await expect(page.locator('.ok-message')).toContainText('issue 4 created');
  await expect(page.locator('[name=status] option:checked')).toHaveText('unread');
});

test('a reply reopens the discussion', { tag: '@reply' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Printer jams on labels' }).click();
  await page.locator('[name="@note"]').fill('It also jams on envelopes');
  await page.getByRole('button', { name: 'Submit Changes' }).click();
  await expect(page.locator('table.messages')).toContainText('It also jams on envelopes');
  await expect(page.locator('[name=status] option:checked')).toHaveText('chatting');
});

test('a log is attached and read back', { tag: '@attach' }, async ({ page }) => {
  await page.goto('/issue2');
  const buffer = Buffer.from('tunnel closed by peer\n'.repeat(1500));
  await page.locator('[name="@file"]').setInputFiles({ name: 'client.txt', mimeType: 'text/plain', buffer });
  await page.getByRole('button', { name: 'Submit Changes' }).click();
  await page.locator('table.files').getByRole('link', { name: 'client.txt' }).click();
  await expect(page.getByText('tunnel closed by peer')).toBeVisible();
});

test('search finds an issue', { tag: '@search' }, async ({ page }) => {
  await page.locator('#search-text').fill('printer');
  await page.getByRole('button', { name: 'Search' }).click();
  await expect(page.locator('tr.navigation')).toContainText('1..1 out of 1');
  await page.getByRole('link', { name: 'Printer jams on labels' }).click();
  await expect(page.locator('[name=title]')).toHaveValue('Printer jams on labels');
});
