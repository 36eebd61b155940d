"""A page's HTML or accessibility tree as elements with a role, a name and text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lxml import etree

from crosscause.analysis.step.locator import STRING, unquoted
from crosscause.cases.records import FrameSnapshot

MAX_PAGE_CHARACTERS = 2_000_000
FIELDS = frozenset({"textbox", "searchbox", "combobox", "checkbox", "radio", "spinbutton", "slider", "switch"})
TEST_IDS = ("data-testid", "data-test-id", "data-test", "data-cy", "data-qa")
HOOK_ATTRIBUTES = (*TEST_IDS, "id", "name")
CONTROLS = frozenset({"button", "link", "tab", "menuitem", "option"})
_NAMED_BY_CONTENT = CONTROLS | {"heading", "cell", "row", "columnheader", "treeitem", "tooltip", "checkbox", "radio"}
_ROLE_OF_TAG = {
    **{tag: tag for tag in ("button", "dialog", "form", "img", "main", "option", "table", "article", "iframe")},
    **{f"h{level}": "heading" for level in range(1, 7)},
    "a": "link",
    "select": "combobox",
    "textarea": "textbox",
    "nav": "navigation",
    "p": "paragraph",
    "tr": "row",
    "td": "cell",
    "th": "columnheader",
    "ul": "list",
    "ol": "list",
    "li": "listitem",
    "output": "status",
    "header": "banner",
    "footer": "contentinfo",
    "aside": "complementary",
    "progress": "progressbar",
}
_ROLE_OF_INPUT = {
    **dict.fromkeys(("submit", "button", "reset", "image", "file"), "button"),
    "checkbox": "checkbox",
    "radio": "radio",
    "search": "searchbox",
    "number": "spinbutton",
    "range": "slider",
}
_INLINE = frozenset({"span", "b", "i", "em", "strong", "a", "u", "small", "sup", "sub", "code", "mark", "font"})
_NEVER_SHOWN = frozenset({"script", "style", "title", "noscript"})
_HIDING_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_SHOWING = re.compile(
    r"\b(?:show|in|open|active|is-\w+)\b|\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)|display:"
)
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "invisible", "modal", "dropdown-menu", "collapse"})
_ARIA_LINE = re.compile(rf"( *)- '?(/?[\w-]+)(?: ({STRING}|/.*/))?((?: \[[^\]]*\])*)'?(?:: ?(.*))?")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\uf8ff\ufffe\uffff\u200b]")  # and the glyphs of icon fonts


def squashed(text: str) -> str:
    """Without case, white space and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


@dataclass(eq=False)
class Element:
    node: etree._Element
    parent: "Element | None"
    role: str
    hidden: bool
    frame: "Element | None"
    """The iframe that it is in."""
    text: str = ""
    """With that of its children."""
    own_text: str = ""
    label: str = ""
    children: list["Element"] = field(default_factory=list, repr=False)

    def get(self, attribute: str) -> str:
        return self.node.get(attribute) or ""

    @property
    def tag(self) -> str:
        return str(self.node.tag)

    @cached_property
    def name(self) -> str:
        """Its accessible name, near enough."""
        content = ""
        if self.role in _NAMED_BY_CONTENT:
            content = self.text or " ".join(self.node.xpath(".//@alt | .//@aria-label")).strip()
        return self.label or content or self.get("alt") or self.get("title") or self.get("placeholder")

    @property
    def wording(self) -> str:
        """What a person would call it."""
        return self.name or self.own_text

    @property
    def disabled(self) -> bool:
        return self.node.get("disabled") is not None or self.get("aria-disabled") == "true"

    @cached_property
    def ancestors(self) -> list["Element"]:
        """Itself first."""
        chain = [self]
        while above := chain[-1].parent:
            chain.append(above)
        return chain

    @property
    def custom_element(self) -> str:
        """The tag of the nearest custom element around it, which often starts with its owner's name."""
        return next((element.tag for element in self.ancestors if "-" in element.tag), "")


class Tree:
    def __init__(self, root: etree._Element, is_html: bool, seen: str | None = None) -> None:
        """`seen` is all the text that was visible, squashed, if that is known."""
        self.root, self.is_html = root, is_html
        self.by_node: dict[etree._Element, Element] = {}
        for node in root.iter(etree.Element):
            above = node.getparent()
            parent = None if above is None else self.by_node[above]
            frame = parent and (parent if parent.role == "iframe" else parent.frame)
            hidden = bool(parent and parent.hidden) or _hides(node, guess=seen is None)
            self.by_node[node] = element = Element(node, parent, _role(node), hidden, frame)
            if parent:
                parent.children.append(element)
        self.elements = list(self.by_node.values())
        self._read_texts(seen)
        for element in self.elements:
            element.hidden |= bool(element.parent and element.parent.hidden)
        self._read_labels()

    def _read_texts(self, seen: str | None) -> None:
        raw: dict[Element, str] = {}
        for element in reversed(self.elements):
            node = element.node
            own = node.text or (element.get("value") if element.tag == "input" and element.role == "button" else "")
            whole, pieces = [own], [own, *(child.node.tail or "" for child in element.children)]
            if seen is not None and element.frame is None and element.tag != "option":
                inner_hidden = [child.hidden for child in element.children if child.text]
                unseen = [squashed(piece) not in seen for piece in pieces if squashed(piece)] or inner_hidden
                element.hidden = element.hidden or (bool(unseen) and all(unseen))
            for child in element.children:
                inner, tail = raw.pop(child), child.node.tail or ""
                shown = child.role != "iframe" and (element.hidden or not child.hidden)
                whole += [(inner if child.tag in _INLINE else f" {inner} ") * shown, tail]
            raw[element] = "".join(whole)
            element.text = " ".join(raw[element].split())
            element.own_text = element.text if "".join(pieces).strip() else ""

    def _read_labels(self) -> None:
        by_id = {element.get("id"): element for element in self.elements if element.get("id")}
        for element in self.elements:
            named = " ".join(by_id[key].text for key in element.get("aria-labelledby").split() if key in by_id)
            element.label = named or " ".join(element.get("aria-label").split()) or element.label
            if element.tag == "label":
                inside = (self.by_node[node] for node in element.node.iter("input", "select", "textarea"))
                if control := by_id.get(element.get("for")) or next(inside, None):
                    control.label = control.label or element.text

    @classmethod
    def of_html(cls, html: str, frames: Sequence[FrameSnapshot] = (), seen: str | None = None) -> "Tree":
        root = _parsed(html)
        holders, waiting = list(root.iter("iframe", "frame")), {str(n): frame for n, frame in enumerate(frames)}
        for holder in holders:
            if frame := waiting.pop(holder.get("data-frame", ""), None):
                holder.append(inner := _parsed(frame.content))
                holders += inner.iter("iframe", "frame")
        return cls(root, is_html=True, seen=seen)

    @classmethod
    def of_aria(cls, yaml: str) -> "Tree":
        """From lines such as `- button "Pay" [disabled]: text`. A YAML parser would refuse a snapshot that was cut."""
        root = etree.Element("body")
        open_nodes = [(-1, root)]
        lines = _NOT_XML.sub("", yaml[:MAX_PAGE_CHARACTERS]).splitlines()
        for found in filter(None, map(_ARIA_LINE.fullmatch, lines)):
            indent, role, text = min(len(found[1]), 400), found[2], unquoted(found[5] or "")
            while open_nodes[-1][0] >= indent:
                open_nodes.pop()
            if role.startswith("/"):
                open_nodes[-1][1].set("href" if role == "/url" else "placeholder", text)
                continue
            node = etree.SubElement(open_nodes[-1][1], "div", {"role": role, "aria-label": unquoted(found[3] or "")})
            for name, value in re.findall(r"\[(level|disabled|checked)=?([^\]]*)\]", found[4]):
                node.set(name, value)
            if role in FIELDS:
                node.set("value", text)
            else:
                node.text = text or (node.get("aria-label") if found[5] is None and role != "img" else None)
            open_nodes.append((indent, node))
        return cls(root, is_html=False)


def _parsed(html: str) -> etree._Element:
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, encoding="utf-8")
    root = etree.fromstring(_NOT_XML.sub("", html[:MAX_PAGE_CHARACTERS]).encode() or b" ", parser)
    if root is None:
        return etree.Element("html")
    for table in root.findall(".//table[tr]"):  # A browser puts bare rows into a <tbody>.
        etree.SubElement(table, "tbody").extend(table.findall("tr"))
    return root


def _role(node: etree._Element) -> str:
    if declared := node.get("role", "").split():
        return declared[0]
    if node.tag == "input":
        return _ROLE_OF_INPUT.get(node.get("type", "").lower(), "textbox")
    if node.tag == "a" and node.get("href") is None:
        return "generic"
    return _ROLE_OF_TAG.get("iframe" if node.tag == "frame" else str(node.tag), "generic")


def _hides(node: etree._Element, guess: bool) -> bool:
    """Style sheets are not applied, so beyond the markup's own means it can only `guess` from common classes."""
    classes, style = node.get("class", ""), node.get("style", "")
    if node.tag in _NEVER_SHOWN or node.get("hidden") is not None or node.get("type") == "hidden":
        return True
    if _HIDING_STYLE.search(style) or (node.tag == "dialog" and node.get("open") is None):
        return True
    # A closed dialog shares words, such as "Close", with whatever is open.
    hiding = _HIDING_CLASSES.intersection(classes.split() if guess or "modal fade" in classes else ())
    if hiding == {"modal"} and "fade" not in classes:
        return node.get("aria-hidden") == "true"
    return bool(hiding) and not _SHOWING.search(f"{classes} {style}")
