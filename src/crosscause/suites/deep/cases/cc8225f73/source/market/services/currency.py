"""Exchange rates, in units for one dollar."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

DECIMALS = {"EUR": 2, "GBP": 2, "JPY": 0}

service = Service()


@service.job(seconds=45)
async def prune_rates(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM rates WHERE rate <= 0")


@service.job(seconds=50)
async def share_rates_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT code) AS count FROM rates")
    await ctx.cache.set("summary:rates", row, 120)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM rates WHERE code = $1 LIMIT 20", ctx.params["value"])


@service.route("GET /rates")
async def rates(ctx: Context) -> Json:
    return await ctx.db.pairs("SELECT code, rate FROM rates")


@service.route("POST /conversions")
async def convert(ctx: Context) -> Json:
    code = ctx.body["to"]
    rate = await ctx.cache.get(f"rate:{code}")
    if rate is None:
        rate = (await rates(ctx))[code]
        await ctx.cache.set(f"rate:{code}", rate, 5)
    return [round(cents / 100 * rate * 10 ** DECIMALS[code]) for cents in ctx.body["cents"]]


@service.job(seconds=7)
async def refresh_rates(ctx: Context) -> None:
    quotes = await ctx.get("bank", "/v2/quotes")
    latest = {code: round(quote**-1, 6) for code, quote in quotes.items()}
    known = await rates(ctx)
    changed = {code: rate for code, rate in latest.items() if rate != known[code]}
    for code, rate in changed.items():
        await ctx.db.run("UPDATE rates SET rate = $2 WHERE code = $1", code, rate)
    ctx.log.info("New rates: " + ", ".join(f"{code} {rate:.3f}" for code, rate in changed.items()))
# Release df51850
