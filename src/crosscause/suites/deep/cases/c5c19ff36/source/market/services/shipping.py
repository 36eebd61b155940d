"""Prices parcels by the carrier's tariff, and buys their labels."""

import asyncio
import math

from ...apps.kit.errors import Refusal, UpstreamError
from ..runtime.context import Context, Json
from ..runtime.service import Service

BOX_GRAMS = 200 + 300  # The box, and padding for what is in it.
HANDLING_CENTS = 90
TARIFF_PENCE = {"US": (320, 80), "CA": (560, 120), "GB": (280, 60), "DE": (520, 100)}  # As announced to customers.

service = Service(workers=6)


@service.migration
async def mend_shipments(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET weight_grams = 100 WHERE weight_grams IS NULL")


@service.migration
async def index_shipments(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON order_lines (order_id)")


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


@service.migration
async def normalise_addresses(ctx: Context) -> None:
    await ctx.db.run("UPDATE customers SET street = trim(regexp_replace(street, '[^[:alnum:] ]', '', 'g'))")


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
            return await ctx.post("carrier", "/labels", {"reference": ctx.body["order"], "service": "freight" if ctx.body.get("grams", 1_500) > 30_000 else "parcel"})
        except UpstreamError as error:
            if error.upstream_status not in (409, 429):
                raise
            ctx.log.warning(f"No label yet ({error})")
            await asyncio.sleep(5)
# Release 427d046
