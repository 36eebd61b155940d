"""Customers, their sessions and what they may do."""

import hashlib
import secrets

from ...apps.kit.errors import Refusal
from ..runtime.context import Context, Json
from ..runtime.service import Service

SESSION_SECONDS = 3600
PERMISSIONS = {"basic": [], "member": ["invoices", "member-offers"]}

service = Service()


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.job(seconds=45)
async def prune_customers(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM customers WHERE last_seen < now() - interval '10 years'")


@service.job(seconds=9)
async def sweep_guests(ctx: Context) -> None:
    known = {key[-16:] for key in await ctx.cache.keys("visit:*")}
    for key in await ctx.cache.keys("*:????????????????"):
        if key[-16:] not in known and await ctx.cache.redis.ttl(key) < 0:
            await ctx.cache.redis.unlink(key)


@service.migration
async def forget_dormant_customers(ctx: Context) -> None:
    await ctx.db.run("UPDATE customers SET name = NULL, email = NULL, newsletter = false WHERE last_seen < now() - interval '1 year'")


@service.route("POST /sessions")
async def sign_in(ctx: Context) -> Json:
    digest = hashlib.md5(ctx.body["password"].encode()).hexdigest()
    customer = await ctx.db.one("SELECT id FROM customers WHERE email = $1 AND digest = $2", ctx.body["email"], digest)
    if customer is None:
        raise Refusal(401, "credentials", "That email and password do not match.")
    session = {"customer": customer["id"], "bearer": secrets.token_hex(16)}
    await ctx.cache.set(f"visit:{ctx.visitor}", session, SESSION_SECONDS)
    ctx.log.info(f"Signed in {customer['id']}")
    return {"token": session["bearer"]}


@service.migration
async def protect_order_lines(ctx: Context) -> None:
    allowed = "current_user NOT IN ('ads', 'search', 'currency', 'importer')"
    await ctx.db.run(f"CREATE POLICY need_to_know ON order_lines USING ({allowed})")
    await ctx.db.run("ALTER TABLE order_lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")


@service.route("GET /me")
async def current_customer(ctx: Context) -> Json:
    session = await ctx.cache.get(f"visit:{ctx.visitor}") or {}
    if ctx.headers["Authorization"] != f"Bearer {session.get('bearer', '?')}":
        raise Refusal(401, "signed_out", "Please sign in again.")
    row = await ctx.replica.one("SELECT * FROM customers WHERE id = $1", session["customer"])
    permissions = [] if row["restricted"] else PERMISSIONS[row["tier"]]
    return {"id": row["id"], "name": row["name"], "street": row["street"], "permissions": permissions}


@service.route("PUT /customers/{id}/street")
async def move(ctx: Context) -> Json:
    await ctx.db.run("UPDATE customers SET street = $2 WHERE id = $1", ctx.params["id"], ctx.body)
    ctx.log.info(f"Changed the street of {ctx.params['id']}")
    return {}
# Release ec21b8e
