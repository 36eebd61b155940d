"""Masking changes values, and nothing that a diagnosis rests on."""

import json
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crosscause.analysis.engine import analyse
from crosscause.cases.recording import Recording
from crosscause.cases.records import LogEntry, Request
from crosscause.ingest.importer import import_case
from crosscause.redaction import Redactor
from tests.support.exports import TRACE

DATA = Path(__file__).parents[3] / "shared" / "data"
INCIDENTS = sorted([*DATA.glob("field/recorded/*/failing"), *DATA.glob("incidents/*/failing")])

TELLING = ["password", "token", "tokens", "secret", "cookie", "authorization", "cvv", "card", "auth", "name", "value"]
AWKWARD = ["[]", '","', '":"', "\\", "null", "1234567890", "12.5", "n\n", "token=", "password: ", "Bearer ", "Zq81kP"]
texts = st.lists(st.sampled_from(AWKWARD + TELLING), max_size=3).map("".join)
scalars = st.none() | st.booleans() | st.integers(-(10**17), 10**17) | st.floats(-1e30, 1e30) | texts
documents = st.dictionaries(
    st.sampled_from(TELLING),
    st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(TELLING), inner, max_size=3),
        max_leaves=6,
    ),
    max_size=4,
)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(shape, value))
    return value if value is None or isinstance(value, bool) else type(value)


def redacted(*requests, logs=()):
    with Recording() as recording:
        recording.requests.extend(requests)
        recording.logs.extend(logs)
        Redactor().redact(recording)
        return list(recording.requests), list(recording.logs)


@settings(max_examples=150, derandomize=True)
@given(documents, documents, st.sampled_from([{}, {"indent": 1}, {"separators": (",", ":")}]))
@example({"password": 1.0000000000000002e16, "tokens": None}, {"password": "tokens"}, {})
def test_json_stays_valid_and_keeps_its_shape(sent, received, style):
    bodies = {"request_body": json.dumps(sent, **style), "response_body": json.dumps(received, **style)}
    [request], _ = redacted(Request(method="POST", url="http://shop.test/", **bodies))
    assert shape(json.loads(request.request_body)) == shape(sent)
    assert shape(json.loads(request.response_body)) == shape(received)


@pytest.mark.parametrize("value", ["[]", "[[]]", "{}", "[0,0]", "[null]"])
@pytest.mark.parametrize("name", ["password", "tokens", "cookies"])
def test_an_empty_value_under_a_secret_name_is_no_secret(name, value):
    lines = [f'got {{"{name}":{value},"total":0}}', f'got {{"items":{value},"total":0}}']
    _, logs = redacted(logs=[LogEntry(service="api", message=line) for line in lines])
    assert [log.message for log in logs] == lines


@settings(max_examples=60, derandomize=True)
@given(
    host=st.sampled_from(["localhost:3000", "shop4you.test", "127.0.0.1:8080", "storefront-eu1"]),
    route=st.sampled_from(["/checkout", "/api/v2/subscriptions", "/account/order-history"]),
    name=st.sampled_from(["authjs.callback-url", "session", "token", "password", "login_redirect"]),
    data=st.data(),
)
def test_origins_routes_and_join_keys_survive_whatever_holds_them(host, route, name, data):
    url, request_id, parent = f"http://{host}{route}", "r-7f3a9c01d2e4b5a6", f"00-{TRACE}-00f067aa0ba902b7-01"
    held = data.draw(st.sampled_from([url, f"http://{host}", host, route, route.split("/")[-1], TRACE, request_id]))
    headers = [("traceparent", parent), ("x-request-id", request_id), ("cookie", f"{name}={quote(held, safe='')}")]
    [request], [log] = redacted(
        Request(method="POST", url=url, request_headers=headers, request_body=json.dumps({name: held})),
        logs=[LogEntry(service="api", message=f"POST {route} 500", trace_id=TRACE, request_id=request_id)],
    )
    assert (request.url, request.request_headers[:2]) == (url, headers[:2])
    assert (log.message, log.trace_id, log.request_id) == (f"POST {route} 500", TRACE, request_id)


def test_a_token_of_letters_is_no_route():
    token = "qzkvmxwpdhrjtbnlgsfy"
    [request], _ = redacted(Request(method="GET", url=f"http://a/s/{token}", request_headers=[("x-api-key", token)]))
    assert request.url == "http://a/s/" + "*" * 20


def answer(incident, folder):
    case, _ = import_case([incident], folder)
    analysis = analyse(case.evidence, None, case.manifest.components)
    return analysis.verdict, [(cause.component, cause.layer, cause.type) for cause in analysis.causes[:1]]


@pytest.mark.skipif(not INCIDENTS, reason="needs the recorded incidents beside the checkout")
@pytest.mark.parametrize("incident", INCIDENTS, ids=lambda path: path.parent.name)
def test_a_recorded_incident_gets_the_same_diagnosis_masked_and_unmasked(incident, tmp_path, monkeypatch):
    masked = answer(incident, tmp_path / "masked")
    monkeypatch.setattr(Redactor, "redact", lambda *_, **__: None)
    assert masked == answer(incident, tmp_path / "unmasked")
