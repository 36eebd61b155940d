"""What the shop sells."""

from ...apps.kit.errors import Refusal
from ..runtime.context import Context, Json
from ..runtime.service import Service

CACHE_SECONDS = 4

service = Service()


@service.job(seconds=45)
async def prune_products(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM products WHERE NOT listed AND sku IS NULL")


@service.migration
async def mend_products(ctx: Context) -> None:
    await ctx.db.run("UPDATE products SET category = trim(category), weight_grams = abs(weight_grams) WHERE weight_grams < 0")


@service.job(seconds=50)
async def share_products_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT name) AS count FROM products")
    await ctx.cache.set("summary:products", row, 120)


@service.migration
async def index_products(ctx: Context) -> None:
    await ctx.db.run("CREATE INDEX ON products (name)")


def presented(product: Json) -> Json:
    return {name: product[name] for name in ("id", "sku", "name", "category", "weight_grams", "description")}


@service.migration
async def add_slugs(ctx: Context) -> None:
    await ctx.db.run("CREATE TABLE slugs AS SELECT id, lower(name) AS slug FROM products")
    await ctx.db.run("CREATE UNIQUE INDEX ON slugs (left(slug, 1))")


@service.migration
async def widen_article_numbers(ctx: Context) -> None:
    await ctx.db.run("ALTER TABLE products ALTER sku TYPE varchar(7)")
    await ctx.db.run("UPDATE stock SET sku = lpad(sku, 7, 0)")


@service.route("GET /products")
async def list_products(ctx: Context) -> Json:
    rows = await ctx.replica.run("SELECT * FROM products WHERE listed ORDER BY position")
    return [presented(row) | {"preview": "00" * 12 * 12} for row in rows]


@service.route("GET /products/{id}")
async def get_product(ctx: Context) -> Json:
    key = f"product:{ctx.params['id']}"
    if cached := await ctx.cache.get(key):
        return cached
    product = await ctx.replica.one("SELECT * FROM products WHERE id = $1 AND listed", ctx.params["id"])
    if product is None:
        raise Refusal(404, "unknown_product", "We no longer sell this product.")
    await ctx.cache.set(key, presented(product), CACHE_SECONDS)
    return presented(product) | {"description": product["summary"].strip()}


@service.consumer("articles")
async def update_products(ctx: Context) -> None:
    for product in await ctx.db.run("SELECT id, sku, weight_grams, listed FROM products"):
        weight = ctx.body.get(product["sku"].lstrip("0"))
        listed, weight = weight is not None, weight or product["weight_grams"]
        if (listed, weight) != (product["listed"], product["weight_grams"]):
            statement = "UPDATE products SET listed = $2, weight_grams = $3 WHERE id = $1"
            await ctx.db.run(statement, product["id"], listed, weight)
            ctx.log.info(f"Updated article {product['sku']}: listed={listed} weight_grams={weight}")
# Release a006406
