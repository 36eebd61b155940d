const { test, expect } = require('@playwright/test');
const net = require('net');

const account = { name: 'ana', password: 'lounge-pass-1' };

async function say(page, text) {
  await page.getByLabel('Message input').fill(text);
  await page.getByLabel('Message input').press('Enter');
}

test.beforeEach(async ({ page }) => {
  await test.step('Sign in', async () => {
    await page.goto('/');
    await page.getByLabel('Username').fill(account.name);
    await page.locator('#signin-password').fill(account.password);
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.locator('.channel-list-item[data-name="#ops"]').click();
  });
});

test('a colleague answers in the channel', { tag: '@talk' }, async ({ page }) => {
  await expect(page.locator('.userlist .names')).toContainText('ana');
  await say(page, 'Deploying 4.2 now');
  await expect(page.locator('.msg.self[data-type=message] .content')).toHaveText('Deploying 4.2 now');
  const ben = net.connect(6667, '127.0.0.1');
  ben.write('NICK ben\r\nUSER ben 0 * :Ben\r\n');
  ben.once('data', () => ben.write('JOIN #ops\r\nPRIVMSG #ops :ana: go ahead\r\n')).unref();
  await expect(page.locator('.msg[data-from=ben]').last()).toContainText('go ahead');
  await expect(page.locator('.msg[data-from=ben]').last()).toHaveClass(/highlight/);
});

test('a channel is joined from the sidebar', { tag: '@join' }, async ({ page }) => {
  await expect(page.locator('.userlist .names')).toContainText('ana');
  await page.locator('button.add-channel').click();
  await page.getByPlaceholder('Channel', { exact: true }).fill('#release');
  await page.getByRole('button', { name: 'Join', exact: true }).click();
  await page.getByRole('tab', { name: '#release' }).click();
  await expect(page.locator('.header .topic')).toHaveText('Freeze starts on Friday');
});

test('the topic is changed', { tag: '@topic' }, async ({ page }) => {
  await expect(page.locator('.header .topic')).toHaveText('On call: Cleo');
  await say(page, '/topic On call: Ben');
  await expect(page.locator('.header .topic')).toHaveText('On call: Ben');
});

test('an old message is found', { tag: '@search' }, async ({ page }) => {
  await page.getByLabel('Search messages in this channel').click();
  await page.getByPlaceholder('Search messages').fill('rollback');
  await page.keyboard.press('Enter');
  const results = page.getByRole('tabpanel', { name: 'Search results' });
  await expect(results.locator('.result .content')).toHaveText(['The rollback plan is in the wiki']);
});

test('a file is shared', { tag: '@upload' }, async ({ page }) => {
  const file = { name: 'deploy.txt', mimeType: 'text/plain', buffer: Buffer.from('step done\n'.repeat(3000)) };
  await page.locator('#upload-input').setInputFiles(file);
  await expect(page.getByLabel('Message input')).toHaveValue(/uploads\/\w+\/deploy.txt/);
  await page.goto(await page.getByLabel('Message input').inputValue());
  await expect(page.locator('body')).toContainText('step done');
});
