import pytest
from msgspec.structs import replace

from crosscause.cases.recording import Recording
from crosscause.cases.records import Change, Journey, LogEntry, MetricPoint, Request, Screenshot, Span, SpanEvent, Step
from crosscause.cases.tables import Table


def span(span_id, time_ns, **fields):
    return Span(trace_id="a" * 32, span_id=span_id, service="cart", name="GET /cart", time_ns=time_ns, **fields)


def test_records_come_back_whole_and_numbered_in_time_order(tmp_path):
    nanoseconds = 1_790_000_000_123_456_789
    details = {
        "failed": True,
        "attributes": {"nested": {"list": [1, "two"]}, "big": nanoseconds},
        "events": [SpanEvent(name="exception", time_ns=nanoseconds)],
        "links": [("b" * 32, "c" * 16)],
    }
    point = {"name": "latency", "value": 1.5, "buckets": [(5.0, 1), (None, 2)], "labels": {"route": "/"}}
    with Recording() as recording:
        recording.journey = Journey(name="buy", status="failed", steps=[Step(title="open"), Step(title="pay")])
        recording.requests.extend(
            [Request(method="GET", url="/b", time_ns=2), Request(method="GET", url="/a", time_ns=1)]
        )
        recording.spans.extend([span("3", None), span("2", nanoseconds + 1), span("1", nanoseconds, **details)])
        recording.metrics.extend([MetricPoint(**point)])
        recording.add_screenshot(Screenshot(media_type="image/png"), b"pixels")
        evidence = recording.freeze(tmp_path / "it's [a] *folder")

    assert [(request.id, request.url) for request in evidence.requests] == [("req-1", "/a"), ("req-2", "/b")]
    assert [item.span_id for item in evidence.spans] == ["1", "2", "3"]
    assert evidence.find("span-1") == span("1", nanoseconds, id="span-1", **details)
    assert list(evidence.metrics) == [MetricPoint(id="metric-1", **point)]
    assert evidence.find("step-2").title == "pay"
    assert evidence.find("span-9") is None
    assert evidence.image(evidence.screenshots[0]) == b"pixels"


@pytest.mark.parametrize(("lines", "file"), [(1, "changes.json"), (5000, "changes.json.gz")])
def test_only_a_long_list_of_changes_is_compressed(tmp_path, lines, file):
    change = Change(time_ns=1, service="cart", kind="deploy", summary="Tidy up", diff="+line\n" * lines)
    with Recording() as recording:
        recording.changes.append(change)
        evidence = recording.freeze(tmp_path)
    assert list(evidence.files) == [file] and evidence.changes == [replace(change, id="change-1")]
    assert evidence.only(["backend"]).has("changes") and not evidence.only(["browser"]).has("changes")


def test_a_span_seen_twice_is_kept_once_but_equal_log_lines_both_stay(tmp_path):
    with Recording() as recording:
        recording.spans.extend([span("1", 1000), span("1", 1001), span("1", 1002, kind="server")])
        recording.logs.extend([LogEntry(service="cart", message="retrying")] * 2)
        evidence = recording.freeze(tmp_path)

    assert [item.time_ns for item in evidence.spans] == [1000, 1002]
    assert len(evidence.logs) == 2


def test_empty_is_not_the_same_as_not_supplied(tmp_path):
    with Recording() as recording:
        recording.console.extend([])
        recording.logs.extend([])
        evidence = recording.freeze(tmp_path)

    assert [evidence.has(kind) for kind in ("console", "logs", "requests", "spans")] == [True, True, False, False]
    assert evidence.logs.select() == evidence.spans.select() == []
    assert evidence.spans.query("SELECT count(*) FROM records WHERE failed") == [(0,)]
    assert not evidence.only({"browser"}).has("logs")


def test_a_field_added_after_a_table_was_written_reads_as_its_default(tmp_path):
    class LaterLog(LogEntry, kw_only=True):
        host: str | None = None
        sampled: bool = True
        tags: list[str] = []

    with Recording() as recording:
        recording.logs.extend([LogEntry(service="cart", message="up")])
        later = Table(LaterLog, recording.freeze(tmp_path).logs.path)

    assert later.select("sampled") == [LaterLog(id="log-1", service="cart", message="up")]


@pytest.mark.parametrize("batches", [[[1, 2], [2, 3]], [[2, 3], [1, 2]], [[1, 3, 2, 2]], [[None, 1], [2, 2, 3]]])
@pytest.mark.parametrize("backwards", [False, True])
def test_logs_are_frozen_in_time_order_however_they_came(tmp_path, batches, backwards):
    with Recording() as recording:
        for times in batches:
            recording.logs.extend(LogEntry(time_ns=time_ns, service="a", message="b") for time_ns in times)
        if backwards:
            recording.logs.rewrite(lambda log: replace(log, time_ns=log.time_ns and 4 - log.time_ns))
        assert [log.time_ns for log in recording.freeze(tmp_path).logs][:4] == [1, 2, 2, 3]
