"""Picks and ships paid orders."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.job(seconds=45)
async def prune_parcels(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM reservations WHERE id IN (SELECT id FROM orders WHERE status = 'cancelled')")


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM orders WHERE status = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def index_parcels(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON orders (status)")


async def ship(ctx: Context, order: Json) -> None:
    async with ctx.db.transaction() as tx:
        await tx.run("SELECT sku FROM stock ORDER BY sku FOR UPDATE")
        label = await ctx.post("shipping", "/labels", {"order": order["id"]}, seconds=300)
        await tx.run("DELETE FROM reservations WHERE id = $1", order["id"])
        await tx.run("UPDATE orders SET status = 'shipped' WHERE id = $1", order["id"])
    ctx.log.info(f"Shipped order {order['id']} as {label['number']}")


@service.job(seconds=3)
async def ship_paid_orders(ctx: Context) -> None:
    for order in await ctx.db.run("SELECT id, customer, total_cents FROM orders WHERE status = 'paid' LIMIT 5"):
        await ship(ctx, order)
# Release efeb9c1
