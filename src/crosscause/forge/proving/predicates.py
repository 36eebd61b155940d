"""Finds the records that satisfy a fault's required evidence, in the frozen and redacted case."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import msgspec

from crosscause.cases.evidence import Evidence
from crosscause.cases.records import LogEntry, Record, Request, Span, Step
from crosscause.cases.trace_context import trace_id_of
from crosscause.lab.targets.faults import Predicate


def own_traces(evidence: Evidence) -> set[str]:
    """The traces of this user's requests, and those that link to them, as a queue consumer's do."""
    own = {trace for request in evidence.requests if (trace := trace_id_of(request))}
    linking = evidence.spans.select("links <> '[]'")
    return own | {span.trace_id for span in linking if any(trace in own for trace, _ in span.links)}


class EvidenceFinder:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    @cached_property
    def spans(self) -> list[Span]:
        return list(self.evidence.spans)

    @cached_property
    def logs(self) -> list[LogEntry]:
        return list(self.evidence.logs)

    @cached_property
    def own_traces(self) -> set[str]:
        return own_traces(self.evidence)

    def find(self, predicate: Predicate) -> list[Record]:
        records = self._records(predicate.kind)
        if predicate.kind in ("span", "log") and not predicate.anyone:
            records = [record for record in records if getattr(record, "trace_id", None) in self.own_traces]
        return [record for record in records if satisfies(record, predicate)]

    def _records(self, kind: str) -> Sequence[Record]:
        evidence = self.evidence
        match kind:
            case "step":
                return evidence.journey.steps if evidence.journey else []
            case "span" | "log":
                return self.spans if kind == "span" else self.logs
            case "metric":
                return list(evidence.metrics)
        records: Sequence[Record] = getattr(evidence, f"{kind}s" if kind in ("request", "frontend_span") else kind)
        return records


def satisfies(record: Record, predicate: Predicate) -> bool:
    facts = _facts(record)
    for name in ("service", "method", "status", "failed", "level"):
        if getattr(predicate, name) not in (None, facts.get(name)):
            return False
    for name in ("name", "path"):
        if (pattern := getattr(predicate, name)) and not fnmatchcase(facts.get(name) or "", pattern):
            return False
    if predicate.min_ms is not None and (facts.get("duration_ms") or 0) < predicate.min_ms:
        return False
    if predicate.contains is None and predicate.lacks is None:
        return True
    text = "\n".join(texts(msgspec.to_builtins(record))).casefold()
    return (predicate.contains or "").casefold() in text and not (
        predicate.lacks and predicate.lacks.casefold() in text
    )


def _facts(record: Record) -> dict[str, Any]:
    """A record's fields, under the names that predicates use for every kind."""
    facts = msgspec.structs.asdict(record)
    match record:
        case Request():
            return facts | {"path": urlsplit(record.url).path, "failed": not 0 < record.status < 400}
        case Span():
            http = {"method": record.http_method, "path": record.http_path, "status": record.http_status}
            return facts | http | {"duration_ms": (record.duration_ns or 0) / 1e6}
        case LogEntry():
            access = {name: record.attributes.get(name) for name in ("method", "path", "status")}
            return facts | access | {"failed": record.level in ("error", "fatal")}
        case Step():
            return facts | {"name": record.title, "failed": record.status == "failed"}
    return facts | {"failed": facts.get("level") == "error"}


def texts(value: Any) -> Iterator[str]:
    """Every piece of text in plain data. A key comes with its value, as the tools print them."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (key, *texts(item)) if isinstance(item, dict | list | tuple) else [f"{key}={item}"]
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts(item)
    else:
        yield str(value)
