"""The browser or the account is set up so that the app draws another page than the test is written for."""

import re

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.scene import Scene
from crosscause.analysis.observed_run import ObservedRun
from crosscause.analysis.page import Page
from crosscause.clipping import clip

_NARROW_PX = 800
_LANGUAGE = re.compile(r"(?i)[a-z]{2,3}(?![a-z])")


def narrow_window(scene: Scene) -> Candidate | None:
    step, ours, healthy = scene.step, scene.journey.viewport, scene.incident.healthy
    theirs = healthy.journey.viewport if healthy and healthy.journey else None
    is_hidden = step.obstacle not in (None, "not enabled") or (scene.nearest and scene.nearest.difference == "hidden")
    if not ours or step.negated or (not theirs and any(each.method == "setViewportSize" for each in scene.before)):
        return None
    is_narrower = theirs and theirs[0] > 1.25 * ours[0] and (is_hidden or (scene.lacks_element and ours[0] < 1000))
    if not (is_narrower or (not theirs and is_hidden and ours[0] < _NARROW_PX)):
        return None
    summary = f"The layout for a viewport of {ours[0]} px does not show {scene.locator_code}: it is "
    summary += f"{step.state or 'not visible'}." + (f" The passing run has {theirs[0]} px." if theirs else "")
    return scene.test_fault("explained", summary, "Follow that layout, such as its menu button.", scene.page_text(200))


def other_language(scene: Scene) -> Candidate | None:
    page, usual, healthy = scene.page, scene.incident.usual_page, scene.incident.healthy
    if not (page and usual and healthy) or scene.kind or not page.only_here(usual):
        return None
    for ours, theirs in zip(_languages(scene.run, page), _languages(healthy, usual), strict=True):
        if all(map(_LANGUAGE.match, (ours, theirs))) and ours[:2].lower() != theirs[:2].lower():
            summary = f"The language is {ours}, and {theirs} in the passing run. {scene.step.description}"
            remedy = "Set `locale` in the configuration, and check the language of the test's account."
            return scene.setup_fault("stated", summary, remedy, scene.page_text())
    return None


def _languages(run: ObservedRun, page: Page) -> tuple[str, str]:
    """The one that the browser asked for, and the one that the page declares."""
    asked = run.documents[0].request.request_header("accept-language") if run.documents else None
    declared = page.html.root.get("lang", "") if page.html else ""
    return clip((asked or "").partition(",")[0], 20), clip(declared, 20)
