"""Writes a locator that matches an element."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from crosscause.analysis.page.elements import CONTROLS, FIELDS, HOOK_ATTRIBUTES, Element
from crosscause.analysis.page.page import Page
from crosscause.analysis.page.resolve import Unresolvable, resolve
from crosscause.analysis.step.locator import Part, Text


def locator_for(page: Page, element: Element, language: str | None = None) -> str | None:
    """Code that finds this element and no other in the snapshot, in the test's own language."""
    tree = page.html if page.html and element.node in page.html.by_node else page.tree
    for part in _ways_to_find(element):
        with suppress(Unresolvable):
            found = [e for e in resolve(tree, [part], any_frame=True) if e.frame is element.frame]
            if len(found) == 1 and (element in found[0].ancestors or found[0] in element.ancestors):
                frame = [Part("frame", _frame_selector(element.frame))] if element.frame else []
                return ".".join(_code(each, language == "python") for each in (*frame, part))
    return None


def _frame_selector(frame: Element) -> str:
    named = (f'iframe[{name}="{frame.get(name)}"]' for name in ("id", "name", "title") if frame.get(name))
    return next(named, "iframe")


def _ways_to_find(element: Element) -> Iterator[Part]:
    if element.role in CONTROLS | FIELDS | {"heading", "img"} and 0 < len(element.name) <= 80:
        yield from (Part("role", element.role, Text(element.name, exact)) for exact in (False, True))
    if element.get("data-testid"):
        yield Part("testid", "data-testid", Text(element.get("data-testid"), True))
    if 0 < len(element.text) <= 80 and element.role not in FIELDS:
        yield from (Part("text", text=Text(element.text, exact)) for exact in (False, True))
    yield from (Part("css", f'[{name}="{element.get(name)}"]') for name in HOOK_ATTRIBUTES if element.get(name))


def _code(part: Part, python: bool) -> str:
    def literal(text: str) -> str:
        written = json.dumps(text, ensure_ascii=False)
        return written if python else "'" + written[1:-1].replace('\\"', '"').replace("'", "\\'") + "'"

    method = {"css": "locator", "frame": "frameLocator", "testid": "getByTestId"}.get(part.engine)
    method = method or f"getBy{part.engine.title()}"
    options = {"name": literal(part.text.value)} if part.text and part.engine == "role" else {}
    if part.text and part.text.exact and part.engine != "testid":
        options["exact"] = "True" if python else "true"
    first = literal(part.text.value if part.text and part.engine != "role" else part.body)
    if python:
        method = re.sub(r"[A-Z]", lambda found: f"_{found[0].lower()}", method)
        return f"{method}({', '.join([first, *(f'{name}={value}' for name, value in options.items())])})"
    listed = ", ".join(f"{name}: {value}" for name, value in options.items())
    return f"{method}({first}{f', {{ {listed} }}' if options else ''})"
