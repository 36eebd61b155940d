"""One record type for each kind of evidence.

Times are integer UTC nanoseconds. `None` means "not recorded", which is never the same as empty or zero.
Readers leave `id` blank: it is given when a recording is frozen.

These are stored formats. A new field needs a default, and no default may change, since files leave defaults out.
"""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

Headers = list[tuple[str, str]]
SpanKind = Literal["unspecified", "internal", "server", "client", "producer", "consumer"]
Level = Literal["unknown", "trace", "debug", "info", "warn", "error", "fatal"]


class Record(Struct, kw_only=True, omit_defaults=True):
    id: str = ""


class Step(Record, kw_only=True):
    """One action or expectation of a journey."""

    title: str
    kind: Literal["navigate", "action", "expect", "other"] = "action"
    status: Literal["passed", "failed", "skipped"] = "passed"
    time_ns: int | None = None
    duration_ms: float | None = None
    selector: str | None = None
    page_url: str | None = None
    error: str | None = None
    """The runner's whole message, with its call log. A passed step has one if the test caught it and went on."""
    method: str | None = None
    """Playwright's name for the call or matcher, such as `goto`, `click`, `fetch` or `toHaveText`."""
    value: str | None = None
    """The address opened or requested, the key pressed, the option chosen or the value expected. Never typed text."""
    negated: bool = False
    actor: Literal["page", "api", "code"] = "page"
    """`api` is the test's own HTTP client, and `code` is a call that did not reach the browser."""
    phase: Literal["setup", "test", "teardown"] = "test"
    within: list[str] = []
    """The titles of the hooks, fixtures and `test.step`s around it, outermost first."""
    file: str | None = None
    line: int | None = None

    @property
    def moves_the_page(self) -> bool:
        return self.kind in ("navigate", "action") and self.status == "passed" and self.actor == "page"


class PageEvent(Struct, kw_only=True, omit_defaults=True):
    """A native dialog, a new tab, a download or a closed page."""

    time_ns: int | None = None
    kind: Literal["alert", "confirm", "prompt", "beforeunload", "popup", "download", "close"]
    text: str = ""
    """The dialog's message, the tab's address or the file's name."""
    handled: bool = False
    """Whether the test answered the dialog. Playwright dismisses any other."""


class Journey(Struct, kw_only=True, omit_defaults=True):
    """What the test runner saw."""

    name: str
    status: Literal["passed", "failed", "unknown"]
    error: str | None = None
    steps: list[Step] = []
    file: str | None = None
    line: int | None = None
    """Where the test is declared."""
    source: str | None = None
    """The lines of test code around the failure, numbered, with `>` before the one that failed."""
    expected_to_fail: bool = False
    """It is marked `test.fail()`. `status` is the runner's verdict, so it is `passed` if the test did fail."""
    browser: str | None = None
    language: str | None = None
    base_url: str | None = None
    viewport: tuple[int, int] | None = None
    saved_sign_in: bool = False
    """The browser started with stored cookies or local storage."""
    events: list[PageEvent] = []

    @property
    def failed_step(self) -> Step | None:
        return next((step for step in self.steps if step.status == "failed"), None)


class SocketMessage(Struct, kw_only=True, omit_defaults=True):
    """One text frame of a WebSocket."""

    time_ns: int | None = None
    sent: bool = False
    text: str


class Request(Record, kw_only=True):
    """One browser request. `status` is 0 when no response came; `state` and `failure` then say why."""

    time_ns: int | None = None
    duration_ms: float | None = None
    wait_ms: float | None = None
    method: str
    url: str
    status: int = 0
    state: Literal["complete", "failed", "blocked", "pending"] = "complete"
    failure: str | None = None
    resource_type: str | None = None
    """As browsers name it: document, script, stylesheet, image, font, fetch, xhr, websocket or other."""
    answered_by: Literal["network", "cache", "service_worker", "test"] = "network"
    request_headers: Headers = []
    request_body: str | None = None
    response_headers: Headers = []
    response_body: str | None = None
    response_bytes: int | None = None
    media_type: str | None = None
    sent_by: Literal["page", "frame", "test"] = "page"
    """`frame` is an iframe, and `test` is the test's own HTTP client."""
    messages: list[SocketMessage] = []

    def request_header(self, name: str) -> str | None:
        return _header(self.request_headers, name)

    def response_header(self, name: str) -> str | None:
        return _header(self.response_headers, name)


def end_ns(record: Step | Request) -> int:
    """When it ended. It must have a time."""
    return (record.time_ns or 0) + round((record.duration_ms or 0) * 1e6)


def period_of(records: Iterable[Step | Request]) -> tuple[int, int] | None:
    """From the first start to the last end of those that have a time."""
    times = [time_ns for record in records if record.time_ns for time_ns in (record.time_ns, end_ns(record))]
    return (min(times), max(times)) if times else None


def _header(headers: Headers, name: str) -> str | None:
    name = name.lower()
    values = [value for key, value in headers if key.lower() == name]
    return ", ".join(values) if values else None


class ConsoleMessage(Record, kw_only=True):
    time_ns: int | None = None
    level: Level
    text: str
    uncaught: bool = False
    url: str | None = None
    line: int | None = None
    stack: str | None = None


class Screenshot(Record, kw_only=True):
    time_ns: int | None = None
    step: int | None = None
    """The number of the journey step it follows, counted from 1."""
    caption: str = ""
    media_type: str
    file: str = ""
    """Set by `Recording.add_screenshot`."""


class FrameSnapshot(Struct, kw_only=True, omit_defaults=True):
    """The HTML of an iframe. The `<iframe>` that holds it has its place in the list as `data-frame`."""

    url: str | None = None
    content: str


class DomSnapshot(Record, kw_only=True):
    time_ns: int | None = None
    step: int | None = None
    url: str | None = None
    format: Literal["aria", "html"] = "aria"
    content: str
    frames: list[FrameSnapshot] = []


class StorageItem(Record, kw_only=True):
    time_ns: int | None = None
    step: int | None = None
    area: Literal["cookie", "local", "session"]
    name: str
    value: str
    attributes: dict[str, Any] = {}


class SpanEvent(Struct, kw_only=True, omit_defaults=True):
    time_ns: int | None = None
    name: str
    attributes: dict[str, Any] = {}


class Span(Record, kw_only=True):
    """Ids are lower-case hex, 32 digits for a trace and 16 for a span."""

    time_ns: int | None = None
    duration_ns: int | None = None
    trace_id: str
    span_id: str
    parent_id: str | None = None
    service: str
    name: str
    kind: SpanKind = "unspecified"
    status: Literal["unset", "ok", "error"] = "unset"
    """As the span declared it."""
    status_message: str | None = None
    failed: bool = False
    """Derived from the status, error tags and HTTP or RPC codes, since many failing spans declare nothing."""
    http_method: str | None = None
    http_path: str | None = None
    http_status: int | None = None
    request_id: str | None = None
    attributes: dict[str, Any] = {}
    events: list[SpanEvent] = []
    links: list[tuple[str, str]] = []
    """Trace id and span id of each linked span."""


class LogEntry(Record, kw_only=True):
    time_ns: int | None = None
    service: str
    level: Level = "unknown"
    message: str
    """The whole entry, with its stack trace if it has one."""
    trace_id: str | None = None
    span_id: str | None = None
    request_id: str | None = None
    attributes: dict[str, Any] = {}
    origin: str | None = None
    """File name and line, when it was read from a text log."""
    zone_unknown: bool = False
    """The time was written without a zone and the other evidence did not settle it, so it may be hours off."""
    time_borrowed: bool = False
    """The entry has no time of its own, and has that of a neighbouring line."""


class MetricPoint(Record, kw_only=True):
    """One sample. A histogram's point has its sum as `value`, with `count` and `buckets`."""

    time_ns: int | None = None
    service: str | None = None
    name: str
    value: float | None = None
    """`None` for NaN and the infinities."""
    unit: str | None = None
    kind: Literal["gauge", "sum", "histogram", "summary", "unknown"] = "unknown"
    temporality: Literal["delta", "cumulative"] | None = None
    labels: dict[str, str] = {}
    count: int | None = None
    buckets: list[tuple[float | None, int]] = []
    """Upper bound (`None` for the last) and the count in that bucket alone."""


class Change(Record, kw_only=True):
    time_ns: int | None = None
    service: str
    kind: str = "deploy"
    summary: str
    reference: str | None = None
    diff: str | None = None


class FlagState(Record, kw_only=True):
    """A feature flag as a team's flag file has it. Captured cases hold none, since it would name the injection."""

    name: str
    variant: str | None = None
    value: Any = None
    depends_on_context: bool = False


class Dependency(Record, kw_only=True):
    """One edge of the service graph."""

    caller: str
    callee: str
    protocol: str | None = None
