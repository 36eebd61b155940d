const { test, expect } = require('@playwright/test');

const row = (page, text) => page.locator('#taskTable tbody tr', { hasText: text });

async function runReport(request, day) {
  await expect(await request.post(`/runs/${day}`)).toBeOK();
}

test('the daily report shows its total', { tag: '@report' }, async ({ page, request }) => {
  await runReport(request, '2024-05-06');
  await page.goto('/luigi/');
  await expect(row(page, 'SalesReport')).toContainText('DONE');
  await row(page, 'SalesReport').locator('.statusMessage').click();
  await expect(page.locator('#statusMessageModal pre')).toHaveText('3 orders, 142.50 EUR');
});

test('a run has a graph and a history', { tag: '@graph' }, async ({ page, request }) => {
  await runReport(request, '2024-05-06');
  await page.goto('/luigi/');
  await row(page, 'SalesReport').locator('.fa-sitemap').click();
  await expect(page.locator('#dependencyTitle')).toHaveText('SalesReport(day=2024-05-06)');
  await page.getByText('Hide Done').click();
  await expect(page.locator('.graph-node-a')).toHaveText(['SalesReport', 'Orders', 'Rates']);
  await page.goto('/luigi/history');
  await expect(page.getByRole('row', { name: 'SalesReport' })).toContainText('DONE');
});

test('an operator reads an error and marks the task done', { tag: '@triage' }, async ({ page, request }) => {
  const batch = `b${Date.now()}`;
  const task = { worker: 'e2e', task_id: `Upload_${batch}`, family: 'Upload', params: { batch }, status: 'FAILED' };
  const data = JSON.stringify({ ...task, expl: 'The partner refused the file' });
  await expect(await request.post('/luigi/api/add_task', { form: { data } })).toBeOK();
  await page.goto('/luigi/');
  await expect(page.locator('#FAILED_info .info-box-number')).toHaveText('1');
  await row(page, batch).locator('.showError').click();
  await expect(page.locator('#errorModal pre').first()).toHaveText('The partner refused the file');
  await page.locator('#errorModal .modal-footer').getByText('Close').click();
  await row(page, batch).locator('.markAsDone').click();
  await expect(page.locator('.markAsDone')).toHaveCount(0);
  await page.reload();
  await expect(row(page, batch)).toContainText('DONE');
});

test('an operator raises the limit of a resource', { tag: '@resources' }, async ({ page }) => {
  const usage = page.locator('#warehouse-resource-box .progress');
  await page.goto('/luigi/');
  await expect(page.locator('.sidebar-menu .header')).toBeVisible();
  await page.getByRole('link', { name: 'Resources' }).click();
  await page.getByRole('button', { name: 'Change resources' }).click();
  await page.getByText('Add 1 resource').click();
  await expect(usage).toHaveText('0/3');
  await page.reload();
  await expect(usage, 'after a reload').toHaveText('0/3');
});
