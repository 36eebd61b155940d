"""Reads the supplier's feed, and hands its parts to the services that need them."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service(traced=False)


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM stock WHERE sku = $1 LIMIT 20", ctx.params["value"])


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
# Release 81eb21b
