"""What the MCP and shell faces serve, and the HTTP server that carries them."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from crosscause.tools.tool import ToolResult, ToolSpec


@dataclass(frozen=True)
class ToolService:
    task: str
    specs: Sequence[ToolSpec]
    call: Callable[[str, Mapping[str, Any] | str], Awaitable[ToolResult]]


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C belongs to the run, which has many of these servers."""
        yield


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    """Answer on a listening socket for as long as the block lasts, then close it."""
    # Clients reuse a connection after minutes of thought, and not all of them retry if it was closed just then.
    config = uvicorn.Config(
        app, log_config=None, log_level="critical", ws="none", timeout_keep_alive=3600, timeout_graceful_shutdown=2
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        try:
            await task
        finally:
            listener.close()
