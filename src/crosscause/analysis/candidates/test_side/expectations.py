"""The test got a value, a picture or an address, and expected another."""

import re
from functools import partial
from urllib.parse import unquote_plus

from rapidfuzz.distance import Levenshtein

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.locators import could_replace
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene
from crosscause.analysis.candidates.test_side.wording import mismatch, what_was_checked
from crosscause.analysis.chain import link
from crosscause.analysis.observed.exchange import place_of
from crosscause.analysis.page.elements import squashed
from crosscause.analysis.page.nearest import likeness
from crosscause.analysis.text.payloads import NO_VALUE, numbers_in
from crosscause.analysis.text.phrasing import listed, quoted
from crosscause.analysis.text.vocabulary import words
from crosscause.clipping import clip

_TEST_DATA = re.compile(r"(?i)(?<!\d)1\d{9,12}\b|\be2e\b|(?<![\w.@])(?:e2e|playwright|test)[ _-]\w+")
_TEXT_MATCHERS = ("toHaveText", "toContainText")
_OTHER_TYPE = re.compile(r'Expected: ([\d.]+)\nReceived: "\1"')
_PIXELS = re.compile(r"Expected an image [^.]*|\d+ pixels \([^)]*\) are different|Failed to take two consecutive.*\w")


def screenshot(scene: Scene) -> Candidate | None:
    step = scene.step
    if step.subject != "screenshot":
        return None
    said = listed(_PIXELS.findall(step.error)[:2]) or quoted(step.message, 240)
    remedy = "Look at the difference. If the change is meant, run the test with `--update-snapshots`; mask what varies."
    shots = [
        shot.id for shot in scene.run.evidence.screenshots if re.search(r"-(diff|actual|expected)\b", shot.caption)
    ]
    cited = link("The baseline, the new picture and their difference are attached.", *shots[:3]) if shots else None
    return scene.test_fault("plausible", f"The screenshot differs from its baseline: {said}.", remedy, cited)


def cannot_match(scene: Scene) -> Candidate | None:
    """An assertion that fails however well the app works."""
    step, markup, expected = scene.step, scene.step.resolved_to or "", scene.step.expected or ""
    if step.received == "" and step.method in _TEXT_MATCHERS and (field := re.match(r"<(input|textarea)\b", markup)):
        reason, remedy = f"an <{field[1]}> holds a value and no text", "Use `toHaveValue`"
    elif step.method == "toHaveCSS" and _as_rgb(expected) == step.received:
        reason, remedy = "a computed colour is never in hex", "Expect it as `rgb()`"
    elif step.method == "toHaveValue" and expected != step.received and (expected, step.received) in _options(scene):
        reason, remedy = "that is an option's label, and not its value", "Expect the value"
    elif scene.read and scene.read.selector and _OTHER_TYPE.search(step.message):
        reason, remedy = "the test compares a string from the page with a number", "Convert it"
    else:
        return None
    return scene.test_fault("stated", f"{mismatch(scene)}: {reason}.", f"{remedy}{scene.at}.")


def _options(scene: Scene) -> list[tuple[str, str]]:
    """The label and the value of each."""
    select = scene.page.find(scene.locator) if scene.page else None
    return [(option.text, option.get("value")) for option in (select.children if select else ())]


def _as_rgb(colour: str) -> str:
    is_hex = re.fullmatch(r"(?i)#[0-9a-f]{6}", colour)
    return f"rgb{tuple(bytes.fromhex(colour[1:]))}" if is_hex else "no colour"


def header_row(scene: Scene) -> Candidate | None:
    """A table that the test has not changed has as many rows too many as it has headers."""
    page, locator, counts = scene.page, scene.locator, scene.step.counts
    if not (page and locator and counts) or scene.incident.healthy or scene.actions:
        return None
    rows = (row.children for row in page.resolve(locator) or () if row.children)
    if not 0 < sum(all(cell.role == "columnheader" for cell in cells) for cells in rows) == counts[1] - counts[0]:
        return None
    summary = f"The test expects {counts[0]} of {scene.locator_code}, but the header row makes it {counts[1]}."
    return scene.test_fault("explained", summary, f"Count the rows of `tbody`{scene.at}.")


def leftover(scene: Scene) -> Candidate | None:
    """The page has an entry that is named as tests name theirs, and that this test did not make."""
    step, usual = scene.step, scene.incident.usual_page
    extra = [step.received] if step.received and step.expected is None else []
    extra += scene.page.only_here(usual) if scene.page and usual and (step.counts or step.got_another_number) else []
    if scene.page and step.locator and step.counts and step.counts[1] > step.counts[0] and not usual:
        extra += [each.text for each in scene.page.resolve(step.locator) or ()]
    sent = " ".join(unquote_plus(call.request.request_body or "") for call in scene.calls)
    left = next((text for text in extra if (found := _TEST_DATA.search(text)) and found[0] not in sent), None)
    left = left or next((text for text in extra if _was_there_before_it_was_sent(scene, text)), None)
    if left is None or step.subject != "element":
        return None
    summary = f"Data left by another test or run is in the way: the page also has {quoted(left)}."
    return scene.test_fault("explained", summary, "Give each test data of its own, or remove what earlier runs left.")


def _was_there_before_it_was_sent(scene: Scene, text: str) -> bool:
    write = next((c for c in scene.calls if c.is_write and text in unquote_plus(c.request.request_body or "")), None)
    earlier = scene.calls[: scene.calls.index(write)] if write and len(text) > 5 else []
    return any(text in (call.request.response_body or "") for call in earlier)


def fixed_id(scene: Scene) -> Candidate | None:
    """The test made a record, and expects the number that it has in a fresh database."""
    step, made = scene.step, next((call for call in reversed(scene.writes) if call.redirect_path), None)
    wanted, given = (re.findall(r"\d+", text) for text in (step.expected or "", made.redirect_path if made else ""))
    if not (made and step.expected_text and step.received and len(wanted) == len(given) == 1) or wanted == given:
        return None
    if not step.expected_text.matches(re.sub(rf"(?<!\d){given[0]}(?!\d)", wanted[0], step.received)):
        return None
    summary = (
        f"The test expects the id {wanted[0]}, but its new record is {made.redirect_path}: {quoted(step.received)}."
    )
    return scene.test_fault(
        "stated", summary, f"Do not count on the id{scene.at}: other tests' data changes it.", call=made
    )


def differs(scene: Scene) -> Candidate | None:
    step = scene.step
    if (
        (step.over_budget and step.subject != "code")
        or step.subject in ("navigation", "wait")
        or (step.subject == "code" and not step.record.file)
    ):
        return None
    hole = NO_VALUE.search(step.received or "")
    if scene.incident.collected or (hole and hole[0] != step.received and scene.page and scene.page.shows(hole.string)):
        return None
    summary, grounds = _difference(scene)
    has_moved = step.action and scene.earlier_page and place_of(scene.earlier_page.url) != place_of(scene.url)
    if (
        step.subject == "url"
        and grounds == "unexplained"
        and has_moved
        and not (scene.kind or scene.errors or step.negated)
    ):
        grounds = "plausible"  # The app did go on, to a sound page.
    if step.subject in ("value", "title", "url") and scene.run.is_traced and not (scene.calls or step.trigger):
        summary, grounds = f"{summary.removesuffix('.')}; the trace shows no page and no request.", "explained"
    blame = partial(
        scene.candidate,
        "stale_test" if grounds in ("close_twin", "plausible") and step.subject == "element" else "test_fault",
    )
    code = [] if step.subject in ("element", "url", "title") else map(scene.cite, scene.api_calls[-1:])
    remedy = f"If the app is right, change what the test expects{scene.at}."
    if step.subject in ("code", "script"):
        remedy = f"Compare the test's code{scene.at} with what the app did."
    return blame(grounds, summary, remedy, *code, scene.page_text())


def _difference(scene: Scene) -> tuple[str, Grounds]:
    step = scene.step
    expected, received, what = step.expected, scene.received, what_was_checked(scene)
    if step.counts:
        return f"The test expects {step.counts[0]} of {what}, but the page has {step.counts[1]}.", "unexplained"
    if expected is None or received is None:
        others = {
            "url": received and f"The test waits for another address, but the page is at {clip(received)}.",
            "element": step.negated and f"The test expects {what} to be hidden or gone, but it is still visible.",
        }
        return others.get(step.subject) or step.description, "unexplained"
    wordings = step.expected_text.wordings if step.expected_text else []
    wanted = max(wordings, key=partial(likeness, received), default=expected)
    said = mismatch(scene)
    has_words = re.search(r"[^\W\d]{2}", wanted) and wanted not in ("true", "false") and not step.negated
    if (
        scene.incident.expects_refusal
        and received in scene.errors
        and words(wanted) & words(received)
        and not step.got_error
    ):
        return f"{said}: the app does complain, in other words.", "plausible"
    if scene.was_entered(wanted) or (scene.errors and scene.actions):
        return f"{said}.", "unexplained"
    is_alike = has_words and numbers_in(wanted) == numbers_in(received) and squashed(wanted) == squashed(received)
    if is_alike or wanted == received.strip() != received:
        return f"{said}, which differs only in white space, case or punctuation.", "close_twin"
    if len(wanted) > 7 and Levenshtein.distance(wanted, received) == 1 and could_replace(wanted, received):
        return f"{said}, which differs in one character.", "plausible"
    if _OTHER_TYPE.search(step.message):
        return f"{said}, as a string in place of a number.", "unexplained"
    if expected != received and sorted(expected.split(", ")) == sorted(received.split(", ")):
        return f"{said}: the same entries in another order.", "unexplained"
    is_list = re.search(r"(?m)^[-+ ] Array \[|^@@ .* @@$(?s:.*)\",$", step.message)
    if is_list or NO_VALUE.search(received) or not has_words:
        return f"{said}.", "unexplained"
    if (
        received.endswith(wanted)
        if step.subject == "url"
        else re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", received)
    ):
        return (
            f"{said}, which contains it: the test asks for the whole {'address' if step.subject == 'url' else 'text'}.",
            "close_twin",
        )
    is_wording = step.subject not in ("url", "value") or scene.read
    is_reworded = is_wording and could_replace(wanted, received) and likeness(wanted, received) >= 0.5
    # What the test entered is data, and a control that it has just used was meant to change.
    is_result = scene.incident.lost_input or (step.action and step.action.selector == step.record.selector)
    is_data = is_result or scene.was_served(received) or scene.was_served(wanted)
    return f"{said}.", "plausible" if is_reworded and not is_data else "unexplained"
