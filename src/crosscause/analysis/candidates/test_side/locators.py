"""The locator matches too much, nothing, or something that cannot be used."""

import re

from crosscause.analysis.candidates.candidate import GUESSES, Candidate, holding
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene
from crosscause.analysis.chain import Cited, link
from crosscause.analysis.observations import NO_REPLY
from crosscause.analysis.observed.exchange import place_of
from crosscause.analysis.page import Element, Page
from crosscause.analysis.page.elements import CONTROLS, FIELDS, TEST_IDS
from crosscause.analysis.page.nearest import Near, in_its_place, like_markup, likeness, outline, wanted_role
from crosscause.analysis.page.page import BAD_NEWS
from crosscause.analysis.page.suggest import locator_for
from crosscause.analysis.step import Locator
from crosscause.analysis.step.failed_step import SERVERS_WORDS
from crosscause.analysis.text.payloads import NO_VALUE, numbers_in
from crosscause.analysis.text.phrasing import first_line, listed, quoted
from crosscause.clipping import clip

_DISMISSIBLE = re.compile(
    r"(?i)cookie|consent|gdpr|onetrust|tour|onboard|welcome|newsletter|banner|popup|promo|advert|\bads?\b|aswift"
    r"|joyride"
)
_BUSY = re.compile(r"(?i)load|spinner|busy|progress|error|disabled|read-?only|locked|nextjs|dev-\w*.?overlay")
_NEGATIVE = re.compile(r"(?i)\b(?:no|not|nothing|empty|out of|sold out|loading|undefined|null|nan)\b")
_DIFFERENCES = {
    "hidden": "{it} is on the page, but is hidden (not visible)",
    "frame": "{it} is inside an iframe, where the locator does not look",
    "index": "the page has only {has} such elements",
    "scope": "{it} is on the page, but not inside the parent that the locator names",
    "syntax": "it is read as a CSS tag name, and the page has {it}",
    "spelling": "the page spells it “{has}”",
    "role": "the page has {it}, which has another {trait}",
    "label": "the page has {it}, with {has}",
    "loose": "the page has {it}, but that label is not associated with a field, by `for` or by holding it",
    "hook": "the page has `{has}` instead, on {it}",
    "text": "the page has {it} instead",
}
_REMEDIES = {
    "hidden": "Do first what shows it, such as opening its menu.",
    "loose": "Give the label a `for` attribute in the app, or find the field in another way.",
}
_UNUSABLE = {
    r"<option\b": "Choose it with `selectOption` on its <select>.",
    r"<input[^>]* readonly[ />]": "It is read-only: use the control that fills it, such as a date picker.",
    r'<input (?!.*disabled)[^>]*type="(checkbox|radio|file)"': "If it is hidden by design, act on its label.",
}


def could_replace(wanted: str, shown: str) -> bool:
    """Other numbers, or bad news that comes or goes, are a change in what the app does and not in how it says it."""
    now, before = ({sign for sign in (BAD_NEWS, _NEGATIVE) if sign.search(text)} for text in (shown, wanted))
    turned = now - before or (before and not now) or "{{" in shown
    return bool(shown.strip()) and not turned and numbers_in(wanted) == numbers_in(shown)


def _use(scene: Scene, element: Element) -> str | None:
    code = locator_for(scene.page, element, scene.journey.language) if scene.page else None
    return code and f"use `{code}`{scene.at}."


def ambiguous(scene: Scene) -> Candidate | None:
    step = scene.step
    if not step.ambiguous:
        return None
    found = f"it resolved to {step.ambiguous} elements, a strict mode violation"
    offers = " or ".join(f"`{clip(code)}`" for _, code in step.matches[:3] if code)
    remedy = f"Narrow it to the element that is meant{scene.at}{offers and ': '}{offers}."
    matches = (link(f"It matches `{clip(html, 200)}`.", step.record.id) for html, _ in step.matches[:3])
    # Where the same locator was unique in the passing run, the app may have drawn something twice.
    grounds: Grounds = "close_twin" if scene.incident.usual_step else "plain_fact"
    since = (said for said in scene.run.evidence.console if (said.time_ns or 0) >= scene.incident.start_ns)
    since = (said for said in since if not NO_REPLY.search(first_line(said.text)))
    if step.action and any(said.uncaught or re.match(r"\w*Error: ", said.text) for said in since):
        grounds = "plausible"  # The page may have stayed on the view that the last action was to close.
    return scene.test_fault(grounds, f"The locator {scene.locator_code} is ambiguous: {found}.", remedy, *matches)


def covered(scene: Scene) -> Candidate | None:
    cover = clip(scene.step.covered_by or "", 200)
    if not cover or scene.kind == "error_page":
        return None
    dialogs = [notice.text for notice in scene.page.notices if notice.kind == "dialog"] if scene.page else []
    summary = f"The test does not clear what covers {scene.locator_code}: `{cover}` intercepts pointer events."
    remedy = "Close it first, or let `page.addLocatorHandler` close it whenever it appears."
    harmless = _DISMISSIBLE.search(" ".join([cover, *dialogs]))
    left_open = dialogs and scene.actions and scene.actions[-1].method in ("fill", "selectOption", "check")
    troubled = not harmless and (_BUSY.search(cover) or scene.kind == "sign_in")
    guess: Grounds = "unexplained" if troubled else "element_blocked"
    grounds: Grounds = "stated" if harmless else "explained" if left_open and not troubled else guess
    shown = (scene.on_page(f"A dialog is open: {quoted(text, 240)}.") for text in dialogs[-1:])
    return scene.test_fault(grounds, summary, remedy, *shown)


def unusable(scene: Scene) -> Candidate | None:
    """The element is there, but hidden, disabled or moving, or it lacks the option."""
    step, page = scene.step, scene.page
    element = page.find(scene.locator) if page else None
    if "did not find some options" in step.error and step.record.value:
        options = [quoted(option.text, 40) for option in (element.children if element else ()) if option.text]
        wanted = quoted(step.record.value or "", 60)
        summary = f"{scene.locator_code} has no option {wanted}: it offers {listed(options, 10) or 'none'}."
        return scene.test_fault("plausible" if options[1:] else "unexplained", summary, "Choose an option that it has.")
    if not step.obstacle or step.negated or scene.locator is None or scene.kind == "error_page":
        return None
    remedies = (text for markup, text in _UNUSABLE.items() if re.match(markup, step.resolved_to or ""))
    remedy = next(remedies, "Do first what makes it usable, such as opening its menu or filling in its form.")
    if step.obstacle != "not enabled":
        return _in_its_state(scene, "element_blocked", remedy)
    form = next((e for e in element.ancestors if e.tag == "form"), None) if element else None
    fields = (e for e in (page.visible if page else ()) if e.role == "textbox" and form in e.ancestors)
    empty = listed(quoted(e.name, 40) for e in fields if not (e.get("value") or e.text))
    return _in_its_state(scene, "unexplained", f"Fill in its form, which has nothing in {empty}." if empty else remedy)


def hidden_match(scene: Scene) -> Candidate | None:
    """The locator finds a hidden element first, as that of a layout for another width."""
    page, locator = scene.page, scene.locator
    if not (page and locator) or scene.step.obstacle != "not visible" or scene.step.negated:
        return None
    unnumbered = Locator(re.sub(r" >> nth=\d+$|\.first(\(\))?$", "", locator.source))
    first = page.find(locator)
    other = next((e for e in page.resolve(unnumbered) or () if not e.hidden and e is not first), None)
    advice = other and (_use(scene, other) or "filter the locator with `visible: true`.")
    return _in_its_state(scene, "explained", f"Another match is visible, so {advice}") if other else None


def _in_its_state(scene: Scene, grounds: Grounds, remedy: str) -> Candidate:
    step = scene.step
    found = link(f"It is `{clip(step.resolved_to, 240)}`.", step.record.id) if step.resolved_to else None
    summary = f"The element that {scene.locator_code} finds is {step.state} when the test needs it."
    return scene.test_fault(grounds, summary, remedy, found, scene.page_text(200))


def _is_accounted_for(scene: Scene, page: Page, near: Near) -> bool:
    """What the test already used, or what the passing run has too, has not replaced the element."""
    usual, element = scene.incident.usual_page, near.element
    known = ((each.wording, outline(each)) for each in (usual.tree.elements if usual else ()))
    if near.difference in ("text", "hook") and (element.wording, outline(element)) in known:
        return True
    used = (
        page.resolve(Locator(step.selector)) for step in scene.before[-8:] if step.selector and step.kind != "other"
    )
    is_used = (found[0] in element.ancestors[:3] for found in used if found and len(found) == 1)
    return near.difference in ("text", "hook", "role", "label") and any(is_used)


def twin(scene: Scene) -> Candidate | None:
    """The page has the element in another form."""
    page, locator, usual = scene.page, scene.locator, scene.incident.usual_page
    if not (page and locator and scene.lacks_element) or any(not 0 < call.status < 500 for call in scene.writes):
        return None
    if scene.kind == "error_page":
        return None
    same = in_its_place(page, usual, locator) if usual and place_of(usual.url) == place_of(page.url) else None
    near = same or scene.nearest
    if near and near.difference == "none" and locator.role and page.tree.is_html and scene.step.found_nothing:
        near = near._replace(difference="hidden")  # The runner passes over what a style sheet hides.
    if near is None or near.difference == "none" or (not same and _is_accounted_for(scene, page, near)):
        return None
    wanted, expected = locator.text.value if locator.text else "", scene.step.expected_text
    if near.difference == "hook" and not same and expected and not (scene.step.counts or expected.matches(page.text)):
        return None  # An element that was only renamed would still have its text.
    if near.difference in ("text", "spelling") and not could_replace(wanted, near.has):
        return None
    if near.difference == "text" and scene.errors and any(call.status >= 400 for call in scene.writes):
        return None  # It was to confirm what was refused.
    text = near.element.text
    if near.difference == "hook" and text and ("</" in text or any(text in error for error in scene.errors)):
        return None  # A complaint, or raw markup, has taken the place of the result.
    element, role = near.element, near.element.role.replace("generic", "text").replace("paragraph", "text")
    wording = element.wording or element.text
    role = f"{element.tag} {role}" if re.fullmatch(r"h\d", element.tag) else role
    it = f"the {role} {quoted(wording, 100)}" if wording else outline(element)
    reason = _DIFFERENCES[near.difference].format(
        it=it, has=clip(near.has, 120), trait="role" if locator.role else "tag"
    )
    # Like markup often belongs to another element.
    grounds: Grounds = (
        "close_twin" if near.likeness >= 0.75 and near.difference not in ("scope", "hook") else "plausible"
    )
    # What a reply delivered is data, and not the app's own wording.
    is_data = near.difference == "text" and (same or near.likeness < 0.9) and scene.was_served(near.has)
    is_data = is_data or (near.difference != "hook" and any(map(scene.was_entered, (wanted, near.has))))
    if near.difference in ("hidden", "index") or near.likeness < 0.5 or is_data:
        grounds = "element_blocked" if element.hidden else "unexplained"
    elif same:
        grounds = "stated"
    elif near.difference in ("role", "frame", "loose") and near.likeness > 0.9:
        grounds = "explained"  # Whatever else went wrong, the app drew it.
    remedy = f"If that is the element, {_use(scene, element) or f'update the locator{scene.at}.'}"
    remedy = _REMEDIES.get(near.difference, remedy)
    return scene.candidate(
        "stale_test" if near.difference in ("text", "hook", "spelling") and grounds not in GUESSES else "test_fault",
        grounds,
        f"Nothing matches {scene.locator_code}: {reason}.",
        remedy,
        scene.on_page(f"The nearest element is {it}."),
        *(() if same or (grounds == "close_twin" and near.difference != "text") else _alternatives(scene, page)),
    )


def other_complaint(scene: Scene) -> Candidate | None:
    """A test of bad input got its complaint, in another element than it looks for."""
    page, errors = scene.page, scene.incident.errors
    if not (page and errors and scene.lacks_element and scene.incident.expects_refusal) or scene.kind == "error_page":
        return None
    holder = next((element for element in page.visible if element.text == errors[0]), None)
    if holder is None or SERVERS_WORDS.search(errors[0]):
        return None
    summary = f"Nothing matches {scene.locator_code}, but the page does complain: {quoted(errors[0])}."
    remedy = f"If that is the message, {_use(scene, holder) or f'update the locator{scene.at}.'}"
    return scene.candidate("stale_test", "plausible", summary, remedy)


def _kin(scene: Scene, page: Page) -> tuple[str, list[Element]]:
    """The elements of the sort that the locator asks for, those with like words and the page's own content first."""
    role = scene.locator and wanted_role(scene.locator)
    sort, roles = ("control", CONTROLS) if scene.step.record.kind == "action" else ("heading", frozenset({"heading"}))
    if role in FIELDS or scene.step.method in ("fill", "type", "selectOption", "check"):
        sort, roles = "field", FIELDS
    elif role and role in CONTROLS | {"heading"}:
        sort, roles = role, frozenset({role})
    if roles is FIELDS and not any(element.role in FIELDS for element in page.visible):
        sort, roles = "control", CONTROLS  # One of them may open the form.
    kin = [element for element in dict.fromkeys([*page.content, *page.visible]) if element.role in roles]
    return sort, sorted(kin, key=lambda element: likeness(scene.step.sought or "", element.wording) < 0.4)


def _lacks_test_ids(scene: Scene, page: Page) -> bool:
    marked = (e for e in (page.html.elements if page.html else ()) if any(map(e.get, TEST_IDS)))
    return bool(page.html and "testid" in scene.locator_code.lower() and not any(marked))


def _alternatives(scene: Scene, page: Page) -> list[Cited | None]:
    sort, kin = _kin(scene, page)
    said = [f"Its {sort}s are {listed((quoted(e.wording, 50) for e in kin), 10)}."] * (len(kin) > 4)
    if unnamed := sum(e.role == sort and not e.name and not e.hidden for e in page.tree.elements):
        said.append(f"Of its {sort}s, {unnamed} have no accessible name, as is usual for a bare icon.")
    if alike := scene.locator and like_markup(page, scene.locator):
        said.insert(0, f"The nearest markup is {listed((f'`{outline(element)}`' for element in alike), 3)}.")
    if _lacks_test_ids(scene, page):
        said.append("It has no test ids at all.")
    return [*map(scene.on_page, said), scene.page_text(400)]


def absent(scene: Scene) -> Candidate | None:
    page = scene.page
    if not scene.lacks_element:
        return None
    summary = f"The test looks for {scene.locator_code}, but there is no such element on {scene.where}"
    remedy = f"Compare the locator{scene.at} with the page. If it is right, the app no longer draws the element."
    if scene.url == "about:blank" and (not scene.opened or scene.opened.method == "goBack"):
        why = "it went back before a page had loaded" if scene.opened else "it never opened a page"
        return scene.test_fault("explained", f"{summary}: {why}.", "Open the page first, and wait for it.")
    if scene.step.negated:
        remedy = "A negated check of text needs its element. For absence, use `toBeHidden` or `toHaveCount(0)`."
        return scene.test_fault("plausible", f"{summary}.", remedy)
    if page is None:
        return scene.test_fault("unexplained", f"{summary}.", remedy)
    sort, kin = _kin(scene, page)
    is_unlike = _lacks_test_ids(scene, page)
    if said := page.loading or page.empty_state:
        summary += f", which says {quoted(said, 80)}"
    elif kin and len(page.text) > 100:
        summary += f", whose {sort}{'s are' if len(kin) > 1 else ' is'} {listed(quoted(e.wording, 60) for e in kin)}"
    elif page.text:
        summary += f", which reads {quoted(page.text, 120)}"
    is_alone = len(kin) == 1 and scene.locator and scene.locator.role == kin[0].role
    if is_alone and not NO_VALUE.search(kin[0].wording) and (advice := _use(scene, kin[0])):
        remedy = f"If the page's one {sort} is meant, {advice}"
        is_unlike = True
    near = scene.nearest
    like = [scene.on_page(f"The nearest text is {quoted(near.has)}.")] if near and near.difference == "text" else []
    found = scene.test_fault("unexplained", f"{summary}.", remedy, *like, *_alternatives(scene, page))
    # The page as it was opened has no test ids at all, or one element of the role.
    found.features |= holding(other_markup=is_unlike and not (said or scene.actions or scene.kind))
    return found
