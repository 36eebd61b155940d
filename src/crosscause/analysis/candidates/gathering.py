"""All the candidates for one failed step, with the features that depend on the others."""

import re

from crosscause.analysis.candidates import app_side, test_side
from crosscause.analysis.candidates.candidate import FAILED_REQUESTS, PLAIN_ERRORS, Candidate
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS

_SCRIPT_ERRORS = {"script_threw", "minor_error"}
_WRONG_PAGE = {"differs", "odd_reply", "wrong_content", "error_shown"}
_PAST = {"earlier_page", "got_past"}
_FAR = {*_PAST, "recurring", "other_host", "asked_for_by_test", "incidental"}
_ERRORS = {*PLAIN_ERRORS, "minor_error", "logged_error", "slow"}
_TROUBLES = {*PLAIN_ERRORS, "state_lost", "error_shown"}
_ON_THE_PAGE = {"page_in_error", "page_repeats_it", "has_effect"}
_TIES = {*_ON_THE_PAGE, "named_by_error", "users_request", "after_action", "telling", "new"}
_AGAINST = {"telling", "page_in_error"}
_REACTIONS = {"error_shown", "refused", "logged_error", "no_reaction"}
_UNDEFINED = re.compile(r"(\w{3,}) is not defined")
_ECHO_NS = 1000 * MS


def gather(incident: Incident) -> list[Candidate]:
    of_app, of_test = list(app_side.candidates(incident)), test_side.candidate(incident)
    live = [candidate for candidate in of_app if not candidate.background]
    _relate_by_words(live)
    for candidate in live:
        if of_test and _accounts_for(incident, of_test, candidate):
            candidate.features = candidate.features - {"named_by_error"} | {"asked_for_by_test"}
        causes = [other for other in live if _explains(incident, other, candidate)]
        # Of several broken scripts, any may be the one that was missed.
        for cause in (each for each in causes if each is causes[0] or "broken_script" in each.features):
            candidate.features.add("follows_another")
            if cause.exchange is candidate.exchange and "differs" in cause.features & candidate.features:
                cause.features |= candidate.features & {"holds_the_value", "shares_words"}
            is_lasting = "broken_script" in cause.features or not candidate.features & _PAST
            if is_lasting and candidate.features & {*_SCRIPT_ERRORS, "error_shown", "refused"}:
                cause.features.add("has_effect")
            if candidate.features & _SCRIPT_ERRORS and len(cause.links) < 4 and candidate.links[0] not in cause.links:
                cause.links = [candidate.links[0], *cause.links]
    # Most apps have an error that occurs in every run. One with no tie to the step is often that one.
    for candidate in (each for each in live if incident.step and each.features & _ERRORS and not each.features & _TIES):
        candidate.features.add("untied")
    # A guess gives way to any error that the journey had not got past.
    aside = {*_PAST, "other_host"} if of_test and of_test.is_guess else {*_FAR, "untied"}
    if of_test and any(each.features & _TROUBLES and not each.features & aside for each in live):
        of_test.features = of_test.features - {"other_markup"} | {"app_failed_on_the_way"}
    if of_test and any(each.features & _AGAINST and "minor_error" not in each.features for each in live):
        of_test.features.discard("defensive")  # The test's habits count only while nothing tells against the app.
    # Of candidates that differ in nothing that is weighed, the latest stands for all. Of exceptions, the first does.
    of_app.sort(key=lambda each: -each.time_ns if "script_threw" in each.features else 0)
    kept = (each for each in of_app if not {"no_reaction", "follows_another"} <= each.features)
    alike = {(str(each.cause), each.background, frozenset(each.features)): each for each in kept}
    return [*filter(None, [of_test]), *alike.values()]


def _relate_by_words(live: list[Candidate]) -> None:
    # A library from another host is the app's own concern, once the page's code misses it by name.
    lacking = {name.lower() for each in live for name in _UNDEFINED.findall(each.summary)}
    for script in (each for each in live if "broken_script" in each.features):
        if any(name in script.where.lower() for name in lacking):
            script.features = script.features - {"other_host", "recurring"} | {"has_effect"}
    # A message on the page is as old as the failure that it repeats.
    repeated = [each.features & _PAST for each in live if "page_repeats_it" in each.features]
    for shown in (each for each in live if repeated and "error_shown" in each.features):
        shown.features |= set.intersection(*repeated)


def _explains(incident: Incident, cause: Candidate, effect: Candidate) -> bool:
    """Whether one fault of the app is only what another would lead to."""
    ours, theirs, request = cause.features, effect.features, cause.exchange
    if cause is effect or ours & {"earlier_page", "other_host", "no_reaction"}:
        return False
    is_error_page = "server_error" in ours and request and request is incident.document and request.status >= 500
    if is_error_page and theirs & {"broken_script", *_SCRIPT_ERRORS} and cause.time_ns <= effect.time_ns:
        return True
    stops_the_page = ours & {"broken_script", "script_threw"}
    is_near = not ours & _FAR or bool(stops_the_page and ours & {"shares_words", "page_in_error"})
    if "no_reaction" in theirs:
        says_more = "telling" in theirs or "holds_the_value" in theirs - ours
        return is_near and not ours & {"minor_error", *(_WRONG_PAGE if says_more else ())}
    if "error_shown" in theirs and ours & {*PLAIN_ERRORS, "page_repeats_it"}:
        is_its_own = "holds_the_value" in theirs or ours & _FAR
        return request is effect.exchange or "page_repeats_it" in ours or not is_its_own
    if stops_the_page and "wrong_content" in theirs:
        # What the server's HTML only lacks may have been for that script to draw.
        return is_near and not theirs & {"holds_the_value", "new"}
    if "logged_error" in ours:
        is_unstated = "telling" in ours and theirs & _WRONG_PAGE and "stated_by_backend" not in theirs
        return "after_action" in ours and bool("slow" in theirs or is_unstated)
    if "slow" in theirs:
        return request is effect.exchange and "server_error" in ours and "awaited" not in theirs
    return cause.time_ns <= effect.time_ns and _leads_to(incident, cause, effect)


def _leads_to(incident: Incident, cause: Candidate, effect: Candidate) -> bool:
    """The same, by way of a request or of lost state, for a cause that came first."""
    ours, theirs, request = cause.features, effect.features, cause.exchange
    is_same = request and request is effect.exchange
    if request and effect.exchange and "refused" in ours and request.redirect_path == effect.exchange.place:
        return True
    if is_same and cause.cause and cause.cause.layer == "frontend" and ours & {"state_lost", "differs"}:
        return bool(theirs & {*_WRONG_PAGE, *FAILED_REQUESTS, "state_lost"})  # The page asked for something else.
    if "state_lost" in ours:
        return bool(theirs & {"refused", *_WRONG_PAGE, *_SCRIPT_ERRORS}) and not (is_same and "differs" in theirs)
    if request and theirs & _SCRIPT_ERRORS and effect.exchange in (None, request):
        gap = effect.time_ns - request.end_ns
        is_echo = -50 * MS <= gap <= _ECHO_NS and not incident.run.moves_between(request.end_ns, effect.time_ns)
        is_echo = is_echo and not (effect.cause and effect.cause.type == "asset")
        return "broken_script" in ours or bool(is_echo and ours & {*FAILED_REQUESTS, "differs", "changed_by_proxy"})
    if request is effect.exchange:
        return bool(request and ours & {"server_error", "error_shown"} and theirs & _WRONG_PAGE)
    went_wrong = ours & {*FAILED_REQUESTS, "awaited", "changed_by_proxy"}
    effects = {*_WRONG_PAGE, "refused"} if "changed_by_proxy" in ours else _WRONG_PAGE
    return bool(request and request.is_write and went_wrong and theirs & effects)


def _accounts_for(incident: Incident, of_test: Candidate, of_app: Candidate) -> bool:
    """Whether the test's own doing explains what went wrong in the app."""
    request = of_test.exchange
    is_invalid = of_app.exchange and of_app.exchange.status in (400, 422) and "refused" in of_app.features
    if "test_changed" in of_test.features and (
        is_invalid or of_app.features & {"differs", "wrong_content", "odd_reply"}
    ):
        return True
    since_ns = incident.departure and incident.departure[0].time_ns
    is_reported = "server_error" in of_app.features and of_app.exchange and of_app.exchange.succeeded
    is_untimed = "logged_error" in of_app.features and not of_app.time_ns
    if (
        since_ns
        and (is_untimed or of_app.time_ns >= since_ns - 1000 * MS)
        and (of_app.features & _REACTIONS or is_reported)
    ):
        return True
    if incident.expects_refusal and _is_the_wanted_refusal(incident, of_app, bool(is_invalid or is_reported)):
        return True
    if request and "logged_error" in of_app.features:
        # An app logs its refusals too.
        return is_untimed or request.start_ns - 1000 * MS <= of_app.time_ns <= request.end_ns + _ECHO_NS
    if request and of_app.features & _SCRIPT_ERRORS:
        return request.request.answered_by == "test" or (
            "stated" in of_test.features and of_app.time_ns > request.start_ns
        )
    # A proxy answers a wrong address with its own 404. Any other refusal by the proxy is not the test's doing.
    # Nor is a request that the page's code made wrongly.
    is_elsewhere = of_app.cause and of_app.cause.layer in ("infrastructure", "frontend")
    return request is not None and request is of_app.exchange and not (is_elsewhere and request.status not in (0, 404))


def _is_the_wanted_refusal(incident: Incident, of_app: Candidate, rejects_input: bool) -> bool:
    """Whether it is what a test of bad input, or of a failure that it mocks, set out to cause."""
    call, features = of_app.exchange, of_app.features
    is_turned_down = call and call.is_write and call.status == (401 if call.is_sign_in else 409)
    if "after_action" in features and (rejects_input or is_turned_down):
        return True
    mocked = (each for each in incident.recent if each.request.answered_by == "test")
    if "error_shown" in features and not all(each.succeeded for each in mocked):
        return True
    return call is incident.document and "refused" in features
