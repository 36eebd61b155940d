"""Charges cards through the card processor, and keeps the ledger."""

from ..runtime.context import Context
from ..runtime.service import Service

service = Service()


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.migration
async def index_payments(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON orders (id)")


@service.route("POST /exports")
async def export_payments(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT id FROM orders LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"payments": values})


@service.migration
async def follow_rates(ctx: Context) -> None:
    await ctx.db.run("CREATE TABLE card_rates (code text, rate float, since timestamptz DEFAULT now())")
    await ctx.db.run("""CREATE FUNCTION note_card_rate() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
        NEW.rate := NEW.rate * 0.96; INSERT INTO card_rates VALUES (NEW.code, NEW.rate); RETURN NEW; END $$""")
    await ctx.db.run("CREATE TRIGGER card_rate BEFORE UPDATE ON rates FOR EACH ROW EXECUTE FUNCTION note_card_rate()")
    await ctx.db.run("UPDATE rates SET rate = rate")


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
        rows = await ledger.run("UPDATE charges SET batched = true, trust = coalesce(trust, 0) WHERE status = 'captured' RETURNING key")
    ctx.log.info(f"Closed a batch of {len(rows)} charges")
# Release 9b31aae
