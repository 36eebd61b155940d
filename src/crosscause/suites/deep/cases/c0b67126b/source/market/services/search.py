"""Finds products by words. The index leaves out what is sold out or badly rated."""

import re

from ..runtime.context import Context, Json
from ..runtime.service import Service

LEAST_RATING = 2

service = Service()


@service.migration
async def mend_terms(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET name = trim(name) WHERE name <> trim(name)")


@service.job(seconds=45)
async def prune_terms(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM reviews WHERE product_id IS NULL")


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM products WHERE description = $1 LIMIT 20", ctx.params["value"])


@service.migration
async def index_terms(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (description)")


@service.route("POST /queries")
async def query(ctx: Context) -> Json:
    statement = "SELECT DISTINCT product_id, true FROM search_terms WHERE term = any($1)"
    return list(await ctx.db.pairs(statement, ctx.body["text"].lower().split()))


@service.job(seconds=8)
async def rebuild_index(ctx: Context) -> None:
    ratings = await ctx.get("reviews", "/ratings")
    statement = "SELECT id, name, description FROM products JOIN stock USING (sku) WHERE listed AND on_hand > buffer"
    products = [row for row in await ctx.db.run(statement) if ratings.get(row["id"], 5) >= LEAST_RATING]
    entries = {
        (term, row["id"])
        for row in products
        for term in re.findall(r"\w+", f"{row['name']} {row['description']}".lower())
    }
    async with ctx.db.transaction() as tx:
        await tx.run("TRUNCATE search_terms")
        insert = "INSERT INTO search_terms SELECT unnest($1::text[]), unnest($2::text[])"
        await tx.run(insert, [term for term, _ in entries], [product for _, product in entries])
    ctx.log.info(f"Indexed {len(products)} products")
# Release f97de47
