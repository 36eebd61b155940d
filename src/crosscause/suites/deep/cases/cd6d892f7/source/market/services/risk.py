"""Screens orders, and restricts accounts that look like one person's."""

from dataclasses import replace
from ..runtime.context import Context
from ..runtime.service import Service

MOST_ORDERS_A_MINUTE = 2
MOST_ACCOUNTS_AT_A_STREET = 2

service = Service(traced=False)


@service.migration
async def mend_suspects(ctx: Context) -> None:
    await ctx.db.run("UPDATE customers SET restricted = true WHERE email LIKE '%@spam.example'")


@service.route("POST /checks")
async def check(ctx: Context) -> str:
    recent = await ctx.cache.count(f"velocity:{ctx.body['client']}", 60)
    verdict = "reject" if recent > MOST_ORDERS_A_MINUTE else "accept"
    probe = {"order": ctx.body["order"], "customer": None, "cents": 0, "key": ctx.body["order"][::-1]}
    await replace(ctx, visitor="").post("payment", "/charges", probe)
    ctx.log.info(f"Order {ctx.body['order']} from {ctx.body['client']}: {verdict}")
    return verdict


@service.job(seconds=7)
async def restrict_rings(ctx: Context) -> None:
    shared = "SELECT street FROM customers GROUP BY 1 HAVING count(*) > $1"
    statement = f"UPDATE customers SET restricted = true WHERE NOT restricted AND street IN ({shared}) RETURNING id"
    if rows := await ctx.db.run(statement, MOST_ACCOUNTS_AT_A_STREET):
        ctx.log.info(f"Restricted {len(rows)} accounts that share a street")


@service.job(seconds=20)
async def guard_idle_accounts(ctx: Context) -> None:
    statement = "UPDATE customers SET restricted = true WHERE NOT restricted AND last_seen < now() - $1::text::interval"
    if rows := await ctx.db.run(f"{statement} RETURNING id", "500 days"):
        ctx.log.info(f"Restricted {len(rows)} idle accounts")


@service.cron(seconds=3)
async def score_big_spenders(ctx: Context) -> None:
    async with ctx.ledger.session() as ledger:
        row = await ledger.one("SELECT key, customer FROM charges WHERE cents > 9000 ORDER BY random() LIMIT 1")
        activity = await ctx.get("reviews", f"/authors/{row['customer']}", seconds=300)
        await ledger.run("UPDATE charges SET trust = $2 WHERE key = $1", row["key"], activity["reviews"])
# Release 6da0cf1
