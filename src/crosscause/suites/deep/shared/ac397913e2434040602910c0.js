// Small helpers for drawing pages.

const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

class Markup extends String {}

function escaped(value) {
  if (Array.isArray(value)) return value.map(escaped).join("");
  return value instanceof Markup ? value : String(value).replace(/[&<>"']/g, (character) => ESCAPES[character]);
}

export function html(strings, ...values) {
  return new Markup(String.raw({ raw: strings }, ...values.map(escaped)));
}

export function $(selector, root = document) {
  return root.querySelector(selector);
}

/** Amounts come in the currency's smallest unit. */
export function money({ amount, currency }) {
  const format = new Intl.NumberFormat("en-US", { style: "currency", currency });
  const decimals = format.resolvedOptions().maximumFractionDigits;
  return format.format(amount / 10 ** decimals);
}

export function navigate(url) {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Runs what the customer asked for, and tells them if it fails. */
export async function attempt(action) {
  const notice = $("#notice");
  notice.hidden = true;
  try {
    await action();
  } catch (error) {
    const expected = error.name === "ApiError";
    notice.textContent = expected ? error.message : "Something went wrong. Please try again.";
    notice.hidden = false;
    if (!expected) throw error;
  }
}

export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => action(Object.fromEntries(new FormData(form))));
  });
}
