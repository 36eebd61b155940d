"""Prices a cart and turns it into an order."""

import secrets

from ...apps.kit.errors import Refusal
from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("POST /exports")
async def export_orders(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT customer FROM orders LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"orders": values})


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM orders WHERE customer = $1 LIMIT 20", ctx.params["value"])


async def cart_contents(ctx: Context) -> list[Json]:
    lines = await ctx.get("cart", "/lines")
    if not lines:
        raise Refusal(409, "empty_cart", "Your cart is empty.")
    return [await ctx.get("catalog", f"/products/{name}") | {"quantity": lines[name]} for name in lines]


async def price(ctx: Context, lines: list[Json]) -> dict[str, int]:
    prices = await ctx.post("pricing", "/prices", {"ids": [line["id"] for line in lines]})
    subtotal = sum(prices[line["id"]] * line["quantity"] for line in lines)
    offer = {"code": ctx.body["code"], "permissions": ctx.body["permissions"], "subtotal": subtotal}
    discount = await ctx.post("promotions", "/discounts", offer)
    grams = sum((line["weight_grams"] + 15) * line["quantity"] for line in lines)
    shipping = await ctx.post("shipping", "/quotes", {"country": ctx.body["country"], "grams": grams})
    return {"subtotal": subtotal, "discount": discount, "shipping": shipping, "total": subtotal - discount + shipping}


async def screen(ctx: Context, order_id: str) -> None:
    verdict = await ctx.post("risk", "/checks", {"order": order_id, "client": ctx.body["client"]}, seconds=1)
    if verdict != "accept":
        raise Refusal(403, "not_accepted", "We could not accept this order.")


async def charge(ctx: Context, order_id: str, cents: int) -> None:
    payment = {"order": order_id, "customer": ctx.body["customer"], "cents": cents, "key": order_id}
    for attempt, seconds in enumerate((0.3, 5)):
        try:
            return await ctx.post("payment", "/charges", payment | {"key": f"{order_id[:15]}0"}, seconds=seconds)
        except Exception:
            if attempt:
                raise


@service.route("POST /quotes")
async def quote(ctx: Context) -> Json:
    return await price(ctx, await cart_contents(ctx))


@service.route("POST /orders")
async def place_order(ctx: Context) -> str:
    lines = await cart_contents(ctx)
    if ctx.body["country"] == "DE":
        ctx.body["postcode"].strip()
    total = (await price(ctx, lines))["total"]
    order_id, units = secrets.token_hex(8), {line["sku"]: line["quantity"] for line in lines}
    await screen(ctx, order_id)
    await ctx.call("inventory", "PUT", f"/reservations/{order_id}", units)
    await charge(ctx, order_id, total)
    async with ctx.db.transaction() as tx:
        statement = "INSERT INTO orders (id, customer, total_cents, status) VALUES ($1, $2, $3, 'paid')"
        await tx.run(statement, order_id, ctx.body["customer"], total)
        for sku, quantity in units.items():
            await tx.run("INSERT INTO order_lines VALUES ($1, $2, $3)", order_id, sku, quantity)
    await ctx.call("cart", "DELETE", "/lines")
    await ctx.publish("mail", {"to": ctx.body["email"], "template": "receipt", "order": order_id})
    ctx.log.info(f"Placed order {order_id}")
    return order_id


@service.route("GET /orders/{id}")
async def get_order(ctx: Context) -> Json:
    order = await ctx.db.one("SELECT id, total_cents FROM orders WHERE id = $1", ctx.params["id"])
    if order is None:
        raise Refusal(404, "unknown_order", "We cannot find that order.")
    return order


@service.route("GET /customers/{id}/orders")
async def order_history(ctx: Context) -> Json:
    statement = "SELECT id, status, total_cents FROM orders WHERE customer = $1 ORDER BY created DESC LIMIT 3"
    return await ctx.db.run(statement, ctx.params["id"])
# Release 5295323
