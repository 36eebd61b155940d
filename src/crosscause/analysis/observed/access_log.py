"""Log lines that record an HTTP request: a proxy's access log, or an app's request log."""

import re
from dataclasses import dataclass
from typing import Any

from crosscause.cases.records import LogEntry
from crosscause.cases.taxonomy import canonical

REQUEST_LINE = (
    r"\b(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|PROP[A-Z]+|MK[A-Z]+|MOVE|REPORT) +\"?(?:https?://[^/ ]+)?(/[^ \"?]*)"
)
_REQUEST = re.compile(REQUEST_LINE + r"(?:\?[^ \"]*)?(?: HTTP/[\d.]+)?\"?(?:[ :=>-]+([1-5]\d\d)\b)?")
_TOOK = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d+)?) ?(ms|s)\b")
_PROXY = re.compile(r"(?i)nginx|envoy|haproxy|traefik|caddy|varnish|ingress|proxy")
_SPELLINGS = {
    "method": "method httpmethod httprequestmethod requestmethod reqmethod",
    "path": "path urlpath httptarget httppath uri requesturi requestpath url requrl httpurl",
    "status": "status statuscode httpstatus httpstatuscode httpresponsestatuscode responsecode resstatuscode",
    "bytes": "bytes bodybytessent httpresponsebodysize downstreamcontentsize",
    "ms": "durationms responsetime requestms latencyms elapsedms",
    # A bare number here may be in any unit.
    "took": "duration",
    "seconds": "requesttime",
    "upstream_status": "upstreamstatus originstatus",
    "upstream_bytes": "upstreambytes upstreamresponselength origincontentsize",
    "upstream_ms": "upstreamms upstreamdurationms upstreamservicetime",
    "upstream_seconds": "upstreamresponsetime",
    "upstream_path": "upstreampath upstreamuri",
}
_REWRITABLE = {
    "content_type": "content type",
    "header_bytes": "response headers",
    "request_header_bytes": "request headers",
}
_FIELD_OF = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}


@dataclass(frozen=True)
class Access:
    log: LogEntry
    method: str
    path: str
    status: int | None = None
    bytes: int | None = None
    duration_ms: float | None = None
    by_proxy: bool = False
    upstream_status: int | None = None
    """`None` on a proxy's line means that no upstream answered."""
    upstream_bytes: int | None = None
    upstream_ms: float | None = None
    upstream_path: str | None = None

    @property
    def both_sides(self) -> dict[str, tuple[object, object]]:
        """What a proxy logged of each part for the browser's side and for its upstream's, in that order."""
        logged = self.log.attributes
        return {
            "status": (self.status, self.upstream_status),
            "path": (self.path, self.upstream_path),
            "body": (self.bytes, self.upstream_bytes),
            **{part: (logged.get(key), logged.get(f"upstream_{key}")) for key, part in _REWRITABLE.items()},
        }


def read_access(log: LogEntry) -> Access | None:
    fields = {_FIELD_OF[name]: value for key, value in log.attributes.items() if (name := canonical(key)) in _FIELD_OF}
    line = _REQUEST.search(log.message[:500].partition("\n")[0])
    method, path = fields.get("method") or (line and line[1]), fields.get("path") or (line and line[2])
    if not (isinstance(method, str) and isinstance(path, str)):
        return None
    status = _whole(fields.get("status", line and line[3]))
    if status is None and log.level in ("warn", "error", "fatal") and "upstream_status=" not in log.message:
        return None  # a complaint that mentions the request
    return Access(
        log,
        method.upper(),
        bare_path(path),
        status=status,
        bytes=_whole(fields.get("bytes")),
        duration_ms=_duration(fields, line),
        by_proxy=any(name.startswith("upstream") for name in fields) or "upstream_status=" in log.message,
        upstream_status=_whole(fields.get("upstream_status")) or None,
        upstream_bytes=_whole(fields.get("upstream_bytes")),
        upstream_ms=_milliseconds(fields.get("upstream_ms"), fields.get("upstream_seconds")),
        upstream_path=bare_path(str(fields["upstream_path"])) if fields.get("upstream_path") else None,
    )


def is_proxy(service: str) -> bool:
    """Most proxies' logs say nothing of their upstream, so only the name tells them from an app."""
    return bool(_PROXY.search(service))


def _duration(fields: dict[str, Any], line: re.Match[str] | None) -> float | None:
    if (stated := _milliseconds(fields.get("ms"), fields.get("seconds"))) is not None:
        return stated
    after_status = line.string[line.end() :][:40] if line and line[3] else ""
    took = _TOOK.search(str(fields.get("ms", fields.get("took", after_status))))
    return float(took[1]) * (1 if took[2] == "ms" else 1000) if took else None


def bare_path(target: str) -> str:
    return re.sub(r"^https?://[^/]*|;jsessionid=.*", "", target).partition("?")[0] or "/"


def _number(value: Any) -> float | None:
    return float(value) if re.fullmatch(r"\d{1,15}(\.\d+)?", str(value)) else None


def _whole(value: Any) -> int | None:
    number = _number(value)
    return None if number is None else int(number)


def _milliseconds(milliseconds: Any, seconds: Any) -> float | None:
    in_seconds = _number(seconds)
    return _number(milliseconds) if in_seconds is None else in_seconds * 1000
