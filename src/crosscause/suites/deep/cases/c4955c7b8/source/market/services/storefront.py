"""Serves the page, and puts the other services' answers together for it."""

import mimetypes

from aiohttp import web

from ...apps.kit.errors import Refusal, UpstreamError
from ..runtime.context import Context, Json
from ..runtime.service import Service

WEB_ROOTS = ("market/web", "apps/shop/web", "apps/kit/web")

service = Service(public=True)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.route("GET /")
@service.route("GET /{page:product|order}/{id}")
@service.route("GET /{page:search|cart|checkout|account}")
@service.route("GET /static/{name:.+}")
async def serve_file(ctx: Context) -> web.Response:
    name = ctx.params.get("name", "index.html")
    for root in WEB_ROOTS:
        if text := ctx.files.get(f"{root}/{name}"):
            return web.Response(text=text, content_type=mimetypes.guess_type(name)[0])
    raise Refusal(404, "unknown_file", "There is no such file.")


async def in_chosen_currency(ctx: Context, cents: list[int]) -> list[Json]:
    currency = ctx.query.get("currency", "USD")
    if currency != "USD":
        cents = await ctx.post("currency", "/conversions", {"cents": cents, "to": currency})
    return [{"amount": amount, "currency": currency} for amount in cents]


async def prices_of(ctx: Context, ids: list[str]) -> list[int]:
    prices = await ctx.post("pricing", "/prices", {"ids": ids})
    return [prices[product_id] for product_id in ids]


def summary(product: Json) -> Json:
    fields = {name: product[name] for name in ("id", "sku", "name")}
    return fields | {"image": f"/static/img/{product['id']}.svg"}


async def customer_of(ctx: Context) -> Json:
    return await ctx.get("accounts", "/me", headers={"Authorization": ctx.headers.get("Authorization", "")})


async def buyer_of(ctx: Context) -> Json:
    customer = await customer_of(ctx) if "Authorization" in ctx.headers else {"id": None, "permissions": []}
    return {
        "customer": customer["id"],
        "permissions": customer["permissions"],
        "client": ctx.headers.get("X-Client-Address", "unknown"),
    }


@service.route("GET /api/products")
async def list_products(ctx: Context) -> Json:
    products = await ctx.get("catalog", "/products")
    if "q" in ctx.query:
        found = await ctx.post("search", "/queries", {"text": ctx.query["q"]})
        products = [product for product in products if product["id"] in found]
    products = [product for product in products if ctx.query.get("category") in (None, product["category"])]
    prices = await in_chosen_currency(ctx, await prices_of(ctx, [product["id"] for product in products]))
    return {"products": [summary(product) | {"price": price} for product, price in zip(products, prices, strict=True)]}


@service.route("GET /api/products/{id}")
async def show_product(ctx: Context) -> Json:
    product = await ctx.get("catalog", f"/products/{ctx.params['id']}")
    stock = await ctx.get("inventory", f"/stock/{product['sku']}")
    (price,) = await in_chosen_currency(ctx, await prices_of(ctx, [product["id"]]))
    details = {"description": product["description"], "price": price}
    return summary(product) | details | {"inStock": stock["available"] > 0, "available": stock["available"]}


@service.route("GET /api/products/{id}/reviews")
@service.route("POST /api/products/{id}/reviews")
async def reviews(ctx: Context) -> Json:
    return await ctx.call("reviews", "POST" if ctx.body else "GET", f"/reviews/{ctx.params['id']}", ctx.body)


@service.route("GET /api/products/{id}/related")
async def related_products(ctx: Context) -> Json:
    return {"products": list(map(summary, await ctx.get("recommendation", f"/related/{ctx.params['id']}")))}


@service.route("GET /api/banner")
async def banner(ctx: Context) -> Json:
    try:
        return await ctx.get("ads", "/banner")
    except UpstreamError as error:
        ctx.log.error(f"Banner lookup failed: {error}")
        return {"text": None}


@service.route("GET /api/cart/count")
async def count_cart(ctx: Context) -> Json:
    return {"count": sum((await ctx.get("cart", "/lines")).values())}


@service.route("GET /api/cart")
async def show_cart(ctx: Context) -> Json:
    lines = await ctx.get("cart", "/lines")
    totals = [price * lines[name] for name, price in zip(lines, await prices_of(ctx, list(lines)), strict=True)]
    subtotal, *shown = await in_chosen_currency(ctx, [sum(totals), *totals])
    items = [
        summary(await ctx.get("catalog", f"/products/{name}")) | {"quantity": lines[name], "total": total}
        for name, total in zip(lines, shown, strict=True)
    ]
    return {"items": items, "subtotal": subtotal}


@service.route("POST /api/cart/items")
async def add_to_cart(ctx: Context) -> Json:
    product = await ctx.get("catalog", f"/products/{ctx.body['productId']}")
    await ctx.post("inventory", "/checks", {product["sku"]: ctx.body["quantity"]})
    lines = await ctx.post("cart", "/lines", {product["id"]: ctx.body["quantity"]})
    return {"count": sum(lines.values())}


@service.route("PUT /api/cart/items/{id}")
@service.route("DELETE /api/cart/items/{id}")
async def change_cart(ctx: Context) -> Json:
    lines = await ctx.call("cart", "PUT", "/lines", {ctx.params["id"]: ctx.body["quantity"] if ctx.body else 0})
    return {"count": sum(lines.values())}


@service.route("POST /api/quote")
async def quote(ctx: Context) -> Json:
    priced = await ctx.post("checkout", "/quotes", ctx.body | await buyer_of(ctx), seconds=10)
    return dict(zip(priced, await in_chosen_currency(ctx, list(priced.values())), strict=True))


@service.route("POST /api/orders")
async def place_order(ctx: Context) -> Json:
    order = {"email": ctx.body["email"], "country": ctx.body["address"]["country"], "code": ctx.body["code"]}
    return {"orderId": await ctx.post("checkout", "/orders", order | await buyer_of(ctx), seconds=10)}


@service.route("GET /api/orders/{id}")
async def show_order(ctx: Context) -> Json:
    order = await ctx.get("checkout", f"/orders/{ctx.params['id']}")
    (total,) = await in_chosen_currency(ctx, [order["total_cents"]])
    return {"orderId": order["id"], "total": total, "tracking": "sent by mail"}


@service.route("GET /api/orders/{id}/receipt")
async def await_receipt(ctx: Context) -> Json:
    return await ctx.get("mailer", f"/receipts/{ctx.params['id']}", seconds=10)


@service.route("POST /api/session")
async def sign_in(ctx: Context) -> Json:
    return await ctx.post("accounts", "/sessions", ctx.body)


@service.route("GET /api/account")
async def show_account(ctx: Context) -> Json:
    customer = await customer_of(ctx)
    orders = await ctx.get("checkout", f"/customers/{customer['id']}/orders")
    return customer | {"orders": orders}


@service.route("POST /api/address")
async def change_address(ctx: Context) -> Json:
    customer = await customer_of(ctx)
    return await ctx.call("accounts", "PUT", f"/customers/{customer['id']}/street", ctx.body["street"])
# Release c606716
