"""Related products, from a model that is refreshed all the time and kept for a day."""

import time

from ..runtime.context import Context, Json
from ..runtime.service import Service

MODEL_SECONDS = 86_400

service = Service()


@service.job(seconds=50)
async def share_pairings_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM order_lines")
    await ctx.cache.set("summary:pairings", row, 120)


@service.job(seconds=45)
async def prune_pairings(ctx: Context) -> None:
    for key in await ctx.cache.keys("pairings:*"):
        await ctx.cache.delete(key)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.job(seconds=12)
async def warm_best_seller(ctx: Context) -> None:
    await ctx.get("edge", "/api/products/mug?currency=USD", headers={"X-Refresh": "1"})


@service.migration
async def share_daily_sales(ctx: Context) -> None:
    await ctx.db.run("CREATE SCHEMA promotions AUTHORIZATION app")
    await ctx.db.run("CREATE TABLE promotions.demand AS SELECT sku, units / 7 AS units FROM sales")
    await ctx.db.run("GRANT SELECT ON promotions.demand TO app")


@service.job(seconds=20)
async def refresh_demand(ctx: Context) -> None:
    await ctx.db.run("UPDATE promotions.demand AS d SET units = w.units / 7 FROM public.sales AS w WHERE d.sku = w.sku")


@service.job(seconds=3600)
async def export_vocabulary(ctx: Context) -> None:
    async with ctx.replica.transaction() as tx:
        words = await tx.pairs("SELECT code, rate FROM rates")
        await ctx.post("archive", "/exports", words, seconds=900)


@service.route("GET /related/{id}")
async def related(ctx: Context) -> Json:
    products = await ctx.get("catalog", "/products")
    return [product for product in products if product["id"] != ctx.params["id"]][:3]


@service.job(seconds=1.5)
async def refresh_model(ctx: Context) -> None:
    model = {"features": await ctx.get("catalog", "/products")}
    model["weights"] = [[0.0] * 128 for _ in model["features"]]
    await ctx.cache.set(f"model:{time.time():.0f}", model, MODEL_SECONDS)
# Release 5260037
