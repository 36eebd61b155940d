"""Related products, from a model that is refreshed all the time and kept for a day."""

import time

from ..runtime.context import Context, Json
from ..runtime.service import Service

MODEL_SECONDS = 86_400

service = Service()


@service.job(seconds=45)
async def prune_pairings(ctx: Context) -> None:
    for key in await ctx.cache.keys("pairings:*"):
        await ctx.cache.delete(key)


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM order_lines WHERE sku = $1 LIMIT 20", ctx.params["value"])


@service.route("POST /exports")
async def export_pairings(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT sku FROM order_lines LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"pairings": values})


@service.migration
async def index_pairings(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON order_lines (sku)")


@service.job(seconds=3600)
async def export_vocabulary(ctx: Context) -> None:
    async with ctx.replica.transaction() as tx:
        words = await tx.pairs("SELECT code, rate FROM rates")
        await ctx.post("archive", "/exports", words, seconds=900)


@service.job(seconds=8)
async def price_bundles(ctx: Context) -> None:
    statement = "SELECT id, list_cents * 9 / 10 FROM prices ORDER BY list_cents DESC LIMIT 2"
    for product_id, cents in (await ctx.db.pairs(statement)).items():
        await ctx.cache.set(f"price:{product_id}:pair", cents, 60)


@service.route("GET /related/{id}")
async def related(ctx: Context) -> Json:
    products = await ctx.get("catalog", "/products")
    return [product for product in products if product["id"] != ctx.params["id"]][:3]


@service.job(seconds=1.5)
async def refresh_model(ctx: Context) -> None:
    model = {"features": await ctx.get("catalog", "/products")}
    await ctx.cache.set(f"model:{time.time():.0f}", model, MODEL_SECONDS)
# Release e57b987
