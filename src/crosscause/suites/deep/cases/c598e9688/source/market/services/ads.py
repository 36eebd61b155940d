"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("POST /exports")
async def export_campaigns(ctx: Context) -> None:
    values = await ctx.replica.run("SELECT category FROM products LIMIT $1", ctx.body["limit"])
    await ctx.post("archive", "/batches", {"campaigns": values})


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": max(campaign["variants"], key=len)}
# Release fd54dbb
