"""Records as the page gets them: on one clock, in milliseconds, with nothing that JavaScript would round."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import msgspec
from msgspec.structs import asdict

from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.trace import end_of, start_of
from crosscause.analysis.observed_run import ObservedRun
from crosscause.cases.evidence import KINDS, kind_of
from crosscause.cases.records import Record
from crosscause.clipping import clip_middle
from crosscause.viewer.listing import Document
from crosscause.viewer.search import SEARCH_TEXT, distinct_words, text_of

MAX_TEXT = 200_000
MAX_TEXT_IN_LISTS = 5000
MAX_SOCKET_MESSAGES = 500

_SKEWED = ("spans", "logs", "metrics")


@dataclass(frozen=True)
class JourneyClock:
    """Zero is the start of the journey."""

    origin_ns: int
    skew_ns: int
    """Taken off the backend's times."""

    @classmethod
    def of(cls, run: ObservedRun) -> Self:
        evidence = run.evidence
        times = [step.time_ns for step in run.steps] + [exchange.request.time_ns for exchange in run.exchanges]
        times += [message.time_ns for message in evidence.console]
        if not any(times):
            tables = (evidence.spans, evidence.logs, evidence.metrics)
            times = [table.query("SELECT min(time_ns) FROM records")[0][0] for table in tables]
        # The skew is an estimate, so it is applied only when the recorded times plainly do not fit.
        fits = [_holds_its_span(exchange) for exchange in run.exchanges if exchange.trace]
        agree = 2 * sum(fits) > len(fits)
        return cls(min(filter(None, times), default=0), 0 if agree else run.skew_ns or 0)

    def at(self, time_ns: int | None, backend: bool = False) -> float | None:
        return None if time_ns is None else round((time_ns - self.origin_ns - backend * self.skew_ns) / MS, 3)

    def times(self, time_ns: int | None, backend: bool = False) -> Document:
        return {} if time_ns is None else {"at": self.at(time_ns, backend), "time_ms": time_ns // MS}

    def searchable_row(self, record: Record) -> Document:
        """A row of a list, with its whole text if that was cut."""
        row, whole = self.row(record), self.row(record, MAX_TEXT)
        return row if row == whole else row | {SEARCH_TEXT: distinct_words(text_of(whole))}

    def row(self, record: Record, most_text: int = MAX_TEXT_IN_LISTS) -> Document:
        """The fields that were recorded. `type` is the prefix of its id, and `time_ms` the Unix time as recorded."""
        kind = kind_of(record.id) or "unknown"
        row, backend = asdict(record), kind in _SKEWED
        row |= self.times(row.pop("time_ns", None), backend)
        if (duration_ns := row.pop("duration_ns", None)) is not None:
            row["duration_ms"] = duration_ns / MS
        if "attributes" in row:
            row["attributes"] = _as_text(row["attributes"], most_text)
        if "events" in row:
            row["events"] = [
                {"name": e.name, **self.times(e.time_ns, backend), "attributes": _as_text(e.attributes, most_text)}
                for e in row["events"]
            ]
        if messages := row.get("messages"):
            row["message_count"] = len(messages)
            row["messages"] = [
                {
                    **self.times(message.time_ns),
                    "sent": message.sent,
                    "text": clip_middle(message.text, MAX_TEXT_IN_LISTS),
                }
                for message in messages[-MAX_SOCKET_MESSAGES:]
            ]
        if "frames" in row:
            row["frames"] = [
                {"url": frame.url, "content": clip_middle(frame.content, most_text)} for frame in row["frames"]
            ]
        long = {name: text for name, text in row.items() if isinstance(text, str) and len(text) > most_text}
        row |= {name: clip_middle(text, most_text) for name, text in long.items()}
        present = {name: value for name, value in row.items() if value is not None}
        return present | {"type": KINDS[kind].prefix if kind in KINDS else kind}


def _holds_its_span(exchange: Exchange) -> bool:
    assert exchange.trace
    entry = exchange.trace.entry
    return exchange.start_ns - 2 * MS <= start_of(entry) and end_of(entry) <= exchange.end_ns + 20 * MS


def _as_text(attributes: Mapping[str, Any], most: int) -> dict[str, str]:
    return {
        key: clip_middle(value if isinstance(value, str) else msgspec.json.encode(value).decode(), most)
        for key, value in attributes.items()
    }
