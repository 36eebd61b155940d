"""Sends all of the shop's mail through the relay."""

import asyncio

from ..runtime.context import Context, Json
from ..runtime.service import Service

RECEIPT_WAIT_SECONDS = 5

service = Service(traced=False)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.migration
async def mend_receipts(ctx: Context) -> None:
    await ctx.db.run("UPDATE customers SET newsletter = false WHERE email LIKE '%.invalid'")


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM receipts WHERE order_id = $1 LIMIT 20", ctx.params["value"])


@service.job(seconds=50)
async def share_receipts_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT order_id) AS count FROM receipts")
    await ctx.cache.set("summary:receipts", row, 120)


@service.job(seconds=20)
async def open_requests(ctx: Context) -> None:
    await ctx.db.run("CREATE TABLE IF NOT EXISTS requests (LIKE reviews INCLUDING DEFAULTS)")
    statement = """INSERT INTO requests (product_id, author, text, stars) SELECT id, order_id, 'Not rated yet.', 0
        FROM order_lines JOIN products USING (sku) WHERE order_id NOT IN (SELECT author FROM requests) RETURNING id"""
    if rows := await ctx.db.run(statement):
        ctx.log.info(f"Opened {len(rows)} requests for reviews")


@service.consumer("mail")
async def send(ctx: Context) -> None:
    mail = ctx.body
    envelope = {"to": mail["to"].strip().lower(), "template": mail["template"], "selector": "s2"}
    await ctx.post("relay", "/messages", envelope, seconds=20)
    if "order" in mail:
        await ctx.db.run("INSERT INTO receipts VALUES ($1) ON CONFLICT DO NOTHING", mail["order"])
    ctx.log.info(f"Sent a {mail['template']} mail")


@service.route("GET /receipts/{order}")
async def await_receipt(ctx: Context) -> Json:
    for _ in range(RECEIPT_WAIT_SECONDS * 4):
        if await ctx.db.one("SELECT 1 FROM receipts WHERE order_id = $1", ctx.params["order"]):
            return {"sent": True}
        await asyncio.sleep(0.25)
    return {"sent": False}
# Release 84102e4
