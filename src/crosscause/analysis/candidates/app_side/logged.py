"""Errors that a service logged apart from any failed request, such as a worker's."""

from collections.abc import Iterator

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import OUTAGE, Incident
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.log_entry import headline, is_error
from crosscause.analysis.origin.log_search import complaints, during, is_about_a_request
from crosscause.analysis.origin.logs import origin_of_entry
from crosscause.analysis.text.phrasing import excerpt, plain_selectors, quoted
from crosscause.analysis.text.vocabulary import gist

_MOST_ENTRIES = 10
_SOON_AFTER_NS = 3000 * MS


def candidates(incident: Incident) -> Iterator[Candidate]:
    run, step, skew = incident.run, incident.step, incident.run.skew_ns or 0
    failed = [call for call in run.calls if call.status >= 400][-50:]
    if not run.evidence.has("logs") or (failed and not run.has_browser):
        return
    # An entry with an id is judged with its request. One from the start-up counts only if a passing run lacks it.
    since = 0 if incident.healthy and incident.healthy.evidence.has("logs") else run.start_ns
    in_time = f"trace_id IS NULL AND request_id IS NULL AND coalesce({during(run, since, incident.end_ns)}, true)"
    entries = {
        (log.service, gist(headline(log))): log
        for log in reversed(complaints(run, in_time if run.has_browser else "true"))
        if log.service not in incident.owners.proxies
        and not incident.is_background(log)
        and not is_about_a_request(run, log)
        if is_error(log) or (log.level == "warn" and not since)
    }
    for log in list(entries.values())[:_MOST_ENTRIES]:
        time_ns = log.time_ns - skew if log.time_ns else 0
        if any(_was_during(call, time_ns) for call in failed):
            continue
        action = step.trigger if step and step.trigger and step.trigger.kind == "action" else None
        prompt = action and -1000 * MS <= time_ns - incident.start_ns <= _SOON_AFTER_NS
        when = "Before the test" if 0 < time_ns < run.start_ns else "During the test" if time_ns else "At some time"
        when = f"After {quoted(plain_selectors(action.title), 80)}" if action and prompt else when
        yield app_candidate(
            incident,
            "logged_after_action" if prompt or (not time_ns and OUTAGE.search(headline(log))) else "logged_error",
            origin_of_entry(incident, log),
            link(f"{when}, an error was logged apart from any request.", log.id),
            time_ns=time_ns,
            place=f"the log of {excerpt(log.service, 60)}",
            reach="session",
            only_a_warning=not is_error(log),
            new=not since,
        )


def _was_during(failed: Exchange, time_ns: int) -> bool:
    """Such an entry is judged with that request."""
    return failed.start_ns - 1000 * MS <= time_ns <= failed.end_ns + 20 * MS if time_ns else failed.status >= 500
