const { test: base, expect } = require('@playwright/test');

const test = base.extend({
  basket: async ({ page }, use) => {
    await page.goto('/catalogue/cast-iron-teapot_1/');
    await page.getByRole('button', { name: 'Add to basket' }).click();
    await expect(page.locator('#messages')).toContainText('has been added to your basket');
    await page.goto('/basket/');
    await use(page.locator('#content_inner'));
  },
});

const orderTotal = basket => basket.getByRole('row', { name: 'Order total' });

async function signIn(page) {
  await page.goto('/accounts/login/');
  const form = page.locator('#login_form');
  await form.getByLabel('Email address').fill('maria@example.com');
  await form.getByLabel('Password').fill('loose-leaf-2026');
  await form.getByRole('button', { name: 'Log In' }).click();
  await expect(page.getByText('Welcome back')).toBeVisible();
}

test.describe('basket', () => {
  test('the total follows the quantity', { tag: '@quantity' }, async ({ basket }) => {
    await basket.getByRole('spinbutton').fill('3');
    await basket.getByRole('button', { name: 'Update' }).click();
    await expect(orderTotal(basket)).toContainText('£73.50');
    await basket.getByRole('link', { name: 'Remove' }).click();
    await expect(basket.getByText('Your basket is empty')).toBeVisible();
  });

  test('a voucher takes a tenth off', { tag: '@voucher' }, async ({ basket }) => {
    await basket.getByRole('link', { name: 'I have a voucher code' }).click();
    await basket.getByLabel('Code').fill('spring10');
    await basket.getByRole('button', { name: 'Add voucher' }).click();
    await expect(orderTotal(basket)).toContainText('£22.05');
  });
});

test('a guest places an order', { tag: '@checkout' }, async ({ page, basket }) => {
  await basket.getByRole('link', { name: 'Proceed to checkout' }).click();
  await test.step('say who I am', async () => {
    await page.getByLabel('My email address is').fill('guest@example.com');
    await page.getByRole('button', { name: 'Continue' }).click();
  });
  await test.step('give an address', async () => {
    await page.getByLabel('First name').fill('Ines');
    await page.getByLabel('Last name').fill('Costa');
    await page.getByLabel('First line of address').fill('4 Mill Lane');
    await page.getByLabel('City').fill('York');
    await page.getByLabel('Post/Zip-code').fill('YO1 7HH');
    await page.locator('#new_shipping_address [type=submit]').click();
  });
  await page.getByRole('link', { name: 'Continue', exact: true }).click();
  await page.getByRole('button', { name: 'Place order' }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(/Order \d+: confirmation/);
});

test('a customer reviews a product', { tag: '@review' }, async ({ page }) => {
  await signIn(page);
  await page.goto('/catalogue/cast-iron-teapot_1/');
  await page.getByRole('link', { name: 'Write a review' }).click();
  await page.getByLabel('Title').fill('Keeps the heat');
  await page.locator('#add_review_form .star-rating i').nth(3).click();
  await page.getByLabel('Body').fill('Still warm after an hour.');
  await page.getByRole('button', { name: 'Save review' }).click();
  await expect(page.getByRole('link', { name: 'Keeps the heat' })).toBeVisible();
});

test('search finds a product and its price', { tag: '@search' }, async ({ page }) => {
  await page.goto('/basket/');
  await page.getByRole('textbox', { name: 'Search' }).fill('sencha');
  await page.keyboard.press('Enter');
  const results = page.locator('article.product_pod');
  await expect(results.getByRole('heading')).toHaveText(['Sencha green tea']);
  await expect(results.locator('.price_color')).toHaveText('£8.00');
});
