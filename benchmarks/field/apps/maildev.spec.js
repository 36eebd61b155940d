const { test, expect } = require('@playwright/test');
const nodemailer = require('/srv/maildev/node_modules/nodemailer');

async function open(page, subject) {
  await page.goto('/');
  await page.locator('.email-list').getByRole('link', { name: subject }).click();
  await expect(page.locator('.email-meta .subject')).toHaveText(subject);
}

test('an order confirmation shows its sender and total', { tag: '@read' }, async ({ page }) => {
  await open(page, 'Your order 1042');
  await expect(page.locator('.row.from')).toContainText('orders@shop.example');
  const body = page.frameLocator('.panel-html');
  await expect(body.getByRole('cell', { name: 'EUR' })).toHaveText('38.50 EUR');
});

test('a new message appears without a reload', { tag: '@live' }, async ({ page }) => {
  await page.goto('/', { waitUntil: 'networkidle' });
  await expect(page.locator('.email-item')).toHaveCount(3);
  const smtp = nodemailer.createTransport({ host: '127.0.0.1', port: 1025 });
  await smtp.sendMail({ from: 'app@shop.example', to: 'ben@home.example', subject: 'Parcel shipped', text: 'Soon.' });
  await expect(page.locator('.email-item').first()).toContainText('Parcel shipped');
  await expect(page).toHaveTitle('MailDev (+1)');
});

test('search finds a message, and its source opens', { tag: '@source' }, async ({ page }) => {
  await page.goto('/');
  await page.getByPlaceholder('Search...').fill('password');
  await expect(page.locator('.email-item-link')).toHaveCount(1);
  await page.locator('.email-item-link').click();
  await expect(page.locator('.panel-plain')).toContainText('Your code is 481516');
  await page.locator('.dropdown-trigger', { hasText: 'Text' }).click();
  await page.getByText('Source (').click();
  await expect(page.frameLocator('.panel-source').locator('body')).toContainText('X-Template: reset');
});

test('a message is deleted', { tag: '@delete' }, async ({ page }) => {
  await open(page, 'Welcome aboard');
  await page.waitForLoadState('networkidle');
  await page.locator('.email-toolbar').getByRole('link', { name: 'Delete' }).click();
  await expect(page.locator('.email-item .title')).toHaveText([/Your order/, /Reset your password/]);
});

test('a message is relayed to a real mailbox', { tag: '@relay' }, async ({ page }) => {
  const alerts = [];
  page.on('dialog', dialog => {
    if (dialog.type() === 'alert') alerts.push(dialog.message());
    return dialog.accept('qa@team.example');
  });
  await open(page, 'Your order 1042');
  await page.locator('.dropdown-trigger', { hasText: 'Relay' }).click();
  await page.getByRole('link', { name: 'Relay to...' }).click();
  await expect.poll(() => alerts).toEqual(['Relay successful']);
});
