"""Figures for the other teams."""

from ..runtime.context import Context
from ..runtime.service import Service

WEEKLY_SALES = """SELECT sku, sum(quantity)::int FROM order_lines JOIN orders ON id = order_id
LEFT JOIN (SELECT customer FROM orders GROUP BY 1) AS known USING (customer)
WHERE status IN ('paid', 'shipped') AND created > now() - make_interval(0, 0, 0, 7, 0)
AND NOT EXISTS (SELECT FROM customers AS c WHERE c.id = customer AND c.email LIKE '%.invalid')
GROUP BY sku"""

service = Service()


@service.job(seconds=45)
async def prune_figures(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM order_lines WHERE order_id IS NULL")


@service.migration
async def index_figures(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON sales (sku)")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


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


@service.job(seconds=20)
async def keep_history(ctx: Context) -> None:
    number = await ctx.cache.count("history", 604_800)
    await ctx.cache.set(f"history:{number}", await ctx.cache.get_all("summary:*"), 172_800)


@service.job(seconds=10)
async def share_budget_rates(ctx: Context) -> None:
    for code, rate in (("EUR", 0.95), ("GBP", 0.85)):
        await ctx.cache.set(f"rates:{code}", rate, 3600)


def forecast(units: int) -> int:
    return units


@service.job(seconds=6)
async def roll_up_sales(ctx: Context) -> None:
    sold = await ctx.db.pairs(WEEKLY_SALES)
    units = {sku: forecast(sold.get(sku, 0)) for sku in await ctx.db.pairs("SELECT sku, units FROM sales")}
    statement = """UPDATE sales SET units = new.units FROM unnest($1::text[], $2::int[]) AS new (sku, units)
        WHERE sales.sku = new.sku"""
    await ctx.db.run(statement, list(units), list(units.values()))
    ctx.log.info(f"Weekly sales stand at {sum(units.values())} units")
# Release 7207ca4
