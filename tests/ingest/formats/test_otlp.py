import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscause.ingest.values import hex_id
from tests.support.exports import START_NS, TRACE, lines, otlp, pairs, span


@given(st.binary(min_size=16, max_size=16).filter(any))
def test_every_spelling_of_an_id_gives_the_same_hex(raw):
    spellings = [raw.hex(), raw.hex().upper(), raw.hex().lstrip("0"), base64.b64encode(raw).decode()]
    spellings.append(base64.urlsafe_b64encode(raw).decode())
    assert [hex_id(spelled, 32) for spelled in spellings] == [raw.hex()] * 5


@pytest.mark.parametrize("value", ["", "0" * 16, "AAAAAAAAAAA=", "a" * 17, "not an id", "QUJD+w==", None, 7])
def test_absent_and_malformed_ids(value):
    assert hex_id(value, 16) is None


def test_older_and_other_spellings_read_like_the_specifications(imported):
    plain = span(2, {"http.status_code": 500}, parentSpanId="0000000000000001", status={"code": 2.0, "message": "no"})
    other = {
        "trace_id": base64.b64encode(bytes.fromhex(TRACE)).decode(),
        "span_id": "2",
        "parent_span_id": "AAAAAAAAAAE=",
        "name": "GET /cart",
        "kind": "SPAN_KIND_SERVER",
        "start_time_unix_nano": START_NS + 2,
        "end_time_unix_nano": START_NS + 5_000_002,
        "attributes": [{"key": "http.status_code", "value": {"int_value": "500"}}],
        "status": {"code": "STATUS_CODE_ERROR", "message": "no"},
        "events": None,
    }
    batch = {
        "resource": {"attributes": pairs({"service.name": "cart"})},
        "instrumentationLibrarySpans": [{"spans": [other]}],
    }
    [expected] = imported({"a.json": otlp(plain)}).evidence.spans
    assert (expected.time_ns, expected.status, expected.http_status) == (START_NS + 2, "error", 500)
    for document in ({"resourceSpans": [batch]}, {"batches": [batch]}, {"result": {"resource_spans": [batch]}}):
        assert list(imported({"a.json": document}).evidence.spans) == [expected]
    assert "only part" in imported({"a.json": {"trace": otlp(plain), "status": "PARTIAL"}}).warnings


def test_failure_is_derived_apart_from_the_declared_status(imported):
    cases = [
        (2, {"http.status_code": "503"}, True),
        (2, {"http.response.status_code": 404}, False),
        (3, {"http.response.status_code": 404}, True),
        (2, {"error": "true"}, True),
        (2, {"error": "false"}, False),
        (2, {"rpc.grpc.status_code": 5}, False),
        (2, {"rpc.grpc.status_code": 14}, True),
        (3, {"rpc.grpc.status_code": 0}, False),
    ]
    spans = [span(number, attributes, kind=kind) for number, (kind, attributes, _) in enumerate(cases, 1)]
    found = list(imported({"a.json": otlp(*spans)}).evidence.spans)
    assert [(one.status, one.failed) for one in found] == [("unset", failed) for *_, failed in cases]


def test_old_and_new_attribute_names(imported):
    old = span(1, {"http.method": "PUT", "http.url": "http://cart:80/items/7?x=1", "guid:x-request-id": "r-1"})
    new = span(2, {"http.request.method": "PUT", "url.path": "/items/7"})
    listed = {"arrayValue": {"values": [{"stringValue": "r-1"}]}}
    new["attributes"].append({"key": "http.request.header.x-request-id", "value": listed})
    found = imported({"a.json": otlp(old, new)}).evidence.spans
    assert [(one.http_method, one.http_path, one.request_id) for one in found] == [("PUT", "/items/7", "r-1")] * 2


def test_a_bad_record_costs_only_itself(imported):
    odd_attribute = span(3) | {"attributes": [{"key": "size", "value": {"intValue": "big"}}]}
    content = lines(otlp(span(1), span(2, startTimeUnixNano="noon"), odd_attribute, span(4, traceId=""), span(1)))
    result = imported({"a.jsonl": 'ns":[]}]}\n' + content + lines({"hello": 1}) + content[:90]})
    assert [one.attributes for one in result.evidence.spans] == [{}, {"size": "big"}]
    assert (result.file.read, result.file.skipped) == (3, 5)
    assert "startTimeUnixNano is malformed (first at line 2)" in result.warnings
    assert result.report.warnings == ["Spans that came more than once were kept once. Copies dropped: 1."]


def test_the_browsers_own_spans_are_kept_apart(imported):
    evidence = imported({"a.json": otlp(span(), resource={"telemetry.sdk.language": "webjs"})}).evidence
    assert ([one.service for one in evidence.frontend_spans], evidence.has("spans")) == (["unknown"], False)


def test_logs_without_a_time_or_with_a_nested_body(imported):
    nested = {"kvlistValue": {"values": pairs({"msg": "declined", "amount": 7})}}
    stack = pairs({"exception.stacktrace": "Error\n  at f", "request_id": "r-1"})
    records = [
        {"observedTimeUnixNano": str(START_NS), "severityNumber": 17, "body": nested, "traceId": TRACE.upper()},
        {"timeUnixNano": START_NS + 1, "severityText": "Warning", "body": {"stringValue": "slow"}, "attributes": stack},
    ]
    first, second = imported({"a.json": otlp(*records, signal="Logs")}).evidence.logs
    assert (first.time_ns, first.level, first.message, first.trace_id) == (START_NS, "error", "declined", TRACE)
    assert (second.level, second.message, second.request_id) == ("warn", "slow\nError\n  at f", "r-1")


def test_metrics_keep_temporality_and_buckets_and_never_turn_nan_into_zero(imported):
    histogram = {"count": "3", "sum": 1.5, "bucketCounts": ["1", "2"], "explicitBounds": [0.5]}
    exponential = {"count": 3, "scale": 0, "zeroCount": 1, "positive": {"offset": 1, "bucketCounts": [2]}}
    metrics = [
        {"name": "calls", "sum": {"aggregationTemporality": 1, "dataPoints": [{"asInt": "7"}]}},
        {"name": "load", "gauge": {"dataPoints": [{"asDouble": "NaN"}]}},
        {"name": "wait", "histogram": {"aggregationTemporality": 2, "dataPoints": [histogram]}},
        {"name": "size", "exponentialHistogram": {"dataPoints": [exponential]}},
    ]
    points = imported({"a.json": otlp(*metrics, signal="Metrics")}).evidence.metrics
    assert [(point.value, point.temporality, point.buckets) for point in points] == [
        (7, "delta", []),
        (None, None, []),
        (1.5, "cumulative", [(0.5, 1), (None, 2)]),
        (None, None, [(0, 1), (4, 2)]),
    ]


def test_a_metric_without_known_points_is_counted_as_skipped(imported):
    gauge = {"name": "load", "gauge": {"dataPoints": [{"asInt": 1}]}}
    odd = {"name": "wait", "histogram": {"dataPoints": [{"count": "N/A"}]}}
    result = imported({"a.json": otlp(gauge, {"name": "printed", "data": {}}, odd, signal="Metrics")})
    assert (result.file.read, result.file.skipped) == (1, 2)


def test_a_frontend_span_in_two_files_is_kept_once(imported):
    of_page = otlp(span(), resource={"service.name": "web", "telemetry.sdk.language": "webjs"})
    assert len(imported({"a.json": of_page, "b.json": of_page}).evidence.frontend_spans) == 1
