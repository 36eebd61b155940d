"""All the candidates for one failed step, with the features that depend on the others."""

from crosscause.analysis.candidates import app_side, test_side
from crosscause.analysis.candidates.app_side.rendered import bad_news
from crosscause.analysis.candidates.app_side.shown import worked_out_wrongly
from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.candidates.effects import PLAIN_FAULTS, SCRIPT_ERRORS, explains
from crosscause.analysis.incident import Incident
from crosscause.analysis.step import FailedStep

_RESTATES_THE_FAILURE = {"element_absent", "element_blocked", "value_differs"}
_FAR = {"earlier_page", "got_past", "other_host", "recurring", "asked_for_by_test"}


def gather(incident: Incident) -> list[Candidate]:
    of_app, of_test = list(app_side.candidates(incident)), test_side.candidate(incident)
    live = [candidate for candidate in of_app if not candidate.background]
    for candidate in live:
        _relate(incident, candidate, live)
        candidate.features |= holding(asked_for_by_test=of_test and _accounts_for(of_test, candidate))
    if of_test and incident.step:
        _qualify(incident, incident.step, of_test, live)
    # Of candidates that differ in nothing that is weighed, the latest stands for all.
    alike = {(str(each.cause), each.background, frozenset(each.features)): each for each in of_app}
    return [*filter(None, [of_test]), *alike.values()]


def _relate(incident: Incident, candidate: Candidate, live: list[Candidate]) -> None:
    """Sets a fault of the app against the others."""
    features, others = candidate.features, [other for other in live if other is not candidate]
    if cause := next((other for other in others if explains(incident.run, other, candidate)), None):
        features.add("follows_another")
        cause.features.add("has_effect")
        if features & SCRIPT_ERRORS and candidate.links[0] not in cause.links and len(cause.links) < 4:
            cause.links = [candidate.links[0], *cause.links]
    alike = sum(bool(other.features & features & {"differs", "empty_reply"}) for other in others)
    features |= holding(
        in_app=True,
        only_difference="differs" in features and alike < 2,
        one_of_many="empty_reply" in features and alike and "shares_words" not in features,
        step_is_new=incident.step and incident.healthy and incident.healthy.steps and not incident.usual_step,
    )


def _accounts_for(of_test: Candidate, of_app: Candidate) -> bool:
    """Whether the test's own doing explains what went wrong in the app."""
    request = of_test.exchange
    if request and "own_mock" in of_test.features and of_app.features & SCRIPT_ERRORS:
        return True
    # A proxy answers a wrong address with its own 404. Any other refusal by the proxy is not the test's doing.
    by_proxy = of_app.cause and of_app.cause.layer == "infrastructure"
    return request is not None and request is of_app.exchange and not (by_proxy and request.status not in (0, 404))


def _qualify(incident: Incident, step: FailedStep, candidate: Candidate, of_app: list[Candidate]) -> None:
    """Adds what speaks for or against any fault of the test."""
    run, is_guess = incident.run, bool(candidate.features & _RESTATES_THE_FAILURE)
    candidate.is_guess = is_guess
    if incident.usual_step and is_guess:
        candidate.features = {"passed_unexplained"}
    elif incident.usual_step:
        candidate.features.add("stale_but_passed" if candidate.verdict == "stale_test" else "passed_as_it_is")
    near = (other.features for other in of_app if not other.features & _FAR)
    candidate.features |= holding(
        in_test=not is_guess,
        checks_had_passed=any(each.kind == "expect" and each.status == "passed" for each in run.steps[: step.number]),
        number_differs=worked_out_wrongly(step),
        got_bad_news=bad_news(incident),
        unseen=is_guess and not (incident.page and run.evidence.has("requests")),
        app_failed_on_the_way=any(features & {*PLAIN_FAULTS, "state_lost"} for features in near),
    )
