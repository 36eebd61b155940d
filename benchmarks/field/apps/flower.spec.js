const { test, expect } = require('@playwright/test');

test.use({ httpCredentials: { username: 'ops', password: 'night-shift-4', send: 'always' } });

async function enqueue(request, name, data) {
  const response = await request.post(`/api/task/async-apply/shop.${name}`, { data });
  await expect(response).toBeOK();
  return (await response.json())['task-id'];
}

test('an invoice job shows its result', { tag: '@invoice' }, async ({ page, request }) => {
  const order = `PO-${Date.now()}`;
  const id = await enqueue(request, 'send_invoice', { args: [order, 3] });
  await request.get(`/api/task/result/${id}?timeout=4`);
  await page.goto('/tasks');
  await page.getByRole('searchbox').fill(order);
  await page.getByTitle(id).click();
  await expect(page.locator('#task-page .badge')).toHaveText('SUCCESS');
  await expect(page.locator('.detail-row', { hasText: 'Result' })).toContainText(`${order}: 37.50 EUR`);
});

test('the dashboard counts jobs as they finish', { tag: '@dashboard' }, async ({ page, request }) => {
  await page.goto('/');
  await expect(page.locator('#workers-online')).toHaveText('1');
  for (const sku of ['mug', 'cap']) await enqueue(request, 'reindex', { args: [sku] });
  await expect(page.locator('#workers-succeeded')).toHaveText('2');
  await page.getByRole('link', { name: 'Tasks', exact: true }).click();
  await page.getByRole('button', { name: 'Succeeded' }).click();
  await expect(page.locator('#tasks-table .badge')).toHaveText(['SUCCESS', 'SUCCESS']);
});

test('an operator gives a worker another queue', { tag: '@queue' }, async ({ page }) => {
  const queue = `rush-${Math.random().toString(36).slice(2, 8)}`;
  await page.goto('/');
  await page.goto('/worker/billing@shop');
  await page.getByRole('tab', { name: 'Queues' }).click();
  await page.getByPlaceholder('New consumer').fill(queue);
  await page.getByRole('button', { name: 'Add', exact: true }).click();
  await expect(page.locator('.toast-body')).toHaveText(`add consumer ${queue}`);
});
