const fs = require('node:fs');
const { test, expect } = require('@playwright/test');

const PHONE = 'G52HNPZ-HK2HY3T-H6GKSUN-62MTZTS-VKYLM6U-L23MCKL-T44F3S7-DOJR5A5';
const SYNC = { timeout: 12_000 };

class Dashboard {
  constructor(page) {
    this.folders = page.locator('#folders > .panel');
    this.devices = page.locator('#devices > .panel');
    this.dialog = page.locator('.modal.in');
  }

  folder(label) {
    return this.folders.filter({ hasText: label });
  }

  async save() {
    await this.dialog.getByRole('button', { name: 'Save' }).click();
    await expect(this.dialog).toBeHidden();
  }
}

let dashboard;

test.beforeEach(async ({ page }) => {
  dashboard = new Dashboard(page);
  await page.goto('/');
  await expect(dashboard.folder('Documents').locator('.panel-status')).toContainText('Up to Date', SYNC);
});

test('a file from the NAS arrives', { tag: '@receive' }, async ({ request }) => {
  fs.writeFileSync('/srv/data/nas/documents/invoice.txt', 'Due on Friday');
  const scan = await request.post('http://127.0.0.1:8385/rest/db/scan?folder=docs', { headers: { 'X-API-Key': 'nas-key' } });
  await expect(scan).toBeOK();
  await dashboard.folder('Documents').getByRole('heading').click();
  await expect(dashboard.folder('Documents').getByRole('row', { name: 'Local State' })).toContainText('~13 B', SYNC);
});

test('a rescan sends a new file to the NAS', { tag: '@send' }, async () => {
  fs.writeFileSync('/srv/data/laptop/documents/notes.txt', 'Call the plumber');
  await dashboard.folder('Documents').getByRole('heading').click();
  await dashboard.folder('Documents').getByRole('button', { name: 'Rescan' }).click();
  await expect.poll(() => fs.readdirSync('/srv/data/nas/documents'), SYNC).toContain('notes.txt');
});

test('a folder is added', { tag: '@folder' }, async ({ page }) => {
  await page.getByRole('button', { name: 'Add Folder' }).click();
  await dashboard.dialog.getByLabel('Folder Label').fill('Photos');
  await dashboard.dialog.getByLabel('Folder Path').fill('/srv/data/laptop/media/photos');
  await dashboard.save();
  await expect(dashboard.folder('Photos').locator('.panel-status')).toContainText('Unshared', SYNC);
});

test('a phone is paired', { tag: '@pair' }, async ({ page }) => {
  await page.getByRole('button', { name: 'Add Remote Device' }).click();
  await dashboard.dialog.locator('#deviceID').fill(PHONE);
  await dashboard.dialog.getByLabel('Device Name').fill('Phone');
  await dashboard.save();
  await expect(dashboard.devices.locator('.panel-title-text')).toHaveText(['Phone', 'nas']);
});

test('a new name survives a reload', { tag: '@rename' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Actions' }).click();
  await page.getByRole('link', { name: 'Settings' }).click();
  await page.locator('#DeviceName').fill('Study laptop');
  await Promise.all([page.waitForResponse(reply => reply.request().method() === 'PUT'), dashboard.save()]);
  await page.reload();
  await expect(page.locator('.navbar-text')).toHaveText('Study laptop');
});
