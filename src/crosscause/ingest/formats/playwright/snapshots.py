"""DOM snapshots as HTML. A snapshot is a tree of lists that points back at unchanged parts of earlier ones."""

import html
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from crosscause.cases.records import DomSnapshot, FrameSnapshot
from crosscause.ingest.limits import MAX_BODY_BYTES
from crosscause.ingest.values import Json, mapping, number, text

_LEFT_OUT = {"script", "style", "base"}
_DRAWING = {"path", "defs", "use", "circle", "rect", "line", "polyline", "polygon", "ellipse"}
_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_LIVE_ATTRIBUTES = {
    "__playwright_value_": "value",
    "__playwright_checked_": "checked",
    "__playwright_dialog_open_": "open",
}
_MOST_FRAMES = 20
_MOST_NODES = 500_000


class Frame:
    """The snapshots of one frame, in the order in which they were taken."""

    def __init__(self) -> None:
        self.snapshots: list[Json] = []
        self._nodes: dict[int, list[Any]] = {}

    def render(self, index: int, iframes: list[str]) -> str:
        """Without scripts, styles and drawings. The id of each iframe in it is appended to `iframes`.

        It stops at a size limit, since references can repeat without end."""
        parts: list[str] = []
        size = 0
        pending: list[tuple[Any, int] | str] = [(self.snapshots[index].get("html"), index)]
        for _ in range(_MOST_NODES):
            if not pending or size > MAX_BODY_BYTES:
                break
            item = pending.pop()
            part = item if isinstance(item, str) else self._open(*item, pending, iframes)
            parts.append(part)
            size += len(part)
        return "".join(parts)

    def _open(self, node: Any, index: int, pending: list[tuple[Any, int] | str], iframes: list[str]) -> str:
        if isinstance(node, str):
            return html.escape(node, quote=False) if node.strip() else " " * bool(node)
        match node:
            case [[int(back), int(position)], *_] if 0 < back <= index:  # a reference to a node of an earlier snapshot
                if 0 <= position < len(earlier := self._numbered(index - back)):
                    pending.append((earlier[position], index - back))
        if not _is_element(node) or (tag := node[0].lower()) in _LEFT_OUT:
            return ""
        attributes = attributes_of(node)
        if tag in _DRAWING:
            attributes = {
                name: value for name, value in attributes.items() if name.startswith(("id", "class", "data-"))
            }
            if not attributes:
                return ""
        if tag in ("iframe", "frame") and attributes.get("src", "").startswith("/snapshot/"):
            attributes["data-frame"] = str(len(iframes))
            iframes.append(attributes.pop("src").removeprefix("/snapshot/"))
        if tag not in _VOID:
            pending.append(f"</{tag}>")
        pending.extend((child, index) for child in reversed(node[2:]))
        shown = "".join(f' {name}="{html.escape(value)}"' for name, value in attributes.items())
        return f"<{tag}{shown}>"

    def _numbered(self, index: int) -> list[Any]:
        if index not in self._nodes:
            self._nodes[index] = list(nodes_of(self.snapshots[index]))
        return self._nodes[index]


def render_page(frames: Mapping[str, Frame], main: Frame, index: int) -> DomSnapshot:
    """One snapshot of a main frame, with each of its iframes as it last was by the end of the same call."""
    snapshot, iframes = main.snapshots[index], list[str]()
    content = main.render(index, iframes)
    page = DomSnapshot(url=text(snapshot.get("frameUrl")) or None, format="html", content=content)
    for frame_id in islice(iframes, _MOST_FRAMES):  # The list grows as nested iframes are found.
        frame = frames.get(frame_id, Frame())
        known = [
            place
            for place, other in enumerate(frame.snapshots)
            if other.get("callId") == snapshot.get("callId")
            or (number(other.get("timestamp")) or 0) <= (number(snapshot.get("timestamp")) or 0)
        ]
        url = text(frame.snapshots[known[-1]].get("frameUrl")) if known else None
        page.frames.append(FrameSnapshot(url=url, content=frame.render(known[-1], iframes) if known else ""))
    return page


def nodes_of(snapshot: Json) -> Iterator[Any]:
    """A snapshot's own nodes, children before their parent, which is how references count them."""
    pending: list[tuple[Any, bool]] = [(snapshot.get("html"), False)]
    while pending:
        node, entered = pending.pop()
        if entered or isinstance(node, str):
            yield node
        elif _is_element(node):
            pending.append((node, True))
            pending.extend((child, False) for child in reversed(node[2:]))


def typed_passwords(snapshots: list[Json]) -> Iterator[str]:
    """What stood in a password field at any time, whatever the test called that field."""
    for node in (node for snapshot in snapshots for node in nodes_of(snapshot) if node[:1] == ["INPUT"]):
        attributes = attributes_of(node)
        if attributes.get("type", "").lower() == "password" and attributes.get("value"):
            yield attributes["value"]


def attributes_of(element: list[Any]) -> dict[str, str]:
    """With what the user typed or ticked in place of what the markup said."""
    stored = mapping(element[1]) if len(element) > 1 else {}
    shown = {name: text(value) for name, value in stored.items() if not name.startswith("__playwright")}
    shown |= {name: text(stored[live]) for live, name in _LIVE_ATTRIBUTES.items() if live in stored}
    if shown.get("checked") == "false":
        del shown["checked"]
    return {name: "data:…" if value.startswith("data:") else value for name, value in shown.items()}


def _is_element(node: Any) -> bool:
    return isinstance(node, list) and bool(node) and isinstance(node[0], str)
