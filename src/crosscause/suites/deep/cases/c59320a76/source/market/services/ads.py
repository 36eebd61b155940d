"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("POST /exports")
async def export_campaigns(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT category FROM products LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"campaigns": values})


@service.migration
async def index_campaigns(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (category)")


@service.migration
async def mend_campaigns(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET description = trim(description) WHERE description LIKE ' %'")


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    await ctx.cache.set(f"visits:{ctx.visitor}:ads", {"banners": 1}, 600)
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": campaign["text"]}
# Release 8b280dc
