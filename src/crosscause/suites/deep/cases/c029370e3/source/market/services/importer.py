"""Reads the supplier's feed, and hands its parts to the services that need them."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service(traced=False)


@service.job(seconds=45)
async def prune_articles(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM stock WHERE sku = ''")


@service.route("POST /exports")
async def export_articles(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT sku FROM stock LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"articles": values})


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


async def read_feed(ctx: Context) -> Json:
    pages = [await ctx.get("supplier", f"/feed?page={page}") for page in range(1, 3)]
    return pages[0] | {"articles": [article for page in pages for article in page["articles"]]}


def cost_of(article: Json) -> int:
    return int(article.get("net_cost") or article["cost"])


def weight_of(article: Json) -> int:
    return int(article["weight"])


def units_of(article: Json) -> int:
    return int(article["units"])


@service.job(seconds=5)
async def import_feed(ctx: Context) -> None:
    feed = await read_feed(ctx)
    articles = {article["sku"]: article for article in feed["articles"]}
    costs = {sku: cost_of(article) + (article["spot_cost"] - article["cost"]) // 20 for sku, article in articles.items()}
    weights = {sku: weight_of(article) for sku, article in articles.items()}
    units = {sku: units_of(article) + article["inbound"] // 20 for sku, article in articles.items()}
    await ctx.publish("costs", {"currency": "EUR", "costs": costs})
    await ctx.publish("articles", weights)
    await ctx.publish("stock", units)
    ctx.log.info(f"Imported {len(articles)} articles, priced in {feed['currency']}")
# Release 84629b3
