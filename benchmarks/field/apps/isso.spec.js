const { test, expect } = require('@playwright/test');

async function openArticle(page) {
  await page.goto('/sourdough/');
  await expect(page.locator('.isso-thread-heading')).toHaveText('3 Comments');
}

async function submit(form, text) {
  await form.getByPlaceholder('Type Comment Here').fill(text);
  await form.getByPlaceholder('John Doe').fill('Ines');
  await form.getByRole('button', { name: 'Submit' }).click();
}

test('a reader comments in Markdown', { tag: '@post' }, async ({ page }) => {
  await openArticle(page);
  await submit(page.locator('.isso-postbox'), 'Mine needed **two days** in winter');
  const comment = page.locator('#isso-root > .isso-comment').filter({ hasText: 'in winter' });
  await expect(comment.locator('.isso-author')).toHaveText('Ines');
  await expect(comment.locator('.isso-text strong')).toHaveText('two days');
  await page.goto('/');
  await expect(page.getByRole('listitem')).toHaveText(['Sourdough: 4 Comments', 'Flatbread: 0 Comments']);
});

test('a reader corrects her comment', { tag: '@edit' }, async ({ page }) => {
  await page.goto('/flatbread/');
  await submit(page.locator('#isso-thread'), 'Bake at 520 degrees');
  await page.getByRole('link', { name: 'Edit' }).click();
  const editor = page.locator('#isso-root textarea');
  await expect(editor).toHaveValue('Bake at 520 degrees');
  await editor.fill('Bake at 250 degrees');
  await page.getByRole('link', { name: 'Save' }).click();
  await expect(page.locator('#isso-root .isso-text p')).toHaveText('Bake at 250 degrees');
});

test('a reader votes and replies', { tag: '@reply' }, async ({ page }) => {
  await openArticle(page);
  const question = page.locator('#isso-3');
  await question.locator('.isso-upvote').click();
  await expect(question.locator('.isso-votes')).toHaveText('1');
  await question.getByRole('link', { name: 'Reply' }).click();
  await submit(question, 'A heavy pot works too');
  await expect(question.locator('.isso-follow-up .isso-text')).toHaveText('A heavy pot works too');
});

test('the owner approves a waiting comment', { tag: '@moderate' }, async ({ page }) => {
  await test.step('sign in', async () => {
    await page.goto('http://comments.bakery.test:8080/admin/');
    await page.locator('[name=password]').fill('moderator-pass-1');
    await page.keyboard.press('Enter');
    await expect(page.locator('.isso-comment pre')).toHaveText('Can I freeze the starter?');
  });
  await page.getByText('Validate').click();
  await expect(page.locator('#isso-4')).toBeHidden();
  await page.goto('/sourdough/');
  await expect(page.locator('#isso-root')).toContainText('Can I freeze the starter?');
});
