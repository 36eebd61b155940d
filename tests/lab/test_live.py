"""Real Jaeger, Prometheus and OpenSearch servers, and Jaeger's HotROD app. `make test-live` runs these."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from crosscause.cases.suite import Suite
from crosscause.cases.trace_context import response_context

pytestmark = [pytest.mark.live, pytest.mark.timeout(900)]

HOTROD, JAEGER, PROMETHEUS, OPENSEARCH = (f"http://127.0.0.1:{port}" for port in (8080, 16686, 9090, 9200))
START_SECONDS = 600
TELEMETRY = {
    "wait_seconds": 20,  # On a busy machine, the logs reach a newly started OpenSearch late.
    "max_wait_seconds": 60,
    # Small pages, so that the real servers' paging is used.
    "jaeger": {"url": JAEGER, "page_size": 4},
    "prometheus": {
        "url": PROMETHEUS,
        "step_seconds": 1,
        "before_seconds": 5,
        "queries": {"requests": "sum by (status_code) (hotrod_frontend_http_requests_total)", "up": "up"},
    },
    "opensearch": {"url": OPENSEARCH, "index": "hotrod-*", "page_size": 7},
}
# Without its stylesheet from the CDN, each button but the last is covered by the next.
JOURNEY = {
    "name": "ride",
    "timeout_ms": 60_000,
    "steps": [{"goto": "/"}, {"click": "[data-customer='567']"}, {"expect": ".fresh-car", "text": "arriving in"}],
}
WRONG_CUSTOMER = {
    "proxy": {"action": "rewrite_url", "path": "/dispatch", "old": "customer=567", "new": "customer=56"},
    "cause": {"component": "edge", "layer": "infrastructure", "type": "data"},
    "evidence": [
        {"kind": "span", "service": "customer", "failed": True},
        {"kind": "log", "service": "customer", "level": "error", "contains": "invalid customer ID"},
    ],
}

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(url, document=None):
    body = document and json.dumps(document).encode()
    with _direct.open(urllib.request.Request(url, body, {"content-type": "application/json"}), timeout=60) as reply:
        return reply.read()


@contextmanager
def running(command, ready, **options):
    with subprocess.Popen(command, stderr=subprocess.STDOUT, **options) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not answers(ready):
                assert process.poll() is None and time.monotonic() < deadline, f"{command[0]} did not start"
                time.sleep(0.5)
            yield process
        finally:
            process.kill()
            process.wait()


def answers(url):
    with suppress(OSError):
        return call(url) is not None
    return False


def ship(lines):
    """Do a log shipper's work. HotROD writes its time, level, place, message and fields between tabs."""
    with suppress(OSError, ValueError):
        for line in lines:
            parts = line.decode().rstrip().split("\t")
            if len(parts) == 5:
                entry = {"@timestamp": parts[0], "level": parts[1], "message": parts[3], **json.loads(parts[4])}
                kept = ("@timestamp", "level", "message", "service", "trace_id", "error")
                call(f"{OPENSEARCH}/hotrod-logs/_doc", {key: entry[key] for key in kept if key in entry})


def other_users(stop):
    while not stop.wait(0.2):
        answers("http://127.0.0.1:8083/route?pickup=1,1&dropoff=2,2")


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    if [name for _, name in socket.if_nameindex() if name != "lo" and _is_up(name)]:
        pytest.fail("These servers must not see a network. Run them with `make test-live`.")
    prefix, folder = Path(os.environ["CROSSCAUSE_LIVE_SERVERS"]), tmp_path_factory.mktemp("servers")
    scrape = {"job_name": "frontend", "scrape_interval": "1s", "static_configs": [{"targets": ["127.0.0.1:8083"]}]}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
    shutil.copytree(prefix / "libexec/opensearch/config", folder / "config")
    settings = {
        "discovery.type": "single-node",
        "path.data": folder / "data",
        "path.logs": folder,
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    # OpenSearch refuses to run as root, which we are inside the namespace.
    opensearch = ["unshare", "--map-user=1000", "--map-group=1000", prefix / "bin/opensearch"]
    opensearch += [f"-E{name}={value}" for name, value in settings.items()]
    java = {"OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"), "OPENSEARCH_PATH_CONF": str(folder / "config")}
    with ExitStack() as stack:
        quiet = {"stdout": stack.enter_context((folder / "servers.txt").open("wb")), "cwd": folder}
        stack.enter_context(running(opensearch, f"{OPENSEARCH}/_cluster/health", env={**os.environ, **java}, **quiet))
        stack.enter_context(running([prefix / "bin/jaeger-all-in-one"], f"{JAEGER}/api/services", **quiet))
        stack.enter_context(running([prefix / "bin/prometheus"], f"{PROMETHEUS}/-/ready", **quiet))
        hotrod = [prefix / "bin/example-hotrod", "all", "--metrics", "prometheus"]
        app = stack.enter_context(running(hotrod, f"{HOTROD}/dispatch?customer=123", stdout=subprocess.PIPE))
        stack.callback((stop := threading.Event()).set)
        threading.Thread(target=ship, args=[app.stdout], daemon=True).start()
        threading.Thread(target=other_users, args=[stop], daemon=True).start()
        yield


def _is_up(interface):
    """Some kernels put idle tunnel devices into every namespace."""
    return bool(subprocess.run(["ip", "link", "show", "up", "dev", interface], capture_output=True, check=True).stdout)


def capture(crosscause, folder, faults, telemetry):
    target = {
        "name": "hotrod",
        "site": {"url": HOTROD, "trace_headers": ["uber-trace-id"]},
        "components": [{"name": name} for name in ("frontend", "customer", "driver", "route", "mysql", "redis")],
        "telemetry": telemetry,
    }
    (folder / "target.yaml").write_text(json.dumps(target))
    (folder / "scenario.yaml").write_text(json.dumps({"target": "target.yaml", "journey": JOURNEY, "faults": faults}))
    done = crosscause("capture", folder / "scenario.yaml", "--out", folder / "suite", "--json")
    assert [rejection["detail"] for rejection in done.json["rejections"]] == []
    (case,) = Suite.open(folder / "suite")
    return case


@pytest.fixture(scope="module")
def case(crosscause, servers, tmp_path_factory):
    return capture(crosscause, tmp_path_factory.mktemp("hotrod"), [WRONG_CUSTOMER], TELEMETRY)


def own_trace(evidence):
    (dispatch,) = (request for request in evidence.requests if "/dispatch" in request.url)
    return response_context(dispatch).trace_id


def test_the_pull_is_whole(case):
    assert case.manifest.notes == ["The recording did not let pages reach https://maxcdn.bootstrapcdn.com."]


def test_jaeger_gives_the_journeys_trace_and_the_other_users(case):
    trace_id = own_trace(case.healthy)
    (held,) = json.loads(call(f"{JAEGER}/api/traces/{trace_id}"))["data"]
    assert case.healthy.spans.count("trace_id = ?", [trace_id]) == len(held["spans"]) > 40
    others = case.healthy.spans.select("service = 'route' AND trace_id <> ?", [trace_id])
    assert len({span.trace_id for span in others}) > TELEMETRY["jaeger"]["page_size"]


def test_opensearch_gives_every_log_line_of_the_journey(case):
    trace_id = own_trace(case.healthy)
    held = json.loads(
        call(f"{OPENSEARCH}/hotrod-logs/_count", {"query": {"match": {"trace_id": trace_id.lstrip("0")}}})
    )
    pulled = case.healthy.logs.count("trace_id = ? AND service <> 'edge'", [trace_id])
    assert pulled == held["count"] > TELEMETRY["opensearch"]["page_size"]


def test_prometheus_shows_the_failures_rising(case):
    points = case.evidence.metrics.select("name = 'requests'")
    failures = [point.value for point in points if point.labels["status_code"] == "5xx"]
    assert failures[-1] > failures[0]
    assert case.evidence.metrics.count("name = 'up' AND service = 'frontend' AND value = 1")


def test_the_real_servers_refusals_mark_the_pull_partial(crosscause, servers, tmp_path):
    telemetry = {
        "wait_seconds": 2,
        "jaeger": {"url": JAEGER, "max_traces": 1},
        "prometheus": {"url": PROMETHEUS, "queries": {"bad": "sum("}},
        "opensearch": {"url": OPENSEARCH, "index": "absent"},
    }
    notes = "\n".join(capture(crosscause, tmp_path, [], telemetry).manifest.notes)
    for gap in ("Jaeger has more than `max_traces`", "Prometheus refused the query bad", "OpenSearch has no index"):
        assert f"Partial telemetry: {gap}" in notes
