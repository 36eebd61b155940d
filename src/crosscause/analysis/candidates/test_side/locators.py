"""The locator matches too much, nothing, or something that cannot be used."""

import re

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.candidates.test_side.scene import Scene, Verdict
from crosscause.analysis.chain import Link, link
from crosscause.analysis.page import Element
from crosscause.analysis.page.elements import CONTROLS, FIELDS
from crosscause.analysis.page.nearest import Near, in_its_place, nearest, outline, wanted_role
from crosscause.analysis.page.page import BAD_NEWS
from crosscause.analysis.step import Locator
from crosscause.analysis.text.phrasing import excerpt, listed, quoted
from crosscause.analysis.text.shown_values import numbers_in

_DISMISSIBLE = re.compile(
    r"(?i)cookie|consent|gdpr|onetrust|tour|onboard|welcome|newsletter|banner|popup|promo|advert|\bads?\b|aswift"
    r"|google_ads|joyride|intro"
)
_BUSY = re.compile(r"(?i)load|spinner|busy|progress|error")
_NEGATIVE = re.compile(r"(?i)\b(?:no|not|empty|out of|sold out|loading|undefined|null|nan)\b")


def could_replace(wanted: str, shown: str) -> bool:
    """Other numbers, or bad news, are a change in what the app does and not in how it says it."""
    worse = any(sign.search(shown) and not sign.search(wanted) for sign in (BAD_NEWS, _NEGATIVE))
    return bool(shown) and not worse and numbers_in(wanted) == numbers_in(shown)


def ambiguous(scene: Scene) -> Candidate | None:
    step = scene.step
    if not step.ambiguous:
        return None
    offers = [f"`{excerpt(code)}`" for _, code in step.matches if code]
    return scene.candidate(
        "test_fault",
        f"The locator {scene.locator_code} is ambiguous: it resolved to {step.ambiguous} elements, a strict mode "
        "violation.",
        f"Narrow it to the element that is meant{scene.code_place}"
        + (f": {' or '.join(offers[:3])}." if offers else "."),
        set(),
        *(link(f"It matches `{excerpt(html, 200)}`.", step.record.id) for html, _ in step.matches[:3]),
    )


def covered(scene: Scene) -> Candidate | None:
    cover, page = scene.step.covered_by, scene.page
    if not cover or "vite-error-overlay" in cover or (page and page.kind == "dev_overlay"):
        return None
    dialogs = [notice.text for notice in page.notices if notice.kind == "dialog"] if page else []
    troubled = _BUSY.search(cover) or (page and (page.errors or page.kind == "sign_in"))
    return scene.candidate(
        "test_fault",
        f"The test does not clear what covers {scene.locator_code}: `{excerpt(cover, 200)}` intercepts pointer events.",
        "Close it first, or let `page.addLocatorHandler` close it whenever it appears.",
        holding(
            in_the_way=True, telling_words=_DISMISSIBLE.search(" ".join([cover, *dialogs])), page_troubled=troubled
        ),
        *(scene.on_page(f"A dialog is open: {quoted(text, 240)}.") for text in dialogs[-1:]),
    )


def unusable(scene: Scene) -> Candidate | None:
    """The element is there, but hidden, disabled or moving."""
    step, page = scene.step, scene.page
    matches = (page and scene.locator and page.resolve(scene.locator)) or []
    if "did not find some options" in step.error:
        options = [quoted(option.text, 40) for element in matches[:1] for option in element.children if option.text]
        summary = (
            f"{scene.locator_code} has no option {quoted(step.record.value or '', 60)}: it offers "
            f"{listed(options, 10) or 'none'}."
        )
        features = {"twin_on_page" if len(options) > 1 else "element_absent", *scene.circumstances}
        return scene.candidate("test_fault", summary, "Choose an option that the list has.", features)
    if not step.obstacle or step.negated:
        return None
    state = {"not visible": "hidden (not visible)", "not enabled": "disabled (not enabled)"}.get(
        step.obstacle, step.obstacle
    )
    remedy, features = "Do first what makes it usable, such as opening its menu or filling in its form.", {"in_the_way"}
    viewport = scene.journey.viewport
    narrow = f" at a width of {viewport[0]} px" if viewport and viewport[0] < 800 and "enabled" not in state else ""
    all_parts = scene.locator and Locator(re.sub(r" >> nth=\d+$|\.first(\(\))?$", "", scene.locator.source))
    others = [e for e in (page and all_parts and page.resolve(all_parts)) or () if not e.hidden and e not in matches]
    if narrow:
        remedy, features = (
            "Follow the narrow layout in this project, such as by opening its menu first.",
            {"in_the_way", "telling_words"},
        )
    elif others and "hidden" in state:
        remedy, features = scene.use(others[0], "Filter the locator with `visible: true`."), {"twin_on_page"}
    found = [link(f"It is `{excerpt(step.resolved_to, 240)}`.", step.record.id)] if step.resolved_to else []
    summary = f"The element that {scene.locator_code} finds is {state}{narrow} when the test needs it."
    return scene.candidate("test_fault", summary, remedy, features | scene.circumstances, *found)


def _described(element: Element) -> str:
    kind = element.role if element.role not in ("generic", "text", "paragraph") else "text"
    return (
        f"the {kind} {quoted(element.wording or element.text, 100)}"
        if element.wording or element.text
        else f"`{outline(element)}`"
    )


def _was_used(scene: Scene, element: Element) -> bool:
    """What the test has already acted on is no new name for what it looks for next."""
    used = (
        scene.page.resolve(Locator(step.selector))
        for step in scene.before[-8:]
        if step.selector and scene.page and step.kind != "other"
    )
    return any(
        found and len(found) == 1 and (found[0] in element.ancestors[:3] or element in found[0].ancestors[:2])
        for found in used
    )


def _nearest(scene: Scene) -> tuple[Near | None, bool]:
    """And whether the passing run shows that it is the same element."""
    page, locator, usual = scene.page, scene.locator, scene.incident.usual_page
    if not (page and locator and scene.lacks_element):
        return None, False
    if usual and (same := in_its_place(page, usual, locator)):
        return same, True
    near = nearest(page, locator, scene.step.expected_text)
    if near and near.difference in ("text", "hook", "role", "label") and _was_used(scene, near.element):
        return None, False
    if near and usual and near.difference == "text" and any(e.wording == near.has for e in usual.visible):
        return None, False  # It stood beside the wanted element, so it has not replaced it.
    return near, False


def twin(scene: Scene) -> Candidate | None:
    near, is_same = _nearest(scene)
    if near is None or near.difference == "none" or scene.locator is None:
        return None
    wanted, it = (scene.locator.text.value if scene.locator.text else ""), _described(near.element)
    if near.difference == "text" and not could_replace(wanted, near.has):
        return None
    reasons = {
        "hidden": f"{it} is on the page, but hidden",
        "frame": f"{it} is inside an iframe, where the locator does not look",
        "index": f"the page has only {near.has} such elements",
        "scope": f"{it} is on the page, but not inside the parent that the locator names",
        "syntax": f"it is read as a CSS tag name, and the page has {it}",
        "spelling": f"the page spells it {quoted(near.has, 100)}",
        "role": f"{it} is there, with the role `{near.element.role}`",
        "label": f"the page has {it}, but not under that kind of name",
        "hook": f"the page has `{excerpt(near.has, 120)}` instead, on {it}",
        "text": f"the page has {it} instead",
    }
    verdict: Verdict = "stale_test" if near.difference in ("text", "hook", "spelling") else "test_fault"
    weak = near.difference in ("hidden", "index", "scope") or (near.likeness < 0.5 and not is_same)
    close = not weak and (is_same or near.likeness >= 0.75)
    remedy = scene.use(near.element, f"Update the locator{scene.code_place}.")
    return scene.candidate(
        verdict if not weak else "test_fault",
        f"Nothing matches {scene.locator_code}: {reasons[near.difference]}.",
        "Do first what shows it, such as opening its menu." if near.difference == "hidden" else remedy,
        holding(element_absent=weak, twin_on_page=not weak, close_twin=close, same_element=is_same)
        | scene.circumstances,
        scene.on_page(f"The nearest element is {it}."),
        *([] if close else _alternatives(scene)),
    )


def _kin(scene: Scene) -> tuple[str, list[Element]]:
    """The elements of the sort that the locator asks for."""
    locator, visible = scene.locator, scene.page.visible if scene.page else []
    role = locator and wanted_role(locator)
    if role in FIELDS or scene.step.method in ("fill", "type", "selectOption", "check"):
        return "field", [element for element in visible if element.role in FIELDS]
    if role in CONTROLS | {"heading"}:
        return str(role), [element for element in visible if element.role == role]
    roles = CONTROLS if scene.step.record.kind == "action" else {"heading"}
    return "control" if roles is CONTROLS else "heading", [element for element in visible if element.role in roles]


def _alternatives(scene: Scene) -> list[Link]:
    page, (sort, kin) = scene.page, _kin(scene)
    if page is None:
        return []
    names = list(dict.fromkeys(quoted(element.wording, 50) for element in kin))
    links = [scene.on_page(f"Its {sort}s are {listed(names, 10)}.")] if names else []
    if unnamed := sum(e.role == sort and not e.name and not e.hidden for e in page.tree.elements):
        links.append(scene.on_page(f"{unnamed} more have no accessible name, as a bare icon has none."))
    ids = list(dict.fromkeys(e.get("data-testid") for e in page.tree.elements if e.get("data-testid")))
    if scene.locator and "testid" in scene.locator.source.lower():
        links.append(
            scene.on_page(f"Its test ids are {excerpt(listed(ids, 10), 300)}." if ids else "It has no test ids at all.")
        )
    return links + scene.page_text(400)


def absent(scene: Scene) -> Candidate | None:
    if not scene.lacks_element:
        return None
    page, (sort, kin) = scene.page, _kin(scene)
    if page and scene.url in ("about:blank", "") and page.kind == "blank" and not scene.opened:
        summary = f"The test looks for {scene.locator_code} on about:blank: it never opened a page."
        return scene.candidate("test_fault", summary, "Call `goto` first, on the same `page`.", {"wrong_page"})
    names = list(dict.fromkeys(quoted(element.wording, 60) for element in kin))
    shows = f", whose {sort}{'s are' if len(names) > 1 else ' is'} {listed(names)}" if names else ""
    if page and page.loading:
        shows = f", which still says {quoted(page.loading, 60)}"
    elif page and page.text and (not names or len(page.text) < 100):
        shows = f", which reads {quoted(page.text, 120)}"
    remedy = (
        f"Compare the locator{scene.code_place} with the page. If the element should be there, the app no longer "
        "draws it."
    )
    if len(kin) == 1 and scene.locator and scene.locator.role:
        remedy = scene.use(kin[0], remedy).replace("Use", f"If the page's one {sort} is meant, use", 1)
    return scene.candidate(
        "test_fault",
        f"The test looks for {scene.locator_code}, but there is no such element on {scene.where}{shows}.",
        remedy,
        holding(element_absent=True, page_troubled=page and page.loading) | scene.circumstances,
        *scene.aftermath(),
        *_alternatives(scene),
    )
