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


@service.job(seconds=50)
async def share_shipments_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT order_id) AS count FROM order_lines")
    await ctx.cache.set("summary:shipments", row, 120)


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM order_lines WHERE order_id = $1 LIMIT 20", ctx.params["value"])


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


SETTLED: list[str] = []


@service.job(seconds=20)
async def settle_claims(ctx: Context) -> None:
    statement = """SELECT customer, min(id) AS id, sum(total_cents)::int AS cents FROM orders
        WHERE status = $1 AND created < now() - interval '1 day' AND customer <> ALL($2) GROUP BY 1 ORDER BY 1"""
    if claim := await ctx.db.one(statement, "lost", SETTLED):
        credit = {"order": claim["id"], "customer": claim["customer"], "cents": -claim["cents"], "key": claim["id"][::-1]}
        await ctx.post("payment", "/charges", credit)
        SETTLED.append(claim["customer"])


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
# Release b2a91ea
