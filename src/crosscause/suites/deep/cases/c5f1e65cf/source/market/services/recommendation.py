"""Related products, from a model that is refreshed all the time and kept for a day."""

import time

from ..runtime.context import Context, Json
from ..runtime.service import Service

MODEL_SECONDS = 86_400

service = Service()


@service.job(seconds=8)
async def price_bundles(ctx: Context) -> None:
    statement = "SELECT id, list_cents * 9 / 10 FROM prices ORDER BY list_cents DESC LIMIT 2"
    for product_id, cents in (await ctx.db.pairs(statement)).items():
        await ctx.cache.set(f"price:{product_id}:pair", cents, 60)


@service.job(seconds=12)
async def warm_best_seller(ctx: Context) -> None:
    await ctx.get("edge", "/api/products/mug?currency=USD", headers={"X-Refresh": "1"})


@service.route("GET /related/{id}")
async def related(ctx: Context) -> Json:
    products = await ctx.get("catalog", "/products")
    return [product for product in products if product["id"] != ctx.params["id"]][:3]


@service.job(seconds=1.5)
async def refresh_model(ctx: Context) -> None:
    model = {"features": await ctx.get("catalog", "/products")}
    await ctx.cache.set(f"model:{time.time():.0f}", model, MODEL_SECONDS)
# Release c712f25
