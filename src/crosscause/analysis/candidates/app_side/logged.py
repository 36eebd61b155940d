"""Faults that only a log shows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS
from crosscause.analysis.observed.log_entry import OUTAGE, headline, is_error, is_from_php, log_key, reports_trouble
from crosscause.analysis.origin.log_search import (
    complaints,
    during,
    is_about,
    is_about_a_request,
    last_words,
    own_lines,
    unclaimed,
)
from crosscause.analysis.origin.logs import down, logged, origin_of_entry, shutdowns
from crosscause.analysis.text.phrasing import named
from crosscause.cases.records import LogEntry


def candidates(incident: Incident) -> Iterator[Candidate]:
    if incident.run.evidence.has("logs"):
        yield from _complaints(incident)
        yield from _stopped(incident) if incident.step else ()


def _stopped(incident: Incident) -> Iterator[Candidate]:
    """An app may do without a service that is down, and say nothing."""
    run, owners, healthy = incident.run, incident.owners, incident.healthy
    if any(not (0 < e.status < 500 or e.was_cancelled) and incident.is_own(e.request.url) for e in run.examined):
        return  # That request leads to it.
    for log in shutdowns(incident, owners.services - owners.proxies, incident.end_ns):
        at, place = run.time_of(log), f"the log of {log.service}"
        # A job that runs once has stopped in the passing run too.
        if 0 < at < incident.end_ns - 2000 * MS and not (
            healthy and last_words(healthy, log.service, healthy.start_ns)
        ):
            origin, seen = down(incident, log.service, log, at), f"{log.service} was not running when the step failed."
            yield fault(incident, "logged_error", origin, seen, time_ns=at, place=place, telling=healthy, new=healthy)


def _complaints(incident: Incident) -> Iterator[Candidate]:
    """What each service complained of apart from any failed request, such as a worker's."""
    run, action, proxies = incident.run, incident.step and incident.step.action, incident.owners.proxies
    failed = incident.failed_calls
    if failed and not run.has_browser:
        return
    # An entry from the start-up counts only if a passing run lacks it.
    since = 0 if incident.healthy and incident.healthy.evidence.has("logs") else run.start_ns
    # A request may log an error and still answer as if all were well. Spans show that by themselves.
    sound = [call for call in incident.recent[:100] if call.succeeded and not call.trace]
    in_time = f"({unclaimed(run)} OR {own_lines(sound)}) AND coalesce({during(run, since, incident.end_ns)}, true)"
    by_service: dict[str, dict[object, LogEntry]] = defaultdict(dict)
    routine, times = set[str](), Counter[str]()
    for log in reversed(complaints(run, in_time if run.has_browser else "true")):
        at = run.time_of(log)
        beside_a_failure = any(
            e.start_ns - 1000 * MS <= at <= e.end_ns + 20 * MS if at else e.status >= 500 for e in failed
        )
        is_hidden = reports_trouble(log) and is_about(log, sound)
        by_proxy = log.service in proxies and not (is_hidden and is_from_php(log))
        is_taken = beside_a_failure or by_proxy or (is_about_a_request(incident, log) and not is_hidden)
        if not (is_taken or incident.is_background(log)):
            latest = by_service[log.service].setdefault(log_key(log), log)
            times[latest.id] += 1
            # A warning that the journey has already got past, or that the last move is not enough to account for.
            is_early = 0 < at < incident.start_ns - (0 if times[latest.id] > len(incident.recent) + 1 else 1000 * MS)
            if latest is not log and not is_error(log) and is_early:
                routine.add(latest.id)

    calls = run.calls_between(0, incident.end_ns)[-200:] if incident.step else []
    writes = [call for call in calls if call.is_write and (call.request.sent_by == "test" or run.is_users_write(call))]

    def is_prompt(log: LogEntry) -> bool:
        early_ns = 100 * MS if (log.time_ns or 0) % 10**9 else 1000 * MS  # Many logs give whole seconds only.
        # A worker's job, which a write began, may fail some steps before the test looks at it.
        is_job = is_error(log) and log.service != incident.owners.app
        prompts = [incident.start_ns] * bool(action) + [write.start_ns for write in writes if is_job]
        return any(-early_ns <= run.time_of(log) - each <= 3000 * MS for each in prompts) and log.id not in routine

    only_sign = not any(call.status >= 500 and run.is_users_write(call) for call in incident.recent)
    for service, entries in by_service.items():
        # Of those that follow the action, the first gives the reason. Of any others, the last is the nearest.
        ordered = [*filter(is_prompt, reversed(entries.values())), *filterfalse(is_prompt, entries.values())]
        log, *others = sorted(ordered, key=lambda log: not is_error(log))
        at, origin = run.time_of(log), origin_of_entry(incident, log).after(*map(logged, others[:2]))
        when = "Before the test" if 0 < at < run.start_ns else "During the test" if at else "At some time"
        when = f"After {named(action)}" if action and at >= incident.start_ns - 1000 * MS and is_prompt(log) else when
        seen = f"{when}, a log has a complaint."
        found = fault(incident, "logged_error", origin, seen, None, log.id, time_ns=at, place=f"the log of {service}")
        # An entry without a time may be from long before, unless the passing run lacks it or the log ends with it.
        is_news = is_error(log) and (not since or log == last_words(run, service, incident.end_ns))
        is_close = is_prompt(log) or (not at and (is_news or OUTAGE.search(headline(log))))
        # Some apps warn of many things on every request.
        is_close = is_close and (is_error(log) or len(entries) < 4 or not since)
        found.features |= holding(
            after_action=is_close,
            telling=is_close and is_error(log) and only_sign,
            incidental=not is_close,
            new=not since,
        )
        yield found
