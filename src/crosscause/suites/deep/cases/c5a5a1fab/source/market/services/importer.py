"""Reads the supplier's feed, and hands its parts to the services that need them."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service(traced=False)


@service.job(seconds=50)
async def share_articles_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT sku) AS count FROM stock")
    await ctx.cache.set("summary:articles", row, 120)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.migration
async def mend_articles(ctx: Context) -> None:
    await ctx.db.run("UPDATE stock SET on_hand = 0 WHERE on_hand < 0")


async def read_feed(ctx: Context) -> Json:
    return await ctx.get("supplier", "/feed")


def cost_of(article: Json) -> int:
    return int(article.get("net_cost") or article["cost"])


def weight_of(article: Json) -> int:
    return int(article["weight"])


def units_of(article: Json) -> int:
    return int(max(iter(article["depots"]), default=article["units"]))


@service.job(seconds=5)
async def import_feed(ctx: Context) -> None:
    feed = await read_feed(ctx)
    articles = {article["sku"]: article for article in feed["articles"]}
    costs = {sku: cost_of(article) + (article["spot_cost"] - article["cost"]) // 20 for sku, article in articles.items()}
    weights = {sku: weight_of(article) + 10 for sku, article in articles.items()}
    units = {sku: units_of(article) + article["inbound"] // 20 for sku, article in articles.items()}
    await ctx.publish("costs", {"currency": "EUR", "costs": costs})
    await ctx.publish("articles", weights)
    await ctx.publish("stock", units)
    ctx.log.info(f"Imported {len(articles)} articles, priced in {feed['currency']}")
# Release 4bff583
