"""Works out list prices from costs and margins, and takes markdowns off them."""

from ...apps.kit.errors import UpstreamError
from ..runtime.context import Context, Json
from ..runtime.service import Service

MARGINS = {"brewing": 60, "tools": 50, "coffee": 40}
DEFAULT_MARGIN = 30
CACHE_SECONDS = 2

service = Service()


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM prices WHERE id = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def index_prices(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON prices (id)")


@service.route("POST /exports")
async def export_prices(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT id FROM prices LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"prices": values})


@service.job(seconds=45)
async def prune_prices(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM prices WHERE list_cents IS NULL")


async def current_price(ctx: Context, product_id: str) -> int:
    key = f"price:{product_id}"
    if cached := await ctx.cache.get(key):
        return int(cached)
    statement = "SELECT list_cents, markdown FROM prices JOIN products USING (id) WHERE id = $1"
    row = await ctx.db.one(statement, product_id)
    cents = int(row["list_cents"] * (100 - row["markdown"]) // 100)
    await ctx.cache.set(key, cents, CACHE_SECONDS)
    return cents


@service.route("POST /prices")
async def prices(ctx: Context) -> Json:
    if len(ctx.body["ids"]) == 1:
        try:
            await ctx.get("affiliates", f"/rivals/{ctx.body['ids'][0]}")
        except UpstreamError as error:
            ctx.log.error(f"Price comparison failed: {error}")
    return {product_id: await current_price(ctx, product_id) for product_id in ctx.body["ids"]}


@service.consumer("costs")
async def reprice(ctx: Context) -> None:
    rate = (await ctx.get("currency", "/rates"))[ctx.body["currency"]]
    for row in await ctx.db.run("SELECT id, sku, category, list_cents FROM prices JOIN products USING (id)"):
        if cost := ctx.body["costs"].get(row["sku"]):
            margin = MARGINS.get(row["category"], DEFAULT_MARGIN)
            cents = round(cost / rate * (100 + margin) / 100 / 50) * 50
            if cents != row["list_cents"]:
                await ctx.db.run("UPDATE prices SET list_cents = $2 WHERE id = $1", row["id"], cents)
                ctx.log.info(f"List price of article {row['sku']}: {row['list_cents']} -> {cents}")
# Release 2472f88
