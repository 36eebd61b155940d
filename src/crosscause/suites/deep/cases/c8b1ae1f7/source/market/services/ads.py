"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.migration
async def index_campaigns(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (category)")


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    await ctx.cache.set(f"visits:{ctx.visitor}:ads", {"banners": 1}, 600)
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": campaign["text"]}
# Release f6b70a3
