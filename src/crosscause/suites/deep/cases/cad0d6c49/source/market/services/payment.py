"""Charges cards through the card processor, and keeps the ledger."""

from ..runtime.context import Context
from ..runtime.service import Service

service = Service()


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM orders WHERE id = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def mend_payments(ctx: Context) -> None:
    await ctx.db.run("UPDATE orders SET total_cents = abs(total_cents) WHERE total_cents < 0")


@service.route("POST /charges")
async def charge_card(ctx: Context) -> None:
    charge = ctx.body
    async with ctx.ledger.session() as ledger:
        await ctx.post("processor", "/v1/charges", {"descriptor": "SLOW POUR", "amount": charge["cents"], "idempotency_key": charge["key"]})
        statement = """INSERT INTO charges (key, order_id, customer, visitor, cents, status)
            VALUES ($1, $2, $3, $4, $5, 'captured') ON CONFLICT DO NOTHING RETURNING key"""
        row = await ledger.one(
            statement, charge["key"], charge["order"], charge["customer"], ctx.visitor, charge["cents"]
        )
    if row:
        ctx.log.info(f"Captured {charge['cents']} cents under key {charge['key']}")


@service.job(seconds=9)
async def close_batch(ctx: Context) -> None:
    async with ctx.ledger.session() as ledger:
        rows = await ledger.run("UPDATE charges SET batched = true WHERE NOT batched RETURNING key")
    ctx.log.info(f"Closed a batch of {len(rows)} charges")
# Release c937d5b
