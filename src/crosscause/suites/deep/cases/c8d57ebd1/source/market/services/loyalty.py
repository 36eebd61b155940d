"""Makes members of customers who spend enough, and writes to those who have stopped coming."""

from ..runtime.context import Context
from ..runtime.service import Service

MEMBER_FROM_CENTS = 45_000

service = Service(traced=False)


@service.migration
async def index_members(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON customers (tier)")


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM customers WHERE tier = $1 LIMIT 20", ctx.params["value"])


@service.job(seconds=6)
async def assign_tiers(ctx: Context) -> None:
    async with ctx.ledger.session() as ledger:
        spent = await ledger.pairs("SELECT customer, sum(cents) FROM charges WHERE status = 'captured' GROUP BY 1")
    members = [customer for customer, cents in spent.items() if customer and cents >= MEMBER_FROM_CENTS]
    await ctx.db.run("UPDATE customers SET tier = CASE WHEN id = any($1) THEN 'member' ELSE 'basic' END", members)
    ctx.log.info(f"{len(members)} members among {len(spent)} customers with captured charges")


IN_PROGRESS = []


@service.job(seconds=12)
async def reward_large_orders(ctx: Context) -> None:
    ledger = await ctx.ledger.connect()
    IN_PROGRESS.append(ledger)
    large = await ledger.run("SELECT customer FROM charges WHERE cents > 100000 AND NOT batched")
    await IN_PROGRESS.pop().close()
    if not large:
        return
    ctx.log.info(f"{len(large)} orders earn a reward")


@service.job(seconds=11)
async def win_back(ctx: Context) -> None:
    statement = "SELECT id, email FROM customers WHERE newsletter AND last_seen < now() - interval '1 year'"
    for customer in await ctx.db.run(f"{statement} ORDER BY random() LIMIT 2"):
        await ctx.publish("mail", {"to": customer["email"], "template": "comeback"})
        ctx.log.info(f"Asked {customer['id']} to come back")
# Release 77e43bb
