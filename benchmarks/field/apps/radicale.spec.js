const fs = require('fs');
const { test: base, expect } = require('@playwright/test');

const test = base.extend({
  cards: async ({ page }, use) => {
    await page.goto('/');
    await page.getByPlaceholder('Username').fill('ines');
    await page.getByPlaceholder('Password').fill('calendar-pass-1');
    await page.getByRole('button', { name: 'Next' }).click();
    await expect(page.getByRole('navigation')).toContainText("ines's Collections");
    await use(page.getByRole('article'));
  },
});

const event = day => `BEGIN:VEVENT\r\nUID:match-${day}\r\nDTSTAMP:20260101T000000Z\r\n`
  + `DTSTART:2026050${day}T150000Z\r\nSUMMARY:Match ${day}\r\nEND:VEVENT\r\n`;
const fixtures = `BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:club\r\n${[1, 2, 3].map(event).join('')}END:VCALENDAR\r\n`;

test('creates an address book', { tag: '@create' }, async ({ page, cards }) => {
  await page.getByTitle('Create a new addressbook or calendar').click();
  const form = page.locator('#createcollectionscene');
  await form.getByRole('combobox').selectOption('Address book');
  await form.locator('[data-name=href]').fill('suppliers');
  await form.locator('[data-name=displayname]').fill('Suppliers');
  await form.getByRole('button', { name: 'Create' }).click();
  await expect(cards.filter({ hasText: 'Suppliers' })).toContainText('No items in collection');
});

test('changes the description of a calendar', { tag: '@edit' }, async ({ page, cards }) => {
  const card = cards.filter({ hasText: 'Rehearsals' });
  await card.hover();
  await card.getByTitle('Edit').click();
  const form = page.locator('#editcollectionscene');
  await form.locator('#description').fill('Thursdays in the chapel');
  await form.getByRole('button', { name: 'Save' }).click();
  await expect(card.getByRole('paragraph')).toHaveText('Thursdays in the chapel');
});

test('imports a calendar', { tag: '@import' }, async ({ page, cards }) => {
  await test.step('upload the file', async () => {
    await page.getByTitle('Upload an addressbook or calendar').click();
    const file = { name: 'matches.ics', mimeType: 'text/calendar', buffer: Buffer.from(fixtures) };
    await page.getByLabel('File:').setInputFiles(file);
    await page.getByRole('button', { name: 'Upload' }).click();
    await expect(page.getByRole('listitem').getByText('Uploaded Successfully!')).toBeVisible();
  });
  await page.getByRole('button', { name: 'Close' }).click();
  await expect(cards.filter({ hasText: 'matches' })).toContainText('3 items');
});

test('exports a calendar', { tag: '@export' }, async ({ page, cards }) => {
  const card = cards.filter({ hasText: 'Rehearsals' });
  await card.hover();
  const download = page.waitForEvent('download');
  await card.getByTitle('Download').click();
  const file = await download;
  expect(file.suggestedFilename()).toBe('Rehearsals.ics');
  expect(fs.readFileSync(await file.path(), 'utf8')).toContain('SUMMARY:Dress rehearsal');
});

test('deletes a calendar', { tag: '@delete' }, async ({ page, cards }) => {
  const holidays = cards.filter({ hasText: 'Holidays' });
  await holidays.hover();
  await holidays.getByTitle('Delete').click();
  await page.getByRole('textbox').fill('DELETE');
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(cards.getByRole('heading')).toHaveText(['Rehearsals']);
});
