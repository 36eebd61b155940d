"""The reverse proxy through which all traffic passes, healthy runs too. It reaches only the origins it is given."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web
from yarl import URL

from crosscause.lab.http_client import Endpoint
from crosscause.lab.http_server import listen, new_server
from crosscause.lab.proxy.access_log import ProxiedExchange
from crosscause.lab.proxy.forwarding import ProxiedRequest, Rules, hang_up
from crosscause.lab.proxy.tunnel import accept_tunnel, own_certificate
from crosscause.lab.proxy.upstream import Upstream
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.telemetry.otlp_receiver import Receiver

PAGE_TELEMETRY = "/otlp/*"


@dataclass
class ProxyPort:
    """One port of the edge. Each browser has its own, so that a rule can meet one visitor and spare the rest."""

    visitor: str | None = None
    rules: Rules = field(default_factory=dict)
    page_telemetry: Receiver = field(default_factory=Receiver)
    stands_in: bool = False
    """A browser may take this port's address for the app's. Its redirects and cookies are then adjusted."""


def rules_of(faults: Sequence[FaultSpec]) -> Rules:
    return {fault.id: rule for fault in faults if (rule := fault.proxy or fault.patch)}


@dataclass
class Edge:
    upstreams: Sequence[Upstream]
    """The app's own comes first."""
    client: aiohttp.ClientSession
    unrecorded: Sequence[str]
    is_site: bool
    """The app is not one of those that we start, and knows nothing of the lab."""
    exchanges: list[ProxiedExchange] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)
    """The origins that a page asked for in vain."""

    @classmethod
    @asynccontextmanager
    async def for_local_app(cls, upstream: str, host: str) -> AsyncIterator["Edge"]:
        """For a local app, which the browser knows as `host`. Its pages send their spans to the edge."""
        async with _client() as client:
            yield cls([Upstream(URL(f"http://{host}"), Endpoint(URL(upstream)))], client, [PAGE_TELEMETRY], False)

    @classmethod
    @asynccontextmanager
    async def for_site(cls, upstreams: Sequence[Upstream], unrecorded: Sequence[str] = ()) -> AsyncIterator["Edge"]:
        async with _client() as client:
            yield cls(upstreams, client, unrecorded, True)

    @property
    def origin(self) -> str:
        return str(self.upstreams[0].origin)

    def is_unrecorded(self, url: str) -> bool:
        """A page's uploads of its own spans, say, are batched by timing, and are no part of the journey."""
        return any(fnmatchcase(urlsplit(url).path, pattern) for pattern in self.unrecorded)

    @asynccontextmanager
    async def open(self, proxy_port: ProxyPort, *, secure: bool = False) -> AsyncIterator[str]:
        """Yield an address that serves the app both directly and as a browser's HTTP proxy."""

        async def handle(request: web.BaseRequest) -> web.StreamResponse:
            if request.method == "CONNECT":
                return await self._connect(request, server)
            return await self._pass(request, proxy_port, address)

        server = new_server(handle, auto_decompress=False, max_line_size=2**16, max_field_size=2**16)
        async with listen(server, tls=own_certificate().context if secure else None) as address:
            yield address

    async def _connect(self, request: web.BaseRequest, server: web.Server) -> web.StreamResponse:
        wanted = request.url
        for upstream in self.upstreams:
            if (upstream.origin.host, upstream.origin.port) == (wanted.host, wanted.port):
                return await accept_tunnel(request, server, secure=upstream.origin.scheme == "https")
        self.refused.add(str(URL.build(scheme="https", host=wanted.host or "", port=wanted.port)))
        return hang_up(request)

    async def _pass(self, request: web.BaseRequest, proxy_port: ProxyPort, address: str) -> web.StreamResponse:
        origin = str(request.url.origin())
        serving = (upstream for upstream in self.upstreams if upstream.serves(request.url))
        upstream = self.upstreams[0] if origin == address else next(serving, None)
        if upstream is None:
            self.refused.add(origin)
            return hang_up(request)
        unrecorded = self.is_unrecorded(str(request.url))
        if unrecorded and not self.is_site:
            return await proxy_port.page_telemetry.handle(request)
        rules = {} if unrecorded else proxy_port.rules
        known_as = address if proxy_port.stands_in and origin == address else None
        proxied = ProxiedRequest.of(request, upstream, rules, proxy_port.visitor, known_as)
        if not unrecorded:
            self.exchanges.append(proxied.exchange)
        return await proxied.run(self.client)


def _client() -> aiohttp.ClientSession:
    async def refuse_redirect(_: Any, __: Any, redirect: aiohttp.TraceRequestRedirectParams) -> None:
        """A WebSocket's handshake would follow one, to an address that the target does not list."""
        reply = redirect.response
        reply.close()
        raise aiohttp.WSServerHandshakeError(reply.request_info, (), status=reply.status)

    watch = aiohttp.TraceConfig()
    watch.on_request_redirect.append(refuse_redirect)
    return aiohttp.ClientSession(
        auto_decompress=False,
        cookie_jar=aiohttp.DummyCookieJar(),
        connector=aiohttp.TCPConnector(limit=0),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=30),  # A stream may last for ever.
        max_line_size=2**16,
        max_field_size=2**16,
        trace_configs=[watch],
    )
