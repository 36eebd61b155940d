const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 4_000 });
const test = playwright.test.extend({
  actionTimeout: 5_000,
  page: async ({ page }, use) => {
    await page.goto('/accounts/login/');
    await page.locator('#id_login').fill('maren');
    await page.locator('#id_password').fill('second-alto-7');
    await page.getByRole('button', { name: 'Sign In' }).click();
    await expect(page.getByRole('link', { name: 'Domains' })).toBeVisible();
    await use(page);
  },
});
const LIST = '/postorius/lists/singers.choir.example';
const rows = page => page.locator('tbody tr');

test('a list is created for the tour', { tag: '@create' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Create New List' }).click();
  await page.getByLabel('List Name').fill('tour');
  await page.getByLabel('Mail Host').selectOption('choir.example');
  await page.getByLabel('Short Description').fill('Planning the spring tour');
  await page.getByRole('button', { name: 'Create list' }).click();
  await expect(page.getByRole('alert')).toContainText('List created');
  await expect(page.getByRole('main')).toContainText('Planning the spring tour');
});

test('two new singers are subscribed', { tag: '@subscribe' }, async ({ page }) => {
  await page.goto(`${LIST}/`);
  await page.getByRole('button', { name: 'Mass operations' }).click();
  await page.getByRole('link', { name: 'Mass subscribe' }).click();
  await page.getByLabel('Emails to mass subscribe').fill('Uma Rao <uma@post.example>\nVik Berg <vik@post.example>');
  await page.getByLabel('Pre Verified').check();
  await page.getByRole('button', { name: 'Subscribe users' }).click();
  await expect(page.getByRole('alert')).toHaveText([/uma@.* has been subscribed/, /vik@.* has been subscribed/]);
  await page.goto(`${LIST}/members/member/`);
  await expect(rows(page)).toContainText(['Uma Rao', 'Vik Berg']);
});

test('the members at a closed mail host are removed', { tag: '@remove' }, async ({ page }) => {
  await page.goto(`${LIST}/members/member/`);
  await page.getByLabel('Search box').fill('oldmail');
  await page.getByRole('button', { name: 'Search' }).click();
  await expect(rows(page)).toHaveText([/greta@oldmail/, /henk@oldmail/]);
  await page.getByLabel('Select all members').check();
  await page.getByRole('button', { name: 'Remove Selected' }).click();
  await expect(rows(page)).toHaveText([/ilse@post.example/]);
});

test('a held message is read and accepted', { tag: '@moderate' }, async ({ page }) => {
  await page.goto(`${LIST}/held_messages`);
  await page.getByRole('link', { name: 'Piano for the concert' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog.locator('#held-message-content')).toContainText('tuned on Friday');
  await dialog.getByRole('button', { name: 'Accept' }).click();
  await expect(page.getByRole('alert')).toContainText('The message was accepted');
  await expect(rows(page)).toHaveText([/Cheap watches/]);
});
