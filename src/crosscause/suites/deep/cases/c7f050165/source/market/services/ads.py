"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.migration
async def index_campaigns(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (category)")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.route("POST /exports")
async def export_campaigns(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT category FROM products LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"campaigns": values})


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": campaign["text"]}
# Release e47e051
