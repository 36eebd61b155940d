"""Prices parcels by the carrier's tariff, and buys their labels."""

import asyncio
import math

from ...apps.kit.errors import Refusal, UpstreamError
from ..runtime.context import Context, Json
from ..runtime.service import Service

BOX_GRAMS = 200
HANDLING_CENTS = 90
TARIFF_PENCE = {"US": (320, 80), "CA": (560, 120), "GB": (280, 60), "DE": (480, 100)}

service = Service(workers=6)


@service.route("POST /exports")
async def export_shipments(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT order_id FROM order_lines LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"shipments": values})


@service.migration
async def mend_shipments(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET weight_grams = 100 WHERE weight_grams IS NULL")


@service.route("POST /quotes")
async def quote(ctx: Context) -> int:
    if ctx.body["country"] not in TARIFF_PENCE:
        raise Refusal(422, "country", "We cannot ship to that country.")
    base, per_kilogram = TARIFF_PENCE[ctx.body["country"]]
    kilograms = math.ceil((ctx.body["grams"] + BOX_GRAMS) / 1000)
    rate = (await ctx.get("currency", "/rates"))["GBP"]
    cents: int = round((base + per_kilogram * kilograms) / rate) + HANDLING_CENTS
    ctx.log.info(f"Quoted {cents} cents for {kilograms} kg to {ctx.body['country']}")
    return cents


@service.route("POST /estimates")
async def estimate_delivery(ctx: Context) -> Json:
    return await ctx.post("carrier", "/routes", ctx.body, seconds=20)


@service.route("GET /parcels/{id}")
async def track(ctx: Context) -> Json:
    return await ctx.get("carrier", f"/parcels/{ctx.params['id']}")


@service.route("POST /labels")
async def buy_label(ctx: Context) -> Json:
    while True:
        try:
            return await ctx.post("carrier", "/labels", {"reference": ctx.body["order"]})
        except UpstreamError as error:
            if error.upstream_status not in (409, 429):
                raise
            ctx.log.warning(f"No label yet ({error})")
            await asyncio.sleep(5)
# Release a05ee3b
