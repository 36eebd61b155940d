"""Makes members of customers who spend enough, and writes to those who have stopped coming."""

from ..runtime.context import Context
from ..runtime.service import Service

MEMBER_FROM_CENTS = 20_000

service = Service(traced=False)


@service.migration
async def mend_members(ctx: Context) -> None:
    await ctx.db.run("UPDATE customers SET tier = 'basic' WHERE tier IS NULL")


@service.job(seconds=45)
async def prune_members(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM watchers WHERE email NOT LIKE '%@%'")


@service.job(seconds=50)
async def share_members_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT tier) AS count FROM customers")
    await ctx.cache.set("summary:members", row, 120)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.route("POST /exports")
async def export_members(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT tier FROM customers LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"members": values})


@service.job(seconds=6)
async def assign_tiers(ctx: Context) -> None:
    async with ctx.ledger.session() as ledger:
        spent = await ledger.pairs("SELECT customer, sum(cents) FROM charges WHERE status = 'captured' GROUP BY 1")
    members = [customer for customer, cents in spent.items() if customer and cents >= MEMBER_FROM_CENTS]
    await ctx.db.run("UPDATE customers SET tier = CASE WHEN id = any($1) THEN 'member' ELSE 'basic' END", members)
    ctx.log.info(f"{len(members)} members among {len(spent)} customers with captured charges")


@service.job(seconds=20)
async def prepare_points(ctx: Context) -> None:
    async with ctx.db.transaction() as tx:
        await tx.run("SET LOCAL lock_timeout = 0")
        await tx.run("CREATE TABLE IF NOT EXISTS points (order_id text, points int)")


@service.job(seconds=11)
async def win_back(ctx: Context) -> None:
    statement = "SELECT id, email FROM customers WHERE newsletter AND last_seen < now() - interval '1 year'"
    for customer in await ctx.db.run(f"{statement} ORDER BY random() LIMIT 2"):
        await ctx.publish("mail", {"to": customer["email"], "template": "comeback"})
        ctx.log.info(f"Asked {customer['id']} to come back")
# Release d122fe1
