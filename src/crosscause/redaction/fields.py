"""Visits every piece of text in a record that could hold a secret. Ids and service names are not among them."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from crosscause.cases import records
from crosscause.redaction.names import Kind

_TEXT_FIELDS: dict[type, tuple[str, ...]] = {
    records.Journey: ("name", "error"),
    records.Step: ("title", "selector", "page_url", "error"),
    records.Request: ("url", "failure", "request_body"),
    records.ConsoleMessage: ("text", "url", "stack"),
    records.Screenshot: ("caption",),
    records.DomSnapshot: ("url", "content"),
    records.Span: ("name", "status_message", "http_path", "request_id"),
    records.SpanEvent: ("name",),
    records.Log: ("message", "request_id"),
    records.Change: ("summary", "reference"),
}


class Visit(Protocol):
    def __call__(self, text: str, name: str = "", kind: Kind | None = None, code: bool = False) -> str:
        """Given a text, the name it stands under and its kind where that is known, return what to store."""


def visit_record(record: Any, visit: Visit) -> None:
    for field in _TEXT_FIELDS.get(type(record), ()):
        if text := getattr(record, field):
            setattr(record, field, visit(text))
    if attributes := getattr(record, "attributes", None):
        record.attributes = _visit_object(attributes, "", visit)
    if visit_rest := _REST.get(type(record)):
        visit_rest(record, visit)


def _visit_value(value: Any, name: str, visit: Visit) -> Any:
    if isinstance(value, str):
        return visit(value, name)
    if type(value) is int and 100 <= value < 10**19:
        masked = visit(str(value), name)
        return int(masked) if masked.isdigit() else masked
    if isinstance(value, dict):
        return _visit_object(value, f"{name}.", visit)
    if isinstance(value, list | tuple):
        return [_visit_item(value, place, name, visit) for place in range(len(value))]
    return value


def _visit_object(members: dict[str, Any], path: str, visit: Visit) -> dict[str, Any]:
    """A member goes by its dotted path, as in a flattened log entry. A key may be a secret too."""
    if "value" in members and isinstance(name := members.get("name"), str):
        return {key: _visit_value(item, path + name if key == "value" else key, visit) for key, item in members.items()}
    return {
        visit(key): visit(item, path + key) if type(item) is str else _visit_value(item, path + key, visit)
        for key, item in members.items()
    }


def _visit_item(items: Sequence[Any], place: int, name: str, visit: Visit) -> Any:
    """Headers may be a list of pairs or, in Node's `rawHeaders`, names and values by turns."""
    item = items[place]
    if name.lower().endswith("headers"):
        if isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str):
            return [visit(item[0]), _visit_value(item[1], item[0], visit)]
        if place % 2 and name.endswith("rawHeaders"):
            name = str(items[place - 1])
    return _visit_value(item, name, visit)


def _request(request: records.Request, visit: Visit) -> None:
    request.request_headers = [(name, visit(value, name)) for name, value in request.request_headers]
    request.response_headers = [(name, visit(value, name)) for name, value in request.response_headers]
    if request.response_body:
        code = re.search("javascript|ecmascript|css", request.media_type or "") is not None
        request.response_body = visit(request.response_body, code=code)


def _journey(journey: records.Journey, visit: Visit) -> None:
    for step in journey.steps:
        visit_record(step, visit)


def _span(span: records.Span, visit: Visit) -> None:
    for event in span.events:
        visit_record(event, visit)


def _stored(item: records.StorageItem, visit: Visit) -> None:
    item.value = visit(item.value, item.name, "cookie" if item.area == "cookie" else None)


def _point(point: records.MetricPoint, visit: Visit) -> None:
    point.labels = {name: visit(value, name) for name, value in point.labels.items()}


def _flag(flag: records.FlagState, visit: Visit) -> None:
    flag.value = _visit_value(flag.value, flag.name, visit)


_REST: dict[type, Callable[[Any, Visit], None]] = {
    records.Request: _request,
    records.Journey: _journey,
    records.Span: _span,
    records.StorageItem: _stored,
    records.MetricPoint: _point,
    records.FlagState: _flag,
}
