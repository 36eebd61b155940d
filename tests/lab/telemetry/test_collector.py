"""Pulling from stand-ins. tests/lab/test_live.py does the same against the real servers."""

import asyncio
import socket
import time

import aiohttp
import pytest
from aiohttp import web

from crosscause.cases.evidence import Evidence
from crosscause.errors import InputError
from crosscause.lab.freezing import Freezer
from crosscause.lab.targets.site_settings import TelemetrySources
from crosscause.lab.telemetry import collector
from crosscause.lab.telemetry.collected import Window
from crosscause.lab.telemetry.collector import Collector
from tests.support.site import Stores, jaeger_trace, serving

OWN = "a" * 32
MORE = {"prometheus": {"queries": {"paid": "sum(paid)"}}, "opensearch": {"index": "logs"}}


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(collector, "POLL_SECONDS", 0.02)


@pytest.fixture
def stores():
    stores = Stores()
    stores.start_ns = time.time_ns() - 10**9
    with serving(stores.handle) as stores.port:
        yield stores


@pytest.fixture
def pull(stores, tmp_path):
    def run(during=None, own=(), **sources):
        for name in {"jaeger", "prometheus", "opensearch"} & sources.keys():
            sources[name] = {"url": f"http://127.0.0.1:{stores.port}/{name}", **MORE.get(name, {}), **sources[name]}
        settings = TelemetrySources(**{"wait_seconds": 0, "max_wait_seconds": 120, **sources})

        async def collect():
            async with aiohttp.ClientSession() as client, Collector.open(settings, tmp_path / "t.yaml", client) as it:
                if during:
                    await during(it, client)
                return await it.collect(Window(stores.start_ns, time.time_ns(), frozenset(own)))

        collected = asyncio.run(collect())
        Freezer(None).freeze_backend(collected, [], [], tmp_path / "evidence")
        return Evidence.in_folder(tmp_path / "evidence"), collected.notes

    return run


def fill(stores, count):
    for number in range(1, count + 1):
        at_ns = stores.start_ns + number * 10**7
        stores.traces[f"{number:032x}"] = jaeger_trace(f"{number:032x}", at_ns // 1000)
        stores.documents.append({"@timestamp": at_ns // 10**6, "message": f"line {number}", "level": "info"})


def test_everything_is_paged_through(stores, pull):
    fill(stores, 25)
    evidence, notes = pull(jaeger={"page_size": 4}, opensearch={"page_size": 4})
    assert (len(evidence.spans), len(evidence.logs), notes, stores.scrolls) == (25, 25, [], {})


def test_a_limit_marks_the_pull_partial(stores, pull):
    fill(stores, 25)
    evidence, notes = pull(jaeger={"max_traces": 10}, opensearch={"page_size": 4, "max_records": 10})
    assert (len(evidence.spans), len(evidence.logs)) == (10, 10)
    assert notes == [
        "Partial telemetry: Jaeger has more than `max_traces` (10) for this time.",
        "Partial telemetry: only 10 of OpenSearch's 25 records were pulled.",
    ]


def growing(stores, sizes):
    """The journey's trace has the next of these sizes at each look. Its server's clock is an hour behind."""

    async def interfere(request):
        if request.path.endswith(OWN) and (size := next(sizes, None)):
            stores.traces[OWN] = jaeger_trace(OWN, stores.start_ns // 1000 - 3600 * 10**6, spans=size)

    stores.interfere = interfere


def test_a_jaeger_with_only_api_v3_gives_the_same_spans(stores, pull):
    fill(stores, 25)
    growing(stores, iter([0, 0, 1, 2, 5]))
    evidence, notes = pull(
        own=[OWN, "b" * 32], jaeger={"url": f"http://127.0.0.1:{stores.port}/jaeger3", "page_size": 4}
    )
    assert (len(evidence.spans), {span.service for span in evidence.spans}, notes) == (30, {"till"}, [])


def test_late_spans_are_waited_for(stores, pull):
    growing(stores, iter([0, 0, 0, 1, 2, 5]))
    evidence, notes = pull(own=[OWN, "b" * 32], jaeger={})
    assert (len(evidence.spans), notes) == (5, [])


@pytest.mark.parametrize(("sizes", "note"), [(range(1, 9999), "was still receiving"), ((), "has none of the journey")])
def test_spans_that_never_stop_or_never_start_mark_the_pull_partial(stores, pull, sizes, note):
    growing(stores, iter(sizes))
    _, (said,) = pull(own=[OWN], jaeger={}, max_wait_seconds=1)
    assert said.startswith(f"Partial telemetry: Jaeger {note}")


def test_empty_replies_are_evidence_of_nothing_and_not_failures(pull):
    evidence, notes = pull(jaeger={}, opensearch={}, prometheus={"queries": {"paid": "absent"}})
    assert all(table.path and not len(table) for table in (evidence.spans, evidence.logs, evidence.metrics))
    assert [note.partition(" has ")[0] for note in notes] == ["OpenSearch", "Prometheus"]


def test_a_bad_query_and_a_missing_index_spoil_nothing_else(pull):
    evidence, notes = pull(prometheus={"queries": {"bad": "sum(", "paid": "sum(paid)"}}, opensearch={"index": "absent"})
    assert [(point.name, point.service, point.value) for point in evidence.metrics] == [("paid", "till", 3)]
    assert notes == [
        "Partial telemetry: OpenSearch has no index called absent.",
        "Partial telemetry: Prometheus refused the query bad (unclosed left parenthesis).",
    ]


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        ({"status": 401}, "answered 401 (check its `headers`)"),
        ({"status": 500, "text": '{"error": {"reason": "no disk"}}'}, "answered 500 (no disk)"),
        ({"status": 302, "headers": {"location": "/jaeger/api/services"}}, "answered 302"),
        ({"text": "<html>"}, "answered with something other than a JSON object (check its `url`)"),
        (None, "did not answer within 0.1 s"),
    ],
)
def test_a_store_that_fails_is_named_and_the_rest_are_kept(stores, pull, reply, note):
    async def interfere(request):
        if request.path.startswith("/opensearch"):
            return web.Response(**reply) if reply else await asyncio.sleep(60)
        return None

    stores.interfere = interfere
    evidence, notes = pull(prometheus={}, opensearch={} if reply else {"timeout_seconds": 0.1})
    assert (len(evidence.metrics), evidence.logs.path, notes) == (1, None, [f"Partial telemetry: OpenSearch {note}."])


def test_a_busy_store_is_asked_again_with_its_header_from_the_environment(stores, pull, monkeypatch):
    async def interfere(request):
        return web.Response(status=429, headers={"retry-after": "0"}) if len(stores.requests) < 3 else None

    stores.interfere, settings = interfere, {"headers": {"Authorization": "Bearer ${STORE_TOKEN}"}}
    with pytest.raises(InputError, match=r"prometheus\.headers needs the environment variable STORE_TOKEN"):
        pull(prometheus=settings)
    monkeypatch.setenv("STORE_TOKEN", "abc\n")
    assert pull(prometheus=settings)[1] == []
    assert [request.headers["authorization"] for request in stores.requests] == ["Bearer abc"] * 3


@pytest.fixture
def port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


def exporting(port, times):
    async def export(_, client):
        spans = [{"traceId": trace, "spanId": "01" * 8, "startTimeUnixNano": at} for trace, at in times.items()]
        batch = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
        await client.post(f"http://127.0.0.1:{port}/v1/traces", json=batch)

    return export


def test_a_port_that_is_taken_is_named(stores, pull):
    with pytest.raises(InputError, match=f"cannot listen for OTLP on 127.0.0.1:{stores.port}"):
        pull(otlp={"port": stores.port})


def test_the_receiver_keeps_this_journeys_spans_and_drops_an_earlier_ones(stores, pull, port):
    times = {OWN: stores.start_ns - 10**10, "b" * 32: stores.start_ns + 1, "c" * 32: stores.start_ns - 1}
    evidence, notes = pull(exporting(port, times), own=[OWN], otlp={"port": port})
    assert ([span.trace_id[0] for span in evidence.spans], notes) == (["a", "b"], [])


@pytest.mark.parametrize(("sends", "note"), [(True, "has none of the journey's traces"), (False, "nothing was sent")])
def test_an_app_that_drops_the_trace_id_or_exports_nothing_marks_the_pull_partial(stores, pull, port, sends, note):
    export = sends and exporting(port, {"b" * 32: stores.start_ns + 1})
    _, (said,) = pull(export, own=[OWN], otlp={"port": port}, max_wait_seconds=0)
    assert said.startswith("Partial telemetry:")
    assert note in said


def test_log_files_are_followed_through_rotation_and_emptying(pull, tmp_path):
    log = tmp_path / "till.log"
    log.write_text("too early\n")

    async def write(collector, _):
        for step in (
            lambda: log.write_text("too early\nfirst\nsec"),
            lambda: log.write_text("too early\nfirst\nsecond\n"),
            lambda: log.rename(tmp_path / "till.log.1"),
            lambda: log.write_text("the third\n"),
            lambda: log.write_text("last\n"),
        ):
            step()
            collector.log_files.look()

    evidence, notes = pull(write, log_files=["till.log*", "absent/*.txt"])
    assert [(entry.service, entry.message) for entry in evidence.logs] == [
        ("till", message) for message in ("first", "second", "the third", "last")
    ]
    assert notes == ["Partial telemetry: no log file matches *.txt."]
