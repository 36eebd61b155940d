const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 3_500 });
const test = playwright.test.extend({
  actionTimeout: 4_000,
  page: async ({ page }, use) => {
    await page.goto('/login.php');
    await page.getByLabel('Login (email)').fill('ines@harbour.example');
    await page.getByLabel('Password').fill('post-room-42');
    await page.getByRole('button', { name: 'Login' }).click();
    await expect(page.locator('#main_menu')).toBeVisible();
    await use(page);
  },
});
const field = (page, name) => page.locator(`[name="value[${name}]"]`);
const mailboxes = page => page.locator('#mailbox_table tbody tr');

test('a new colleague gets a mailbox', { tag: '@mailbox' }, async ({ page }) => {
  await page.locator('#main_menu').getByRole('link', { name: 'Add Mailbox' }).click();
  await field(page, 'local_part').fill('noor');
  await field(page, 'password').fill('first-day-2025');
  await field(page, 'password2').fill('first-day-2025');
  await field(page, 'name').fill('Noor Haddad');
  await page.getByRole('button', { name: 'Add Mailbox' }).click();
  await expect(page.getByRole('alert')).toHaveText([/noor@harbour.example has been added/]);
  await page.goto('/list-virtual.php');
  await expect(mailboxes(page).filter({ hasText: 'noor@' })).toContainText('Noor Haddad');
});

test('an alias forwards to two people', { tag: '@alias' }, async ({ page }) => {
  const menu = page.getByRole('navigation').first();
  await menu.getByText('Virtual List').first().click();
  await menu.getByRole('link', { name: 'Add Alias', exact: true }).click();
  await field(page, 'localpart').fill('sales');
  await field(page, 'goto').fill('anton@harbour.example\nberit@harbour.example');
  await page.getByRole('button', { name: 'Add Alias' }).click();
  await expect(page.locator('.flash-info')).toContainText('has been created');
  await page.goto('/list-virtual.php');
  await expect(page.getByRole('row', { name: 'sales@' })).toContainText(/anton@.*berit@/s);
});

test('a mailbox is found by name and suspended', { tag: '@suspend' }, async ({ page }) => {
  await page.goto('/list-virtual.php');
  await page.locator('[name="search[_]"]').fill('Lindqvist');
  await page.keyboard.press('Enter');
  await expect(mailboxes(page)).toHaveText([/berit@harbour.example/]);
  await mailboxes(page).getByRole('link', { name: 'YES' }).click();
  const berit = mailboxes(page).filter({ hasText: 'berit@' });
  await expect(berit.locator('a[href*=editactive]')).toHaveText('NO');
});

test('the mailbox of someone who left is deleted', { tag: '@delete' }, async ({ page }) => {
  await page.goto('/list-virtual.php');
  page.on('dialog', dialog => dialog.accept());
  await mailboxes(page).filter({ hasText: 'carlos@' }).getByRole('button', { name: 'del' }).click();
  await expect(mailboxes(page)).toHaveText([/anton@/, /berit@/]);
});
