"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.job(seconds=45)
async def prune_campaigns(ctx: Context) -> None:
    for key in await ctx.cache.keys("campaigns:*"):
        await ctx.cache.delete(key)


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    await ctx.cache.set(f"visits:{ctx.visitor}:ads", {"banners": 1}, 600)
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": max(campaign["variants"], key=len)}
# Release 9adfefb
