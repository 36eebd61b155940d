"""The edge's access log. Like nginx's, it says what came from upstream and what was sent, and never why."""

from dataclasses import dataclass, field

from crosscause.cases.records import Headers, Level, LogEntry

SERVICE = "edge"
CLOSED_WITHOUT_REPLY = 444
CLIENT_LEFT = 499

_IN_MESSAGE = ("status", "bytes", "request_time", "upstream_status", "upstream_bytes", "upstream_response_time")


@dataclass
class LoggedReply:
    status: int
    headers: Headers = field(default_factory=list)
    bytes: int = 0
    seconds: float = 0


@dataclass
class ProxiedExchange:
    time_ns: int
    method: str
    path: str
    request_id: str
    trace_id: str
    request_headers: Headers
    visitor: str | None
    """None for background traffic. Kept for the proof, and never logged."""
    faults: set[str] = field(default_factory=set)
    """The rules that changed this exchange. Never logged either."""
    sent: LoggedReply = field(default_factory=lambda: LoggedReply(CLIENT_LEFT))
    upstream: LoggedReply | None = None
    upstream_path: str | None = None
    upstream_request_headers: Headers | None = None

    def as_log(self) -> LogEntry:
        sent, upstream = self.sent, self.upstream
        values = {
            "status": sent.status,
            "bytes": sent.bytes,
            "request_time": round(sent.seconds, 3),
            "content_type": _media_type(sent.headers),
            "header_bytes": _size(sent.headers),
            "upstream_status": upstream and upstream.status,
            "upstream_bytes": upstream and upstream.bytes,
            "upstream_response_time": upstream and round(upstream.seconds, 3),
            "upstream_content_type": upstream and _media_type(upstream.headers),
            "upstream_header_bytes": upstream and _size(upstream.headers),
            "upstream_path": self.upstream_path,
            "request_header_bytes": _size(self.request_headers),
            "upstream_request_header_bytes": _size(self.upstream_request_headers),
        }
        fields = " ".join(f"{name}={_shown(value)}" for name, value in values.items() if name in _IN_MESSAGE)
        known = {name: value for name, value in values.items() if value is not None}
        return LogEntry(
            time_ns=self.time_ns + round(sent.seconds * 1e9),
            service=SERVICE,
            level=_level(sent.status),
            message=f"{self.method} {self.path} {fields}",
            trace_id=self.trace_id,
            request_id=self.request_id,
            attributes={"method": self.method, "path": self.path, **known},
        )


def _level(status: int) -> Level:
    return "error" if status >= 500 or status == CLOSED_WITHOUT_REPLY else "warn" if status >= 400 else "info"


def _shown(value: object) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _size(headers: Headers | None) -> int | None:
    return None if headers is None else sum(len(f"{name}: {value}\r\n") for name, value in headers)


def _media_type(headers: Headers) -> str | None:
    return next((value.partition(";")[0].strip() for name, value in headers if name == "content-type"), None)
