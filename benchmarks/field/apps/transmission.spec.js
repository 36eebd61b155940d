const { test, expect } = require('@playwright/test');

test.use({ httpCredentials: { username: 'archivist', password: 'long-shelf-life' } });

const names = (page) => page.locator('.torrent_name');
const transfer = (page, name) => page.locator('li.torrent').filter({ hasText: name });

async function choose(page, name, command) {
  await transfer(page, name).click({ button: 'right' });
  await page.locator('#torrent_context_menu').getByText(command).click();
}

async function openPreferences(page, tab) {
  await page.getByTitle('Edit Preferences').click();
  await page.getByRole('tab', { name: tab }).click();
}

test.beforeEach(async ({ page, context, baseURL }) => {
  await context.addCookies([{ name: 'refresh_rate', value: '2', url: baseURL }]);
  await page.goto('/transmission/web/');
  await expect(page.locator('#filter-count')).toHaveText('4 Transfers');
});

test('a torrent file is uploaded and starts', { tag: '@upload' }, async ({ page }) => {
  await page.getByTitle('Open Torrent').click();
  await page.getByLabel('Please select a torrent file').setInputFiles('/srv/data/mirror/census.torrent');
  await page.getByRole('link', { name: 'Upload' }).click();
  const census = transfer(page, 'Census Tables');
  await expect(census).toBeVisible({ timeout: 8_000 });
  await expect(census.locator('.torrent_peer_details')).toContainText('Downloading from');
  await expect(census.locator('.torrent_progress_details')).toContainText('0 B of 4.00 MB');
});

test('a torrent is added by its address', { tag: '@address' }, async ({ page }) => {
  await page.getByTitle('Open Torrent').click();
  await page.getByLabel('Or enter a URL').fill('http://127.0.0.1:8090/census.torrent');
  await page.locator('#torrent_auto_start').uncheck();
  await page.getByRole('link', { name: 'Upload' }).click();
  await expect(transfer(page, 'Census Tables')).toContainText('Paused', { timeout: 8_000 });
});

test('the list is filtered by name and by state', { tag: '@filter' }, async ({ page }) => {
  await page.getByPlaceholder('Filter').pressSequentially('2024');
  await expect(names(page)).toHaveText(['Lectures 2024.webm', 'Street Map 2024.osm']);
  await page.locator('#filter-mode').selectOption('Seeding');
  await expect(names(page)).toHaveText(['Lectures 2024.webm']);
});

test('one file of a torrent is left out', { tag: '@files' }, async ({ page }) => {
  await transfer(page, 'Field Recordings').click();
  await page.getByTitle('Toggle Inspector').click();
  await page.locator('#inspector-tab-files').click();
  const file = page.locator('#inspector_file_list li').filter({ hasText: 'thunder.flac' });
  await file.getByTitle('Download file').click();
  await expect(file).toHaveClass(/skip/);
  await expect(transfer(page, 'Field Recordings')).not.toContainText('of 983.0 kB');
});

test('a finished download is renamed and moved', { tag: '@move' }, async ({ page }) => {
  await choose(page, 'Street Map', 'Rename…');
  await page.getByLabel('Enter new name').fill('City Map.osm');
  await page.getByRole('link', { name: 'Rename' }).click();
  await expect(names(page)).toContainText(['City Map.osm']);
  await choose(page, 'City Map', 'Set Location…');
  await page.getByLabel('Location:').fill('/srv/data/archive/maps');
  await page.getByRole('link', { name: 'Apply' }).click();
  await page.getByTitle('Toggle Inspector').click();
  await expect(page.locator('#inspector-info-location')).toHaveText('/srv/data/archive/maps', { timeout: 8_000 });
});

test('an upload limit is kept and the blocklist is updated', { tag: '@preferences' }, async ({ page }) => {
  // The dialog would have the daemon ask a public service whether its port is open.
  await page.route('**/rpc', (route) => {
    if (route.request().postDataJSON().method !== 'port-test') return route.continue();
    return route.fulfill({ json: { result: 'success', arguments: { 'port-is-open': true } } });
  });
  await openPreferences(page, 'Speed');
  const limit = page.locator('#prefs-page-speed').getByRole('spinbutton').first();
  await limit.fill('250');
  const saved = page.waitForResponse((response) => /session-set/.test(response.request().postData()));
  await limit.blur();
  await saved;
  await page.reload();
  await openPreferences(page, 'Speed');
  await expect(limit).toHaveValue('250');
  await page.getByRole('tab', { name: 'Peers' }).click();
  await page.getByRole('button', { name: 'Update' }).click();
  await expect(page.locator('#blocklist-info')).toHaveText('Blocklist has 2 rules');
});

test('a seeding torrent is paused and removed', { tag: '@remove' }, async ({ page }) => {
  const handbook = transfer(page, 'Handbook');
  await expect(handbook).toContainText('Seeding to');
  await handbook.click();
  await page.getByTitle('Pause Selected Torrents').click();
  await expect(handbook).toContainText('Paused');
  await page.getByTitle('Remove Selected Torrents').click();
  await page.getByRole('link', { name: 'Remove' }).click();
  await expect(handbook).toHaveCount(0);
});
