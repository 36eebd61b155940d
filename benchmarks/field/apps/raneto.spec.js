const { test: base, expect } = require('@playwright/test');

const account = { username: 'ana', password: 'plum-harbour-7' };

const test = base.extend({
  editor: async ({ page }, use) => {
    const reply = await page.request.post('/rn-login', { form: account });
    await expect(reply).toBeOK();
    await use({
      async choose(action) {
        await page.getByRole('button', { name: 'Actions' }).click();
        await page.getByRole('menu').getByText(action).click();
      },
    });
  },
});

test('a writer signs in', { tag: '@login' }, async ({ page }) => {
  await page.goto('/login');
  await page.getByLabel('Username').fill(account.username);
  await page.getByLabel('Password').fill(account.password);
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.locator('#userDropDown')).toHaveText('ana');
});

test('a visitor reads an article', { tag: '@read' }, async ({ page }) => {
  await page.goto('/');
  const billing = page.locator('.category-billing').getByRole('link');
  await expect(billing).toHaveText(['Payment methods', 'Invoices', 'Refunds']);
  await page.getByRole('link', { name: 'Refunds' }).click();
  await expect(page.getByRole('heading', { name: 'How long it takes' })).toBeVisible();
  await expect(page.getByText('Write to')).toHaveText('Write to the Help Desk team with your order number.');
});

test('a search finds an article by its text', { tag: '@search' }, async ({ page }) => {
  await page.goto('/');
  await page.getByPlaceholder('Search the knowledge base').fill('courier');
  await page.getByRole('button', { name: 'Search' }).click();
  await expect(page.locator('.page-title')).toHaveText([/Tracking/]);
  await expect(page.locator('.search-query')).toHaveText('courier');
});

test('an article is edited', { tag: '@edit' }, async ({ page, editor }) => {
  await page.goto('/billing/invoices');
  const texts = page.waitForResponse(/translations/); // Save works once they have come.
  await page.goto('/billing/invoices/edit');
  await texts;
  await page.locator('.CodeMirror').click();
  await page.keyboard.insertText(' Copies are kept for seven years.');
  await expect(page.locator('.rendered-markdown')).toContainText('Copies are kept');
  await page.getByRole('button', { name: 'Save' }).first().click();
  await expect(page.getByRole('alert')).toHaveText('Page Successfully Saved');
  await page.getByRole('button', { name: 'Close' }).first().click();
  await page.waitForURL('/billing/invoices');
  await expect(page.locator('section.content')).toContainText('seven years');
});

test('an article is added to a category', { tag: '@add' }, async ({ page, editor }) => {
  await page.goto('/shipping/tracking');
  await page.getByRole('heading', { name: 'Shipping' }).getByTitle('Add page').click();
  await page.getByLabel('Page name').fill('customs fees');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Customs Fees');
  await expect(page.locator('#entry-markdown')).toHaveValue('');
});

test('an article is deleted', { tag: '@delete' }, async ({ page, editor }) => {
  await page.goto('/shipping/pick-up');
  await editor.choose('Delete');
  await page.getByRole('button', { name: 'Yes' }).click();
  await expect(page).toHaveURL('/');
  await expect(page.locator('.category-shipping').getByRole('link')).toHaveText(['Tracking']);
});
