"""What differed between a flaky test's failed attempt and its passing retry."""

from collections.abc import Iterator, Sequence
from itertools import islice

from crosscause.analysis.comparison import compare
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.log_entry import IS_COMPLAINT, headline
from crosscause.analysis.result import ChainLink
from crosscause.analysis.text.phrasing import quoted
from crosscause.analysis.text.vocabulary import gist
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import LogEntry
from crosscause.cases.taxonomy import Component
from crosscause.ingest.test_reports.model import RunnerAttempt
from crosscause.triage.inputs import Subject

_MOST_IN_THE_BROWSER = 4
_MOST_IN_LOGS = 2
_NEEDS_TRACES = "To compare the requests and pages, trace every attempt: `trace: 'retain-on-failure-and-retries'`."


def differences(subject: Subject, components: Sequence[Component]) -> list[ChainLink]:
    failed, passed = (subject.test.failing, subject.test.passing) if subject.test else (None, None)
    if not (failed and passed):
        return []
    evidence = subject.case.evidence
    logged = list(islice(_logged_only_during(failed, passed, evidence), _MOST_IN_LOGS))
    if not (passed.traces and evidence.has("requests")):
        return [*logged, ChainLink(text=_NEEDS_TRACES)]
    incident = Incident.of(evidence, subject.healthy, components)
    in_browser = [
        ChainLink(text=link.text, evidence_ids=[*link.evidence_ids])
        for part in ("requests", "page", "console", "storage")
        for _, link in (compare(incident, incident.healthy, part) if incident.healthy else ())
    ]
    nothing = ChainLink(text="Nothing in the requests, the console or the page, which points to timing.")
    return [*in_browser[:_MOST_IN_THE_BROWSER], *logged] or [nothing]


def _logged_only_during(failed: RunnerAttempt, passed: RunnerAttempt, evidence: Evidence) -> Iterator[ChainLink]:
    def complaints(attempt: RunnerAttempt) -> dict[tuple[str, str], LogEntry]:
        start = attempt.started_ns or 0
        where = f"({IS_COMPLAINT}) AND time_ns BETWEEN ? AND ?"
        logs = evidence.logs.select(where, [start, start + attempt.duration_ns], limit=500)
        return {(log.service, gist(headline(log))): log for log in logs}

    usual = complaints(passed)
    for key, log in complaints(failed).items():
        if key not in usual:
            said = f"only during the failed attempt, {log.service} logged {quoted(headline(log), 200)}"
            yield ChainLink(text=said, evidence_ids=[log.id])
