const { test, expect: standard } = require('@playwright/test');

const expect = standard.configure({ timeout: 10_000 });
const WAR = '/srv/data/build/shop.war';
const NEWS = 'The release is on the staging server, and the notes are in the usual place.';

test.describe.configure({ timeout: 90_000 });
test.use({ actionTimeout: 15_000, navigationTimeout: 30_000, httpCredentials: { username: 'admin', password: 'correct-horse' } });

async function openManager(page) {
  await page.goto('/manager/');
  await expect(page).toHaveTitle('/manager');
}

test('a WAR file is deployed', { tag: '@deploy' }, async ({ page }) => {
  await openManager(page);
  const form = page.locator('form[enctype]');
  await form.locator('[name=deployWar]').setInputFiles(WAR);
  await form.getByRole('button', { name: 'Deploy' }).click();
  await page.getByRole('link', { name: '/shop' }).click();
  await expect(page.getByRole('heading').first()).toHaveText('Welcome to the shop');
});

test("a visitor's session is ended", { tag: '@session' }, async ({ page, request }) => {
  await expect(await request.get('/examples/servlets/servlet/SessionExample')).toBeOK();
  await openManager(page);
  await page.locator('a[href*="sessions"][href*="examples"]').click();
  await page.getByRole('checkbox').check();
  await page.getByRole('button', { name: 'Invalidate selected Sessions' }).click();
  await expect(page.locator('.message')).toHaveText('1 sessions invalidated.');
});

test('a member signs in and has a role', { tag: '@role' }, async ({ page }) => {
  await page.goto('/examples/jsp/security/protected/index.jsp');
  await page.locator('[name=j_username]').fill('mia');
  await page.locator('[name=j_password]').fill('battery-staple');
  await page.getByRole('button', { name: 'Log In' }).click();
  await page.locator('[name=role]').fill('role1');
  await page.locator('[name=role]').press('Enter');
  await expect(page.getByText('You have been granted role')).toBeVisible();
});

test('a chat message comes back', { tag: '@chat' }, async ({ page }) => {
  await page.goto('/examples/websocket/chat.xhtml');
  await expect(page.locator('#console')).toContainText('has joined');
  await page.getByPlaceholder('type and press enter').fill(NEWS);
  await page.keyboard.press('Enter');
  await expect(page.locator('#console p').last()).toContainText(NEWS);
});
