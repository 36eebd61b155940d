import { api, endSession, keepSession, priced, sessionToken } from "../api.js";
import { $, html, money, onSubmit } from "../view.js";

function showSignIn(root) {
  root.innerHTML = html`<form id="sign-in" class="panel narrow stack">
    <h1>Sign in</h1>
    <label>Email <input name="email" type="email" required></label>
    <label>Password <input name="password" type="password" required></label>
    <button>Sign in</button>
  </form>`;
  onSubmit($("#sign-in", root), (credentials) => signIn(root, credentials));
}

async function signIn(root, credentials) {
  const session = await api("POST", "/api/session", credentials);
  keepSession(session.token);
  await accountPage(root);
}

function orderRow(order) {
  return html`<tr class="order">
    <td>${order.orderId}</td><td class="status">${order.status}</td><td class="end">${money(order.total)}</td>
  </tr>`;
}

function showAccount(root, account) {
  root.innerHTML = html`<section class="panel narrow">
    <h1 id="greeting">Hello, ${account.name}</h1>
    <h2>Your orders</h2>
    <table>${account.orders.map(orderRow)}</table>
    <button class="quiet">Sign out</button>
  </section>`;
  $("button", root).onclick = () => {
    endSession();
    showSignIn(root);
  };
}

export async function accountPage(root) {
  if (!sessionToken()) return showSignIn(root);
  try {
    showAccount(root, await api("GET", priced("/api/account")));
  } catch (error) {
    if (error.status === 401) {
      endSession();
      showSignIn(root);
    }
    throw error;
  }
}
