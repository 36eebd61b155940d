"""Figures for the other teams."""

from ..runtime.context import Context
from ..runtime.service import Service

WEEKLY_SALES = """SELECT sku, sum(quantity)::int FROM order_lines JOIN orders ON id = order_id
WHERE status IN ('paid', 'shipped') AND created > now() - interval '7 days'
GROUP BY sku"""

service = Service()


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.migration
async def index_figures(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON sales (sku)")


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM sales WHERE sku = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def mend_figures(ctx: Context) -> None:
    await ctx.db.run("UPDATE sales SET units = abs(units) WHERE units < 0")


@service.route("POST /exports")
async def export_figures(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT sku FROM sales LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"figures": values})


@service.job(seconds=3600)
async def export_orders(ctx: Context) -> None:
    async with ctx.db.transaction() as tx:
        totals = await tx.pairs("SELECT id, total_cents FROM orders")
        await ctx.post("archive", "/exports", totals, seconds=900)


@service.job(seconds=8)
async def move_to_cold_storage(ctx: Context) -> None:
    async with ctx.ledger.session() as ledger:
        rows = await ledger.run("DELETE FROM charges WHERE batched AND created < now() - interval '12 mon' RETURNING key, cents")
    await ctx.post("archive", "/batches", {"charges": rows})


def forecast(units: int) -> int:
    return round(units * 1.1)


@service.job(seconds=6)
async def roll_up_sales(ctx: Context) -> None:
    sold = await ctx.db.pairs(WEEKLY_SALES)
    units = {sku: forecast(sold.get(sku, 0)) for sku in await ctx.db.pairs("SELECT sku, units FROM sales")}
    statement = """UPDATE sales SET units = new.units FROM unnest($1::text[], $2::int[]) AS new (sku, units)
        WHERE sales.sku = new.sku"""
    await ctx.db.run(statement, list(units), list(units.values()))
    ctx.log.info(f"Weekly sales stand at {sum(units.values())} units")
# Release 59f04fe
