"""A service: its routes, jobs, consumers and migrations."""

import asyncio
import json
import random
import re
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial
from typing import Any

from aiohttp import web
from opentelemetry import trace

from ...apps.kit.context import PROPAGATOR
from ...apps.kit.errors import HttpError, Refusal
from ...apps.kit.telemetry import record_failure
from .context import Context

Handler = Callable[[Context], Awaitable[Any]]
Decorator = Callable[[Handler], Handler]

SLOW_SECONDS = 10
APOLOGY = "Something went wrong. Please try again."


class Service:
    def __init__(self, *, workers: int = 64, traced: bool = True, public: bool = False) -> None:
        """A request is refused while all `workers` are busy. A service that is not `traced` only logs."""
        self.workers, self.traced, self.public = workers, traced, public
        self.busy = 0
        self.routes: list[web.RouteDef] = []
        self.migrations: list[Handler] = []
        self.loops: list[Callable[[], Coroutine[None, None, None]]] = []
        self.context: Context
        self.labels: dict[str, str] = {}

    def route(self, operation: str) -> Decorator:
        """Serve an operation such as `GET /products/{id}`."""
        method, path = operation.split()

        def register(handler: Handler) -> Handler:
            async def serve(request: web.Request) -> web.StreamResponse:
                return await self._serve(handler, re.sub(r":[^}]*", "", operation), request)

            self.routes.append(web.route(method, path, serve))
            return handler

        return register

    def job(self, seconds: float) -> Decorator:
        """Run it on the first replica, with this pause between runs."""
        return partial(self._register, self._repeat, seconds, False)

    def cron(self, seconds: float) -> Decorator:
        """Start it on the first replica at this interval, whether or not the last run has ended."""
        return partial(self._register, self._repeat, seconds, True)

    def consumer(self, queue: str) -> Decorator:
        """Handle a queue's messages in order. One that fails is tried again."""
        return partial(self._register, self._consume, queue)

    def migration(self, handler: Handler) -> Handler:
        """Run it once, when a release that has it first starts."""
        self.migrations.append(handler)
        return handler

    async def migrate(self) -> None:
        for handler in self.migrations:
            name = handler.__name__
            if await self.context.db.run("INSERT INTO migrations VALUES ($1) ON CONFLICT DO NOTHING RETURNING 1", name):
                self.context.log.info(f"Applying migration {name}")
                await self._attempt(f"Migration {name}", handler, self.context)

    def _register(self, loop: Callable[..., Coroutine[None, None, None]], *arguments: Any) -> Handler:
        self.loops.append(partial(loop, *arguments))
        handler: Handler = arguments[-1]
        return handler

    async def _repeat(self, seconds: float, overlap: bool, handler: Handler) -> None:
        await asyncio.sleep(random.uniform(0.2, min(seconds, 2)))
        async with asyncio.TaskGroup() as runs:
            while True:
                run = runs.create_task(self._attempt(f"Job {handler.__name__}", handler, self.context))
                if not overlap:
                    await run
                await asyncio.sleep(seconds)

    async def _consume(self, queue: str, handler: Handler) -> None:
        redis, key = self.context.cache.redis, f"queue:{queue}"
        while True:
            # A message stays at the head until it is done, so that a deploy loses none.
            message = json.loads(await redis.blmove(key, key, 0, "LEFT", "LEFT"))
            ctx = replace(self.context, body=message["body"])
            if await self._attempt(f"Consumer {queue}", handler, ctx, f" on message {message['id']}"):
                await redis.lpop(key)
            else:
                await asyncio.sleep(2)

    async def _attempt(self, name: str, handler: Handler, ctx: Context, detail: str = "") -> bool:
        with ctx.tracer.start_as_current_span(name, kind=trace.SpanKind.CONSUMER, attributes=self.labels) as span:
            try:
                await _watched(name, handler, ctx)
            except Exception as error:
                record_failure(span, error)
                ctx.log.failure(f"{name} failed{detail}", error)
                return False
        return True

    async def _serve(self, handler: Handler, operation: str, request: web.Request) -> web.StreamResponse:
        claimed = request.cookies.get("sid", "") if self.public else request.headers.get("X-Visitor", "")
        visitor = secrets.token_hex(8) if self.public and not re.fullmatch("[0-9a-f]{16}", claimed) else claimed
        ctx = replace(self.context, visitor=visitor, params=request.match_info, query=request.query)
        ctx.headers, ctx.body = request.headers, json.loads(await request.read() or "null")
        caller = "edge" if self.public else request.headers["User-Agent"].partition("/")[0]
        attributes = {"http.request.method": request.method, "url.path": request.path, "caller": caller}
        attributes |= self.labels | ({"session.id": visitor} if self.public else {})
        parent = PROPAGATOR.extract(request.headers) if self.traced else None
        with ctx.tracer.start_as_current_span(operation, parent, trace.SpanKind.SERVER, attributes) as span:
            response = await self._answer(handler, operation, ctx, span)
            span.set_attribute("http.response.status_code", response.status)
            ctx.log.info(f"{operation} {response.status}")
        if visitor != claimed:
            response.set_cookie("sid", visitor, samesite="Lax")
        return response

    async def _answer(self, handler: Handler, operation: str, ctx: Context, span: trace.Span) -> web.StreamResponse:
        if self.busy >= self.workers:
            ctx.log.warning(f"{operation} refused: {self.busy} of {self.workers} workers are busy")
            return web.json_response({"error": APOLOGY}, status=503)
        self.busy += 1
        try:
            result = await _watched(operation, handler, ctx)
            return result if isinstance(result, web.StreamResponse) else web.json_response(result)
        except Refusal as refusal:
            return web.json_response({"error": str(refusal), "code": refusal.code}, status=refusal.status)
        except Exception as error:
            record_failure(span, error)
            ctx.log.failure(f"{operation} failed", error)
            return web.json_response({"error": APOLOGY}, status=error.status if isinstance(error, HttpError) else 500)
        finally:
            self.busy -= 1


async def _watched(name: str, handler: Handler, ctx: Context) -> Any:
    """What never ends leaves no span, so it must at least leave a line."""
    message = f"{name} has been running for {SLOW_SECONDS} s"
    alarm = asyncio.get_running_loop().call_later(SLOW_SECONDS, ctx.log.warning, message)
    try:
        return await handler(ctx)
    finally:
        alarm.cancel()
