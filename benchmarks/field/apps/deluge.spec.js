const { test, expect } = require('@playwright/test');

const row = (page, name) => page.locator('#torrentGrid .x-grid3-row', { hasText: name });
const dialog = (page, title) => page.locator('.x-window', { hasText: title });

test.beforeEach(async ({ page }) => {
  await page.goto('/');
  await page.locator('input[name=password]').fill('deluge');
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.locator('.torrent-name')).toHaveCount(2);
});

test('a seeding torrent is paused', { tag: '@pause' }, async ({ page }) => {
  const torrent = row(page, 'field-notes.txt');
  await expect(torrent).toContainText('Seeding 100.00%');
  await torrent.getByText('field-notes.txt').click();
  await page.getByRole('button', { name: 'Pause' }).click();
  await expect(torrent).toContainText('Paused');
});

test('a torrent file is uploaded', { tag: '@upload' }, async ({ page }) => {
  await page.locator('#add').click();
  const add = dialog(page, 'Add Torrents');
  await add.locator('input[type=file]').setInputFiles('/srv/data/catalog/atlas.torrent');
  await expect(add.locator('.x-list-body').first()).toContainText('atlas.pdf');
  await add.getByRole('button', { name: 'Add', exact: true }).click();
  await expect(row(page, 'atlas.pdf')).toContainText('64.0 KiB');
});

test('a torrent is fetched from the catalog', { tag: '@fetch' }, async ({ page }) => {
  await page.locator('#add').click();
  await page.getByRole('button', { name: 'Url' }).click();
  await page.locator('#url').fill('http://127.0.0.1:8300/atlas.torrent');
  await dialog(page, 'Add from Url').getByRole('button', { name: 'Add' }).click();
  await expect(dialog(page, 'Add Torrents').locator('.x-list-selected')).toHaveText('atlas.pdf');
});

test('a torrent is removed', { tag: '@remove' }, async ({ page }) => {
  await row(page, 'bird-songs.ogg').getByText('bird-songs.ogg').click();
  await page.locator('#remove').click();
  await page.getByRole('button', { name: 'Remove Torrent' }).click();
  await expect(page.locator('.torrent-name')).toHaveText(['field-notes.txt']);
});
