const fs = require('node:fs');
const { test, expect } = require('@playwright/test');

test.use({ storageState: 'signed-in.json', navigationTimeout: 35_000 });

const card = (page, title) => page.locator(`.tc-tiddler-view-frame[data-tiddler-title="${title}"]`);

async function writeNote(page, title, text) {
  await page.getByRole('button', { name: 'new tiddler', exact: true }).click();
  await page.locator('input.tc-titlebar').fill(title);
  await page.frameLocator('iframe.tc-edit-texteditor-body').locator('textarea').fill(text);
  await page.getByRole('button', { name: 'Confirm changes to this tiddler' }).click();
  await expect(card(page, title)).toContainText(text);
  await expect(page.locator('body')).not.toHaveClass(/tc-dirty/, { timeout: 8_000 });
}

test.beforeEach(async ({ page }) => {
  await page.goto('/');
  await expect(page.getByRole('heading', { name: 'Kitchen handbook' })).toBeVisible();
});

test('a note survives a reload', { tag: '@note' }, async ({ page }) => {
  await writeNote(page, 'Oven', 'Preheat for twenty minutes');
  await page.reload();
  await page.getByRole('searchbox').fill('Oven');
  await page.locator('.tc-search-drop-down').getByRole('link', { name: 'Oven' }).first().click();
  await expect(card(page, 'Oven')).toContainText('Preheat for twenty minutes');
});

test('a note reaches the folder that is backed up', { tag: '@file' }, async ({ page }) => {
  await writeNote(page, 'Knives', 'Sharpen on Mondays');
  await expect.poll(() => fs.existsSync('/srv/data/wiki/tiddlers/Knives.tid')).toBe(true);
});

test('a note from the API shows without a reload', { tag: '@live' }, async ({ page, request }) => {
  const reply = await request.put('/recipes/default/tiddlers/Gazpacho', {
    headers: { 'X-Requested-With': 'TiddlyWiki' },
    data: { text: 'Serve cold', tags: ['Recipe'] },
  });
  await expect(reply).toBeOK();
  await expect(card(page, 'Home').getByRole('listitem')).toHaveText(['Bread', 'Gazpacho', 'Soup'], { timeout: 8_000 });
});

test('the pantry reports its stock', { tag: '@stock' }, async ({ page }) => {
  await page.getByRole('button', { name: 'Check stock' }).click();
  await expect(page.locator('.stock')).toHaveText('Flour: 12 kg');
});

test('the rota is embedded', { tag: '@rota' }, async ({ page }) => {
  await card(page, 'Home').getByRole('link', { name: 'Rota' }).click();
  await expect(page.frameLocator('#rota').getByRole('cell', { name: 'Early shift' })).toBeVisible();
});

test('a recipe opens in a window of its own', { tag: '@window' }, async ({ page }) => {
  await card(page, 'Home').getByRole('link', { name: 'Soup' }).click();
  const opened = page.waitForEvent('popup');
  await card(page, 'Soup').getByRole('button', { name: 'open in new window' }).click();
  const popup = await opened;
  await expect(popup.getByText('Leeks and stock')).toBeVisible();
});
