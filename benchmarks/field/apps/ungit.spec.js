const fs = require('node:fs');
const { test, expect } = require('@playwright/test');

const REPOSITORY = '/srv/data/recipes';

test.beforeEach(async ({ page }) => {
  await page.goto(`/#/repository?path=${REPOSITORY}`);
  await page.getByLabel('Username').fill('dev');
  await page.getByLabel('Password').fill('s3cret-dev');
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.locator('.commit .title').first()).toHaveText('Add soup', { timeout: 10_000 });
});

test('a change is committed', { tag: '@commit' }, async ({ page }) => {
  await page.getByPlaceholder('Title (required)').click();
  await page.keyboard.type('Salt the soup');
  await page.getByRole('button', { name: 'Commit', exact: true }).click();
  await expect(page.locator('[data-ta-node-title="Salt the soup"] .title')).toBeVisible();
  await expect(page.getByText('Nothing to commit.')).toBeVisible();
});

test('a file saved on disk shows without a reload', { tag: '@watch' }, async ({ page }) => {
  await page.waitForTimeout(2500);
  fs.writeFileSync(`${REPOSITORY}/bread.md`, 'Flour and water\n');
  await expect(page.getByRole('button', { name: 'bread.md' })).toBeVisible();
});

test('the diff of a changed file opens', { tag: '@diff' }, async ({ page }) => {
  await page.getByRole('button', { name: 'soup.md' }).click();
  await expect(page.locator('.diffContainer')).toContainText('A pinch of salt');
});

test('a branch is created', { tag: '@branch' }, async ({ page }) => {
  await page.locator('.showBranchingForm').first().click();
  await page.getByLabel('New branch name').pressSequentially('desserts');
  await page.getByRole('button', { name: 'Branch', exact: true }).click();
  await expect(page.locator('.ref.branch[data-ta-name="desserts"]')).toBeVisible();
});

test('a commit is pushed', { tag: '@push' }, async ({ page }) => {
  await page.getByLabel('Commit message title').click();
  await page.keyboard.type('Season to taste');
  await page.getByRole('button', { name: 'Toggle Commit Options' }).click();
  const pushed = page.waitForResponse('**/api/push');
  await page.getByRole('link', { name: 'Commit & Push' }).click();
  await pushed;
  const commit = page.locator('[data-ta-node-title="Season to taste"]');
  await expect(commit.locator('.ref.remote[data-ta-name="origin/main"]')).toBeVisible();
});
