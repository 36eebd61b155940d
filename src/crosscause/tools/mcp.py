"""The tools as a Model Context Protocol server, over stdio or streamable HTTP."""

import asyncio
import socket
from importlib.metadata import version
from typing import Any

import mcp.types as wire
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from starlette.applications import Starlette
from starlette.routing import Route

from crosscause.errors import unknown_name
from crosscause.tools.service import ToolService, serving

SERVER_NAME = "crosscause"
_PROMPT = wire.Prompt(name="diagnose", description="The task, for a client that hides a server's instructions.")


def mcp_server(service: ToolService) -> Server[Any]:
    """The low-level server, so that arguments reach the toolbox as they were sent and get its messages."""

    async def list_tools(_context: Any, _params: Any) -> wire.ListToolsResult:
        tools = [wire.Tool(name=s.name, description=s.description, input_schema=s.parameters) for s in service.specs]
        return wire.ListToolsResult(tools=tools)

    async def call_tool(_context: Any, params: wire.CallToolRequestParams) -> wire.CallToolResult:
        result = await service.call(params.name, params.arguments or {})
        # No structured content: several clients drop the text and the image when there is some.
        content: list[wire.ContentBlock] = [wire.TextContent(type="text", text=result.text)]
        if image := result.image:
            content.append(wire.ImageContent(type="image", data=image.base64, mime_type=image.media_type))
        return wire.CallToolResult(content=content, is_error=result.is_error)

    async def list_prompts(_context: Any, _params: Any) -> wire.ListPromptsResult:
        return wire.ListPromptsResult(prompts=[_PROMPT])

    async def get_prompt(_context: Any, params: wire.GetPromptRequestParams) -> wire.GetPromptResult:
        if params.name != _PROMPT.name:
            raise MCPError(wire.INVALID_PARAMS, unknown_name("prompt", params.name, [_PROMPT.name]))
        task = wire.PromptMessage(role="user", content=wire.TextContent(type="text", text=service.task))
        return wire.GetPromptResult(messages=[task])

    return Server(
        SERVER_NAME,
        version=version("crosscause"),
        instructions=service.task,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


async def serve_stdio(service: ToolService) -> None:
    """Until the client closes standard input."""
    server = mcp_server(service)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def http_app(service: ToolService, path: str = "/mcp") -> Starlette:
    """Refuses a foreign Host or Origin. Replies are plain JSON, since clients cap a streamed event at 1 MiB."""
    app = mcp_server(service).streamable_http_app(streamable_http_path=path, json_response=True, stateless_http=True)
    for route in app.routes:
        if isinstance(route, Route):
            route.methods = {"POST"}  # a GET would hold open a stream on which we never have anything to say
    return app


async def serve_http(service: ToolService, listener: socket.socket) -> None:
    """Until cancelled."""
    async with serving(http_app(service), listener):
        await asyncio.Event().wait()
