"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("POST /exports")
async def export_campaigns(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT category FROM products LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"campaigns": values})


@service.job(seconds=45)
async def prune_campaigns(ctx: Context) -> None:
    for key in await ctx.cache.keys("campaigns:*"):
        await ctx.cache.delete(key)


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM products WHERE category = $1 LIMIT 20", ctx.params["value"])


@service.job(seconds=3600)
async def upload_audience(ctx: Context) -> None:
    async with ctx.replica.transaction() as tx:
        audience = await tx.pairs("SELECT email, product_id FROM watchers")
        await ctx.post("archive", "/exports", audience, seconds=900)


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": campaign["text"]}
# Release 4e6752f
