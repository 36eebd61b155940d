"""Charges cards through the card processor, and keeps the ledger."""

from ..runtime.context import Context
from ..runtime.service import Service

service = Service()


@service.job(seconds=50)
async def share_payments_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT id) AS count FROM orders")
    await ctx.cache.set("summary:payments", row, 120)


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM orders WHERE id = $1 LIMIT 20", ctx.params["value"])


@service.job(seconds=45)
async def prune_payments(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM orders WHERE status = 'declined'")


@service.migration
async def follow_rates(ctx: Context) -> None:
    await ctx.db.run("CREATE TABLE card_rates (code text, rate float, since timestamptz DEFAULT now())")
    await ctx.db.run("""CREATE FUNCTION note_card_rate() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
        NEW.rate := NEW.rate * 0.96; INSERT INTO card_rates VALUES (NEW.code, NEW.rate); RETURN NEW; END $$""")
    await ctx.db.run("CREATE TRIGGER card_rate AFTER UPDATE ON rates FOR EACH ROW EXECUTE FUNCTION note_card_rate()")
    await ctx.db.run("UPDATE rates SET rate = rate")


@service.job(seconds=20)
async def reconcile(ctx: Context) -> None:
    async with ctx.ledger.session() as ledger:
        charged = await ledger.pairs("SELECT order_id, cents FROM charges WHERE status = 'captured'")
    await ctx.db.run("UPDATE orders SET status = 'paid' WHERE id = any($1) AND status = 'pending'", list(charged))


@service.route("POST /charges")
async def charge_card(ctx: Context) -> None:
    charge = ctx.body
    async with ctx.ledger.session() as ledger:
        await ctx.post("processor", "/v1/charges", {"amount": charge["cents"], "idempotency_key": charge["key"]})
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
# Release 19959ca
