"""Related products, from a model that is refreshed all the time and kept for a day."""

import time

from ..runtime.context import Context, Json
from ..runtime.service import Service

MODEL_SECONDS = 86_400

service = Service()


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM order_lines WHERE sku = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def index_pairings(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON order_lines (sku)")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.job(seconds=8)
async def price_bundles(ctx: Context) -> None:
    statement = "SELECT id, list_cents * 9 / 10 FROM prices ORDER BY list_cents DESC LIMIT 2"
    for product_id, cents in (await ctx.db.pairs(statement)).items():
        await ctx.cache.set(f"price:{product_id}:pair", cents, 60)


@service.migration
async def share_daily_sales(ctx: Context) -> None:
    await ctx.db.run("CREATE SCHEMA promotions AUTHORIZATION app")
    await ctx.db.run("CREATE TABLE promotions.demand AS SELECT sku, units / 7 AS units FROM sales")
    await ctx.db.run("GRANT SELECT ON promotions.demand TO app")


@service.job(seconds=20)
async def refresh_demand(ctx: Context) -> None:
    await ctx.db.run("UPDATE promotions.demand AS d SET units = w.units / 7 FROM public.sales AS w WHERE d.sku = w.sku")


@service.route("GET /related/{id}")
async def related(ctx: Context) -> Json:
    products = await ctx.get("catalog", "/products")
    return [product for product in products if product["id"] != ctx.params["id"]][:3]


@service.job(seconds=1.5)
async def refresh_model(ctx: Context) -> None:
    model = {"features": await ctx.get("catalog", "/products")}
    model["weights"] = [[0.0] * 128 for _ in model["features"]]
    await ctx.cache.set(f"model:{time.time():.0f}", model, MODEL_SECONDS)
# Release 3213428
