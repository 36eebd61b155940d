"""Discount codes, markdowns on slow stock, and alerts to those who watch a price."""

from ...apps.kit.errors import Refusal
from ..runtime.context import Context
from ..runtime.service import Service

CODES = {"WELCOME10": (10, None), "MEMBER15": (15, "member-offers")}
MOST_WEEKS_OF_STOCK = 6
MARKDOWN_PERCENT = 20
ALERT_FROM_PERCENT = 22

service = Service()


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.route("POST /exports")
async def export_watchers(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT product_id FROM watchers LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"watchers": values})


@service.job(seconds=30)
async def drop_repeats(ctx: Context) -> None:
    async with ctx.db.transaction() as tx:
        rows = await tx.pairs("SELECT lower(email), product_id FROM watchers")
        await tx.run("DELETE FROM watchers")
        await tx.run("INSERT INTO watchers SELECT unnest($1::text[]), unnest($2::text[])", list(rows.values()), list(rows))


@service.route("POST /discounts")
async def discount(ctx: Context) -> int:
    if not ctx.body["code"]:
        return int((await ctx.get("affiliates", "/offers"))["cents"])
    percent, needed = CODES.get(ctx.body["code"], (0, None))
    if not percent or (needed and needed not in ctx.body["permissions"]):
        raise Refusal(422, "code", "That code cannot be used for this order.")
    return int(ctx.body["subtotal"] * percent // 100)


@service.job(seconds=5)
async def mark_down_slow_stock(ctx: Context) -> None:
    statement = """SELECT id, sku, markdown, on_hand::float / greatest(units, 1) AS weeks
        FROM prices JOIN products USING (id) JOIN stock USING (sku) JOIN sales USING (sku)"""
    for row in await ctx.db.run(statement):
        percent = MARKDOWN_PERCENT if row["weeks"] > MOST_WEEKS_OF_STOCK else 0
        if percent != row["markdown"]:
            await ctx.db.run("UPDATE prices SET markdown = $2 WHERE id = $1", row["id"], percent)
            ctx.log.info(f"Markdown on article {row['sku']}: {percent}% at {row['weeks']:.1f} weeks of stock")


@service.job(seconds=3)
async def alert_watchers(ctx: Context) -> None:
    for row in await ctx.db.run(
        "SELECT id, list_cents, announced_cents FROM prices WHERE list_cents <> announced_cents"
    ):
        await ctx.db.run("UPDATE prices SET announced_cents = list_cents WHERE id = $1", row["id"])
        if row["list_cents"] * 100 <= row["announced_cents"] * (100 - ALERT_FROM_PERCENT):
            watchers = await ctx.db.run("SELECT email FROM watchers WHERE product_id = $1", row["id"])
            await ctx.publish("mail", *({"to": watcher["email"], "template": "watchlist"} for watcher in watchers))
            ctx.log.info(f"Told {len(watchers)} watchers")
# Release 8a40efe
