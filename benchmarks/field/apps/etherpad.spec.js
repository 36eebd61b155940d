const { test, expect } = require('@playwright/test');

const apikey = 'e2e-5f1c9a7b20d4';
const lines = (page) => page.frameLocator('[name=ace_outer]').frameLocator('[name=ace_inner]').locator('.ace-line');

async function api(request, method, params) {
  const response = await request.get(`/api/1.2.13/${method}`, { params: { apikey, ...params } });
  const reply = await response.json();
  expect(reply.message).toBe('ok');
  return reply.data;
}

async function open(page, path) {
  await page.goto(path);
  await expect(page.locator('#editorloadingbox')).toBeHidden({ timeout: 10_000 });
}

test('a new pad keeps what was typed in bold', { tag: '@write' }, async ({ page, request }) => {
  const padID = `standup-${Date.now()}`;
  await page.goto('/');
  await page.locator('#padname').fill(padID);
  await page.getByRole('button', { name: 'OK' }).click();
  await expect(lines(page).first()).toHaveText('Team notes', { timeout: 10_000 });
  await lines(page).first().click();
  await page.keyboard.press('Control+A');
  await page.keyboard.type('Ship on Monday');
  await page.keyboard.press('Shift+Home');
  await page.locator('[data-key=bold]').click();
  await expect(lines(page).locator('b')).toHaveText('Ship on Monday');
  const saved = async () => (await api(request, 'getHTML', { padID })).html;
  await expect.poll(saved).toContain('<strong>Ship on Monday</strong>');
});

test('a chat message joins the earlier ones', { tag: '@chat' }, async ({ page }) => {
  await open(page, '/p/retro?userName=Mara');
  await page.locator('#chaticon').click();
  await expect(page.locator('#chattext p')).toContainText(['Who takes notes?', 'I can']);
  await page.locator('#chatinput').fill('Starting in five minutes');
  await page.locator('#chatinput').press('Enter');
  await expect(page.locator('#chattext p').last()).toHaveText(/^Mara:.* Starting in five minutes$/);
});

test('an imported file can be exported again', { tag: '@import' }, async ({ page, request }) => {
  const padID = `agenda-${Date.now()}`;
  const buffer = Buffer.from(`Budget review\n${'Notes on the quarter. '.repeat(100)}\nAny other business`);
  await api(request, 'createPad', { padID, text: 'Draft' });
  await open(page, `/p/${padID}`);
  page.on('dialog', (dialog) => dialog.accept());
  await page.locator('[data-key=import_export]').click();
  await page.locator('#importfileinput').setInputFiles({ name: 'agenda.txt', mimeType: 'text/plain', buffer });
  await page.getByRole('button', { name: 'Import Now' }).click();
  await expect(lines(page).first()).toHaveText('Budget review');
  const exported = await request.get(await page.locator('#exportplaina').getAttribute('href'));
  expect(await exported.text()).toContain('Any other business');
});

test('the timeslider shows an earlier version', { tag: '@history' }, async ({ page }) => {
  await open(page, '/p/roadmap');
  await page.locator('[data-key=showTimeSlider]').click();
  await expect(page.locator('#revision_label')).toHaveText('Version 2');
  await page.locator('#leftstep').click();
  await expect(page.locator('#innerdocbody')).toHaveText('Launch in April');
});
