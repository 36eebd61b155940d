"""The test got a value, a picture or an address, and expected another."""

import re

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.candidates.test_side.locators import could_replace
from crosscause.analysis.candidates.test_side.scene import Scene, each_once, named, place_of
from crosscause.analysis.chain import link
from crosscause.analysis.page.elements import squashed
from crosscause.analysis.page.nearest import likeness
from crosscause.analysis.text.phrasing import excerpt, quoted
from crosscause.analysis.text.shown_values import NO_VALUE, numbers_in

# A test that collects the app's errors or accessibility violations has found what it looks for.
_FINDINGS = re.compile(r"(?i)violations|helpUrl|(?:console|page|js|critical)_?errors|Failed to load resource")
_PIXELS = re.compile(r"Expected an image [^.]*|\d+ pixels \([^)]*\) are different|Failed to take two consecutive.*\w")


def screenshot(scene: Scene) -> Candidate | None:
    step = scene.step
    if step.subject != "screenshot":
        return None
    said = each_once(_PIXELS.findall(step.error)[:2]) or quoted(step.message, 240)
    remedy = "Look at the difference. If the change is meant, run the test with `--update-snapshots`; mask what varies."
    shots = [
        shot.id for shot in scene.run.evidence.screenshots if re.search(r"-(diff|actual|expected)\b", shot.caption)
    ]
    cited = link("The baseline, the new picture and their difference are attached.", *shots[:3]) if shots else None
    features = {"wording_differs", *scene.circumstances}
    return scene.test_fault(f"The screenshot differs from its baseline: {said}.", remedy, features, cited)


def differs(scene: Scene) -> Candidate | None:
    step = scene.step
    if step.over_budget or step.subject in ("navigation", "wait") or (step.subject == "code" and not step.record.file):
        return None
    if step.subject == "value" and _FINDINGS.search(f"{step.message} {scene.code_line}"):
        return None
    summary, features = _difference(scene)
    if step.negated and re.search(r"(?i)load|spinner|skeleton|progress|error", scene.locator_code):
        features.add("page_troubled")
    if step.subject == "value" and scene.run.steps == [step.record] and step.record.file and not scene.calls:
        features = {"test_code_error"}  # It never touched the app.
    on_page = step.subject in ("element", "url", "title")
    call = None if on_page else next(reversed(scene.api_calls), None)
    return scene.candidate(
        "stale_test" if "close_twin" in features and step.subject == "element" else "test_fault",
        summary,
        f"If the app is right, change what the test expects{scene.at}.",
        features | scene.circumstances,
        scene.cite(call),
        None if on_page else scene.cite_code(),
        *scene.aftermath(),
        scene.page_text(),
    )


def _difference(scene: Scene) -> tuple[str, set[str]]:
    step = scene.step
    expected, received = step.expected, step.received or (scene.url if step.subject == "url" else step.received)
    what = {"url": "the address", "title": "the title", "element": scene.locator_code}.get(step.subject)
    what = what or (f"the result of {named(scene.read)}" if scene.read else "the value")
    if step.counts:
        return f"The test expects {step.counts[0]} of {what}, but the page has {step.counts[1]}.", {"value_differs"}
    if expected is None or received is None:
        others = {
            "url": f"The test waits for another address, but the page is at {excerpt(scene.url)}.",
            "element": step.negated and f"The test expects {what} to be gone, but it is still there.",
        }
        return others.get(step.subject) or step.description, {"value_differs"}
    wordings = step.expected_text.wordings if step.expected_text else []
    wanted = max(wordings, key=lambda text: likeness(text, received), default=expected)
    summary = (
        f"The test expects {what} {'not ' * step.negated}to match {quoted(expected)}, but it is {quoted(received, 200)}"
    )
    is_wording = re.search(r"[^\W\d]{2}", wanted) and wanted not in ("true", "false") and not step.negated
    if is_wording and numbers_in(wanted) == numbers_in(received) and squashed(wanted) == squashed(received):
        return f"{summary}, which differs only in white space, case or punctuation.", {"wording_differs", "close_twin"}
    if is_wording and step.subject != "url" and re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", received):
        return f"{summary}, which contains it: the test asks for the whole text.", {"wording_differs", "close_twin"}
    if step.subject == "url":
        went_on = scene.actions and place_of(received) != scene.asked
        return f"{summary}.", {"wording_differs" if went_on or not scene.actions else "value_differs"}
    reworded = is_wording and not wanted.startswith("Array") and could_replace(wanted, received)
    return f"{summary}.", holding(
        wording_differs=reworded,
        value_differs=not reworded,
        close_twin=reworded and likeness(wanted, received) >= 0.6,
        from_reply=step.subject == "element" and scene.was_served(received),
        page_troubled=not received.strip() or NO_VALUE.search(received),
    )
