"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.migration
async def mend_campaigns(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET description = trim(description) WHERE description LIKE ' %'")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": campaign["text"]}
# Release 0ce7a96
