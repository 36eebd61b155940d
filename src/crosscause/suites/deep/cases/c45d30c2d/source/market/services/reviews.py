"""Customers' reviews."""

from ..runtime.context import Context, Json
from ..runtime.service import Service
from ..runtime.stores import Database

service = Service()


@service.route("GET /support/{value}")
async def look_up(ctx: Context) -> object:
    return await ctx.replica.run("SELECT * FROM reviews WHERE product_id = $1 LIMIT 20", ctx.params["value"])


@service.job(seconds=45)
async def prune_reviews(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM reviews WHERE text = ''")


@service.job(seconds=50)
async def share_reviews_summary(ctx: Context) -> None:
    row = await ctx.db.one("SELECT count(DISTINCT product_id) AS count FROM reviews")
    await ctx.cache.set("summary:reviews", row, 120)


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


async def latest(database: Database, product_id: str) -> Json:
    rows = await database.run(
        "SELECT author, text, stars FROM reviews WHERE product_id = $1 ORDER BY id DESC", product_id
    )
    return {"reviews": rows[:3], "average": sum(row["stars"] for row in rows) / len(rows) if rows else None}


@service.route("GET /reviews/{id}")
async def list_reviews(ctx: Context) -> Json:
    return await latest(ctx.replica, ctx.params["id"])


@service.route("POST /reviews/{id}")
async def add_review(ctx: Context) -> Json:
    statement = "INSERT INTO reviews (product_id, author, text, stars) VALUES ($1, $2, $3, $4)"
    await ctx.db.run(statement, ctx.params["id"], ctx.body["author"], ctx.body["text"], ctx.body["stars"])
    await ctx.publish("mail", {"to": "moderators@example.com", "template": "moderation"})
    ctx.log.info(f"Stored a review of {ctx.params['id']}")
    return await latest(ctx.db, ctx.params["id"])


@service.route("GET /ratings")
async def ratings(ctx: Context) -> Json:
    return await ctx.replica.pairs("SELECT product_id, avg(stars)::float FROM reviews GROUP BY 1")


@service.route("GET /authors/{id}")
async def activity(ctx: Context) -> Json:
    return await ctx.replica.one("SELECT count(*) AS reviews FROM reviews WHERE author = $1", ctx.params["id"])
# Release 0cb7aa7
