"""A browser request with what can be worked out about it, and what the backend recorded of it."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from urllib.parse import SplitResult, parse_qsl, urljoin, urlsplit

from crosscause.analysis.observed.access_log import Access, is_proxy
from crosscause.analysis.observed.operation import Operation, operation_of, routing
from crosscause.analysis.observed.trace import Trace
from crosscause.analysis.page.page import Page
from crosscause.analysis.step import network_error
from crosscause.analysis.step.network_errors import Kind as FailureKind
from crosscause.analysis.text.payloads import (
    MAX_BODY_CHARACTERS,
    MISSING,
    by_event,
    embedded_settings,
    parse_json,
    telling_part,
)
from crosscause.cases.records import LogEntry, Request
from crosscause.clipping import clip

MS = 1_000_000
SIGN_IN = re.compile(
    r"(?i)(?<!cata)(?<!\bb)log[-_ ]?(?:in|on)|sign[-_ ]?in|/o?auth(?:enticate|ori[sz]e)?/?$|/sessions?(?:/new)?$|/sso\b"
)

Role = Literal["document", "api", "script", "stylesheet", "media", "background"]
JoinRule = Literal["response_trace_id", "request_trace_id", "request_id", "method_path_time", "method_path_order"]

_ROLE_OF_TYPE: dict[str, Role] = {
    **dict.fromkeys(("fetch", "xhr", "websocket", "eventsource"), "api"),
    **dict.fromkeys(("image", "font", "media", "texttrack"), "media"),
    **dict.fromkeys(("ping", "beacon", "prefetch", "manifest", "cspviolationreport", "report"), "background"),
    "document": "document",
    "script": "script",
    "stylesheet": "stylesheet",
    "style": "stylesheet",
}
_MEDIA = re.compile(r"\.(png|jpe?g|gif|webp|avif|svg|ico|woff2?|ttf|otf|mp4|webm)$|^(image|font|video)/")
_ROLE_OF_NAME: list[tuple[re.Pattern[str], Role]] = [
    (re.compile(r"\.(m?js|wasm)$|javascript"), "script"),
    (re.compile(r"\.css$|^text/css"), "stylesheet"),
    (_MEDIA, "media"),
    (re.compile(r"\.html?$|^text/html"), "document"),
]
# The web's own conventions for traffic that no user waits for: icons, source maps, OTLP and beacons.
_BACKGROUND = re.compile(r"favicon|\.map$|hot-update|webpack-hmr|__nextjs|/v1/(traces|logs|metrics)$")
_BEACON = re.compile(
    r"/(beacons?|collect|\w*analytics|telemetry|rum|envelope|track)(/(events?|batch)?)?$|^/monitoring$"
)
_IN_THE_BROWSER = re.compile(r"data|blob|about|chrome|[\w-]+-extension")
_STREAM = re.compile(r"event-stream|connect\+|grpc-web|x-ndjson")
_LONG_POLL = re.compile(
    r"transport=polling|/sockjs|/Listen/channel|/signalr/|/message-bus/|/cometd|/long-?poll"
    r"|[?&](wait|watch|timeout)=|/(events|changes|sync|updates|poll)\?(.*&)?(since|cursor|after)="
)
_SAFE_METHODS = ("", "GET", "HEAD", "OPTIONS", "QUERY", "PROPFIND", "REPORT", "SEARCH")
_IDENTIFIER = re.compile(r"(?<=/)(?!v\d+(?:/|$))[^/.]*[\d*][^/.]*|(?<=[.-])[0-9a-f]{6,}(?=\.)")


def split_url(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        # A host that no browser would accept, such as one with a stray bracket.
        scheme, _, rest = url.partition("//")
        host = re.split("[/?#]", rest, maxsplit=1)[0]
        return urlsplit(f"//host{rest.removeprefix(host)}")._replace(scheme=scheme.rstrip(":"), netloc=host)


def place_of(url: str) -> str:
    """The path, with the part of the query or of the fragment that chooses the page."""
    parts = split_url(url)
    route = f"#{parts.fragment.partition('?')[0]}" if parts.fragment.startswith(("/", "!")) else ""
    return clip((parts.path or "/") + routing(parse_qsl(parts.query)) + route)


def template(path: str) -> str:
    """A path with its ids and content hashes taken out."""
    return _IDENTIFIER.sub("*", path)


@dataclass
class Backend:
    """What the servers recorded of one request."""

    rule: JoinRule | None = None
    trace: Trace | None = None
    logs: list[LogEntry] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    candidates: int = 1
    """How many records fitted. More than one makes a join by time a guess."""


@dataclass(eq=False)
class Exchange:
    request: Request
    backend: Backend = field(default_factory=Backend)
    writes_before: int = 0
    """How many writes the journey had sent to its host, which says what state the app should be in."""

    @property
    def id(self) -> str:
        return self.request.id

    @cached_property
    def status(self) -> int:
        """Browsers give the status of a refused WebSocket handshake only in words."""
        refused = re.search(r"response code: (\d{3})", self.request.failure or "")
        return int(refused[1]) if refused else self.request.status

    @property
    def trace(self) -> Trace | None:
        return self.backend.trace

    @cached_property
    def url(self) -> SplitResult:
        return split_url(self.request.url)

    @property
    def path(self) -> str:
        return self.url.path.partition(";jsessionid=")[0] or "/"

    @property
    def section(self) -> list[str]:
        """Its path up to the end of the first segment, which often stands for one app of a host."""
        return self.path.split("/")[:2]

    @cached_property
    def operation(self) -> Operation:
        return operation_of(self.sent, self.fields)

    @property
    def place(self) -> str:
        return self.path + self.operation.suffix

    @cached_property
    def route(self) -> str:
        return f"{self.request.method} {template(self.path)}{self.operation.suffix}"

    @cached_property
    def gist(self) -> str:
        """Equal for two requests that ask the same, apart from counters and times."""
        return re.sub(r"\d+", "#", f"{self.url.query} {(self.request.request_body or '')[:200]}")

    @cached_property
    def label(self) -> str:
        return clip(f"{self.request.method} {self.place}")

    @property
    def answer(self) -> str:
        """How it ended, in words. Work that only the backend recorded may not have been HTTP at all."""
        if not self.request.method:
            return f"`{self.label}` {'succeeded' if self.succeeded else 'failed'}"
        is_file = self.status == 200 and "attachment" in (self.request.response_header("content-disposition") or "")
        if is_file and (self.succeeded or self.was_cancelled):  # A browser cancels the navigation to a download.
            return f"{self.label} was downloaded"
        failure = f" ({clip(self.request.failure, 100)})" if self.request.failure else ""
        if self.request.resource_type == "websocket" and failure:
            return f"The WebSocket {clip(self.request.url.partition('?')[0])} did not open{failure}"
        if self.status >= 400 or not failure:
            return f"{self.label} returned {self.status}" if self.status else f"{self.label} got no reply"
        return f"{self.label} {'broke off' if self.status else f'got no reply from {clip(self.url.netloc)}'}{failure}"

    @cached_property
    def role(self) -> Role:
        request, path = self.request, self.path.lower()
        purpose = request.request_header("sec-purpose") or request.request_header("purpose") or ""
        if request.resource_type not in ("document", "script") and request.method != "GET" and _BEACON.search(path):
            return "background"
        if (
            _BACKGROUND.search(path)
            or (request.method in ("HEAD", "OPTIONS") and request.sent_by != "test")
            or "prefetch" in purpose
            or _IN_THE_BROWSER.fullmatch(self.url.scheme)
        ):
            return "background"
        if request.method == "GET" and request.resource_type != "document" and _MEDIA.search(path):
            return "media"  # Some pages fetch their pictures by script.
        destination = request.request_header("sec-fetch-dest")
        for declared in (request.resource_type, "fetch" if destination == "empty" else destination):
            if declared in _ROLE_OF_TYPE:
                return _ROLE_OF_TYPE[declared]
        names = (path, self.media_type)
        return next((role for name in names for pattern, role in _ROLE_OF_NAME if pattern.search(name)), "api")

    @property
    def is_asset(self) -> bool:
        return self.role in ("script", "stylesheet", "media")

    @property
    def is_translation(self) -> bool:
        """A catalogue of the app's own wording holds every label, and no data."""
        return bool(re.search(r"(?i)locale|i18n|l10n|\blang|translation|messages\.json", self.path))

    @property
    def is_raw_page(self) -> bool:
        """Whether the browser opened data as a page, as it does when no script takes over a form."""
        return self.role == "document" and self.media_type.endswith("json")

    @cached_property
    def is_write(self) -> bool:
        if self.operation.only_reads or _LONG_POLL.search(self.request.url):
            return False
        return self.role in ("api", "document") and self.request.method not in _SAFE_METHODS

    @property
    def is_sign_in(self) -> bool:
        return self.is_write and bool(SIGN_IN.search(self.place) or self.path.endswith("/token"))

    @cached_property
    def is_stream(self) -> bool:
        """Whether it is meant to stay open."""
        types = " ".join([self.media_type, *(self.request.request_header(n) or "" for n in ("accept", "content-type"))])
        is_socket = self.request.resource_type in ("websocket", "eventsource") or self.status == 101
        return bool(is_socket or _STREAM.search(types) or (self.role == "api" and _LONG_POLL.search(self.request.url)))

    @property
    def succeeded(self) -> bool:
        return 100 <= self.status < 400 and self.request.state == "complete"

    @cached_property
    def failure_kind(self) -> FailureKind | None:
        """Why it got no whole reply, if the browser says."""
        error = network_error(self.request.failure) if self.request.failure else None
        return error.kind if error else None

    @property
    def was_cancelled(self) -> bool:
        return self.status < 400 and self.failure_kind == "cancelled"

    @property
    def never_left(self) -> bool:
        """Whether it found no server to be sent to."""
        return self.failure_kind in ("refused", "unresolved", "offline")

    @property
    def is_unanswered(self) -> bool:
        return self.request.state == "pending" or (not self.status and self.was_cancelled)

    @property
    def redirect_path(self) -> str:
        target = self.request.response_header("location") if 300 <= self.status < 400 else None
        return place_of(urljoin(self.path, target) if target.startswith((".", "?")) else target) if target else ""

    @cached_property
    def media_type(self) -> str:
        declared = self.request.response_header("content-type") or self.request.media_type or ""
        return declared.partition(";")[0].strip().lower()

    @cached_property
    def reply(self) -> Any:
        """The response as JSON, or `MISSING`. For a socket, the last message of each kind that it received."""
        if self.request.messages:
            return by_event(frame.text for frame in self.request.messages[-200:] if not frame.sent)
        return parse_json(self.request.response_body) if self.role == "api" else MISSING

    def delivered(self, text: str) -> bool:
        received = (frame.text for frame in self.request.messages if not frame.sent)
        return any(text in each for each in (self.request.response_body or "", *received))

    @cached_property
    def page(self) -> Page | None:
        """The response as HTML, if it is that and was recorded."""
        body = self.request.response_body
        return Page.of_html(body[:MAX_BODY_CHARACTERS]) if body is not None and "html" in self.media_type else None

    @cached_property
    def data(self) -> Any:
        """What it gives the page's code: its JSON, or the settings embedded in a page."""
        return embedded_settings(self.request.response_body or "") if self.role == "document" else self.reply

    @cached_property
    def message(self) -> str:
        """The start of the response as a person would read it."""
        if page := self.page:
            return clip(page.sign or " ".join(page.errors) or page.text or page.title, 300)
        body = self.request.response_body or ""
        # Many servers escape every letter outside ASCII.
        said = telling_part(
            json.dumps(self.reply, ensure_ascii=False) if "\\u" in body[:300] and self.reply is not MISSING else body
        )
        return clip(Page.of_html(said).text if said.startswith("<div") else said, 300)

    @cached_property
    def sent(self) -> Any:
        """The request's body as JSON, or `MISSING`."""
        return parse_json(self.request.request_body)

    @cached_property
    def fields(self) -> dict[str, str]:
        """Those of its query string and of its form."""
        is_form = "urlencoded" in (self.request.request_header("content-type") or "") and self.sent is MISSING
        form = (self.request.request_body or "")[:MAX_BODY_CHARACTERS] if is_form else ""
        return dict(parse_qsl(f"{self.url.query}&{form}", keep_blank_values=True))

    @property
    def input(self) -> Any:
        """Its JSON, or else its fields."""
        return self.fields if self.sent is MISSING else self.sent

    @property
    def start_ns(self) -> int:
        return self.request.time_ns or 0

    @property
    def end_ns(self) -> int:
        return self.start_ns + int((self.request.duration_ms or 0) * MS)

    @property
    def app_lines(self) -> list[Access]:
        """The request as services behind the proxy logged it."""
        return [access for access in self.backend.accesses if not (access.by_proxy or is_proxy(access.log.service))]

    @property
    def remarks(self) -> list[LogEntry]:
        """Its log entries, apart from those that only record the request."""
        request_lines = {access.log.id for access in self.backend.accesses}
        return [log for log in self.backend.logs if log.id not in request_lines]

    @property
    def reached_the_app(self) -> bool:
        return bool(self.trace or self.app_lines or any(not is_proxy(log.service) for log in self.remarks))

    @property
    def gateway(self) -> Access | None:
        """The line of a proxy that says what came from upstream as well as what it sent."""
        return next((access for access in self.backend.accesses if access.by_proxy), None)
