"""Faults of the app: its servers, its proxy, its page code, or the user's browser."""

from collections import Counter
from collections.abc import Iterator

from crosscause.analysis.candidates.app_side import (
    browser,
    delays,
    differences,
    events,
    inputs,
    logged,
    page_vs_reply,
    reactions,
    rendered,
    requests,
    scripts,
)
from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import Observation, observe
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.observed_run import ObservedRun

_EXPLAIN = {**requests.EXPLAIN, **scripts.EXPLAIN}
_FROM_THE_STEP = (differences, inputs, page_vs_reply, rendered, events, browser, reactions)
_MOST_OTHERS = 20


def candidates(incident: Incident) -> Iterator[Candidate]:
    yield from delays.candidates(incident)
    if incident.step and incident.step.over_budget:
        return  # It got what it wanted, so only time can explain it.
    yield from _observed(incident)
    for module in _FROM_THE_STEP if incident.run.has_browser else ():
        yield from module.candidates(incident)
    yield from logged.candidates(incident)


def _observed(incident: Incident) -> Iterator[Candidate]:
    """One candidate for each fault, however often it occurred."""
    run = incident.run
    in_healthy = {seen.key for seen in observe(incident.healthy)} if incident.healthy else set()
    browsers = (ObservedRun(other.only(["browser"])) for other in incident.others[:_MOST_OTHERS])
    in_others = {seen.key for other in browsers for seen in observe(other)}
    alike: dict[object, list[Observation]] = {}
    for seen in observe(run):
        if seen.is_harmless and incident.collected != "errors":
            continue
        # The files of one folder go missing together, and are one fault.
        file = seen.exchange if seen.exchange and seen.exchange.is_asset else None
        key = (seen.kind, file.role, file.status, file.url.netloc, seen.key in in_healthy) if file else seen.key
        alike.setdefault(key, []).append(seen)
    requests = (same[-1].request for same in alike.values() if same[-1].kind == "failed_request")
    # One reason for refusing many routes, such as a bad token, leaves the page with nothing to work on.
    refusals = Counter(_wording(each) for each in requests if each.message and incident.is_own(each.request.url))
    for same in alike.values():
        in_time = [seen for seen in same if seen.time_ns <= incident.end_ns] or same[:1]
        latest = [seen for seen in in_time if not run.moves_between(seen.time_ns, in_time[-1].time_ns)]
        named = (
            seen for seen in in_time if incident.step and seen.exchange and incident.step.names(seen.exchange.path)
        )
        seen = next(named, latest[0] if run.has_browser else in_time[-1])
        found = _EXPLAIN[seen.kind](incident, seen)
        usual = seen.exchange and incident.counterpart(seen.exchange)
        went_well_there = usual and seen.exchange and usual.status != seen.exchange.status
        if seen.key in in_healthy and not went_well_there:
            found.background = "the passing run has it too"
        elif seen.key in in_others and not went_well_there:
            found.background = "tests that passed have it too"
        paths = {each.exchange.path for each in latest if each.exchange}
        stands_out = len(paths) > 2 if run.has_browser else len(same) > 2 or len(alike) == 1
        refused_alike = seen.exchange and not seen.exchange.is_asset and refusals[_wording(seen.exchange)] > 2
        found.features |= holding(new=incident.healthy, telling=stands_out or refused_alike)
        is_collected = incident.collected == "errors" and seen.kind != "cookie_not_sent"
        if is_collected and seen.key not in in_healthy and seen.key not in in_others:
            found.features, found.background = found.features - {"earlier_page", "got_past"} | {"named_by_error"}, ""
        elif not incident.healthy and run.got_past(same[0].time_ns, seen.time_ns):
            found.features = found.features - {"after_action"} | {"recurring"}
        yield found


def _wording(exchange: Exchange) -> tuple[int, str]:
    return exchange.status, exchange.message
