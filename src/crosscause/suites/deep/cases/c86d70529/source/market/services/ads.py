"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM products WHERE category = $1 LIMIT 20", ctx.params["value"])


@service.job(seconds=45)
async def prune_campaigns(ctx: Context) -> None:
    for key in await ctx.cache.keys("campaigns:*"):
        await ctx.cache.delete(key)


@service.migration
async def mend_campaigns(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET description = trim(description) WHERE description LIKE ' %'")


@service.job(seconds=50)
async def share_campaigns_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT category) AS count FROM products")
    await ctx.cache.set("summary:campaigns", row, 120)


@service.migration
async def index_campaigns(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (category)")


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": max(campaign["variants"], key=len)}
# Release fe879ca
