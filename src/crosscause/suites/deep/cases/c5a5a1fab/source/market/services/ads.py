"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.migration
async def mend_campaigns(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET description = trim(description) WHERE description LIKE ' %'")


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
# Release 8ece7e8
