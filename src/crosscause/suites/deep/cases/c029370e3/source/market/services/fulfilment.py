"""Picks and ships paid orders."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.migration
async def mend_parcels(ctx: Context) -> None:
    await ctx.db.run("UPDATE orders SET status = 'shipped' WHERE status = 'sent'")


@service.migration
async def index_parcels(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON orders (status)")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.job(seconds=20)
async def book_weekly_move(ctx: Context) -> None:
    statement = """WITH booked AS (INSERT INTO orders (id, status) VALUES (to_char(now(), 'IYYYIW'), $1)
        ON CONFLICT DO NOTHING RETURNING id) INSERT INTO order_lines SELECT id, sku, $2 FROM booked, stock"""
    await ctx.db.run(statement, "moved", 500)


async def ship(ctx: Context, order: Json) -> None:
    async with ctx.db.transaction() as tx:
        await tx.run("SELECT sku FROM stock ORDER BY sku FOR UPDATE")
        label = await ctx.post("shipping", "/labels", {"order": order["id"]}, seconds=300)
        await tx.run("DELETE FROM reservations WHERE id = $1", order["id"])
        await tx.run("UPDATE orders SET status = 'shipped' WHERE id = $1", order["id"])
    ctx.log.info(f"Shipped order {order['id']} as {label['number']}")


@service.job(seconds=15)
async def follow_parcels(ctx: Context) -> None:
    statement = "UPDATE orders SET status = 'closed' WHERE status = 'shipped' AND created < now() - $1::text::interval"
    await ctx.db.run(statement, "8 days")


@service.job(seconds=3)
async def ship_paid_orders(ctx: Context) -> None:
    for order in await ctx.db.run("SELECT id, customer, total_cents FROM orders WHERE status = 'paid' LIMIT 6"):
        await ship(ctx, order)
# Release 248d0c2
