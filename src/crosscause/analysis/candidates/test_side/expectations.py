"""The test got a value, a picture or an address, and expected another."""

import re

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.candidates.test_side.locators import could_replace
from crosscause.analysis.candidates.test_side.scene import Scene, named, reply_of
from crosscause.analysis.chain import link
from crosscause.analysis.page.elements import squashed
from crosscause.analysis.page.nearest import likeness
from crosscause.analysis.text.phrasing import excerpt, quoted
from crosscause.analysis.text.shown_values import NO_VALUE, numbers_in


def screenshot(scene: Scene) -> Candidate | None:
    said = re.findall(
        r"Expected an image [^.]*|\d+ pixels \([^)]*\) are different|Failed to take two consecutive stable \w+",
        scene.step.error,
    )
    if scene.step.subject != "screenshot" or scene.step.found_nothing:
        return None
    pictures = [
        shot.id for shot in scene.run.evidence.screenshots if re.search(r"-(?:diff|actual|expected)\b", shot.caption)
    ]
    return scene.candidate(
        "test_fault",
        "The screenshot differs from its baseline: "
        f"{'; '.join(list(dict.fromkeys(said))[:2]) or quoted(scene.step.message, 240)}.",
        "Look at the difference. If the change is meant, run the test with `--update-snapshots`; mask what varies.",
        {"wording_differs", *scene.circumstances},
        *(
            [link("The baseline, the new picture and their difference are attached.", *pictures[:3])]
            if pictures
            else []
        ),
    )


def differs(scene: Scene) -> Candidate | None:
    step, page = scene.step, scene.page
    if step.over_budget or step.subject in ("navigation", "wait") or (step.subject == "code" and not step.record.file):
        return None
    expected, received = step.expected, scene.url if step.subject == "url" and not step.received else step.received
    what = {"url": "the address", "title": "the title", "element": scene.locator_code}.get(step.subject)
    what = what or (f"the result of {named(scene.read)}" if scene.read else "the value")
    own = [call for call in scene.calls if call.request.sent_by == "test"][-1:] if step.subject != "element" else []
    links = [link(f"{reply_of(call, 300)}.", call.id) for call in own]
    if scene.code_line and step.subject in ("value", "code", "script"):
        links.append(link(f"The test's code{scene.code_place} is `{excerpt(scene.code_line, 200)}`.", step.record.id))
    links += scene.aftermath() + scene.page_text()
    remedy = f"If the app is right, change what the test expects{scene.code_place}."
    if step.subject == "url" and expected is None:
        summary = f"The test waits for another address, but the page is at {excerpt(scene.url)}."
        return scene.candidate("test_fault", summary, remedy, {"value_differs", *scene.circumstances}, *links)
    if expected is None or received is None:
        said = (
            step.description
            if step.subject != "element" or not step.negated
            else f"The test expects {what} to be gone, and it is still there."
        )
        return scene.candidate("test_fault", said, remedy, {"value_differs", *scene.circumstances}, *links)
    wanted = max(
        step.expected_text.wordings if step.expected_text else [],
        key=lambda text: likeness(text, received),
        default=expected,
    )
    is_wording = bool(re.search(r"[^\W\d]{2}", wanted)) and wanted not in ("true", "false") and not step.negated
    reworded = is_wording and step.subject != "url" and could_replace(wanted, received)
    only_spelling = (
        is_wording
        and numbers_in(wanted) == numbers_in(received)
        and squashed(wanted) in squashed(received)
        and step.subject != "url"
    )
    close = reworded and likeness(wanted, received) >= 0.6
    served = len(received) > 2 and any(
        received in (call.request.response_body or "")
        for call in scene.calls
        if call.role == "api" and call.request.sent_by != "test"
    )
    features = holding(
        wording_differs=reworded
        or only_spelling
        or (step.subject == "url" and bool(scene.actions) and received != scene.opened_url),
        close_twin=close or only_spelling,
        from_reply=served and step.subject == "element" and not only_spelling,
        page_troubled=not received or NO_VALUE.search(received),
    )
    verb = "counts" if step.counts else "is"
    summary = (
        f"The test expects {what} {'not ' * step.negated}to match {quoted(expected, 120)}, but it {verb} "
        f"{quoted(received, 200)}."
    )
    if step.counts:
        summary = f"The test expects {step.counts[0]} of {what}, but the page has {step.counts[1]}."
    elif only_spelling and squashed(wanted) == squashed(received):
        summary = f"{summary[:-1]}, which differs only in white space, case or punctuation."
    elif page and step.subject == "element" and len(wanted) > 3 and wanted not in received and page.shows(wanted):
        links.insert(0, scene.on_page(f"{quoted(wanted, 80)} is elsewhere on the page."))
    features |= holding(value_differs="wording_differs" not in features) | scene.circumstances
    return scene.candidate(
        "stale_test" if close and not only_spelling else "test_fault", summary, remedy, features, *links
    )
