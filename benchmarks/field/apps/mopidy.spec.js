const { test, expect } = require('@playwright/test');

const tracks = (page) => page.locator('.list__item--track .list__item__column__item--name');

async function open(page, section) {
  await page.goto('/iris/');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('heading', { name: 'Now playing' })).toBeVisible();
  await page.getByRole('navigation').getByRole('link', { name: section }).click();
}

test('a guest plays an album and skips a track', { tag: '@play' }, async ({ page }) => {
  await open(page, 'Albums');
  await page.getByText('Harbour Lights').click();
  await expect(tracks(page)).toHaveText(['Anchor Song', 'Gulls', 'Low Tide']);
  await page.getByRole('button', { name: 'Play', exact: true }).click();
  const playing = page.locator('.current-track .title').first();
  await expect(playing).toHaveText('Anchor Song');
  await page.waitForTimeout(1500); // the page queues the rest of the album after the first track
  await page.locator('.control.next').click();
  await expect(playing).toHaveText('Gulls');
});

test('a guest searches the library', { tag: '@search' }, async ({ page }) => {
  await open(page, 'Search');
  await page.getByPlaceholder('Search...').fill('tide');
  await page.keyboard.press('Enter');
  await expect(tracks(page)).toHaveText(['Café Tide', 'Low Tide']);
});

test('a guest opens a playlist and starts another', { tag: '@playlist' }, async ({ page }) => {
  await open(page, /queue_music Playlists/);
  await page.getByRole('main').getByText('Sunday').click();
  await expect(tracks(page)).toHaveText(['Café Tide', 'Gulls']);
  await page.goBack();
  await test.step('create a playlist', async () => {
    await page.getByRole('link', { name: 'Add' }).click();
    await page.locator('.modal').getByRole('textbox').fill('Road trip');
    await page.getByRole('button', { name: 'Create playlist' }).click();
  });
  await expect(page.getByRole('main').getByRole('link', { name: 'Road trip' })).toBeVisible();
});
