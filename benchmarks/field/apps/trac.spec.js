const { test, expect } = require('@playwright/test');

test.use({ httpCredentials: { username: 'omar', password: 'tracker-pass-1' } });

test.beforeEach(async ({ page }) => {
  await page.goto('/login');
  await expect(page.locator('#metanav')).toContainText('logged in as omar');
});

test('reports a defect', { tag: '@report' }, async ({ page }) => {
  await page.getByRole('link', { name: 'New Ticket' }).click();
  await page.getByLabel('Summary:').fill('Labels print upside down');
  await page.locator('#field-description').fill('Since the driver update.');
  await page.locator('#field-priority').selectOption('critical');
  await page.getByRole('button', { name: 'Create ticket' }).click();
  await expect(page).toHaveURL(/ticket\/4/);
  await expect(page.locator('#ticket .summary')).toHaveText('Labels print upside down');
  await expect(page.locator('td[headers=h_priority]')).toHaveText('critical');
  await expect(page.locator('#warning')).toBeHidden();
});

test('closes a ticket', { tag: '@close' }, async ({ page }) => {
  await page.goto('/ticket/1');
  await page.locator('#comment').fill('Replaced the cable.');
  await page.getByRole('link', { name: 'Modify Ticket' }).click();
  await page.getByLabel('resolve', { exact: true }).check();
  await page.getByRole('button', { name: 'Submit changes' }).click();
  await expect(page.locator('#changelog')).toContainText('Replaced the cable.');
  await expect(page.locator('#ticket .trac-status')).toHaveText('closed');
});

test('filters tickets by priority', { tag: '@query' }, async ({ page }) => {
  await page.goto('/query?status=!closed');
  await page.locator('#add_filter_0').selectOption('Priority');
  await page.locator('select[name="0_priority"]').selectOption('minor');
  await page.getByRole('button', { name: 'Update' }).click();
  await expect(page.locator('table.tickets td.summary')).toHaveText(['Typo on the packing slip']);
});

test('previews and saves a wiki page', { tag: '@wiki' }, async ({ page }) => {
  await page.goto('/wiki/Onboarding?action=edit');
  await page.getByLabel('Edit side-by-side').check();
  await page.waitForLoadState();
  await expect(page.locator('#preview')).toBeAttached();
  await page.locator('#text').pressSequentially('= First week =');
  await expect(page.locator('#preview').getByRole('heading', { name: 'First week' })).toBeVisible();
  await page.getByRole('button', { name: 'Submit changes' }).click();
  await expect(page.locator('#wikipage h1')).toContainText('First week');
});

test('attaches a log to a ticket', { tag: '@attach' }, async ({ page }) => {
  await page.goto('/ticket/2');
  await page.getByRole('link', { name: 'Attachments' }).last().click();
  await page.getByRole('button', { name: 'Attach file' }).click();
  const buffer = Buffer.from('paper jam in tray 2\n'.repeat(2000));
  await page.locator('input[type=file]').setInputFiles({ name: 'printer.txt', mimeType: 'text/plain', buffer });
  await page.getByRole('button', { name: 'Add attachment' }).click();
  await expect(page.getByRole('link', { name: 'printer.txt' })).toBeVisible();
});
