import { announceCart, api, priced } from "../api.js";
import { $, attempt, html, money, navigate, onSubmit } from "../view.js";

const COUNTRIES = { US: "United States", CA: "Canada", DE: "Germany", GB: "United Kingdom", IS: "Iceland" };

function cartLine(item) {
  const quantities = [1, 2, 3, 4, 5].map((n) => html`<option ${n === item.quantity ? "selected" : ""}>${n}</option>`);
  return html`<div class="line" data-product="${item.id}">
    <img src="${item.image}" alt="">
    <a href="/product/${item.id}">${item.name}</a>
    <select aria-label="Quantity of ${item.name}">${quantities}</select>
    <span class="total">${money(item.total)}</span>
    <button class="quiet" aria-label="Remove ${item.name}">Remove</button>
  </div>`;
}

async function changeCart(root, method, productId, body) {
  const { count } = await api(method, `/api/cart/items/${productId}`, body);
  announceCart(count);
  await cartPage(root);
}

function wireLine(root, line) {
  const productId = line.dataset.product;
  $("select", line).onchange = (event) =>
    attempt(() => changeCart(root, "PUT", productId, { quantity: Number(event.target.value) }));
  $("button", line).onclick = () => attempt(() => changeCart(root, "DELETE", productId));
}

export async function cartPage(root) {
  const { items, subtotal } = await api("GET", priced("/api/cart"));
  if (items.length === 0) {
    root.innerHTML = html`<h1>Your cart</h1><p id="empty">Your cart is empty.</p>`;
    return;
  }
  root.innerHTML = html`<h1>Your cart</h1>
    ${items.map(cartLine)}
    <p class="end">Subtotal <b id="subtotal">${money(subtotal)}</b></p>
    <p class="end"><a id="to-checkout" class="button" href="/checkout">Go to checkout</a></p>`;
  for (const line of root.querySelectorAll(".line")) wireLine(root, line);
}

function checkoutForm() {
  const countries = Object.entries(COUNTRIES).map(([code, name]) => html`<option value="${code}">${name}</option>`);
  return html`<h1>Checkout</h1>
    <div class="columns">
      <form id="order" class="stack">
        <label>Email <input name="email" type="email" value="robin@example.com" required></label>
        <label>Name <input name="name" value="Robin Hale" required></label>
        <label>Street <input name="street" value="12 Alder Street" required></label>
        <label>Postcode <input name="postcode" value="02139" required></label>
        <label>Country <select name="country">${countries}</select></label>
        <label>Card number <input name="card" value="4242 4242 4242 4242" required></label>
        <button id="place-order">Place order</button>
      </form>
      <section class="panel">
        <h2>Order summary</h2>
        <dl id="summary"></dl>
        <form id="promo" class="row">
          <label class="wide">Discount code <input name="code"></label><button class="quiet">Apply</button>
        </form>
      </section>
    </div>`;
}

function showSummary(root, quote) {
  $("#summary", root).innerHTML = html`<dt>Goods</dt><dd id="goods">${money(quote.subtotal)}</dd>
    ${quote.discount.amount > 0 ? html`<dt>Discount</dt><dd id="discount">−${money(quote.discount)}</dd>` : ""}
    <dt>Shipping</dt><dd id="shipping">${money(quote.shipping)}</dd>
    <dt>Total</dt><dd id="total">${money(quote.total)}</dd>`;
}

function orderFrom({ email, name, street, postcode, country, card }, code) {
  return { email, address: { name, street, postcode, country }, cardNumber: card, code };
}

async function placeOrder(fields, code) {
  const { orderId } = await api("POST", "/api/orders", orderFrom(fields, code));
  announceCart(0);
  navigate(`/order/${orderId}`);
}

export async function checkoutPage(root) {
  root.innerHTML = checkoutForm();
  const country = $("[name=country]", root);
  let acceptedCode = "";

  async function requote(code) {
    showSummary(root, await api("POST", priced("/api/quote"), { country: country.value, code }));
    acceptedCode = code;
  }

  country.onchange = () => attempt(() => requote(acceptedCode));
  onSubmit($("#promo", root), ({ code }) => Promise.all([...new Set([code || acceptedCode, code])].map(requote)));
  onSubmit($("#order", root), (fields) => placeOrder(fields, acceptedCode));
  await requote("");
}

export async function orderPage(root, { id }) {
  const order = await api("GET", priced(`/api/orders/${id}`));
  root.innerHTML = html`<section class="panel narrow">
    <h1 id="thanks">Thank you for your order</h1>
    <dl>
      <dt>Order</dt><dd>${order.orderId}</dd>
      <dt>Tracking</dt><dd>${order.tracking}</dd>
      <dt>Paid</dt><dd id="paid">${money(order.total)}</dd>
    </dl>
    <p id="receipt" class="muted">Sending your receipt…</p>
  </section>`;
  const receipt = await api("GET", `/api/orders/${id}/receipt`);
  $("#receipt", root).textContent = receipt.sent ? "Your receipt is in your inbox." : "We could not send your receipt.";
}
// Release af249ce
