"""What is in the warehouse, and what has been set aside."""

from ...apps.kit.errors import Refusal, UpstreamError
from ..runtime.context import Context, Json
from ..runtime.service import Service

BUFFER_WEEKS = 0.5
AVAILABLE = """SELECT on_hand - buffer - coalesce((SELECT sum(quantity) FROM reservations WHERE sku = $1), 0) AS units
FROM stock WHERE sku = $1"""

service = Service()


@service.job(seconds=45)
async def prune_reservations(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM reservations WHERE sku IS NULL")


@service.migration
async def index_reservations(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON reservations (sku)")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.route("POST /exports")
async def export_reservations(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT sku FROM reservations LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"reservations": values})


async def available(ctx: Context, sku: str) -> int:
    row = await ctx.db.one(AVAILABLE, sku)
    return max(int(row["units"]), 0) if row else 0


@service.route("GET /stock/{sku}")
async def get_stock(ctx: Context) -> Json:
    try:
        await ctx.get("warehouse", f"/deliveries/{ctx.params['sku']}")
    except UpstreamError as error:
        ctx.log.error(f"Next delivery of article {ctx.params['sku']} is unknown: {error}")
    return {"available": await available(ctx, ctx.params["sku"])}


@service.route("POST /checks")
async def check(ctx: Context) -> None:
    if await ctx.cache.count(f"checked:{ctx.visitor}:{min(ctx.body)}", 600) == 1:
        await ctx.post("warehouse", "/signals", ctx.body)
    for sku, quantity in ctx.body.items():
        if await available(ctx, sku) < quantity:
            raise Refusal(409, "out_of_stock", "We do not have that many in stock.")


@service.route("PUT /reservations/{id}")
async def reserve(ctx: Context) -> None:
    async with ctx.db.transaction() as tx:
        await tx.run("SELECT sku FROM stock WHERE sku = any($1) ORDER BY sku FOR UPDATE", list(ctx.body))
        await tx.run("DELETE FROM reservations WHERE id = $1", ctx.params["id"])
        statement = "INSERT INTO reservations SELECT $1, unnest($2::text[]), unnest($3::int[])"
        await tx.run(statement, ctx.params["id"], list(ctx.body), list(ctx.body.values()))
    ctx.log.info(f"Reserved {sum(ctx.body.values())} units as {ctx.params['id']}")


@service.consumer("stock")
async def take_stock(ctx: Context) -> None:
    for row in await ctx.db.run("SELECT sku, on_hand, buffer, units FROM stock JOIN sales USING (sku)"):
        on_hand = ctx.body.get(row["sku"], row["on_hand"])
        buffer = round(row["units"] * BUFFER_WEEKS / 5) * 5
        if (on_hand, buffer) != (row["on_hand"], row["buffer"]):
            await ctx.db.run("UPDATE stock SET on_hand = $2, buffer = $3 WHERE sku = $1", row["sku"], on_hand, buffer)
            ctx.log.info(f"Article {row['sku']}: on_hand={on_hand} buffer={buffer}")
# Release 86933a4
