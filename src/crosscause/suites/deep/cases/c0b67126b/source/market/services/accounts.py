"""Customers, their sessions and what they may do."""

import hashlib
import secrets

from ...apps.kit.errors import Refusal
from ..runtime.context import Context, Json
from ..runtime.service import Service

SESSION_SECONDS = 3600
PERMISSIONS = {"basic": [], "member": ["invoices", "member-offers"]}

service = Service()


@service.route("POST /exports")
async def export_customers(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT email FROM customers LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"customers": values})


@service.job(seconds=45)
async def prune_customers(ctx: Context) -> None:
    await ctx.db.run("DELETE FROM customers WHERE last_seen < now() - interval '10 years'")


@service.route("GET /ready")
async def ready(ctx: Context) -> bool:
    return bool(await ctx.cache.redis.ping()) and service.busy < service.workers


@service.migration
async def mend_customers(ctx: Context) -> None:
    await ctx.db.run("UPDATE customers SET email = lower(email), street = trim(street) WHERE email <> lower(email)")


@service.route("POST /sessions")
async def sign_in(ctx: Context) -> Json:
    digest = hashlib.md5(ctx.body["password"].encode()).hexdigest()
    customer = await ctx.db.one("SELECT id FROM customers WHERE email = $1 AND digest = $2", ctx.body["email"], digest)
    if customer is None:
        raise Refusal(401, "credentials", "That email and password do not match.")
    session = {"customer": customer["id"], "bearer": secrets.token_hex(16)}
    await ctx.cache.set(f"visit:{ctx.visitor}", session, SESSION_SECONDS)
    await ctx.call("cart", "PUT", "/lines", await ctx.get("cart", "/lines"))
    ctx.log.info(f"Signed in {customer['id']}")
    return {"token": session["bearer"]}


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
# Release ca2cd63
