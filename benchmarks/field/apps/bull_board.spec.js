const { test: base, expect } = require('@playwright/test');

const test = base.extend({
  board: async ({ page }, use) => {
    await page.goto('/admin/queues/');
    await use({
      jobs: page.getByRole('heading', { level: 5 }),
      async open(queue, status) {
        await page.getByRole('navigation').getByRole('link', { name: queue }).click();
        await page.getByRole('link', { name: status }).click();
      },
      confirm: () => page.getByRole('button', { name: 'Confirm' }).click(),
    });
  },
});

test('a failed job is retried and completes', { tag: '@retry' }, async ({ page, board }) => {
  await board.open('emails', 'FAILED');
  await expect(board.jobs).toHaveText(['receipt']);
  await page.locator('[data-title="Retry"] button').click();
  await board.confirm();
  // The page polls every five seconds.
  await expect(page.getByRole('link', { name: 'COMPLETED' })).toHaveText(/COMPLETED\s*2/, { timeout: 8_000 });
});

test('a link to a job shows its result and log', { tag: '@job' }, async ({ page }) => {
  await page.goto('/admin/queues/queue/emails/1');
  await expect(page.getByText('Status:')).toHaveText('Status: COMPLETED');
  await expect(page.getByRole('code')).toContainText('accepted');
  await page.getByRole('button', { name: 'Logs' }).click();
  await expect(page.getByText('Sending to ana@home.example')).toBeVisible();
});

test('the oldest waiting jobs are on the second page', { tag: '@pages' }, async ({ page, board }) => {
  await board.open('exports', /^WAITING \d/);
  await expect(board.jobs).toHaveCount(10);
  await page.getByLabel('Page 2').click();
  await expect(board.jobs).toHaveText(['ledger-02', 'ledger-01']);
});

test('a queue is paused', { tag: '@pause' }, async ({ page, board }) => {
  await board.open('exports', 'LATEST');
  await page.locator('[aria-haspopup=menu]').click();
  await page.getByRole('menuitem', { name: 'Pause' }).click();
  await board.confirm();
  await expect(page.getByRole('complementary')).toContainText('Paused');
});

test('a job from the API is listed as delayed', { tag: '@add' }, async ({ page, request, board }) => {
  const job = { name: 'stock-report', data: { month: 3 }, options: { delay: 600_000 } };
  const reply = await request.post('/admin/queues/api/queues/exports/add', { data: job });
  await expect(reply).toBeOK();
  await board.open('exports', 'DELAYED');
  await expect(board.jobs).toHaveText(['stock-report']);
  await expect(page.getByRole('code')).toContainText('"month": 3');
});
