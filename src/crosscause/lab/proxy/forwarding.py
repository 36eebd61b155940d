"""One request on its way through the edge. This is where proxy faults and patches are made."""

import asyncio
import secrets
import socket
import struct
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import aiohttp
from aiohttp import web

from crosscause.cases.records import Headers
from crosscause.cases.trace_context import parse_traceparent
from crosscause.lab.http_server import MAX_BODY_BYTES, is_stream, read_body
from crosscause.lab.proxy import tampering
from crosscause.lab.proxy.access_log import CLOSED_WITHOUT_REPLY, LoggedReply, ProxiedExchange
from crosscause.lab.proxy.compression import through_coding
from crosscause.lab.proxy.upstream import Upstream, as_sent_by, as_sent_to, new_traceparent
from crosscause.lab.proxy.websocket import carry_websocket, is_websocket
from crosscause.lab.targets.faults import Patch, ProxyRule

_NOT_FORWARDED = frozenset(
    {"connection", "keep-alive", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"}
    | {"content-length", "date", "host", "server"}
)
_PLAIN_TEXT = [("content-type", "text/plain; charset=utf-8")]

Rules = Mapping[str, ProxyRule | Patch]
"""By the id of their fault."""


class _AsGiven(web.StreamResponse):
    """aiohttp calls a reply without a type `application/octet-stream`, which would turn a page into a download."""

    def __init__(self, status: int, headers: Headers) -> None:
        super().__init__(status=status, headers=headers)
        self._typed = "content-type" in self.headers

    async def _write_headers(self) -> None:
        if not self._typed:
            self.headers.popall("content-type", None)
        await super()._write_headers()


@dataclass
class ProxiedRequest:
    request: web.BaseRequest
    upstream: Upstream
    exchange: ProxiedExchange
    rules: Rules
    traceparent: str
    traceresponse: str | None
    """Tells the browser the trace's id, where the page did not choose it."""
    proxy_address: str | None
    """The address by which the browser knows the app, if that is not its own."""

    @classmethod
    def of(
        cls, request: web.BaseRequest, upstream: Upstream, rules: Rules, visitor: str | None, proxy_address: str | None
    ) -> "ProxiedRequest":
        sent = parse_traceparent(request.headers.get("traceparent"))
        trace_id = sent.trace_id if sent else secrets.token_hex(16)
        headers = _forwarded(request.headers.items())
        exchange = ProxiedExchange(
            time_ns=time.time_ns(),
            method=request.method,
            path=request.rel_url.raw_path_qs,
            request_id=request.headers.get("x-request-id") or secrets.token_hex(8),
            trace_id=trace_id,
            request_headers=as_sent_to(upstream.origin, proxy_address, headers) if proxy_address else headers,
            visitor=visitor,
        )
        met = {name: rule for name, rule in rules.items() if tampering.matches(rule, request.method, request.path)}
        traceparent = sent.traceparent if sent else new_traceparent(trace_id)
        return cls(request, upstream, exchange, met, traceparent, None if sent else traceparent, proxy_address)

    async def run(self, client: aiohttp.ClientSession) -> web.StreamResponse:
        started = time.monotonic()
        try:
            return await self._answer(client)
        except ConnectionError:
            return hang_up(self.request)
        finally:
            self.exchange.sent.seconds = time.monotonic() - started

    async def _answer(self, client: aiohttp.ClientSession) -> web.StreamResponse:
        body = await read_body(self.request)
        for name, rule in self._rules("delay"):
            self.exchange.faults.add(name)
            await asyncio.sleep((rule.delay_ms or 0) / 1000)
        for name, rule in self._rules("reset", "error", "block"):
            self.exchange.faults.add(name)
            return self._reset() if rule.action == "reset" else await self._send(*tampering.refusal(rule))
        started = time.monotonic()
        try:
            return await self._forward(client, body)
        except aiohttp.WSServerHandshakeError as refusal:
            self.exchange.upstream = LoggedReply(refusal.status)
            return await self._send(refusal.status if refusal.status >= 200 else 502, [], b"")
        except ConnectionResetError:
            if self.exchange.upstream:
                raise  # It was the browser that left.
        except (aiohttp.ClientError, TimeoutError):
            if self.exchange.upstream:
                return self._reset()
        finally:
            if self.exchange.upstream:
                self.exchange.upstream.seconds = time.monotonic() - started
        return await self._send(502, _PLAIN_TEXT, b"Bad Gateway")

    async def _forward(self, client: aiohttp.ClientSession, body: bytes) -> web.StreamResponse:
        path, headers = self._upstream_request()
        if is_websocket(self.request):
            return await carry_websocket(self.request, client, self.upstream, path, headers, self.exchange)
        async with client.request(
            self.request.method,
            self.upstream.address_of(path),
            headers=self.upstream.with_own_headers(headers),
            data=body or None,
            allow_redirects=False,
            ssl=self.upstream.server.tls,
        ) as answer:
            self._adopt_ids(answer.headers)
            received = self.exchange.upstream = LoggedReply(
                answer.status, self._patched(_forwarded(answer.headers.items()))
            )
            return await self._relay(answer, received)

    def _rules(self, *actions: str) -> list[tuple[str, ProxyRule]]:
        return [(n, rule) for n, rule in self.rules.items() if isinstance(rule, ProxyRule) and rule.action in actions]

    def _patches(self, *, of_headers: bool) -> list[tuple[str, Patch]]:
        return [
            (n, rule) for n, rule in self.rules.items() if isinstance(rule, Patch) and bool(rule.header) == of_headers
        ]

    @property
    def _alters_body(self) -> bool:
        return bool(self._rules(*tampering.BODY_ACTIONS) or self._patches(of_headers=False))

    def _note(self, name: str, before: object, after: object) -> None:
        """A rule that changed nothing has not fired."""
        if before != after:
            self.exchange.faults.add(name)

    def _upstream_request(self) -> tuple[str, Headers]:
        path, headers = self.exchange.path, self.exchange.request_headers
        for name, rule in self._rules("rewrite_url"):
            path = "/" + path.replace(rule.old or "", rule.new or "", 1).removeprefix("/")
            self._note(name, self.exchange.path, path)
        for name, rule in self._rules("request_header"):
            before, headers = headers, tampering.with_headers(headers, rule.headers)
            self._note(name, sorted(before), sorted(headers))
        self.exchange.upstream_path, self.exchange.upstream_request_headers = path, headers
        own: dict[str, str | None] = {"x-request-id": self.exchange.request_id}
        context = self.upstream.trace_context(self.traceparent)
        own |= {name: value for name, value in context.items() if name not in self.request.headers}
        if self.traceresponse and "traceparent" in context:
            own["traceparent"] = self.traceparent  # The page's may be malformed.
        if self._alters_body:
            own |= {"if-none-match": None, "if-modified-since": None}
        return path, tampering.with_headers(headers, own)

    def _adopt_ids(self, headers: Mapping[str, str]) -> None:
        """A gateway may give a request new ids. Those are the ones that its logs and spans have."""
        self.exchange.request_id = headers.get("x-request-id") or self.exchange.request_id
        said = parse_traceparent(headers.get("traceresponse"))
        if said and said.trace_id != self.exchange.trace_id:
            self.exchange.trace_id, self.traceresponse = said.trace_id, said.traceparent

    def _patched(self, headers: Headers) -> Headers:
        for name, patch in self._patches(of_headers=True):
            before, headers = headers, tampering.patched_headers(patch, headers)
            self._note(name, before, headers)
        return headers

    async def _relay(self, answer: aiohttp.ClientResponse, received: LoggedReply) -> web.StreamResponse:
        headers, held = received.headers, bytearray()
        for name, rule in self._rules("response_header"):
            before, headers = headers, tampering.with_headers(headers, rule.headers)
            self._note(name, sorted(before), sorted(headers))
        if self._alters_body and answer.status < 300 and not is_stream(answer.content_type):
            while len(held) <= MAX_BODY_BYTES and (chunk := await answer.content.readany()):
                held += chunk
            if len(held) <= MAX_BODY_BYTES:
                body = self._altered(bytes(held), answer.headers.get("content-encoding"), received)
                return await self._send(answer.status, headers, body)
        response = await self._begin(answer.status, headers, answer.content_length)
        chunk = bytes(held)
        while chunk or (chunk := await answer.content.readany()):
            received.bytes += len(chunk)
            await response.write(chunk)
            self.exchange.sent.bytes, chunk = received.bytes, b""
        return response

    def _altered(self, body: bytes, coding: str | None, received: LoggedReply) -> bytes:
        """A patch stands for a change to the app, so the log has its result as what came from upstream."""
        for name, patch in self._patches(of_headers=False):
            before, body = body, through_coding(body, coding, partial(tampering.patched, patch))
            self._note(name, before, body)
        received.bytes = len(body)
        for name, rule in self._rules(*tampering.BODY_ACTIONS):
            before, body = body, through_coding(body, coding, partial(tampering.altered_body, rule))
            self._note(name, before, body)
        return body

    async def _begin(self, status: int, headers: Headers, length: int | None) -> web.StreamResponse:
        own = {"server": "edge", "x-request-id": self.exchange.request_id, "traceresponse": self.traceresponse}
        outgoing = as_sent_by(self.proxy_address, self.upstream.origin, headers) if self.proxy_address else headers
        # Sorted, so that the order of headers cannot tell who made the reply.
        ordered = sorted(tampering.with_headers(outgoing, own), key=lambda header: header[0])
        response = _AsGiven(status, ordered)
        response.content_length = length
        await response.prepare(self.request)
        self.exchange.sent = LoggedReply(status, headers)
        return response

    async def _send(self, status: int, headers: Headers, body: bytes) -> web.StreamResponse:
        response = await self._begin(status, headers, len(body))
        await response.write(body)
        self.exchange.sent.bytes = len(body)
        return response

    def _reset(self) -> web.StreamResponse:
        self.exchange.sent = LoggedReply(CLOSED_WITHOUT_REPLY)
        return hang_up(self.request)


def _forwarded(headers: Iterable[tuple[str, str]]) -> Headers:
    return [(name.lower(), value) for name, value in headers if name.lower() not in _NOT_FORWARDED]


def hang_up(request: web.BaseRequest) -> web.StreamResponse:
    """Close with a TCP reset. The response returned is never sent."""
    if request.transport and not request.transport.is_closing():
        request.transport.get_extra_info("socket").setsockopt(
            socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
        )
        request.transport.abort()
    return web.Response(status=502)
