"""Counts the model requests that an agent in Python makes with an SDK of its own.

A request in the format of the run's model goes through the gateway, as an outside program's does. Whatever else could
cost money makes the cost unknown, and stops a run that has a limit to keep.
"""

import asyncio
import re
import socket
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from crosscause.agents.blocking import run_agent
from crosscause.agents.command.requests import is_for, model_endpoint
from crosscause.agents.defaults import DEFAULT_TURNS
from crosscause.agents.interruptions import REJECTED, InfrastructureError
from crosscause.agents.investigation import Investigation
from crosscause.agents.outgoing import HttpRequest, HttpResponse, watched_by
from crosscause.agents.providers import ModelSettings
from crosscause.agents.supervisor import Supervisor
from crosscause.errors import InputError

if TYPE_CHECKING:
    from crosscause.agents.command.gateway import Gateway

_LOOPBACK = "127.0.0.1"
# Python and the SDKs run these to describe the machine.
_HARMLESS_PROGRAMS = re.compile(r"uname|file|ldconfig|lsb_release|sw_vers|git|cmd(\.exe)?")
_BLOCKS_THE_LOOP = (
    "The agent is an `async def` and makes a blocking model request, which cannot be metered. "
    "Use the SDK's async client, or make the agent a plain `def`."
)


@dataclass
class Unmetered:
    """What one run's agent has reached past the gateway. Its attempts share this, as they may share connections."""

    unbilled: Collection[str] = ()
    """The hosts and programs that the user says cost nothing."""
    reached: dict[str, None] = field(default_factory=dict)

    @cached_property
    def addresses(self) -> set[str]:
        """What the unbilled hosts resolve to."""
        addresses = set()
        for host in self.unbilled:
            with suppress(OSError, UnicodeError):
                addresses |= {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
        return addresses


class MeteredAgent:
    """Wraps the user's agent for one attempt. Make it on the run's event loop."""

    def __init__(self, agent: Any, supervisor: Supervisor, model: ModelSettings | None, unmetered: Unmetered) -> None:
        self._agent, self._supervisor, self._model, self._unmetered = agent, supervisor, model, unmetered
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.current_thread()
        self._gateway: Gateway | None = None
        self._listener: socket.socket | None = None
        self._port: int | None = None
        self._server: asyncio.Task[None] | None = None
        self._over, self._lock = asyncio.Event(), threading.RLock()

    async def __call__(self, _: Investigation) -> Any:
        try:
            with watched_by(self):
                return await run_agent(self._agent, Investigation(self._supervisor, self._model, self._open_port))
        except Exception as error:
            raise self._cause_of(error)  # noqa: B904 - its own cause stays as it is
        finally:
            await self._close()

    def _cause_of(self, error: Exception) -> Exception:
        """An SDK turns the gateway's refusal into an error of its own, which would pass for a crash."""
        gateway = self._gateway
        rejection = gateway.rejection if gateway else None
        if rejection and not rejection.too_long and not (self._supervisor.interruption or self._supervisor.diagnosis):
            self._supervisor.interruption = InfrastructureError(f"{REJECTED} {rejection}")
        return (gateway and gateway.ending) or rejection or error

    async def _close(self) -> None:
        self._over.set()
        if self._gateway:  # Replies on their way are still counted: the supervisor waits for them.
            self._gateway.abandon()
        if self._server:
            await self._server
        elif self._listener:
            self._listener.close()
        if reached := list(self._unmetered.reached):
            await self._supervisor.note("unmetered", f"The agent reached {', '.join(reached[:5])} past the gateway.")

    def _open_gateway(self) -> "Gateway":
        from crosscause.agents.command.gateway import Gateway

        with self._lock:
            self._gateway = self._gateway or Gateway(self._supervisor, self._model, "")
            return self._gateway

    def _open_port(self) -> str:
        """The gateway's address, for a client that is not built on httpx. It listens from the first call on."""
        with self._lock, watched_by(None):
            gateway = self._open_gateway()
            if self._listener is None:
                self._listener = socket.create_server((_LOOPBACK, 0))
                self._port = self._listener.getsockname()[1]
                self._loop.call_soon_threadsafe(self._start_server, gateway, self._listener)
            return f"http://{_LOOPBACK}:{self._port}{gateway.path}"

    def _start_server(self, gateway: "Gateway", listener: socket.socket) -> None:
        from crosscause.tools.service import serving

        async def serve() -> None:
            async with serving(gateway.app(), listener):
                await self._over.wait()

        if self._over.is_set():
            listener.close()
        else:
            self._server = asyncio.create_task(serve())

    def answer(self, request: HttpRequest) -> HttpResponse | None:
        if threading.current_thread() is not self._loop_thread:
            return asyncio.run_coroutine_threadsafe(self._route(request), self._loop).result()
        if self._forwarded_endpoint(request):  # The loop is blocked, so the gateway could never answer.
            raise self._stop_the_run(_BLOCKS_THE_LOOP)
        self._pass_by(request)
        return None

    async def answer_async(self, request: HttpRequest) -> HttpResponse | None:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._route(request), self._loop))

    async def _route(self, request: HttpRequest) -> HttpResponse | None:
        if not (endpoint := self._forwarded_endpoint(request)):
            self._pass_by(request)
            return None
        response = await self._open_gateway().forward(endpoint, request.body, request.headers)
        return HttpResponse(response.status_code, response.media_type or "", bytes(response.body))

    def _forwarded_endpoint(self, request: HttpRequest) -> str | None:
        endpoint = model_endpoint(request.path, request.body)
        return endpoint if endpoint and self._model and is_for(endpoint, self._model) else None

    def _pass_by(self, request: HttpRequest) -> None:
        """A request to another model still takes a turn."""
        if (request.host, request.port) == (_LOOPBACK, self._port):
            return
        self._reach(request.host)
        if model_endpoint(request.path, request.body):
            try:
                self._supervisor.take_turn()
            except Exception as limit:
                self._open_gateway().end(limit)
                raise

    def connecting(self, host: str, port: int, blocking: bool) -> None:
        if (host, port) != (_LOOPBACK, self._port):
            self._reach(host, countable=False)
        elif blocking and threading.current_thread() is self._loop_thread:
            raise self._stop_the_run(_BLOCKS_THE_LOOP)

    def starting(self, program: str) -> None:
        if not _HARMLESS_PROGRAMS.fullmatch(program):
            self._reach(program, countable=False)

    def _reach(self, name: str, countable: bool = True) -> None:
        """`countable` says whether we can see each request, and so keep a limit on turns."""
        if name in self._unmetered.unbilled or name in self._unmetered.addresses:
            return
        if self._supervisor.has_budget or (not countable and self._supervisor.limits.turns != DEFAULT_TURNS):
            raise self._stop_the_run(
                f"The agent tried to reach {name} past the gateway, so this run's limits could not be kept. Send its "
                f"model requests to `investigation.model_url`. If {name} costs nothing, add --unbilled {name}."
            )
        self._unmetered.reached[name] = None

    def _stop_the_run(self, message: str) -> InputError:
        """It stops even if the agent catches the error."""
        self._supervisor.interruption = error = InputError(message)
        return error
