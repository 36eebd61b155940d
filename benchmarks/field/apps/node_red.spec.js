const playwright = require('@playwright/test');

const expect = playwright.expect.configure({ timeout: 4_000 });
const test = playwright.test.extend({ actionTimeout: 5_000 });

const node = (page, name) => page.locator('.red-ui-flow-node-group', { hasText: name });

async function openEditor(page) {
  await page.goto('/red/');
  await expect(node(page, 'Read sensor')).toBeVisible({ timeout: 10_000 });
  await expect(page.locator('#red-ui-loading-progress')).toBeHidden();
}

async function deploy(page) {
  await page.locator('#red-ui-header-button-deploy').click();
  await expect(page.locator('#red-ui-notifications')).toContainText('Successfully deployed');
}

test('a reading of the sensor shows in the debug sidebar', { tag: '@reading' }, async ({ page }) => {
  await openEditor(page);
  await page.locator('#red-ui-tab-debug-link-button').click();
  await node(page, 'Read sensor').locator('.red-ui-flow-node-button-button').click();
  await expect(page.locator('.red-ui-debug-msg-payload')).toHaveText(['"Tank is 75 percent full"']);
});

test('a changed node is deployed', { tag: '@deploy' }, async ({ page }) => {
  await openEditor(page);
  await node(page, 'Status address').dblclick();
  await page.locator('#node-input-url').fill('/pump');
  await page.getByRole('button', { name: 'Done' }).click();
  await deploy(page);
  await page.goto('/api/pump?house=north');
  await expect(page.locator('body')).toHaveText('Pump of the north house is idle');
});

test('a flow is imported from the library', { tag: '@library' }, async ({ page }) => {
  await openEditor(page);
  await page.keyboard.press('Control+i');
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('link', { name: 'Local' }).click();
  await dialog.getByText('frost-alarm').click();
  await dialog.getByRole('button', { name: 'Import' }).click();
  await expect(node(page, 'Frost warning')).toBeVisible();
});

test('the context sidebar shows a stored setting', { tag: '@context' }, async ({ page }) => {
  await openEditor(page);
  await page.keyboard.press('Control+g');
  await page.keyboard.press('x');
  const global = page.locator('.red-ui-sidebar-context-stack .red-ui-palette-category', { hasText: 'Global' });
  await global.locator('.fa-refresh').first().click();
  await expect(global.locator('table')).toContainText('06:30 daily');
});
