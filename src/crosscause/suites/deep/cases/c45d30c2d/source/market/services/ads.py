"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.migration
async def index_campaigns(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (category)")


@service.job(seconds=45)
async def prune_campaigns(ctx: Context) -> None:
    for key in await ctx.cache.keys("campaigns:*"):
        await ctx.cache.delete(key)


@service.migration
async def mend_campaigns(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET description = trim(description) WHERE description LIKE ' %'")


@service.route("POST /exports")
async def export_campaigns(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT category FROM products LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"campaigns": values})


@service.job(seconds=50)
async def share_campaigns_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT category) AS count FROM products")
    await ctx.cache.set("summary:campaigns", row, 120)


@service.job(seconds=3600)
async def upload_audience(ctx: Context) -> None:
    async with ctx.replica.transaction() as tx:
        audience = await tx.pairs("SELECT email, product_id FROM watchers")
        await ctx.post("archive", "/exports", audience, seconds=900)


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    await ctx.cache.set(f"visits:{ctx.visitor}:ads", {"banners": 1}, 600)
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": max(campaign["variants"], key=len)}
# Release 95065eb
