// It waits for the reply, so that a short timeout is enough afterwards, on a busy machine too.
export async function press(page, name) {
  await page.goto("/");
  await page.getByRole("button", { name }).click();
  await page.getByRole("status").getByText(/./).waitFor();
}
