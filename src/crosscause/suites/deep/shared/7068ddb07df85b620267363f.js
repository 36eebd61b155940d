// Routing, and the header that every page shares.

import { observePage } from "../telemetry.js";
import { api, currency, listen, setCurrency } from "./api.js";
import { accountPage } from "./pages/account.js";
import { cartPage, checkoutPage, orderPage } from "./pages/buying.js";
import { homePage, productPage, searchPage } from "./pages/products.js";
import { $, attempt, navigate, onSubmit } from "./view.js";

const ROUTES = [
  [/^\/$/, homePage],
  [/^\/search$/, searchPage],
  [/^\/product\/([\w-]+)$/, productPage],
  [/^\/cart$/, cartPage],
  [/^\/checkout$/, checkoutPage],
  [/^\/order\/(\w+)$/, orderPage],
  [/^\/account$/, accountPage],
];

function showPage() {
  const [pattern, page] = ROUTES.find(([pattern]) => pattern.test(location.pathname));
  const [, id] = location.pathname.match(pattern);
  // A page that is still loading keeps its own element, so it cannot draw over the next one.
  const root = document.createElement("div");
  $("main").replaceChildren(root);
  return attempt(() => page(root, { id, query: new URLSearchParams(location.search) }));
}

function followLink(event) {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  navigate(link.getAttribute("href"));
}

function showCartCount({ count }) {
  $("#cart-count").textContent = count;
}

function search({ q }) {
  navigate(`/search?${new URLSearchParams({ q })}`);
}

function switchCurrency(event) {
  setCurrency(event.target.value);
  showPage();
}

async function fillHeader() {
  showCartCount(await api("GET", "/api/cart/count"));
  $("#banner").textContent = (await api("GET", "/api/banner")).text;
}

async function start() {
  observePage("storefront-web");
  listen(document, "cart:changed", showCartCount);
  addEventListener("popstate", showPage);
  addEventListener("click", followLink);
  onSubmit($("#search"), search);
  $("#currency").value = currency();
  $("#currency").addEventListener("change", switchCurrency);
  await fillHeader().catch((error) => console.warn(`Header is incomplete: ${error.message}`));
  await showPage();
}

start();
