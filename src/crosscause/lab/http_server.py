"""The lab's small HTTP servers all start the same way."""

import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

MAX_BODY_BYTES = 64 * 2**20

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_STREAMS = ("text/event-stream", "multipart/x-mixed-replace", "application/connect+", "application/grpc")


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A client that does not speak HTTP/1.1, such as a gRPC exporter, gets its 400. The user needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


_LOG = logging.getLogger(__name__)
_LOG.addFilter(_is_our_fault)


def new_server(handler: Handler, **options: Any) -> web.Server:
    return web.Server(handler, logger=_LOG, access_log=None, **options)


def serve(handler: Handler, *, host: str = "127.0.0.1", port: int = 0) -> AbstractAsyncContextManager[str]:
    """Answer, on a free loopback port unless told otherwise, and yield the address."""
    return listen(new_server(handler), host, port)


@asynccontextmanager
async def listen(
    server: web.Server, host: str = "127.0.0.1", port: int = 0, tls: ssl.SSLContext | None = None
) -> AsyncIterator[str]:
    runner = web.ServerRunner(server, shutdown_timeout=0.2)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, ssl_context=tls).start()
        yield f"{'https' if tls else 'http'}://{host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def is_stream(media_type: str) -> bool:
    """Whether a reply of this type may never end."""
    return media_type.lower().startswith(_STREAMS)


async def read_body(request: web.BaseRequest) -> bytes:
    """The whole body, or a 413 past `MAX_BODY_BYTES`."""
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, len(body))
    return bytes(body)
