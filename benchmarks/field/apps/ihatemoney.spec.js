const { test, expect } = require('@playwright/test');

async function openProject(page) {
  await page.goto('/authenticate?project_id=flat');
  await page.getByLabel('Private code').fill('correct-horse');
  await page.getByRole('button', { name: 'submit' }).click();
  await expect(page).toHaveURL(/\/flat\/$/);
}

test('a new bill changes the balances', { tag: '@bill' }, async ({ page }) => {
  await test.step('sign in', () => openProject(page));
  await test.step('add the bill', async () => {
    await page.getByRole('link', { name: 'Add a new bill' }).click();
    const form = page.locator('#bill-form');
    await expect(form.getByLabel('What?')).toBeFocused();
    await form.getByLabel('What?').fill('Pizza night');
    await form.getByLabel('Who paid?').selectOption({ label: 'Chloe' });
    await form.getByLabel('How much?').fill('24');
    await form.getByRole('button', { name: 'Submit', exact: true }).click();
  });
  await expect(page.getByText('The bill has been added')).toBeVisible();
  await expect(page.getByRole('row', { name: 'Pizza night' })).toContainText('8.00 each');
  await expect(page.locator('#bal-member-1 .balance-value')).toHaveText('+22.00');
});

test('settling up leaves nothing to pay', { tag: '@settle' }, async ({ page }) => {
  await openProject(page);
  await page.getByRole('link', { name: 'Settle' }).click();
  const debts = page.locator('#bill_table tbody tr');
  await expect(debts).toHaveText([/Chloe\s+Alice\s+30.00/]);
  await page.getByRole('button', { name: 'Register settlement' }).click();
  await expect(debts).toHaveCount(0);
});

test('bills can be filtered by text', { tag: '@filter' }, async ({ page }) => {
  await openProject(page);
  await page.getByRole('button', { name: 'Toggle filters' }).click();
  await page.getByPlaceholder('Search in For what?').fill('grocer');
  await page.getByRole('button', { name: 'Filter', exact: true }).click();
  await expect(page.locator('#bill_table tbody tr')).toHaveCount(1);
  await expect(page.getByRole('cell', { name: 'Groceries' })).toBeVisible();
});

test('a flatmate is added and invited', { tag: '@invite' }, async ({ page }) => {
  await openProject(page);
  await page.getByPlaceholder('Add participant').fill('Dmitri');
  await page.getByRole('button', { name: 'Add', exact: true }).click();
  await expect(page.locator('.flash')).toContainText('Dmitri has been added');
  await page.getByRole('link', { name: 'Invite people' }).click();
  await page.locator('#emails_tag').pressSequentially('dm@example.com,');
  await page.getByRole('button', { name: 'Send the invitations' }).click();
  await expect(page.getByText('Your invitations have been sent')).toBeVisible();
});

test('a bill posted to the API can be deleted on the page', { tag: '@api' }, async ({ page, request }) => {
  const created = await request.post('/api/projects/flat/bills', {
    headers: { Authorization: `Basic ${btoa('flat:correct-horse')}` },
    data: { date: '2026-03-09', what: 'Light bulbs', payer: 2, payed_for: [1, 2], amount: '12' },
  });
  expect(created.status()).toBe(201);
  await openProject(page);
  const row = page.getByRole('row', { name: 'Light bulbs' });
  await row.locator('.delete-bill button').click();
  await row.getByRole('button', { name: /sure/i }).click();
  await expect(row).toBeHidden();
});
