"""All that a program can reach: the tools over MCP and as commands, and its model. Each goes by the supervisor."""

import asyncio
import secrets
from collections.abc import Mapping
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from crosscause.agents.command.relay import Rejected, as_sent
from crosscause.agents.command.requests import NotForwarded, read_request
from crosscause.agents.providers import ModelSettings
from crosscause.agents.supervisor import Supervisor
from crosscause.agents.task import SUBMIT
from crosscause.tools.mcp import http_app
from crosscause.tools.service import ToolService
from crosscause.tools.shell_face import shell_route
from crosscause.tools.tool import ToolResult

MAX_REQUEST_BYTES = 64 * 2**20
SECONDS_AFTER_SUBMITTING = 2
"""For the program to hear that its diagnosis was accepted, and to end by itself."""


class Gateway:
    def __init__(self, supervisor: Supervisor, model: ModelSettings | None, instructions: str) -> None:
        self._supervisor, self._model = supervisor, model
        self.path = f"/{secrets.token_hex(16)}"
        """Without a sandbox the port is open to the whole machine, other attempts included."""
        self.service = ToolService(instructions, [*supervisor.tools, SUBMIT], self._call)
        self.over = asyncio.Event()
        self.ending: Exception | None = None
        """The limit or the failure that ended the attempt."""
        self.rejection: Rejected | None = None
        """Set while the provider's latest answer is a refusal of the request."""
        self._turns: set[asyncio.Task[Response]] = set()

    def app(self) -> Starlette:
        app = http_app(self.service, f"{self.path}/mcp")
        app.routes.append(shell_route(self.service, f"{self.path}/tools"))
        app.routes.append(Route(f"{self.path}/model/{{endpoint:path}}", self._receive, methods=["POST"]))
        return app

    async def settle(self) -> None:
        """Wait for requests that the program left behind: their replies are paid for, and their failures are ours."""
        self.over.set()
        await asyncio.gather(*self._turns)

    def abandon(self) -> None:
        self.over.set()
        for turn in self._turns:
            turn.cancel()

    def end(self, ending: Exception) -> None:
        self.ending = self.ending or ending
        self.over.set()

    async def _call(self, tool: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        if self.over.is_set() or self._supervisor.diagnosis:
            return ToolResult("The attempt is over.", is_error=True)
        try:
            result = await self._supervisor.dispatch(tool, arguments)
        except Exception as error:
            self.end(error)
            return ToolResult("The attempt is over.", is_error=True)
        if self._supervisor.diagnosis:
            asyncio.get_running_loop().call_later(SECONDS_AFTER_SUBMITTING, self.over.set)
        return result

    async def _receive(self, request: Request) -> Response:
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_REQUEST_BYTES:
                return _refusal(413, f"The request is larger than the limit of {MAX_REQUEST_BYTES // 2**20} MiB.")
        return await self.forward(request.path_params["endpoint"], bytes(content), dict(request.headers))

    async def forward(self, endpoint: str, content: bytes, headers: dict[str, str]) -> Response:
        """Answer one request for a model's reply. It takes a turn."""
        if self._supervisor.diagnosis:
            self.over.set()
        if self.over.is_set():
            return _refusal(400, "The attempt is over.")
        turn = asyncio.create_task(self._take_turn(endpoint, content, headers))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        return await turn

    async def _take_turn(self, endpoint: str, content: bytes, headers: dict[str, str]) -> Response:
        if self._model is None:
            return _refusal(404, "This run has no model. Pass --model PROVIDER:MODEL to crosscause eval.")
        try:
            question = read_request(endpoint, content, headers, self._model)
            body, media_type = as_sent(await self._supervisor.put(question))
        except NotForwarded as error:
            return _refusal(error.status, str(error))
        except Rejected as rejection:
            self.rejection = rejection
            return Response(rejection.body, rejection.status, media_type="application/json")
        except Exception as error:
            self.end(error)
            return _refusal(400, "The attempt is over.")
        self.rejection = None
        return Response(body, media_type=media_type)


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"type": "error", "error": {"type": "invalid_request_error", "message": message}}, status)
