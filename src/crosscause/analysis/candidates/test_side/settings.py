"""The browser was set up otherwise than in the passing run, so the app drew another page."""

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.scene import Scene
from crosscause.analysis.observed_run import ObservedRun
from crosscause.clipping import clip


def other_width(scene: Scene) -> Candidate | None:
    healthy = scene.incident.healthy
    ours, theirs = scene.journey.viewport, healthy and healthy.journey and healthy.journey.viewport
    if not (ours and theirs and (scene.lacks_element or scene.step.obstacle)) or theirs[0] < 1.25 * ours[0]:
        return None
    widths = f"The viewport is {ours[0]} px wide, and {theirs[0]} px in the passing run"
    summary = f"{widths}: that layout does not show {scene.locator_code}."
    return scene.test_fault("explained", summary, "Follow that layout, such as its menu button.", scene.page_text(200))


def other_language(scene: Scene) -> Candidate | None:
    page, usual = scene.page, scene.incident.usual_page
    ours, theirs = _language(scene.run), _language(scene.incident.healthy)
    if not (page and usual and ours and theirs) or ours == theirs or not page.only_here(usual):
        return None
    summary = f"The browser asks for the language {ours}, and for {theirs} in the passing run. {scene.step.description}"
    return scene.setup_fault("explained", summary, "Set `locale` in the configuration.", scene.page_text())


def _language(run: ObservedRun | None) -> str:
    asked = run.documents[0].request.request_header("accept-language") if run and run.documents else None
    return clip((asked or "").partition(",")[0], 20)
