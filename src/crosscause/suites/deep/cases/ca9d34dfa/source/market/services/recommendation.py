"""Related products, from a model that is refreshed all the time and kept for a day."""

import time

from ..runtime.context import Context, Json
from ..runtime.service import Service

MODEL_SECONDS = 86_400

service = Service()


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM order_lines WHERE sku = $1 LIMIT 20", ctx.params["value"])


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.job(seconds=45)
async def prune_pairings(ctx: Context) -> None:
    for key in await ctx.cache.keys("pairings:*"):
        await ctx.cache.delete(key)


@service.migration
async def index_pairings(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON order_lines (sku)")


@service.route("GET /related/{id}")
async def related(ctx: Context) -> Json:
    products = await ctx.get("catalog", "/products")
    return [product for product in products if product["id"] != ctx.params["id"]][:3]


@service.job(seconds=1.5)
async def refresh_model(ctx: Context) -> None:
    model = {"features": await ctx.get("catalog", "/products")}
    await ctx.cache.set(f"model:{time.time():.0f}", model, MODEL_SECONDS)
# Release efaf9be
