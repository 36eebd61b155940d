const { test, expect } = require('@playwright/test');

const BOOKS = '/books/studio';
const total = (page, account) => page.locator(`article p:has(a[href*="/account/${account}/"]) .num`).first();

test('the bookkeeper enters an expense', { tag: '@enter' }, async ({ page }) => {
  const narration = `Clay order ${Date.now().toString(36)}`;
  await page.goto(`${BOOKS}/journal/`);
  await page.getByTitle('Add Journal Entry').click();
  const form = page.getByRole('dialog');
  await form.locator('[type=date]').fill('2025-03-14');
  await form.getByPlaceholder('Narration').fill(narration);
  await form.getByPlaceholder('Account').first().fill('Expenses:Materials');
  await form.getByPlaceholder('Amount').first().fill('84.20 EUR');
  await form.getByPlaceholder('Account').nth(1).fill('Assets:Bank');
  await form.locator('[type=date]').focus();
  await form.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('.notifications')).toContainText('Stored 1 entries');
  await expect(page.locator('li.transaction', { hasText: narration })).toContainText('2025-03-14');
});

test('the income statement can be cut to a year', { tag: '@report' }, async ({ page }) => {
  await page.goto(`${BOOKS}/income_statement/`);
  await expect(total(page, 'Expenses')).toHaveText('2,010.00');
  await page.getByPlaceholder('Time').fill('2025');
  await page.keyboard.press('Enter');
  await expect(total(page, 'Expenses:Rent')).toHaveText('650.00');
  await page.getByRole('link', { name: 'Balance Sheet' }).click();
  await expect(total(page, 'Assets:Bank')).toHaveText('990.00');
});

test('a scanned receipt is listed with the documents', { tag: '@receipt' }, async ({ page, request }) => {
  const file = { name: '2025-02-03 kiln.pdf', mimeType: 'application/pdf', buffer: Buffer.alloc(60_000, 'scan ') };
  const multipart = { folder: 'documents', account: 'Expenses:Tools:Kiln', file };
  await expect(await request.put(`${BOOKS}/api/add_document`, { multipart })).toBeOK();
  await page.goto(`${BOOKS}/journal/`);
  await page.getByRole('link', { name: 'Documents' }).click();
  await expect(page.getByRole('cell', { name: 'kiln.pdf' })).toBeVisible();
});
