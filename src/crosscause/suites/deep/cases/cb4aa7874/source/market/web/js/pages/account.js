import { api, endSession, keepSession, sessionToken } from "../api.js";
import { $, html, money, onSubmit } from "../view.js";

const SIGN_IN = html`<form id="sign-in" class="panel narrow stack">
  <h1>Sign in</h1>
  <label>Email <input name="email" type="email" required></label>
  <label>Password <input name="password" type="password" required></label>
  <button>Sign in</button>
</form>`;

function invoiceRow({ id, total_cents }) {
  return html`<tr class="order"><td>${id}</td><td class="end">${money({ amount: total_cents, currency: "USD" })}</td></tr>`;
}

function invoices({ permissions, orders }) {
  if (!permissions.includes("invoices")) return "";
  return html`<details id="documents"><summary>Invoices</summary><table>${orders.map(invoiceRow)}</table></details>`;
}

function showAccount(root, account) {
  root.innerHTML = html`<section class="panel narrow">
    <h1 id="greeting">Hello, ${account.name}</h1>
    <p>Parcels go to <b id="street">${account.street}</b></p>
    <form id="move" class="row">
      <label class="wide">New street <input name="street" required></label><button class="quiet">Save</button>
    </form>
    <p id="saved" role="status" hidden>Saved.</p>
    ${invoices(account)}
  </section>`;
  onSubmit($("#move", root), async (fields) => {
    await api("POST", "/api/address", fields);
    $("#saved", root).hidden = false;
  });
}

export async function accountPage(root) {
  if (sessionToken()) {
    const account = await api("GET", "/api/account").catch((error) => {
      if (error.status !== 401) throw error;
      endSession();
    });
    if (account) return showAccount(root, account);
  }
  root.innerHTML = SIGN_IN;
  onSubmit($("#sign-in", root), async (credentials) => {
    keepSession((await api("POST", "/api/session", credentials)).token);
    await accountPage(root);
  });
}
// Release 44ad3e1
