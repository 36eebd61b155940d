"""The origins that the edge serves, and how each is reached."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from yarl import URL

from crosscause.cases.records import Headers
from crosscause.lab.http_client import Endpoint
from crosscause.lab.targets.site_settings import TraceHeader


@dataclass(frozen=True)
class Upstream:
    origin: URL
    """As the browser knows it."""
    server: Endpoint
    trace_headers: Sequence[TraceHeader] = ("traceparent",)
    base_path: str = "/"
    """Where the app's pages begin."""

    def serves(self, url: URL) -> bool:
        return (url.scheme, url.host, url.port) == (self.origin.scheme, self.origin.host, self.origin.port)

    def address_of(self, path: str) -> URL:
        return URL(f"{self.server.url.origin()}{path}", encoded=True)

    def with_own_headers(self, headers: Headers) -> Headers:
        """They are added last, so that neither the browser nor the access log ever sees a secret among them."""
        own = {name.lower(): value for name, value in self.server.headers.items()}
        own.setdefault("host", self.origin.host_port_subcomponent or "")
        return [*own.items(), *((name, value) for name, value in headers if name not in own)]

    def trace_context(self, traceparent: str) -> dict[str, str]:
        """The same trace in each form that the app reads."""
        _, trace, span, _ = traceparent.split("-")[:4]
        forms = {"traceparent": traceparent, "b3": f"{trace}-{span}-1", "uber-trace-id": f"{trace}:{span}:0:1"}
        return {name: forms[name] for name in self.trace_headers}


def new_traceparent(trace_id: str) -> str:
    return f"00-{trace_id}-{secrets.token_hex(8)}-01"


def as_sent_to(origin: URL, proxy_address: str, headers: Headers) -> Headers:
    """For a browser that knows the app by the proxy's address: its request as the app expects it."""
    named = ("origin", "referer")
    return [(name, value.replace(proxy_address, str(origin), 1) if name in named else value) for name, value in headers]


def as_sent_by(proxy_address: str, origin: URL, headers: Headers) -> Headers:
    """For the same browser: the app's reply with its redirects and cookies kept at the proxy's address."""
    moved = []
    for name, value in headers:
        if name == "location" and (value == str(origin) or value.startswith((f"{origin}/", f"{origin}?"))):
            value = proxy_address + value.removeprefix(str(origin))
        elif name == "set-cookie":
            first, *attributes = value.split(";")
            value = ";".join([first, *(each for each in attributes if not each.strip().lower().startswith("domain="))])
        moved.append((name, value))
    return moved
