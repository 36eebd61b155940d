"""The one normaliser: what the tools return about a case, less what differs between two runs of the same thing.

It takes evidence and never a label. Only ids, times and order go; a duration becomes "fast" or "slow".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from crosscause.cases.evidence import KINDS, Evidence, Side
from crosscause.cases.records import LogEntry, Span
from crosscause.forge.proving.predicates import own_traces
from crosscause.tools import formatting

SLOW_MS = 3000

Part = Side | Literal["join"]
"""The join is what ids are good for once both sides are at hand: which of the backend's traces are this user's."""

_EVIDENCE_ID = re.compile(rf"\b(?:{'|'.join(kind.prefix for kind in KINDS.values())})-\d+\b ?")
_TIME = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ]|\w{3}, \d\d \w{3} \d{4} |\b)\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|\+00:00| GMT)?|\b1\d{9}\.\d+"
)
_ID = re.compile(r"(?<![0-9A-Za-z])[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]*)(?![0-9A-Za-z])", re.I)
_MASK = re.compile(r"\*{2,}[0-9A-Za-z]{0,2}")
_DURATION = re.compile(r"(?<![\w.])([\d.]+|\?) ?ms\b|(?<=_ms=)([\d.]+)|(?<=_time=)([\d.]+)")


def normalise(text: str) -> str:
    return "\n".join(map(_normalise_line, text.split("\n")))


@lru_cache(maxsize=20_000)
def _normalise_line(text: str) -> str:
    for pattern, stand_in in ((_EVIDENCE_ID, ""), (_TIME, "<time>"), (_ID, "<id>"), (_MASK, "<secret>")):
        text = pattern.sub(stand_in, text)
    return _DURATION.sub(_speed, text)


def _speed(found: re.Match[str]) -> str:
    try:
        milliseconds = float(found[3]) * 1000 if found[3] else float(found[1] or found[2])
    except ValueError:
        milliseconds = 0
    return "<slow>" if milliseconds >= SLOW_MS else "<fast>"


def view(evidence: Evidence, part: Part) -> list[str]:
    """Every item of one part as the tools print it in full, normalised and sorted."""
    if part == "join":
        return sorted(_join(evidence))
    return sorted(map(normalise, _browser(evidence)) if part == "browser" else _backend(evidence))


def _browser(evidence: Evidence) -> Iterator[str]:
    for number, step in enumerate(evidence.journey.steps if evidence.journey else (), 1):
        yield formatting.words(number, formatting.step_line(step), step.page_url, step.error)
    # Two pictures of one page differ in their pixels, so the page's structure stands for what they show.
    yield from (f"screenshot after step {shot.step}: {shot.caption}" for shot in evidence.screenshots)
    yield from (f"after step {page.step} {page.url}\n{page.content}" for page in evidence.dom)
    yield from map(formatting.request_in_full, evidence.requests)
    yield from map(formatting.console_line, evidence.console)
    yield from map(formatting.storage_line, evidence.storage)
    yield from map(formatting.span_in_full, evidence.frontend_spans)


def _by_trace(spans: Iterable[Span], logs: Iterable[LogEntry]) -> dict[str | None, list[str]]:
    traces: dict[str | None, list[str]] = defaultdict(list)
    for span in spans:
        traces[span.trace_id].append(normalise(formatting.span_in_full(span)))
    for log in logs:
        traces[log.trace_id].append(normalise(formatting.log_in_full(log)))
    return traces


def _join(evidence: Evidence) -> Iterator[str]:
    own = own_traces(evidence)
    wanted = ("list_contains(?, trace_id)", [sorted(own)])
    traces = _by_trace(evidence.spans.select(*wanted), evidence.logs.select(*wanted)) if own else {}
    return ("\n".join(sorted(items)) for items in traces.values())


def _backend(evidence: Evidence) -> Iterator[str]:
    traces = _by_trace(evidence.spans, evidence.logs)
    yield from traces.pop(None, ())
    yield from ("\n".join(sorted(items)) for items in traces.values())
    # When a point was exported is a time, and so are a histogram's sum and a gauge's reading at that moment.
    totals: dict[str, float] = defaultdict(float)
    for point in evidence.metrics:
        counted = point.value if point.kind == "sum" and point.temporality == "delta" else point.count
        totals[formatting.words(point.service, point.name, *formatting.pairs(point.labels))] += counted or 0
    yield from (f"{series} {total:g}" for series, total in totals.items())
    yield from (normalise(f"{rank} {formatting.change_line(change)}") for rank, change in enumerate(evidence.changes))
    yield from (f"flag {flag.name} {flag.variant} {flag.depends_on_context}" for flag in evidence.flags)
    yield from (f"{link.caller} -> {link.callee} {link.protocol}" for link in evidence.topology)
