"""Metric charts, thinned to what can be drawn: the services' own metrics, and rates worked out from their spans."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from crosscause.cases.evidence import Evidence
from crosscause.viewer.incident.bulk import IS_CALL
from crosscause.viewer.incident.rows import JourneyClock
from crosscause.viewer.listing import Document

MAX_SERIES = 8
_METRIC_BUCKETS = 120
_SPAN_BUCKETS = 24
_SERVED = f"{IS_CALL} AND time_ns IS NOT NULL"

Point = tuple[float | None, float]


def charts(evidence: Evidence, clock: JourneyClock) -> list[Document]:
    return [*_from_spans(evidence, clock), *_recorded(evidence, clock)]


def _chart(name: str, unit: str | None, note: str, series: Sequence[Document]) -> Document:
    """The series with the highest peaks are drawn, and the others counted."""
    highest = sorted(series, key=lambda line: (-max(abs(value) for _, value in line["points"]), line["name"]))
    return {"name": name, "unit": unit, "note": note, "series": highest[:MAX_SERIES], "total": len(series)}


def _from_spans(evidence: Evidence, clock: JourneyClock) -> Iterable[Document]:
    first, last = evidence.spans.query(f"SELECT min(time_ns), max(time_ns) FROM records WHERE {_SERVED}")[0]
    if first is None:
        return
    step = (last - first) // _SPAN_BUCKETS + 1
    found: dict[str, dict[int, Sequence[float]]] = defaultdict(dict)
    for service, bucket, *values in evidence.spans.query(
        f"SELECT service, (time_ns - {first}) // {step}, count_if(failed), quantile_disc(duration_ns, 0.95) / 1e6, "
        f"count(*) FROM records WHERE {_SERVED} GROUP BY ALL"
    ):
        found[service][bucket] = values
    times = [clock.at(first + bucket * step + step // 2, backend=True) for bucket in range(_SPAN_BUCKETS)]
    for place, (name, unit) in enumerate([("Failed calls", None), ("Latency, 95th percentile", "ms"), ("Calls", None)]):
        series = []
        for service, buckets in found.items():
            # No calls is a count of zero, but no latency at all.
            drawn = sorted(buckets) if unit else range(_SPAN_BUCKETS)
            points = [(times[n], buckets[n][place] or 0 if n in buckets else 0) for n in drawn]
            if any(value for _, value in points):
                series.append({"name": service, "points": points})
        if series:
            yield _chart(name, unit, "from all users' spans", series)


def _recorded(evidence: Evidence, clock: JourneyClock) -> Iterable[Document]:
    first, last = evidence.metrics.query("SELECT min(time_ns), max(time_ns) FROM records")[0]
    step = ((last or 0) - (first or 0)) // _METRIC_BUCKETS + 1
    points: dict[str, dict[tuple[str | None, str], list[Point]]] = defaultdict(lambda: defaultdict(list))
    about: dict[str, tuple[str | None, str]] = {}
    for name, service, labels, _, time_ns, value, unit, kind, temporality, averaged in evidence.metrics.query(
        f"SELECT name, service, labels::VARCHAR, (time_ns - {first or 0}) // {step}, min(time_ns), "
        "max(value / coalesce(count, 1)), min(unit), min(kind), min(temporality), bool_or(count IS NOT NULL) "
        "FROM records WHERE value IS NOT NULL AND count IS DISTINCT FROM 0 GROUP BY ALL ORDER BY ALL"
    ):
        points[name][service, labels].append((clock.at(time_ns, backend=True), value))
        about[name] = unit, " ".join(filter(None, ["mean of a" * averaged, temporality, kind.replace("unknown", "")]))
    for name, lines in points.items():
        names = _series_names([(service, json.loads(labels)) for service, labels in lines])
        series = [{"name": said, "points": line} for said, line in zip(names, lines.values(), strict=True)]
        yield _chart(name, *about[name], series)


def _series_names(series: Sequence[tuple[str | None, Mapping[str, str]]]) -> list[str]:
    """The service, and those labels that tell its series apart."""
    values: dict[tuple[str | None, str], set[str]] = defaultdict(set)
    for service, labels in series:
        for key, value in labels.items():
            values[service, key].add(value)
    return [
        " ".join(filter(None, [service, *(value for key, value in labels.items() if len(values[service, key]) > 1)]))
        for service, labels in series
    ]
