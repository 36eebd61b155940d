"""What on a page comes nearest to a locator that matched nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rapidfuzz import fuzz

from crosscause.analysis.page.elements import CONTROLS, FIELDS, HOOK_ATTRIBUTES, Element, squashed
from crosscause.analysis.page.page import Page
from crosscause.analysis.step.locator import Locator, Part, Text
from crosscause.analysis.text.vocabulary import words

Difference = Literal[
    "none", "hidden", "frame", "index", "scope", "syntax", "spelling", "role", "label", "loose", "hook", "text"
]

_MOST_ELEMENTS = 4000
_SYNTAX = {"data", "test", "testid", "id", "class", "name", "div", "span", "has", "text", "nth", "child", "contains"}
_ROLE_OF_SELECTOR = {"button": "button", "a": "link", **{f"h{level}": "heading" for level in range(1, 7)}}


class Near(NamedTuple):
    element: Element
    difference: Difference
    """`scope`: it is outside the parent that the locator names. `syntax`: text or an id was written as a CSS tag.
    `spelling`: case, white space or exactness. `label`: the words are in another attribute.
    `loose`: a label that names no field. `hook`: an id or class."""
    has: str = ""
    """What it has in place of what was asked for."""
    likeness: float = 1.0


def likeness(one: str, other: str) -> float:
    """From 0 to 1. Shared words count, as in "Save" and "Save changes"; letters shared by chance do not."""
    one, other = one[:200].casefold(), other[:200].casefold()
    ours, theirs = (set(re.findall(r"[^\W_]+", text)) for text in (one, other))
    shared = sum(map(len, ours & theirs))
    by_words = shared / (sum(map(len, ours)) * sum(map(len, theirs))) ** 0.5 if shared > 2 else 0
    by_letters = fuzz.ratio(one, other) / 100
    return max(by_words, by_letters if by_letters >= 0.72 or shared > 2 else by_letters / 2)


def nearest(page: Page, locator: Locator, expected: Text | None = None) -> Near | None:
    """The plainest difference that explains why nothing matched. `expected` is the text that it should have."""
    # Every row has the same controls, so another row's are no twins of those of a row that is missing.
    rows = (n for n, part in enumerate(locator.parts[:-1], 1) if part.engine == "has-text" or part.body == "row")
    if any(locator.target in locator.parts[n:] and page.matching(locator.parts[:n]) == [] for n in rows):
        return None
    found = next(_same_element(page, locator), None) or _loose_label(page, locator) or _same_words(page, locator)
    if found:
        return found
    similar = [*_similar_hooks(page, locator), *_similar_words(page, locator)]
    if expected and len(expected.value) > 3 and not (locator.text or page.empty_state) and page.tree.is_html:
        saying = (element for element in page.visible if expected.matches(element.wording))
        similar += [Near(element, "hook", outline(element), 0.9) for element in saying][:1]
    return max(similar, key=lambda near: near.likeness, default=None)


def in_its_place(page: Page, usual: Page, locator: Locator) -> Near | None:
    """The element that stands where the locator's did on `usual`, the same page in a passing run."""
    old = usual.find(locator) or next((near.element for near in [_same_words(usual, locator)] if near), None)
    if old is None or (old.node in usual.tree.by_node and usual.tree.is_html) != page.tree.is_html:
        return None
    before, now = (
        [e for e in each.tree.elements[:_MOST_ELEMENTS] if e.role == old.role and e.tag == old.tag]
        for each in (usual, page)
    )
    known = {(e.wording, outline(e)) for e in before}
    fresh = [e for e in now if (e.wording, outline(e)) not in known and e.hidden <= old.hidden]
    same = [e for e in fresh if e.wording == old.wording != "" or (outline(e) == outline(old) and "=" in outline(e))]
    if len(now) == len(before):
        # Using a control often changes its classes and its neighbours', so the place of new words says more.
        reworded = [e for e, was in zip(now, before, strict=True) if e.wording != was.wording] or fresh
        same = reworded if [now.index(e) for e in reworded] == [[*before, old].index(old)] else same
    if len(same) != 1:
        return None
    if locator.text and same[0].wording != old.wording:
        return Near(same[0], "text", same[0].wording)
    is_renamed = outline(same[0]) != outline(old) and (not old.wording or likeness(same[0].wording, old.wording) >= 0.5)
    return Near(same[0], "hook", outline(same[0])) if is_renamed else None


def _matching(page: Page, *parts: Part, any_frame: bool = False) -> list[Element]:
    return page.matching(parts, any_frame) or []


def _same_element(page: Page, locator: Locator) -> Iterator[Near]:
    """Loosen one condition at a time."""
    parts, target = locator.parts, locator.target
    for element in sorted(_matching(page, *parts), key=lambda element: element.hidden):
        yield Near(element, "hidden" if element.hidden else "none")
    if not any(part.engine == "control" for part in parts):
        yield from (Near(element, "frame") for element in _matching(page, *parts, any_frame=True))
    if counted := _matching(page, *(part for part in parts if part.engine != "nth")):
        yield Near(counted[-1], "index", str(len(counted)))
    own = parts[parts.index(target) :] if target in parts else parts
    if own != parts and (locator.text or _hooks_of(target)):
        yield from (Near(e, "scope") for e in _matching(page, *own, any_frame=True) if not e.hidden)
    if target.engine == "css" and re.fullmatch(r"[\w !?'-]{4,}", target.body) and target.body not in _ROLE_OF_SELECTOR:
        named = (e for e in page.tree.elements if target.body in map(e.get, (*HOOK_ATTRIBUTES, "class")))
        saying = (e for e in page.visible if not target.body.islower() and Text(target.body).matches(e.wording))
        yield from (Near(element, "syntax", element.wording) for element in (*named, *saying))


def _hooks_of(part: Part) -> list[str]:
    return [part.text.value] if part.engine == "testid" and part.text else Locator(part.body).hooks


def wanted_role(locator: Locator) -> str | None:
    tag = re.match(r"[a-z]\w*", locator.target.body.lstrip("/")) if locator.target.engine in ("css", "xpath") else None
    return locator.role or (tag and _ROLE_OF_SELECTOR.get(tag[0]))


def _same_words(page: Page, locator: Locator) -> Near | None:
    """An element with the very words, but not in the way that the locator asks for them."""
    if not locator.text:
        return None
    role, engine, found = wanted_role(locator), locator.target.engine, []
    for wording in filter(None, map(squashed, locator.text.wordings)):
        for element in page.tree.elements[:_MOST_ELEMENTS]:
            names = (element.wording, element.own_text, element.get("placeholder"), element.get("title"))
            name = next((name for name in names if wording in squashed(name)), "")
            share = len(wording) / len(squashed(name)) if name else 0
            is_field = element.role in FIELDS
            if element.tag in ("title", "label") or share < (0.3 if element.role == role or is_field else 0.7):
                continue
            if element.hidden:
                found += [Near(element, "hidden", name, share / 4)] * (element.role == role)
            elif engine in ("label", "attr") or role in FIELDS:
                differs: Difference = "role" if role and is_field and element.role != role else "label"
                found.append(Near(element, differs, _names_of(element), share if is_field else share / 2))
            elif role and (element.role != role or locator.text.matches(name)):
                found.append(Near(element, "role", name, share if element.role in CONTROLS else share * 0.9))
            elif engine in ("css", "xpath") and locator.text.matches(name):
                # A selector that still finds other elements has not been renamed.
                is_in_use = re.search(r"[.#]\w", locator.target.body) and _matching(page, locator.target)
                found += [Near(element, "hook", outline(element), share)] * (page.tree.is_html and not is_in_use)
            else:
                own = name == element.text
                found.append(Near(element, "spelling" if own else "label", name if own else _names_of(element), share))
    return max(found, key=lambda near: (near.element.role == role, near.likeness), default=None)


def _loose_label(page: Page, locator: Locator) -> Near | None:
    if not (locator.text and (locator.target.engine == "label" or locator.role in FIELDS)):
        return None
    in_use = {element.label for element in page.tree.elements}
    labels = (e for e in page.tree.elements if e.tag == "label" and not e.hidden and e.text not in in_use)
    return next((Near(label, "loose") for label in labels if locator.text.matches(label.text)), None)


def like_markup(page: Page, locator: Locator) -> list[Element]:
    """For a locator that names markup, the three elements whose attributes share the most of its words."""
    target = locator.target
    if not page.html or target.engine not in ("css", "xpath", "testid"):
        return []
    asked = _pieces(f"{target.body} {target.text.value if target.text else ''}")
    marked = {outline(e): e for e in page.html.elements[:_MOST_ELEMENTS] if e.node.attrib and e.tag != "meta"}
    has = {element: asked & _pieces(f"{markup} {element.wording[:40]}") for markup, element in marked.items()}
    # A word that many elements have, such as `btn`, says little.
    counts = Counter(word for shared in has.values() for word in shared)
    scores = {element: sum(1 / counts[word] for word in shared) for element, shared in has.items() if shared}
    return sorted(scores, key=lambda element: (-scores[element], element.hidden))[:3]


def _pieces(markup: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}", markup)} - _SYNTAX


def _names_of(element: Element) -> str:
    names = {"label": element.label, **{name: element.get(name) for name in ("placeholder", "title", "alt")}}
    return " and ".join(f"the {kind} “{name}”" for kind, name in names.items() if name) or "no label"


def _similar_words(page: Page, locator: Locator) -> Iterator[Near]:
    role = wanted_role(locator)
    wants_field = role in FIELDS or locator.target.engine == "label" or locator.target.body == "placeholder"
    above = locator.parts[: locator.parts.index(locator.target)] if locator.target in locator.parts else []
    scopes = set(_matching(page, *above)) if above else set()
    inside = [e for e in page.visible[:_MOST_ELEMENTS] if not scopes or not scopes.isdisjoint(e.ancestors)]
    for wording in locator.text.wordings if locator.text else ():
        for element in inside:
            fits = element.role in FIELDS if wants_field else role in (None, element.role)
            name = element.get("placeholder") if locator.target.body == "placeholder" else element.wording
            if name and (fits or {role, element.role} <= CONTROLS):
                score = likeness(wording, name) * (1 if fits else 0.8)
                # A control's id keeps its old name when its label changes.
                hooks = map(element.get, HOOK_ATTRIBUTES) if fits and (role or wants_field) else ()
                if len(old := squashed(wording)) > 3 and any(squashed(hook).endswith(old) for hook in hooks):
                    score = 1
                yield from [Near(element, "text", name, score)] * (score >= (0.4 if role or wants_field else 0.55))


def _similar_hooks(page: Page, locator: Locator) -> Iterator[Near]:
    """For the first id, test id or class in the locator that the page lacks."""
    elements = page.html.elements[:_MOST_ELEMENTS] if page.html else []
    part = next((part for n, part in enumerate(locator.parts, 1) if not _matching(page, *locator.parts[:n])), Part(""))
    classes = re.findall(r"\.([\w-]{4,})", part.body) if part.engine == "css" else []
    for wanted in [*_hooks_of(part), *classes][:10]:
        attributes = ("class",) if wanted in classes else HOOK_ATTRIBUTES
        held = [(e, name, value) for e in elements for name in attributes for value in e.get(name).split()]
        same = next((name for _, name, value in held if value == wanted), None)
        if same and (same in locator.source or wanted in classes or (f"#{wanted}" in locator.source and same == "id")):
            continue
        for element, name, value in held:
            # An id that shares a word is often the container of what is missing.
            weight = 0.7 if name == "class" else 1 if value.endswith(wanted) else 0.85
            score = 1 if squashed(value) == squashed(wanted) else likeness(wanted, value) * weight
            is_a_parent = wanted not in part.body.rpartition(" ")[2] and part.engine == "css"
            if score >= (1 if is_a_parent else 0.68) and not element.hidden:
                yield Near(element, "hook", f'{name}="{value}"', score)
        about = words(wanted) - {"btn", "field"}
        for element in page.visible if about and (wanted not in classes or re.search("btn|button", wanted)) else ():
            if page.tree.is_html and element.role in CONTROLS | FIELDS and about == words(element.name):
                yield Near(element, "hook", outline(element), 0.7)
        return


def outline(element: Element) -> str:
    """Its tag with the attributes by which a test might find it."""
    others = (str(name) for name in element.node.attrib if str(name).startswith("data-"))
    names = dict.fromkeys([*HOOK_ATTRIBUTES, "type", "role", "aria-label", "class", *others])
    shown = [f' {name}="{element.get(name)[:50]}"' for name in names if element.get(name)]
    return f"<{element.tag}{''.join(shown[:3])}>"
