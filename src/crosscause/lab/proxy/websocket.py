"""Carries a WebSocket's messages across the edge, both ways, until one side closes."""

import asyncio
from contextlib import suppress

import aiohttp
from aiohttp import WSCloseCode, WSMsgType, web

from crosscause.cases.records import Headers
from crosscause.lab.http_server import MAX_BODY_BYTES
from crosscause.lab.proxy.access_log import LoggedReply, ProxiedExchange
from crosscause.lab.proxy.upstream import Upstream

_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


def is_websocket(request: web.BaseRequest) -> bool:
    return request.headers.get("upgrade", "").lower() == "websocket"


async def carry_websocket(
    request: web.BaseRequest,
    client: aiohttp.ClientSession,
    upstream: Upstream,
    path: str,
    headers: Headers,
    exchange: ProxiedExchange,
) -> web.StreamResponse:
    """Raises `WSServerHandshakeError` if the app refuses the upgrade."""
    offered = [name.strip() for name in request.headers.get("sec-websocket-protocol", "").split(",") if name.strip()]
    async with client.ws_connect(
        upstream.address_of(path),
        headers=[pair for pair in upstream.with_own_headers(headers) if not pair[0].startswith("sec-websocket-")],
        protocols=offered,
        ssl=upstream.server.tls,
        max_msg_size=MAX_BODY_BYTES,
    ) as app:
        chosen = [app.protocol] if app.protocol else []
        browser = web.WebSocketResponse(protocols=chosen, max_msg_size=MAX_BODY_BYTES)
        await browser.prepare(request)
        exchange.upstream, exchange.sent = LoggedReply(101), LoggedReply(101)
        await asyncio.gather(_carry(browser, app), _carry(app, browser, exchange.upstream, exchange.sent))
    return browser


async def _carry(source: _Socket, sink: _Socket, *counted_in: LoggedReply) -> None:
    with suppress(ConnectionError):
        while (message := await source.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
            content = message.data.encode() if message.type is WSMsgType.TEXT else message.data
            await sink.send_frame(content, message.type)
            for reply in counted_in:
                reply.bytes += len(content)
        if message.type is WSMsgType.CLOSE:
            await sink.close(code=message.data or WSCloseCode.OK, message=(message.extra or "").encode())
    await sink.close(code=WSCloseCode.GOING_AWAY)
