"""Visits every text in a record. A new field is visited too, unless it is a `Literal` or is listed in `_IDS`."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, Protocol

from msgspec import Struct, inspect

from crosscause.cases import records
from crosscause.redaction.names import Kind

Where = Literal["text", "page", "sent", "script", "source"]
"""What a user typed turns up in a `page` or a step, and in what the page `sent` or logged.

A `script` came to the browser, and `source` is a team's own code.
"""

_IDS = {"id", "trace_id", "span_id", "parent_id", "links", "service", "media_type", "origin", "Screenshot.file"}
_WHERE: dict[str, Where] = {
    "Journey.source": "source",
    **dict.fromkeys(("Journey.error", "Step.title", "Step.error", "Step.value"), "page"),
    **dict.fromkeys(("DomSnapshot.content", "FrameSnapshot.content"), "page"),
    **dict.fromkeys(("Request.request_body", "ConsoleMessage.text", "SocketMessage.text"), "sent"),
}
_WITHOUT_TEXT = (inspect.IntType, inspect.FloatType, inspect.BoolType, inspect.LiteralType, inspect.NoneType)
_SCRIPT = re.compile("javascript|ecmascript|css")


class TextVisitor(Protocol):
    def __call__(self, text: str, name: str = "", kind: Kind | None = None, where: Where = "text") -> str:
        """Given a text, the name it stands under and its kind where that is known, return what to store."""


@cache
def _text_fields(record: type[Struct]) -> list[tuple[str, Where]]:
    info = inspect.type_info(record)
    assert isinstance(info, inspect.StructType)
    named = {
        field.name: f"{record.__name__}.{field.name}"
        for field in info.fields
        if not all(isinstance(part, _WITHOUT_TEXT) for part in getattr(field.type, "types", [field.type]))
    }
    return [(name, _WHERE.get(full, "text")) for name, full in named.items() if not {name, full} & _IDS]


def visit_record(record: Any, visit: TextVisitor) -> None:
    record_type: type = type(record)
    for field, where in _text_fields(record_type):
        if not (value := getattr(record, field)):
            continue
        if field == "response_body" and _SCRIPT.search(record.media_type or ""):
            value = visit(value, "", None, "script")
        elif field == "value" and isinstance(record, records.StorageItem):
            value = visit(value, record.name, "cookie" if record.area == "cookie" else None)
        elif field == "value" and isinstance(record, records.FlagState):
            value = visit_value(value, record.name, visit)
        elif isinstance(value, str):
            value = visit(value, "", None, where)
        else:
            value = visit_value(value, field if field.endswith("headers") else "", visit)
        setattr(record, field, value)


def visit_value(value: Any, name: str, visit: TextVisitor) -> Any:
    """A changed copy of JSON-like data. Records inside it are changed in place."""
    if isinstance(value, str):
        return visit(value, name)
    if type(value) is int and 100 <= value < 10**19:
        masked = visit(str(value), name)
        return int(masked) if masked.isdigit() else masked
    if isinstance(value, dict):
        return _visit_object(value, name and f"{name}.", visit)
    if isinstance(value, list | tuple):
        return type(value)(_visit_item(value, place, name, visit) for place in range(len(value)))
    if isinstance(value, Struct):
        visit_record(value, visit)
    return value


def _visit_object(members: dict[str, Any], path: str, visit: TextVisitor) -> dict[str, Any]:
    """Visit each key, and each member under its dotted path, as in a flattened log entry."""
    if "value" in members and isinstance(name := members.get("name"), str):
        return {key: visit_value(item, path + name if key == "value" else key, visit) for key, item in members.items()}
    return {
        visit(key): visit(item, path + key) if type(item) is str else visit_value(item, path + key, visit)
        for key, item in members.items()
    }


def _visit_item(items: Sequence[Any], place: int, name: str, visit: TextVisitor) -> Any:
    """Visit one item. Headers go by their names, whether in pairs or, in Node's `rawHeaders`, by turns."""
    item = items[place]
    if name.lower().endswith("headers"):
        if isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str):
            pair = [visit(item[0]), visit_value(item[1], item[0], visit)]
            return pair if isinstance(item, list) else tuple(pair)
        if place % 2 and name.endswith("rawHeaders"):
            name = str(items[place - 1])
    return visit_value(item, name, visit)
