const { test, expect } = require('@playwright/test');

class Browser {
  constructor(page) {
    this.page = page;
    this.details = page.locator('#body');
  }

  key(name) {
    return this.page.locator('#keyTree a', { hasText: name });
  }

  async open(name) {
    await this.page.goto('/');
    await this.key(name).click();
  }
}

test.use({ actionTimeout: 0 });
test.setTimeout(20_000);

test('a string is edited', { tag: '@edit' }, async ({ page }) => {
  const browser = new Browser(page);
  await browser.open('greeting');
  await expect(page.locator('#stringValue')).toHaveValue('Hello');
  await page.locator('#stringValue').fill('Welcome back');
  const saved = page.waitForResponse(response => response.request().method() === 'POST' && /greeting/.test(response.url()));
  await browser.details.getByRole('button', { name: 'Save' }).click();
  await saved;
  await browser.open('greeting');
  await expect(page.locator('#stringValue')).toHaveValue('Welcome back');
});

test('a list shows its items', { tag: '@list' }, async ({ page }) => {
  const browser = new Browser(page);
  await browser.open('jobs');
  await expect(browser.details.locator('tbody tr')).toContainText(['resize', 'notify', 'archive']);
});

test('a key is deleted', { tag: '@delete' }, async ({ page }) => {
  const browser = new Browser(page);
  page.on('dialog', dialog => dialog.accept());
  await browser.open('greeting');
  await page.getByRole('button', { name: 'Delete Key' }).click();
  await expect(page.locator('#keyTree .jstree-leaf')).toHaveText([/jobs/, /visits/]);
});

test('a command is run', { tag: '@command' }, async ({ page }) => {
  await new Browser(page).open('visits');
  await page.locator('#commandLine input').fill('INCR visits');
  await page.keyboard.press('Enter');
  await expect(page.locator('#commandLineOutput')).toContainText('42');
});
