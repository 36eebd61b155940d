"""What the MCP and shell faces serve, and the HTTP server that carries them."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from crosscause.errors import InputError
from crosscause.tools.tool import ToolResult, ToolSpec


@dataclass(frozen=True)
class ToolService:
    task: str
    specs: Sequence[ToolSpec]
    call: Callable[[str, Mapping[str, Any] | str], Awaitable[ToolResult]]


def listen(port: int | None, usual: int = 0) -> socket.socket:
    """On loopback. Without a port, take the usual one, or any free one if that is taken."""
    try:
        return socket.create_server(("127.0.0.1", usual if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used ({reason}). Choose another --port.") from error


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    """Answer on a listening socket for as long as the block lasts, then close it."""
    # Clients reuse a connection after minutes of thought, and not all of them retry if it was closed just then.
    config = uvicorn.Config(
        app, log_config=None, log_level="critical", ws="none", timeout_keep_alive=3600, timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    # Ctrl-C belongs to the run, which has many of these servers.
    server.capture_signals = nullcontext  # type: ignore[method-assign, assignment]
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        with listener:
            await task
