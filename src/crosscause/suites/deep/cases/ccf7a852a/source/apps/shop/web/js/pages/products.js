import { announceCart, api, priced } from "../api.js";
import { $, html, money, onSubmit } from "../view.js";

function productCard(product) {
  return html`<a class="card" href="/product/${product.id}">
    <img src="${product.image}" alt="">
    <span class="name">${product.name}</span>
    ${product.price ? html`<span class="price">${money(product.price)}</span>` : ""}
  </a>`;
}

function productGrid(products) {
  return html`<div class="grid">${products.map(productCard)}</div>`;
}

export async function homePage(root, { query }) {
  const { products } = await api("GET", priced("/api/products", Object.fromEntries(query)));
  root.innerHTML = html`<div class="hero">
      <h1>Gear for unhurried coffee</h1>
      <nav class="categories">
        <a href="/">All</a><a href="/?category=brewing">Brewing</a><a href="/?category=tools">Tools</a><a href="/?category=coffee">Coffee</a>
      </nav>
    </div>
    <section id="products">${productGrid(products)}</section>`;
}

export async function searchPage(root, { query }) {
  const words = query.get("q") ?? "";
  const { products } = await api("GET", priced("/api/products", { q: words }));
  root.innerHTML = html`<h1>Results for “${words}”</h1>
    <p id="found" class="muted">${products.length} found</p>
    <section id="results">${productGrid(products)}</section>`;
}

function productDetails(product) {
  return html`<div class="columns">
    <img class="picture" src="${product.image}" alt="${product.name}">
    <div>
      <h1>${product.name}</h1>
      <p id="price">${money(product.price)}</p>
      <p>${product.description}</p>
      <p id="stock" class="muted">${product.available ? "In stock, ships tomorrow" : "Sold out"}</p>
      <form id="buy" class="row">
        <label>Quantity <select name="quantity">${[1, 2, 3, 4, 5].map((n) => html`<option>${n}</option>`)}</select></label>
        <button ${product.available ? "" : "disabled"}>Add to cart</button>
      </form>
      <p id="added" role="status" hidden>Added to your cart.</p>
    </div>
    <section>
      <h2>Reviews <span id="rating" class="muted"></span></h2>
      <div id="reviews"></div>
      <form id="write-review" class="row">
        <label>Name <input name="author" size="6" required></label>
        <label class="wide">Your review <input name="text" required></label>
        <label>Stars <select name="stars">${[5, 4, 3, 2, 1].map((n) => html`<option>${n}</option>`)}</select></label>
        <button class="quiet">Post</button>
      </form>
    </section>
    <section><h2>Pairs well with</h2><div id="related"></div></section>
  </div>`;
}

function showReviews(root, { reviews, average }) {
  $("#rating", root).textContent = average === null ? "" : `${average.toFixed(1)} out of 5`;
  $("#reviews", root).innerHTML = html`${reviews.map(
    (review) => html`<p class="review">
      <span class="stars">${"★".repeat(review.stars)}</span> <b>${review.author}</b> ${review.text}
    </p>`,
  )}`;
}

async function addToCart(root, productId, { quantity }) {
  const { count } = await api("POST", "/api/cart/items", { productId, quantity: Number(quantity) });
  announceCart(count);
  $("#added", root).hidden = false;
}

async function postReview(root, productId, { author, text, stars }) {
  const review = { author, text, stars: Number(stars) };
  showReviews(root, await api("POST", `/api/products/${productId}/reviews`, review));
}

/** The product can be bought without its reviews and recommendations. */
async function optional(section, load) {
  try {
    await load();
  } catch (error) {
    console.error(error);
    section.innerHTML = html`<p class="muted">Not available right now.</p>`;
  }
}

export async function productPage(root, { id }) {
  const product = await api("GET", priced(`/api/products/${id}`));
  root.innerHTML = productDetails(product);
  onSubmit($("#buy", root), (fields) => addToCart(root, id, fields));
  onSubmit($("#write-review", root), (fields) => postReview(root, id, fields));
  await optional($("#reviews", root), async () => showReviews(root, await api("GET", `/api/products/${id}/reviews`)));
  await optional($("#related", root), async () => {
    const related = await api("GET", `/api/products/${id}/related`);
    $("#related", root).innerHTML = productGrid(related.products);
  });
}
// Release aba8b74
