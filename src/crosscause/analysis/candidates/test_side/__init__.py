"""Causes in the test or its set-up: the candidates for `test_fault`, `stale_test` and `setup_fault`."""

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side import (
    address,
    expectations,
    locators,
    refusals,
    runner_errors,
    settings,
    sign_in,
    timing,
)
from crosscause.analysis.candidates.test_side.scene import Scene
from crosscause.analysis.incident import Incident

# From the most telling down. One failure often fits several, as a missing element does on the wrong page.
_EXPLANATIONS = (
    *(runner_errors.stopped_from_outside, runner_errors.known_error),
    *(locators.ambiguous, address.unset_base, address.unreachable, address.blocked, address.another_site),
    *(refusals.missed_mock, refusals.throttled, sign_in.refused_sign_in),
    *(refusals.changed_request, refusals.refused_request, address.missing_page),
    *(runner_errors.exception, timing.not_awaited, timing.interrupted, sign_in.not_signed_in, address.redirected),
    *(runner_errors.mistake_in_locator, expectations.screenshot, timing.native_dialog, locators.covered),
    *(refusals.refused_form, refusals.refused_file, refusals.refused_by_browser, timing.before_hydration),
    *(address.advert, address.other_tab, timing.missed_event, timing.endless_load, timing.out_of_time, timing.no_wait),
    *(expectations.cannot_match, refusals.own_mock, settings.other_language, refusals.refused_input),
    *(locators.hidden_match, settings.narrow_window, locators.unusable, timing.open_question, timing.looks_too_late),
    *(locators.twin, locators.other_complaint, expectations.header_row, expectations.leftover),
    *(expectations.fixed_id, timing.short_wait, timing.timed_pause),
)
_LAST_RESORTS = (locators.absent, expectations.differs)


def candidate(incident: Incident) -> Candidate | None:
    """The most telling explanation, or else a plain account of how the page differs from what the test asks."""
    if incident.step is None:
        return None
    scene = Scene(incident, incident.step)
    is_broken = scene.kind == "error_page" or (scene.document and scene.document.status >= 400)
    is_broken = is_broken and not (scene.kind == "not_found" and incident.expects_refusal)
    # A sign-in that is neither refused nor kept is no reason to doubt the locator.
    is_turned_back = scene.kind == "sign_in" and (scene.writes or incident.was_signed_out) and not scene.errors
    last_resorts = () if is_broken or is_turned_back else _LAST_RESORTS
    found = next(filter(None, (explain(scene) for explain in (*_EXPLANATIONS, *last_resorts))), None)
    # It takes a reason to blame a test that passes as it is.
    return None if found and found.is_guess and incident.passed_as_it_is else found
