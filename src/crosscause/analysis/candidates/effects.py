"""When one fault of the app is only what another would lead to."""

from collections.abc import Set

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.observed.exchange import MS
from crosscause.analysis.observed_run import ObservedRun

PLAIN_FAULTS = {"server_error", "refused", "broken_script", "socket_failed", "unreadable_reply", "reported_error"}
SCRIPT_ERRORS = {"script_threw", "script_printed"}
_WRONG_CONTENT = {"differs", "empty_reply", "wrong_in_reply", "wrong_html", "error_shown", "not_shown", "hole_on_page"}
_NO_REACTION = {"request_missing", "no_reaction", "right_in_reply", "element_unusable", "not_shown", "event_value"}
_LEADS_TO: dict[str, Set[str]] = {
    "logged_after_action": {"slow", "hole_on_page", *_NO_REACTION},
    "state_lost": {"refused", *_WRONG_CONTENT, *_NO_REACTION, *SCRIPT_ERRORS},
    "broken_script": _NO_REACTION | SCRIPT_ERRORS,
    "event_value": {"right_in_reply", "no_reaction"},
    **dict.fromkeys(("script_threw", "event_unheard", "socket_failed", "error_shown"), _NO_REACTION),
    **dict.fromkeys(("wrong_html", "awaited"), frozenset({"request_missing"})),
}
_RECORDED_LATE = {"event_value", "logged_after_action"}
_ECHO_NS = 1000 * MS


def explains(run: ObservedRun, cause: Candidate, effect: Candidate) -> bool:
    ours, theirs, request = cause.features, effect.features, cause.exchange
    if "altered" in theirs:
        # A candidate that says what the proxy changed says more than one that only says that it did.
        return request is effect.exchange and "changed_by_proxy" in ours and not ours & _NO_REACTION
    if (cause.time_ns > effect.time_ns and not ours & _RECORDED_LATE) or ours & {"earlier_page", "other_host"}:
        return False
    if any(theirs & _LEADS_TO[feature] for feature in ours & _LEADS_TO.keys()):
        return True
    if request is None:
        return False
    if "error_shown" in theirs and (effect.exchange is None or "page_repeats_it" in ours):
        return bool(ours & PLAIN_FAULTS)
    if theirs & SCRIPT_ERRORS and ours & {*PLAIN_FAULTS, "reshaped", "empty_reply", "altered"}:
        is_echo = -50 * MS <= effect.time_ns - request.end_ns <= _ECHO_NS
        return is_echo and not run.moves_between(request.end_ns, effect.time_ns)
    if request is effect.exchange:
        asked_otherwise = cause.cause and cause.cause.layer == "frontend" and "differs" in ours
        says_more = asked_otherwise or ours & {"unreadable_reply", "reported_error", "error_shown"}
        return bool(says_more and theirs & _WRONG_CONTENT)
    write_went_wrong = request.is_write and ours & {*PLAIN_FAULTS, "awaited", "altered"}
    return bool(write_went_wrong and theirs & (_WRONG_CONTENT | _NO_REACTION))
