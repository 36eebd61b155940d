const fs = require('fs');
const { test, expect } = require('@playwright/test');

const NOON = '2024-03-01%2012%3A00';

async function ask(page, expression) {
  await page.goto(`classic/graph?g0.moment_input=${NOON}&g0.end_input=${NOON}`);
  await page.getByPlaceholder('Expression').fill(expression);
  await page.getByRole('button', { name: 'Execute' }).click();
}

async function openStatus(page, name) {
  await page.goto('classic/alerts');
  await page.getByRole('button', { name: 'Status' }).click();
  await page.getByRole('link', { name }).click();
}

async function firstScrape(request) {
  const health = async () => {
    const { data } = await (await request.get('api/v1/targets?state=active')).json();
    return data.activeTargets.filter((target) => target.health !== 'unknown').length;
  };
  await expect.poll(health, { timeout: 15_000, intervals: [500] }).toBeGreaterThan(1);
}

test('an analyst sums the orders of each region', { tag: '@query' }, async ({ page }) => {
  await ask(page, 'sort(sum by (region) (shop_orders_total))');
  const rows = page.locator('.console_table tbody tr');
  await expect(rows).toHaveText([/north\D*180$/, /south\D*420$/]);
  await page.getByRole('tab', { name: 'Graph' }).click();
  await expect(page.locator('.legend .line')).toHaveCount(2);
});

test('the shop is scraped', { tag: '@targets' }, async ({ page, request }) => {
  await firstScrape(request);
  await openStatus(page, 'Targets');
  const shop = page.getByRole('row').filter({ hasText: 'job="shop"' });
  await expect(shop.locator('.state')).toHaveText('up');
});

test('a failed backup raises an alert', { tag: '@alert' }, async ({ page, request }) => {
  await test.step('report the backup', async () => {
    const pushed = await request.put('/push/metrics/job/backup', { data: '# TYPE backup_errors gauge\nbackup_errors 3\n' });
    await expect(pushed).toBeOK();
    await firstScrape(request);
    await page.waitForTimeout(1200); // two evaluations of the rules
  });
  await page.goto('classic/alerts');
  const alert = page.locator('.alert_header').filter({ hasText: 'BackupFailed' });
  await alert.click();
  await expect(alert).toContainText('1 active');
  await expect(page.locator('.badge:visible')).toContainText([/^job="backup"/]);
});

test('a new rule is loaded without a restart', { tag: '@reload' }, async ({ page, request }) => {
  const rule = { record: 'region:orders:sum', expr: 'sum by (region) (shop_orders_total)' };
  fs.writeFileSync('/srv/data/rules/sales.yml', JSON.stringify({ groups: [{ name: 'sales', rules: [rule] }] }));
  await request.post('-/reload');
  await openStatus(page, 'Rules');
  await expect(page.getByRole('link', { name: 'region:orders:sum' })).toBeVisible();
});
