"""Prometheus: the JSON of a query (Loki's metric results too), and the text of a scrape."""

import re
from collections.abc import Iterator
from typing import Literal

from crosscause.cases.records import MetricPoint
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.times import MILLISECOND, SECOND, from_epoch, in_range, scaled
from crosscause.ingest.values import Json, hex_id, integer, mapping, number, sequence, text

_SERVICE_LABELS = ("service_name", "service.name", "service", "app", "application", "container", "job")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LABELS = rf'\{{(?:[^"{{}}]|{_QUOTED})*+\}}'
_VALUE = r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|(?i:nan|inf(?:inity)?))"
_SAMPLE = re.compile(
    rf"(?P<name>[A-Za-z_:][\w:.]*+)?[ \t]*+(?P<labels>{_LABELS})?[ \t]*+(?P<value>{_VALUE})"
    rf"(?:[ \t]++(?P<time>{_VALUE}))?(?:[ \t]++#[ \t]*+(?P<exemplar>{_LABELS}).*)?"
)
_LABEL = re.compile(rf"(?:([\w.]++|{_QUOTED})\s*+=\s*+)?({_QUOTED})|[\w.]++")
_METADATA = re.compile(r"#\s+(TYPE|UNIT|HELP)\s+(\S+)\s*(\S*)")
_SERIES_SUFFIX = re.compile(r"_(?:bucket|count|sum|total|created)$")
_BATCH = 10_000


def is_query_result(document: Json) -> bool:
    failed = document.get("status") == "error" and "errorType" in document
    return failed or "resultType" in mapping(document.get("data", document))


def query_result(document: Json, reading: Reading) -> Json:
    """The result inside the envelope that Prometheus and Loki share, with the server's warnings passed on."""
    if document.get("status") == "error":
        raise Unusable(f"The query failed: {text(document.get('error'))[:200]}. Correct it and export again.")
    for said in [*sequence(document.get("warnings")), *sequence(document.get("infos"))][:5]:
        reading.report.warn(f"The server warns: {text(said)[:200]}")
    return mapping(document.get("data", document))


def read_query_result(document: Json, reading: Reading) -> None:
    data = query_result(document, reading)
    result = sequence(data.get("result"))
    if data.get("resultType") in ("scalar", "string"):
        result = [{"value": result}]
    reading.add("metrics", [])
    for points in reading.each(result, lambda series: list(_series(series, reading))):
        reading.add("metrics", points)


def _series(series: Json, reading: Reading) -> Iterator[MetricPoint]:
    labels = {key: text(value) for key, value in mapping(series.get("metric")).items()}
    name = labels.pop("__name__", None) or _given_name(reading)
    samples = [*sequence(series.get("values")), *sequence(series.get("histograms"))]
    for sample in samples + [series[key] for key in ("value", "histogram") if key in series]:
        time_ns = in_range(scaled(sample[0], SECOND)) if len(sequence(sample)) == 2 else None
        if time_ns is None:
            reading.skip("a sample that is not a time and a value")
            continue
        point = MetricPoint(time_ns=time_ns, service=_service(labels), name=name, labels=labels)
        if histogram := mapping(sample[1]):
            point.kind, point.count = "histogram", integer(histogram.get("count"))
            buckets = (bucket for bucket in sequence(histogram.get("buckets")) if len(sequence(bucket)) == 4)
            point.buckets = [(number(bucket[2]), integer(bucket[3]) or 0) for bucket in buckets]
        point.value = number(histogram.get("sum") if histogram else sample[1])
        yield point


def _given_name(reading: Reading) -> str:
    file_name = reading.source.file_name
    if name := reading.options.metric_names.get(file_name):
        return name
    reading.report.warn(
        f"Computed series have no name, so they are called {reading.name_from_file!r}. "
        f"To name them, give --metric-name {file_name}=NAME."
    )
    return reading.name_from_file


def _service(labels: dict[str, str]) -> str | None:
    """The service that the labels name, without the `namespace/` that OpenTelemetry puts before a job."""
    return next((labels[key].rpartition("/")[2] for key in _SERVICE_LABELS if labels.get(key)), None)


def is_exposition(head: str) -> bool:
    lines = [line.strip() for line in head.splitlines()[:200] if line.strip()]
    if any(
        re.fullmatch(r"# TYPE \S+ (?:counter|gauge|histogram|summary|untyped|unknown)", line) for line in lines[:20]
    ):
        return True
    samples = [_sample(line) for line in lines[:50] if not line.startswith("#")]
    found = [sample for sample in samples if sample and (sample["labels"] or "_" in sample["name"])]
    return len(found) > len(samples) / 2 and (len(found) > 1 or bool(found[0]["labels"]))


def _sample(line: str) -> re.Match[str] | None:
    found = _SAMPLE.fullmatch(line)
    return found if found and (found["name"] or found["labels"]) else None


def read_exposition(reading: Reading) -> None:
    """Read a scrape as one point for each line. A histogram's buckets stay cumulative series with an `le` label."""
    metadata: dict[tuple[str, str], str] = {}
    points: list[MetricPoint] = []
    for line in map(str.strip, reading.lines()):
        if described := _METADATA.match(line):
            metadata[described[1], described[2].strip('"')] = described[3]
        elif sample := _sample(line):
            points.append(_point(sample, metadata, reading))
        elif line and not line.startswith("#"):
            reading.skip("a line that is not a sample")
        if len(points) >= _BATCH:
            reading.add("metrics", points)
            points = []
    reading.add("metrics", points)


def _point(sample: re.Match[str], metadata: dict[tuple[str, str], str], reading: Reading) -> MetricPoint:
    labels = _labels(sample["labels"] or "")
    name = labels.pop("__name__", None) or sample["name"] or ""
    family = name if ("TYPE", name) in metadata else _SERIES_SUFFIX.sub("", name)
    kind = _kind(metadata.get(("TYPE", family)), name, labels)
    exemplar = _labels(sample["exemplar"] or "")
    if trace_id := hex_id(exemplar.get("trace_id") or exemplar.get("traceID"), 32):
        labels["exemplar_trace_id"] = trace_id
    # Prometheus counts milliseconds and OpenMetrics seconds. Their sizes tell them apart.
    time_ns = from_epoch(sample["time"]) or in_range(scaled(sample["time"], MILLISECOND))
    if not time_ns and not reading.options.captured_at_ns:
        reading.report.warn("A scrape does not say when it was taken, and gives no rates. Give --captured-at.")
    return MetricPoint(
        time_ns=time_ns or reading.options.captured_at_ns,
        service=_service(labels),
        name=name,
        value=number(sample["value"]),
        unit=metadata.get(("UNIT", family)),
        kind=kind,
        temporality="cumulative" if kind == "sum" else None,
        labels=labels,
    )


def _kind(declared: str | None, name: str, labels: dict[str, str]) -> Literal["gauge", "sum", "unknown"]:
    if declared == "gauge" or "quantile" in labels or name.endswith("_created"):
        return "gauge"
    return "sum" if declared in ("counter", "histogram", "summary") else "unknown"


def _labels(braced: str) -> dict[str, str]:
    """The labels between braces. A quoted string without a name is the metric's own, and becomes `__name__`."""
    return {_unquoted(name or "__name__"): _unquoted(value) for name, value in _LABEL.findall(braced) if value}


def _unquoted(quoted: str) -> str:
    inner = quoted[1:-1] if quoted.startswith('"') else quoted
    return re.sub(r'\\([\\"n])', lambda escape: "\n" if escape[1] == "n" else escape[1], inner)
