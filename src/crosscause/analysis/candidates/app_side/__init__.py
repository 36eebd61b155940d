"""Faults of the app: its servers, its proxy, its page code, or the user's browser."""

from collections.abc import Iterator

from crosscause.analysis.candidates.app_side import (
    delays,
    differences,
    events,
    logged,
    reactions,
    rendered,
    requests,
    scripts,
    shown,
    state,
)
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import Observation, observe
from crosscause.analysis.observed_run import ObservedRun

_EXPLAIN = {**requests.EXPLAIN, **scripts.EXPLAIN, **state.EXPLAIN}
_FROM_THE_STEP = (differences, shown, rendered, state, events, reactions, logged)
_MOST_ALIKE = 3
_MOST_OTHERS = 20


def candidates(incident: Incident) -> Iterator[Candidate]:
    yield from delays.candidates(incident)
    if incident.step and incident.step.over_budget:
        return  # It got what it wanted, so only time can explain it.
    yield from _observed(incident)
    for module in _FROM_THE_STEP if incident.run.has_browser else (logged,):
        yield from module.candidates(incident)


def _observed(incident: Incident) -> Iterator[Candidate]:
    in_healthy = {seen.key for seen in observe(incident.healthy)} if incident.healthy else set()
    browsers = (ObservedRun(other.only(["browser"])) for other in incident.others[:_MOST_OTHERS])
    in_others = {seen.key for run in browsers for seen in observe(run)}
    alike: dict[object, list[Observation]] = {}
    for seen in observe(incident.run):
        # The files of one folder go missing together, and are one fault.
        file = seen.exchange if seen.exchange and seen.exchange.is_asset else None
        key = (seen.kind, file.role, file.status, file.url.netloc, seen.key in in_healthy) if file else seen.key
        alike.setdefault(key, []).append(seen)
    for same in alike.values():
        in_time = [seen for seen in same if seen.time_ns <= incident.end_ns] or same[:1]
        for seen in dict.fromkeys([in_time[0], *in_time[-_MOST_ALIKE:]]):
            found = _EXPLAIN[seen.kind](incident, seen)
            usual = seen.exchange and incident.counterpart(seen.exchange)
            went_well_there = usual and seen.exchange and usual.status != seen.exchange.status
            if seen.key in in_healthy and not went_well_there:
                found.background = "the passing run has it too"
            elif seen.key in in_others and not went_well_there:
                found.background = "tests that passed have it too"
            elif incident.healthy:
                found.features.add("new")
            # A file that no earlier page needed may be needed now.
            if incident.run.moves_between(same[0].time_ns, seen.time_ns) and (
                seen.console or "lasting" not in found.features
            ):
                found.features.add("recurring")
            if len(same) > 2 and not incident.run.has_browser:
                found.features.add("many_users")
            yield found
