const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 4_000 });
const test = playwright.test.extend({
  actionTimeout: 4_000,
  page: async ({ page }, use) => {
    await page.goto('/index.php');
    await page.getByLabel('Username').fill('Admin');
    await page.getByLabel('Password').fill('zabbix');
    await page.getByRole('button', { name: 'Sign in' }).click();
    await expect(page.getByRole('heading', { name: 'Hosts' })).toBeVisible();
    await use(page);
  },
});
const hosts = page => page.locator('form > .list-table > tbody > tr');

test('a new server is put under monitoring', { tag: '@host' }, async ({ page }) => {
  await page.getByRole('button', { name: 'Create host' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Host name').fill('cache-01');
  await dialog.locator('#groups__ms').pressSequentially('Linux');
  await page.locator('.multiselect-suggest').getByText('Linux servers').click();
  await dialog.getByRole('button', { name: 'Add new interface' }).click();
  await page.getByRole('menuitem', { name: 'Agent' }).click();
  await dialog.locator('#interfaces_1_ip').fill('192.0.2.41');
  await dialog.locator('.overlay-dialogue-footer').getByRole('button', { name: 'Add' }).click();
  await expect(page.locator('.msg-good')).toContainText('Host added');
  await expect(hosts(page).filter({ hasText: 'cache-01' })).toContainText(/192.0.2.41:10050.*Enabled/);
});

test('a retired server is found and disabled', { tag: '@disable' }, async ({ page }) => {
  await page.getByLabel('Name', { exact: true }).fill('billing');
  await page.getByRole('button', { name: 'Apply' }).click();
  await expect(hosts(page)).toHaveText([/billing-db/]);
  page.on('dialog', dialog => dialog.accept());
  await hosts(page).getByRole('link', { name: 'Enabled' }).click();
  await expect(hosts(page).locator('.link-action')).toHaveText('Disabled');
});

test('a global threshold is saved as a macro', { tag: '@macro' }, async ({ page }) => {
  await page.goto('/zabbix.php?action=macros.edit');
  await page.getByRole('button', { name: 'Add', exact: true }).click();
  await page.locator('#macros_1_macro').fill('{$DISK.WARN}');
  await page.locator('#macros_1_value').fill('85');
  await page.getByRole('button', { name: 'Update' }).click();
  await expect(page.locator('.msg-good')).toContainText('Macros updated');
  await expect(page.locator('#macros_0_value')).toHaveValue('85');
});

test("an operator looks up a server's rack", { tag: '@script' }, async ({ page }) => {
  await page.goto('/zabbix.php?action=host.view');
  await hosts(page).getByText('web-01', { exact: true }).click();
  await page.getByRole('menuitem', { name: 'Show rack' }).click();
  await expect(page.getByRole('dialog').locator('textarea')).toHaveValue(/Hall B, rack 12/);
});
