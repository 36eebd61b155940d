"""Picks and ships paid orders."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


async def ship(ctx: Context, order: Json) -> None:
    async with ctx.db.transaction() as tx:
        await tx.run("SELECT sku FROM stock ORDER BY sku FOR UPDATE")
        label = await ctx.post("shipping", "/labels", {"order": order["id"]}, seconds=300)
        await tx.run("DELETE FROM reservations WHERE id = $1", order["id"])
        await tx.run("UPDATE orders SET status = 'shipped' WHERE id = $1", order["id"])
    async with ctx.ledger.session() as ledger:
        if not await ledger.one("SELECT 1 FROM charges WHERE order_id = $1", order["id"]):
            payment = {"order": order["id"], "customer": order["customer"], "cents": order["total_cents"]}
            await ctx.post("payment", "/charges", payment | {"key": label["number"]})
    ctx.log.info(f"Shipped order {order['id']} as {label['number']}")


@service.job(seconds=3)
async def ship_paid_orders(ctx: Context) -> None:
    for order in await ctx.db.run("SELECT id, customer, total_cents FROM orders WHERE status = 'paid' LIMIT 5"):
        await ship(ctx, order)
# Release 7801a51
