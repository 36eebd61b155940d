"""What every span format shares: the fields that are derived from attributes, old names and new."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

from crosscause.cases.records import Span, SpanKind
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.values import Json, hex_id, integer, path_of, text

UNKNOWN_SERVICE = "unknown"
NO_IDS = "a span without a valid trace id and span id"

_KINDS: dict[int | str, SpanKind] = {
    spelled: kind for code, kind in enumerate(get_args(SpanKind)) for spelled in (code, str(code), kind)
}
_KEPT_OF_RESOURCE = ("service.version", "service.instance.id", "k8s.pod.name", "host.name")
_SCOPE_TAGS = ("otel.scope.name", "otel.scope.version", "otel.library.name", "otel.library.version")
_REQUEST_ID_KEYS = (
    "guid:x-request-id",
    "http.request.header.x-request-id",
    "http.request.header.x_request_id",
    "http.response.header.x-request-id",
    "http.response.header.x_request_id",
    "x-request-id",
    "http.request_id",
    "http.request.id",
    "request.id",
    "request_id",
    "requestId",
)
_ERROR_KEYS = ("error", "error.type", "rpc.grpc.status_code", "grpc.status_code", "rpc.response.status_code")
_RARE_KEYS = frozenset((*_REQUEST_ID_KEYS, *_ERROR_KEYS))
# The codes of gRPC, Connect and JSON-RPC that count as the server's own failure.
_RPC_SERVER_FAULTS = {
    *("2", "4", "12", "13", "14", "15"),
    *("UNKNOWN", "DEADLINE_EXCEEDED", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"),
    "-32603",
}


def span_ids(trace: Any, span: Any, parent: Any) -> tuple[str, str, str | None]:
    """The ids of a span's trace, itself and its parent. Raises `Unusable` without the first two."""
    if not (trace_id := hex_id(trace, 32)) or not (span_id := hex_id(span, 16)):
        raise Unusable(NO_IDS)
    return trace_id, span_id, hex_id(parent, 16)


def links_of(links: Iterable[Json]) -> list[tuple[str, str]]:
    ids = ((hex_id(link.get("traceId"), 32), hex_id(link.get("spanId"), 16)) for link in links)
    return [(trace_id, span_id) for trace_id, span_id in ids if trace_id and span_id]


def span_kind(value: Any) -> SpanKind:
    name = value if type(value) is int else text(value).lower().removeprefix("span_kind_").removeprefix("spankind.")
    return _KINDS.get(name, "unspecified")


def span_status(code: Any) -> Literal["unset", "ok", "error"]:
    name = text(code).lower().removeprefix("status_code_").removesuffix(".0")
    return "ok" if name in ("1", "ok") else "error" if name in ("2", "error") else "unset"


def kept_of(resource: Json) -> Json:
    """What tells one deployment or replica from another."""
    return {key: resource[key] for key in _KEPT_OF_RESOURCE if key in resource}


def service_of(resource: Json) -> str:
    return text(resource.get("service.name")) or UNKNOWN_SERVICE


def _derive(span: Span) -> Span:
    """Fill in the HTTP fields, the request id and `failed`. It runs for each of millions of spans."""
    attributes = span.attributes
    get = attributes.get
    span.failed = span.status == "error"
    if method := get("http.request.method") or get("http.method"):
        span.http_method = method if type(method) is str else text(method)
    if target := get("url.path") or get("http.target") or get("http.path") or get("url.full") or get("http.url"):
        span.http_path = path_of(target if type(target) is str else text(target))
    if status := get("http.response.status_code") or get("http.status_code"):
        code = status if type(status) is int else integer(status)
        if code and 0 < code < 1000:
            span.http_status = code
            if code >= 500 or (code >= 400 and span.kind == "client"):
                span.failed = True
    if not _RARE_KEYS.isdisjoint(attributes):
        span.failed = span.failed or _marked_as_failed(attributes, span.kind)
        found = next((attributes[key] for key in _REQUEST_ID_KEYS if key in attributes), None)
        span.request_id = text(found[0] if isinstance(found, list) and found else found) or None
    return span


def _marked_as_failed(attributes: Json, kind: SpanKind) -> bool:
    get = attributes.get
    if get("error.type") or get("error") not in (None, False, "false", "False", ""):
        return True
    code = text(get("rpc.grpc.status_code") or get("grpc.status_code") or get("rpc.response.status_code")).upper()
    if code in ("", "0", "OK"):
        return False
    return kind != "server" or code in _RPC_SERVER_FAULTS


def apply_status_tags(span: Span) -> Span:
    """Move OpenTelemetry's status from the tags, where Jaeger and Zipkin carry it, to the span's own fields."""
    code = text(span.attributes.pop("otel.status_code", None)).upper()
    if code == "ERROR" or (code == "OK" and span.status == "unset"):
        span.status = "error" if code == "ERROR" else "ok"
    span.status_message = text(span.attributes.pop("otel.status_description", None)) or span.status_message
    for key in _SCOPE_TAGS:
        span.attributes.pop(key, None)
    return span


def add_spans(batches: Iterable[tuple[Iterable[Span], Json]], reading: Reading) -> None:
    """Add batches of spans, each given with its resource's attributes."""
    kinds: dict[str, list[Span]] = {}
    for spans, resource in batches:
        in_browser = resource.get("telemetry.sdk.language") == "webjs"
        kinds.setdefault("frontend_spans" if in_browser else "spans", []).extend(map(_derive, spans))
    for kind, spans in (kinds or {"spans": []}).items():
        reading.add(kind, spans)
