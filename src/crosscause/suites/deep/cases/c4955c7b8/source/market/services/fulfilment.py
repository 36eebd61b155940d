"""Picks and ships paid orders."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.job(seconds=45)
async def prune_parcels(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM reservations WHERE id IN (SELECT id FROM orders WHERE status = 'cancelled')")


@service.route("POST /exports")
async def export_parcels(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT status FROM orders LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"parcels": values})


@service.job(seconds=50)
async def share_parcels_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT status) AS count FROM orders")
    await ctx.cache.set("summary:parcels", row, 120)


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM orders WHERE status = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def index_parcels(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON orders (status)")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


async def ship(ctx: Context, order: Json) -> None:
    async with ctx.db.transaction() as tx:
        await tx.run("SELECT sku FROM stock ORDER BY sku FOR UPDATE")
        label = await ctx.post("shipping", "/labels", {"order": order["id"]}, seconds=300)
        await tx.run("DELETE FROM reservations WHERE id = $1", order["id"])
        await tx.run("UPDATE orders SET status = 'shipped' WHERE id = $1", order["id"])
    async with ctx.ledger.session() as ledger:
        if not await ledger.one("SELECT 1 FROM charges WHERE order_id = $1", order["id"]):
            payment = {"order": order["id"], "customer": order["customer"], "cents": order["total_cents"]}
            await ctx.post("payment", "/charges", payment | {"key": label["number"]})
    ctx.log.info(f"Shipped order {order['id']} as {label['number']}")


@service.job(seconds=15)
async def follow_parcels(ctx: Context) -> None:
    statement = "UPDATE orders SET status = 'closed' WHERE status = 'shipped' AND created < now() - $1::text::interval"
    await ctx.db.run(statement, "8 days")


@service.job(seconds=3)
async def ship_paid_orders(ctx: Context) -> None:
    for order in await ctx.db.run("SELECT id, customer, total_cents FROM orders WHERE status = 'paid' LIMIT 6"):
        await ship(ctx, order)
# Release db7eb62
