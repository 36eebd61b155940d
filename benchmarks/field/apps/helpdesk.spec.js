const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 4_000 });
const test = playwright.test.extend({ actionTimeout: 4_000 });

async function signIn(page, next) {
  await page.goto(`/login/?next=${next}`);
  await page.getByLabel('Username').fill('noor');
  await page.getByLabel('Password').fill('first-line-1');
  await page.getByRole('button', { name: 'Login' }).click();
  await expect(page.locator('#userDropdown')).toHaveText('Noor');
}

test('a customer reports a problem', { tag: '@report' }, async ({ page }) => {
  await page.goto('/tickets/submit/');
  await page.getByLabel('Queue').selectOption({ label: 'Facilities' });
  await page.locator('#id_title').fill('Lift stuck on floor two');
  await page.locator('#id_body').fill('The doors open and close without end.');
  await page.locator('#id_submitter_email').fill('kim+office@tenant.example');
  await page.getByRole('button', { name: 'Submit Ticket' }).click();
  await expect(page.locator('thead')).toContainText('Lift stuck on floor two [Open]');
  await expect(page.getByRole('row', { name: 'Priority' })).toContainText('Normal');
});

test('an agent resolves a ticket with a prepared reply', { tag: '@resolve' }, async ({ page }) => {
  await signIn(page, '/tickets/1/');
  await page.locator('#respond-tab').click();
  await page.getByLabel('Use a Pre-set Reply').selectOption({ label: 'Part replaced' });
  await expect(page.locator('#commentBox')).toHaveValue(/We replaced the part/);
  await page.getByRole('radio', { name: 'Resolved' }).check({ timeout: 3_000 });
  await page.locator('#ticket-respond-form').getByRole('button', { name: 'Save' }).click();
  await expect(page.getByText('Changed Status from Open to Resolved')).toBeVisible();
});

test('an agent finds tickets and takes them', { tag: '@take' }, async ({ page }) => {
  await signIn(page, '/dashboard/');
  await page.locator('#search_query').fill('printer');
  await page.locator('#search_query').press('Enter');
  await expect(page.locator('.tickettitle')).toHaveText(['1. Printer jams on tray two', '3. Toner for the printer']);
  await page.getByRole('button', { name: 'Actions' }).click();
  await page.locator('#select_all_btn').click();
  await page.locator('#id_mass_action').selectOption('take');
  await page.locator('#actions-dropdown').getByRole('button', { name: 'Go' }).click();
  await expect(page.locator('#ticketTable tbody tr', { hasText: 'Toner' })).toContainText('Noor Haddad');
});

test('an attached file can be read', { tag: '@attach' }, async ({ page }) => {
  await signIn(page, '/tickets/2/');
  await page.locator('#respond-tab').click();
  await page.getByRole('button', { name: 'Attach File(s)' }).click();
  const file = { name: 'readings.txt', mimeType: 'text/plain', buffer: Buffer.from('Radiator 4: 14 degrees\n') };
  await page.locator('#file0').setInputFiles(file);
  await page.locator('#ticket-respond-form').getByRole('button', { name: 'Save' }).click();
  const address = await page.getByRole('link', { name: file.name }).first().getAttribute('href');
  await page.goto(address);
  await expect(page.locator('body')).toContainText('Radiator 4');
});
