"""Finds the elements that a locator matches in a snapshot, by Playwright's rules."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from cssselect import HTMLTranslator, SelectorError
from lxml import etree

from crosscause.analysis.page.elements import Element, Tree
from crosscause.analysis.step.locator import Locator, Part, Text

_FILTERS = ("nth", "visible", "has-text", "has-not-text", "has", "has-not", "and", "or", "control")


class Unresolvable(Exception):
    """The snapshot cannot answer: the selector is of an unknown kind, or needs HTML that was not recorded."""


class _Css(HTMLTranslator):
    """CSS with Playwright's own pseudo-classes."""

    def xpath_has_text_function(self, xpath: Any, function: Any) -> Any:
        return xpath.add_condition(f"says({self.xpath_literal(str(function.arguments[0].value))})")

    xpath_text_function = xpath_text_is_function = xpath_has_text_function

    def xpath_visible_pseudo(self, xpath: Any) -> Any:
        return xpath.add_condition("visible()")


def resolve(tree: Tree, parts: Sequence[Part], any_frame: bool = False) -> list[Element]:
    """In document order. Hidden elements match too, except by role. Raises `Unresolvable`."""
    found, frames = tree.elements[:1], {None}
    for part in parts:
        if part.engine == "control":
            if not all(element.children for element in found):
                raise Unresolvable
            frames = set(found)  # type: ignore[arg-type]
        elif part.engine in _FILTERS:
            found = _filtered(tree, found, part)
        elif found:
            found = [element for element in _inside(tree, found, part) if any_frame or element.frame in frames]
    return found


def _filtered(tree: Tree, found: list[Element], part: Part) -> list[Element]:
    if part.engine == "nth":
        return found[int(part.body) :][:1] if re.fullmatch(r"-?\d{1,9}", part.body) else found
    if part.engine == "visible":
        return [element for element in found if element.hidden == (part.body == "false")]
    if part.text:
        return [element for element in found if part.text.matches(element.text) == (part.engine == "has-text")]
    others = resolve(tree, Locator(part.body).parts)
    if part.engine == "or":
        return list(dict.fromkeys([*found, *others]))
    kept = set(others) if part.engine == "and" else {above for other in others for above in other.ancestors[1:]}
    return [element for element in found if (element in kept) != (part.engine == "has-not")]


def _inside(tree: Tree, scopes: list[Element], part: Part) -> list[Element]:
    if part.engine in ("css", "xpath"):
        return _by_path(tree, scopes, part)
    within, matches = set(scopes), _test_for(tree, part)
    return [element for element in tree.elements if matches(element) and not within.isdisjoint(element.ancestors)]


def _test_for(tree: Tree, part: Part) -> Callable[[Element], bool]:
    text = part.text or Text("")
    if part.engine == "role":
        return lambda element: (
            element.role == part.body
            and not element.hidden
            and text.matches(element.name)
            and part.level in (None, element.get("level") or element.get("aria-level") or element.tag[1:])
        )
    if part.engine == "text":  # The smallest element that holds the text.
        return lambda element: (
            element.tag not in ("head", "title", "script", "style", "noscript")
            and text.matches(element.text)
            and not any(text.matches(child.text) for child in element.children)
        )
    if part.engine == "label":
        return lambda element: bool(element.label) and text.matches(element.label)
    if part.engine in ("attr", "testid") and tree.is_html:
        return lambda element: bool(element.get(part.body)) and text.matches(element.get(part.body))
    if part.engine == "attr":
        return lambda element: text.matches(element.get(part.body) or element.label)
    raise Unresolvable


def _by_path(tree: Tree, scopes: list[Element], part: Part) -> list[Element]:
    if not tree.is_html:
        raise Unresolvable
    functions: Any = {
        (None, "says"): lambda context, text: Text(text).matches(tree.by_node[context.context_node].text),
        (None, "visible"): lambda context: not tree.by_node[context.context_node].hidden,
    }
    try:
        if part.engine == "css":
            path = _Css().css_to_xpath(part.body, prefix="descendant-or-self::" if not scopes[0].parent else ".//")
        else:
            path = f".{part.body}" if part.body.startswith("/") and scopes[0].parent else part.body
        query = etree.XPath(path, extensions=functions, regexp=False)
        nodes = {node for scope in scopes[:200] for node in query(scope.node)}
    except (SelectorError, etree.XPathError, ValueError, TypeError, IndexError, RecursionError):
        raise Unresolvable from None
    return [element for element in tree.elements if element.node in nodes]
