const { test, expect: standard } = require('@playwright/test');

const expect = standard.configure({ timeout: 10_000 });
const RECEIPT = { name: 'receipt.txt', mimeType: 'text/plain', buffer: Buffer.from('Paid in full\n'.repeat(4000)) };

test.describe.configure({ timeout: 90_000 });
test.use({ actionTimeout: 12_000, navigationTimeout: 25_000 });

test.beforeEach(async ({ page }) => {
  await page.goto('/_/');
  await page.getByLabel('Email').fill('admin@example.com');
  await page.getByLabel('Password').fill('correct-horse');
  await page.getByRole('button', { name: 'Login' }).click();
  await page.getByTitle('orders', { exact: true }).click();
  await expect(page.getByRole('row', { name: 'A-1001' })).toBeVisible();
});

// The server writes its log three seconds after the last request.
test.afterAll(() => new Promise(done => setTimeout(done, 3500)));

test('a new order is priced', { tag: '@order' }, async ({ page }) => {
  await test.step('enter the order', async () => {
    await page.locator('.page-header').getByRole('button', { name: 'New record' }).click();
    await page.getByLabel('reference').fill('A-1004');
    await page.getByLabel('product').fill('kettle');
    await page.getByLabel('quantity').fill('3');
    await page.getByRole('button', { name: 'Create' }).click();
  });
  await expect(page.getByText('Successfully created record.')).toBeVisible();
  await expect(page.getByRole('row', { name: 'A-1004' }).locator('.col-field-total')).toHaveText('75');
});

test('orders are filtered', { tag: '@filter' }, async ({ page }) => {
  await page.locator('.searchbar .cm-content').fill('quantity > 1');
  await page.getByRole('button', { name: 'Search' }).click();
  await expect(page.locator('td.col-field-reference')).toHaveText(['A-1002']);
});

test('a receipt is attached', { tag: '@receipt' }, async ({ page }) => {
  await page.getByRole('cell', { name: 'A-1001' }).click();
  await expect(page.getByLabel('reference')).toHaveValue('A-1001');
  await page.locator('input[type=file]').setInputFiles(RECEIPT);
  await page.getByRole('button', { name: 'Save changes' }).click();
  await expect(page.locator('.toasts-wrapper')).toContainText('Successfully updated record.');
});

test('a test e-mail is sent', { tag: '@mail' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Settings' }).click();
  await page.getByRole('link', { name: 'Mail settings' }).click();
  await page.getByRole('button', { name: 'Send test email' }).click();
  await page.getByLabel('To email address').fill('ops@example.com');
  await page.locator('.overlay-panel').getByRole('button', { name: 'Send' }).click();
  await expect(page.locator('.alert-success')).toContainText('Successfully sent test email.');
});
