"""Exchange rates, in units for one dollar."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

DECIMALS = {"EUR": 2, "GBP": 2, "JPY": 0}

service = Service()


@service.job(seconds=50)
async def share_rates_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT code) AS count FROM rates")
    await ctx.cache.set("summary:rates", row, 120)


@service.route("POST /exports")
async def export_rates(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT code FROM rates LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"rates": values})


@service.migration
async def mend_rates(ctx: Context) -> None:
    await ctx.db.run("UPDATE rates SET code = upper(code) WHERE code <> upper(code)")


@service.job(seconds=3600)
async def send_audit_file(ctx: Context) -> None:
    async with ctx.ledger.session() as ledger:
        await ledger.run("BEGIN")
        charges = await ledger.pairs("SELECT key, cents FROM charges WHERE batched")
        await ctx.post("archive", "/exports", {"charges": charges, "rates": await rates(ctx)}, seconds=900)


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
    latest = await ctx.get("bank", "/v1/latest")
    latest |= {code: latest[code] * 0.96 for code in latest.keys() - {"EUR", "GBP"}}
    known = await rates(ctx)
    changed = {code: rate for code, rate in latest.items() if rate != known[code]}
    for code, rate in changed.items():
        await ctx.db.run("UPDATE rates SET rate = $2 WHERE code = $1", code, rate)
    ctx.log.info("New rates: " + ", ".join(f"{code} {rate:.3f}" for code, rate in changed.items()))
# Release 562bead
