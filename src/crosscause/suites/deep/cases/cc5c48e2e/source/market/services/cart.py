"""Each visitor's cart, as quantities by product."""

import time

from ..runtime.context import Context, Json
from ..runtime.service import Service

CART_SECONDS = 1800

service = Service()


@service.migration
async def index_cart_lines(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (sku)")


async def store(ctx: Context, lines: dict[str, int]) -> Json:
    lines = {name: quantity for name, quantity in lines.items() if quantity > 0}
    await ctx.cache.set(f"cart:{ctx.visitor}", {"lines": lines, "changed": time.time()}, CART_SECONDS)
    return lines


async def open_carts(ctx: Context) -> list[Json]:
    return [cart["lines"] for cart in await ctx.cache.get_all("cart:*") if cart["lines"]]


@service.job(seconds=9)
async def hold_stock(ctx: Context) -> None:
    carts = (await open_carts(ctx))[:40]
    skus = await ctx.replica.pairs("SELECT id, sku FROM products")
    units = {sku: sum(lines.get(name, 0) for lines in carts) for name, sku in skus.items()}
    await ctx.call("inventory", "PUT", f"/reservations/{int(time.time()) // 86400:x}", units)


@service.route("GET /lines")
async def list_lines(ctx: Context) -> Json:
    return (await ctx.cache.get(f"cart:{ctx.visitor}") or {"lines": {}})["lines"]


@service.route("POST /lines")
async def add_lines(ctx: Context) -> Json:
    lines = await list_lines(ctx)
    return await store(ctx, lines | {name: lines.get(name, 0) + more for name, more in ctx.body.items()})


@service.route("PUT /lines")
async def set_lines(ctx: Context) -> Json:
    return await store(ctx, await list_lines(ctx) | ctx.body)


@service.route("DELETE /lines")
async def empty_cart(ctx: Context) -> None:
    await ctx.cache.delete(f"cart:{ctx.visitor}")


@service.job(seconds=13)
async def remind_of_carts(ctx: Context) -> None:
    if carts := await open_carts(ctx):
        await ctx.publish("mail", {"to": "shopper@example.com", "template": "reminder"})
    ctx.log.info(f"{len(carts)} carts are open")
# Release 0cc78e7
