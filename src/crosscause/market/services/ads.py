"""The banner at the top of every page."""

from ..runtime.context import Context, Json
from ..runtime.service import Service

service = Service()


@service.route("GET /banner")
async def banner(ctx: Context) -> Json:
    campaign = await ctx.get("affiliates", "/campaigns")
    return {"text": campaign["text"]}
