const { test, expect } = require('@playwright/test');

test.use({ httpCredentials: { username: 'ana', password: 'diary-1' } });

test.describe('the author', () => {
  test('writes an entry', { tag: '@write' }, async ({ page }) => {
    await page.goto('/update.rb');
    await page.locator('#year').fill('2025');
    await page.locator('#month').fill('4');
    await page.locator('#day').fill('2');
    await page.locator('#title').fill('First harvest');
    await page.locator('#body').fill('Radishes\nWe picked twelve.');
    await page.getByRole('button', { name: 'Append' }).click();
    await expect(page.locator('h2 .title')).toHaveText('First harvest');
    await expect(page.locator('h2 .date')).toHaveText('2025-04-02');
    await expect(page.locator('.section')).toContainText('We picked twelve.');
  });

  test('adds a photo to a day', { tag: '@photo' }, async ({ page }) => {
    await page.goto('/?date=20250312');
    await page.getByRole('link', { name: 'Edit' }).click();
    await expect(page.locator('#title')).toHaveValue('Sowing');
    await page.waitForLoadState();
    await page.locator('[name=plugin_image_file]').setInputFiles('/srv/tdiary/theme/ogimage.png');
    await page.getByRole('button', { name: 'Upload the image' }).click();
    await expect(page.locator('.image-img')).toBeVisible();
    await expect(page.locator('.image-img')).not.toHaveJSProperty('naturalWidth', 0);
  });
});

test.describe('a reader', () => {
  test('leaves a comment', { tag: '@comment' }, async ({ page }) => {
    await page.goto('/?date=20250312');
    const form = page.locator('form.comment');
    await form.locator('[name=name]').fill('Ben');
    await form.locator('[name=body]').fill('Try https://seeds.example/tomato next year');
    await form.getByRole('button', { name: 'Submit' }).click();
    await expect(page.locator('span.commentator')).toHaveText(['Ben']);
    await expect(page.locator('.commentbody')).toContainText('next year');
  });

  test('browses a month', { tag: '@month' }, async ({ page }) => {
    await page.goto('/');
    await page.locator('.calendar').getByRole('link', { name: '03' }).click();
    await expect(page.locator('h2 .title')).toHaveText(['Sowing', 'Late frost']);
    await page.getByRole('link', { name: '2025-03-20' }).click();
    await expect(page.locator('.day .body')).toContainText('Covered the beds');
  });

  test('searches the diary', { tag: '@search' }, async ({ page }) => {
    await page.goto('/');
    await page.getByLabel('Search').fill('tomatoes');
    await page.getByLabel('Search').press('Enter');
    await expect(page.locator('.search-result dt')).toHaveText(['2025-03-12']);
  });
});
