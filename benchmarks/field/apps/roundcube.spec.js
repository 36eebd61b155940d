const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 9_000 });
const test = playwright.test.extend({
  actionTimeout: 12_000,
  page: async ({ page }, use) => {
    await page.goto('/');
    await page.getByRole('textbox', { name: 'Username' }).fill('nora');
    await page.getByRole('textbox', { name: 'Password' }).fill('mailbox-pass-1');
    await page.getByRole('button', { name: 'Login' }).click();
    await expect(page.locator('#messagelist tr.message')).toHaveCount(3, { timeout: 25_000 });
    await use(page);
  },
});
test.describe.configure({ timeout: 90_000 });

test('a message opens in the preview', { tag: '@read' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Budget for April' }).click();
  const preview = page.frameLocator('#messagecontframe');
  await expect(preview.locator('h2.subject')).toContainText('Budget for April');
  await expect(preview.locator('#messagebody')).toContainText('We have 4,200 left');
});

test('search narrows the list', { tag: '@search' }, async ({ page }) => {
  await page.locator('#mailsearchform').fill('lunch');
  await page.locator('#mailsearchform').press('Enter');
  await expect(page.locator('#messagelist span.subject')).toHaveText([/Lunch on Friday/]);
});

test('a deleted message is in the trash', { tag: '@trash' }, async ({ page }) => {
  await page.getByRole('link', { name: 'Parking permits' }).click();
  await page.locator('#toolbar-menu a.delete').click();
  await expect(page.locator('#messagestack')).toContainText('moved to Trash');
  await page.locator('#mailboxlist').getByRole('link', { name: 'Trash' }).click();
  await expect(page.locator('#messagelist span.subject')).toHaveText([/Parking permits/]);
});

test('a message with an attachment is sent', { tag: '@send' }, async ({ page }) => {
  await page.locator('#taskmenu').getByText('Compose').click();
  await expect(page.locator('#compose_to .recipient-input input')).toBeFocused();
  await page.locator('#compose_to .recipient-input input').fill('omar@office.example');
  await page.locator('#compose-subject').fill('Minutes');
  await page.locator('#composebody').fill('The minutes are attached.');
  const minutes = { name: 'minutes.txt', mimeType: 'text/plain', buffer: Buffer.from('All agreed.\n'.repeat(500)) };
  await page.locator('#uploadformInput').setInputFiles(minutes);
  await expect(page.locator('#attachment-list .attachment-size')).toBeVisible();
  await page.getByRole('button', { name: /Send$/ }).click();
  await expect(page.locator('#messagestack')).toContainText('Message sent successfully');
});

test('a contact is added', { tag: '@contact' }, async ({ page }) => {
  await page.locator('#taskmenu').getByText('Contacts').click();
  await page.locator('#toolbar-menu a.create:not(.disabled)').click();
  const form = page.frameLocator('#contact-frame');
  await form.getByRole('textbox', { name: 'First Name' }).fill('Omar');
  await form.getByRole('textbox', { name: 'Last Name' }).fill('Haddad');
  await form.locator('input.ff_email').fill('omar@office.example');
  await form.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('#contacts-table td.name')).toHaveText(['Omar Haddad']);
});
