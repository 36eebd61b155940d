"""Makes members of customers who spend enough, and writes to those who have stopped coming."""

from ..runtime.context import Context
from ..runtime.service import Service

MEMBER_FROM_CENTS = 20_000

service = Service(traced=False)


@service.job(seconds=45)
async def prune_members(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM watchers WHERE email NOT LIKE '%@%'")


@service.migration
async def index_members(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON customers (tier)")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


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
# Release f392fb0
