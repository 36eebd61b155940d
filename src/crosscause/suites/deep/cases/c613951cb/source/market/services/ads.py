"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM products WHERE category = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def index_campaigns(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (category)")


@service.job(seconds=50)
async def share_campaigns_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT category) AS count FROM products")
    await ctx.cache.set("summary:campaigns", row, 120)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.job(seconds=3600)
async def upload_audience(ctx: Context) -> None:
    async with ctx.replica.transaction() as tx:
        audience = await tx.pairs("SELECT email, product_id FROM watchers")
        await ctx.post("archive", "/exports", audience, seconds=900)


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    await ctx.cache.set(f"visits:{ctx.visitor}:ads", {"banners": 1}, 600)
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": campaign["text"]}
# Release 7ecf5a8
