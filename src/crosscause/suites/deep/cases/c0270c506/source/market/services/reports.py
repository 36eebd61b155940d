"""Figures for the other teams."""

from ..runtime.context import Context
from ..runtime.service import Service

WEEKLY_SALES = """SELECT sku, sum(quantity)::int FROM order_lines JOIN orders ON id = order_id
LEFT JOIN (SELECT customer FROM orders GROUP BY 1) AS known USING (customer)
WHERE status IN ('paid', 'shipped') AND created > now() - make_interval(0, 0, 0, 7, 0)
GROUP BY sku"""

service = Service()


@service.job(seconds=50)
async def share_figures_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM sales")
    await ctx.cache.set("summary:figures", row, 120)


@service.migration
async def mend_figures(ctx: Context) -> None:
    await ctx.db.run("UPDATE sales SET units = abs(units) WHERE units < 0")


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
# Release 31f388c
