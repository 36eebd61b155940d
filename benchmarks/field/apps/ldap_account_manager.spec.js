const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 4_000 });
const test = playwright.test.extend({
  actionTimeout: 4_000,
  page: async ({ page }, use) => {
    await page.goto('/templates/login.php');
    await page.locator('[name=passwd]').fill('directory-1');
    await page.getByRole('button', { name: 'Login' }).click();
    await expect(page.getByText('User count')).toBeVisible();
    await use(page);
  },
});

test('a new colleague gets an account', { tag: '@user' }, async ({ page }) => {
  await page.getByRole('button', { name: 'New user' }).click();
  await page.locator('#givenName').fill('Zoë');
  await page.locator('#sn').fill('Marsh');
  await page.getByRole('button', { name: 'Unix' }).click();
  await page.locator('#uid').fill('zmarsh');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('body')).toContainText('LDAP operation successful');
  await page.goto('/templates/lists/list.php?type=user');
  await expect(page.locator('.accountlist tr', { hasText: 'zmarsh' })).toContainText('10003');
});

test('a user is added to a group', { tag: '@member' }, async ({ page }) => {
  await page.goto('/templates/account/edit.php?type=group&DN=cn=garden,ou=group,dc=office,dc=example');
  await page.getByRole('button', { name: 'Edit members' }).click();
  await page.locator('select[name^=members_2]').selectOption('ipetrov');
  await page.locator('[name=members_left]:visible').click();
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('body')).toContainText('LDAP operation successful');
  await page.goto('/templates/lists/list.php?type=group');
  await expect(page.locator('.accountlist')).toContainText(/aokafor.*ipetrov/);
});

test('the list is filtered by last name', { tag: '@filter' }, async ({ page }) => {
  await page.locator('[name=filtersn]').fill('Pet*');
  await page.locator('[name=filtersn]').press('Enter');
  await expect(page.getByText('User count')).toHaveText('User count: 1');
  await expect(page.locator('.accountlist')).toContainText('Petrov');
});

test('a leaver is deleted', { tag: '@delete' }, async ({ page }) => {
  await page.locator('.accountlist tr', { hasText: 'lweber' }).getByTitle('Delete').click();
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(page.getByText('Deletion was successful')).toBeVisible();
  await expect(page.getByText('User count')).toHaveText('User count: 2');
});
