const { test, expect } = require('@playwright/test');

async function signIn(page) {
  await page.locator('input[name=name]').fill('lena');
  await page.locator('input[name=password]').fill('handbook-pass-1');
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.locator('#editcontent')).toBeEditable();
}

test('a reader unfolds the rota', { tag: '@read' }, async ({ page }) => {
  await page.goto('/');
  await page.getByRole('link', { name: 'On call' }).click();
  await expect(page).toHaveTitle('On call');
  await expect(page.getByText('Monday')).toBeHidden();
  await page.getByRole('link', { name: 'Show the rota' }).click();
  await expect(page.getByRole('cell', { name: 'Monday' })).toBeVisible();
  await expect(page.getByRole('columnheader')).toHaveText(['Day', 'Person']);
});

test('an edit shows in the recent changes', { tag: '@edit' }, async ({ page }) => {
  await page.goto('/expenses/');
  await page.getByRole('link', { name: 'Edit' }).click();
  await signIn(page);
  await page.locator('#editcontent').fill('Hand in receipts within **30 days**.');
  await page.getByLabel('Optional description').fill('Shorten the deadline');
  await page.getByRole('button', { name: 'Save Page' }).click();
  await expect(page.locator('#content strong')).toHaveText('30 days');
  await page.getByRole('link', { name: 'RecentChanges' }).click();
  await expect(page.locator('.changelog').first()).toHaveText('Shorten the deadline');
});

test('a missing page is written and listed by its tag', { tag: '@create' }, async ({ page }) => {
  await page.goto('/');
  await page.locator('.createlink a').click();
  await signIn(page);
  await page.locator('#editcontent').fill('Book trains early. [[!tag policy]]');
  await page.getByRole('button', { name: 'Save Page' }).click();
  await expect(page.locator('#content')).toHaveText('Book trains early.');
  await page.goto('/policy/');
  await expect(page.locator('.map li')).toHaveText(['expenses', 'travel']);
});

test('a comment is posted', { tag: '@comment' }, async ({ page }) => {
  await page.goto('/expenses/');
  await page.getByRole('link', { name: 'Add a comment' }).click();
  await signIn(page);
  await page.getByLabel('Subject:').fill('Taxis');
  await page.getByLabel('Comment:').fill('Are taxis covered?');
  await page.getByRole('button', { name: 'Post comment' }).click();
  await expect(page.locator('.comment .inlinecontent')).toHaveText('Are taxis covered?');
  await expect(page.locator('.comment .author')).toHaveText('lena');
});
