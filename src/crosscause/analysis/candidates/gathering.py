"""All the candidates for one failed step, with the features that depend on the others."""

from crosscause.analysis.candidates import app_side, test_side
from crosscause.analysis.candidates.app_side.rendered import bad_news
from crosscause.analysis.candidates.app_side.shown import worked_out_wrongly
from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.incident import Incident
from crosscause.analysis.journey_run import Run
from crosscause.analysis.observed.exchange import MS

_PLAIN_FAULTS = {"server_error", "refused", "broken_script", "socket_failed", "unreadable_reply", "reported_error"}
_BAD_REPLIES = _PLAIN_FAULTS | {"reshaped", "empty_reply", "altered"}
_SCRIPT_ERRORS = {"script_threw", "script_printed"}
_WRONG_CONTENT = {"differs", "empty_reply", "wrong_in_reply", "wrong_html", "error_shown", "not_shown", "hole_on_page"}
_NO_REACTION = {"request_missing", "no_reaction", "right_in_reply", "element_unusable", "not_shown", "event_value"}
_RESTATES_THE_FAILURE = {"element_absent", "value_differs"}
_FAR = {"earlier_page", "got_past", "other_host", "recurring"}
_ECHO_NS = 1000 * MS


def gather(incident: Incident) -> list[Candidate]:
    of_app = list(app_side.candidates(incident))
    of_test = list(test_side.candidates(incident)) if incident.step else []
    live = [candidate for candidate in of_app if not candidate.background]
    for effect in live:
        if any("own_mock" in mock.features and mock.exchange for mock in of_test) and effect.features & _SCRIPT_ERRORS:
            effect.features.add("asked_for_by_test")
        if cause := next(
            (other for other in live if other is not effect and _explains(incident.run, other, effect)), None
        ):
            effect.features.add("follows_another")
            cause.features.add("has_effect")
            if effect.features & _SCRIPT_ERRORS and effect.links[0] not in cause.links and len(cause.links) < 4:
                cause.links = [effect.links[0], *cause.links]
    # A proxy answers a wrong address with its own 404. Any other refusal by the proxy or the browser is not the test's.
    outside = {
        c.exchange
        for c in live
        if c.cause
        and c.cause.layer in ("infrastructure", "browser")
        and c.exchange
        and c.exchange.status not in (0, 404)
        and c.features & _PLAIN_FAULTS
    }
    claimed = {candidate.exchange for candidate in of_test} - {None} - outside
    step_differs = incident.step and incident.healthy and incident.healthy.steps and not incident.usual_step
    changes = [candidate for candidate in live if "differs" in candidate.features]
    for candidate in changes if len(changes) <= 2 else ():
        candidate.features.add("only_difference")
    empty = [candidate for candidate in live if "empty_reply" in candidate.features]
    for candidate in empty if len(empty) > 1 else ():
        candidate.features |= holding(one_of_many=not candidate.features & {"shares_words"})
    for candidate in live:
        candidate.features |= holding(
            in_app=True, asked_for_by_test=candidate.exchange in claimed, step_is_new=step_differs
        )
    before = incident.run.steps[: incident.step.number] if incident.step else []
    checked = any(step.kind == "expect" and step.status == "passed" for step in before)
    unrecorded = not (incident.page and incident.run.evidence.has("requests"))
    for candidate in of_test:
        others = (other for other in live if other.exchange not in claimed)
        troubled = any(
            other.features & {*_PLAIN_FAULTS, "state_lost"} and not other.features & _FAR for other in others
        )
        passes = "stale_but_passed" if candidate.verdict == "stale_test" else "passed_as_it_is"
        is_guess = candidate.is_guess = bool(candidate.features & _RESTATES_THE_FAILURE)
        if incident.usual_step and is_guess:
            candidate.features, passes = set(), "passed_unexplained"
        candidate.features |= holding(
            in_test=not is_guess,
            checks_had_passed=checked,
            number_differs=incident.step and worked_out_wrongly(incident.step),
            got_bad_news=bad_news(incident),
            unseen=is_guess and unrecorded,
            app_failed_on_the_way=troubled,
            **{passes: incident.usual_step},
        )
    # Of candidates that differ in nothing that is weighed, the latest stands for all.
    alike = {
        (c.verdict, str(c.cause), c.background, c.certain, frozenset(c.features)): c for c in (*of_test[::-1], *of_app)
    }
    return list(alike.values())


def _explains(run: Run, cause: Candidate, effect: Candidate) -> bool:
    """Whether one fault is what another would lead to."""
    ours, theirs, request = cause.features, effect.features, cause.exchange
    if "altered" in theirs:
        return request is effect.exchange and "changed_by_proxy" in ours and not ours & {"not_shown", "right_in_reply"}
    if (cause.time_ns > effect.time_ns and not ours & {"event_value", "logged_after_action"}) or ours & {
        "earlier_page",
        "other_host",
    }:
        return False
    if "logged_after_action" in ours:
        return bool(theirs & {"slow", "hole_on_page", *_NO_REACTION})
    if "state_lost" in ours or ("altered" in ours and "users_write" in ours and request is not effect.exchange):
        return bool(theirs & (_WRONG_CONTENT | _NO_REACTION | _SCRIPT_ERRORS | {"refused"}))
    if theirs & _NO_REACTION and ours & {
        "broken_script",
        "script_threw",
        "event_unheard",
        "socket_failed",
        "error_shown",
    }:
        return True
    if theirs & {"right_in_reply", "no_reaction"} and "event_value" in ours:
        return True
    if "request_missing" in theirs and ours & {"wrong_html", "awaited"}:
        return True
    if request is None:
        return False
    if "error_shown" in theirs and effect.exchange is None:
        return bool(ours & _PLAIN_FAULTS)
    if theirs & _SCRIPT_ERRORS and ours & _BAD_REPLIES:
        is_echo = -50 * MS <= effect.time_ns - request.end_ns <= _ECHO_NS
        return "broken_script" in ours or (is_echo and not run.moves_between(request.end_ns, effect.time_ns))
    if request is effect.exchange:
        asked_otherwise = cause.cause and cause.cause.layer == "frontend" and "differs" in ours
        return bool(
            theirs & _WRONG_CONTENT
            and (asked_otherwise or ours & {"unreadable_reply", "reported_error", "error_shown"})
        )
    return bool(request.is_write and ours & {*_PLAIN_FAULTS, "awaited"} and theirs & (_WRONG_CONTENT | _NO_REACTION))
