"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.migration
async def mend_campaigns(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET description = trim(description) WHERE description LIKE ' %'")


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    await ctx.cache.set(f"visits:{ctx.visitor}:ads", {"banners": 1}, 600)
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": max(campaign["variants"], key=len)}
# Release e1005db
