"""What a handler, a job or a consumer works with: its input, the stores and the other services."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import aiohttp
from opentelemetry import trace

from ...apps.kit.context import PROPAGATOR
from ...apps.kit.errors import Refusal, UpstreamError
from ...apps.kit.tracing import traced
from .addresses import PARTNERS, replica_for
from .stores import Cache, Database, Ledger
from .telemetry import Log

Json = Any


@dataclass
class Context:
    agent: str
    """The service and its version, as it names itself to those that it calls."""
    files: Mapping[str, str]
    """The service's own files, as they were deployed."""
    tracer: trace.Tracer
    log: Log
    db: Database
    replica: Database
    ledger: Ledger
    cache: Cache
    visitor: str = ""
    params: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    body: Json = None

    async def get(self, peer: str, path: str, **options: Any) -> Json:
        return await self.call(peer, "GET", path, **options)

    async def post(self, peer: str, path: str, body: Json, **options: Any) -> Json:
        return await self.call(peer, "POST", path, body, **options)

    async def call(
        self, peer: str, method: str, path: str, body: Json = None, *, seconds: float = 5, headers: Json = None
    ) -> Json:
        socket = "partners" if peer in PARTNERS else f"{peer}-{replica_for(peer, self.visitor)}"
        with traced(self.tracer, f"{method} {peer}", {"peer.path": path}) as span:
            sent = {"User-Agent": self.agent, "X-Visitor": self.visitor, **(headers or {})}
            PROPAGATOR.inject(sent)
            try:
                async with _session(socket).request(
                    method, f"http://{peer}{path}", json=body, headers=sent, timeout=aiohttp.ClientTimeout(seconds)
                ) as reply:
                    answer = await reply.json(content_type=None) if reply.status < 500 else {}
            except TimeoutError:
                raise UpstreamError(peer, f"no answer within {seconds:g} s") from None
            except aiohttp.ClientError:
                raise UpstreamError(peer, "connection closed") from None
            span.set_attribute("http.response.status_code", reply.status)
            if reply.status < 400:
                return answer
            if "code" in answer:
                raise Refusal(reply.status, answer["code"], answer["error"])
            raise UpstreamError(peer, f"HTTP {reply.status}", reply.status)

    async def publish(self, queue: str, *bodies: Json) -> None:
        """Messages carry no trace context."""
        attributes: dict[str, str | int] = {"messaging.destination": queue, "messaging.count": len(bodies)}
        with traced(self.tracer, f"send {queue}", attributes, trace.SpanKind.PRODUCER):
            messages = [json.dumps({"id": secrets.token_hex(4), "body": body}) for body in bodies]
            if messages:
                await self.cache.redis.rpush(f"queue:{queue}", *messages)


@cache
def _session(socket: str) -> aiohttp.ClientSession:
    """No connection is kept, so a deploy of the peer breaks none."""
    connector = aiohttp.UnixConnector(f"{socket}.sock", force_close=True, limit=0)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
