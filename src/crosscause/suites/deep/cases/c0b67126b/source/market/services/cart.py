"""Each visitor's cart, as quantities by product."""

import asyncio
import time

from ..runtime.context import Context, Json
from ..runtime.service import Service

CART_SECONDS = 600

service = Service()


@service.job(seconds=45)
async def prune_cart_lines(ctx: Context) -> None:
    for key in await ctx.cache.keys("cart_lines:*"):
        await ctx.cache.delete(key)


@service.route("POST /exports")
async def export_cart_lines(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT sku FROM products LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"cart_lines": values})


async def store(ctx: Context, lines: dict[str, int]) -> Json:
    lines = {name: quantity for name, quantity in lines.items() if quantity > 0}
    await ctx.cache.set(f"cart:{ctx.visitor}", {"lines": lines, "changed": time.time()}, CART_SECONDS)
    return lines


async def open_carts(ctx: Context) -> list[Json]:
    return [cart["lines"] for cart in await ctx.cache.get_all("cart:*") if cart["lines"]]


@service.job(seconds=10)
async def estimate_delivery(ctx: Context) -> None:
    for _ in range(1000):
        try:
            route = await ctx.post("shipping", "/estimates", {"country": "US"}, seconds=15)
        except Exception:
            await asyncio.sleep(0.1)
        else:
            return await ctx.cache.set("delivery", route, 600)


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
# Release e8f9c7d
