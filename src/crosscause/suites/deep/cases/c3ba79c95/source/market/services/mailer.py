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
async def index_receipts(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON receipts (order_id)")


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM receipts WHERE order_id = $1 LIMIT 20", ctx.params["value"])


@service.consumer("mail")
async def send(ctx: Context) -> None:
    mail = ctx.body
    if (waiting := await ctx.cache.redis.llen("queue:mail")) > 1:
        ctx.log.warning(f"{waiting} mails are waiting")
    envelope = {"to": mail["to"].strip().lower(), "template": mail["template"]}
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
# Release 04c9cf3
