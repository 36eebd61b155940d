"""Capturing from a site that is already running, over HTTPS, through the command."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from aiohttp import web

from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.forge.checking.leaks import LeakFinder
from crosscause.lab.freezing import freeze
from crosscause.lab.http_server import serve
from crosscause.lab.recorder import Lab
from crosscause.lab.targets.journey import JourneyPlan
from crosscause.lab.targets.target import Target
from crosscause.redaction.screenshots import COVERED
from tests.support.site import JAMMED, JOURNEY, RECEIPT, Kiosk, serving, tls_for_localhost, write_target

SECRETS = {"GATE": "gate-81f3c9d2e7", "VOUCHER": "Sp3cial&voucher"}
SESSION = "session-5d41402abc4b2a76"
PATCH = {
    "patch": {"path": "/app.js", "find": 'CustomEvent("paid"', "replace": 'CustomEvent("payed"'},
    "cause": {"component": "page", "layer": "frontend", "type": "contract"},
    "evidence": [{"kind": "request", "path": "/app.js", "contains": "payed"}],
}


def scenario(folder, name, faults, journey="pay"):
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({"target": "target.yaml", "journey": journey, "faults": faults}))
    return path


@pytest.fixture(scope="module")
def captured(crosscause, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    kiosk, (tls, authority) = Kiosk(folder), tls_for_localhost(folder)
    flags = kiosk.flag_file.read_bytes()
    cookie = {"name": "sid", "value": SESSION, "domain": "localhost", "path": "/", "secure": True}
    (folder / "login.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    steps = JOURNEY["steps"]
    journey = {**JOURNEY, "steps": [steps[0], {"fill": "#code", "value": "${VOUCHER}"}, *steps[1:]]}
    with serving(kiosk.handle, tls) as port, serving(kiosk.stores.handle) as stores:
        site = {"ca_file": authority.name, "login": "login.json", "headers": {"X-Gate": "${GATE}"}}
        write_target(folder, f"https://localhost:{port}", stores, site=site)
        scenarios = scenario(folder, "flag", ["jam"], journey), scenario(folder, "patch", [PATCH], journey)
        done = crosscause("capture", *scenarios, "--out", folder / "suite", "--json", env={**os.environ, **SECRETS})
    assert done.json["rejections"] == []
    suite = Suite.open(folder / "suite")
    flag, patch = map(suite.case, done.json["cases"])
    return SimpleNamespace(suite=suite, flag=flag, patch=patch, kiosk=kiosk, flags=flags, port=port)


def test_a_flag_is_proven_from_pulled_telemetry_and_put_back(captured):
    case, label = captured.flag, captured.suite.label(captured.flag.id)
    assert (label.family, str(label.causes[0])) == ("flag", "till/backend/availability")
    request, span = (case.evidence.find(group[0]) for group in label.decisive_evidence)
    assert (request.url, request.status) == (f"https://localhost:{captured.port}/api/pay", 500)
    assert span.trace_id in request.response_header("traceresponse")
    assert [point.name for point in case.evidence.metrics] == ["payments"]
    assert case.manifest.notes == []
    assert captured.kiosk.flag_file.read_bytes() == captured.flags


def test_a_case_holds_its_own_run_and_no_earlier_one(captured):
    evidence = captured.flag.evidence
    in_file, in_index = sorted(evidence.logs.select("service = 'till'"), key=lambda log: log.origin is None)
    assert len(evidence.spans) == 1
    assert in_file.message == in_index.message
    assert in_file.time_ns >= evidence.journey.steps[0].time_ns


def test_the_site_gets_the_secrets_and_no_case_keeps_them(captured):
    paying = next(request for request in captured.kiosk.seen if request.path == "/api/pay")
    assert (paying.headers["x-gate"], dict(paying.cookies)) == (SECRETS["GATE"], {"sid": SESSION})
    assert SECRETS["VOUCHER"] in captured.kiosk.log_file.read_text()
    finder = LeakFinder([*SECRETS.values(), SESSION, RECEIPT])
    assert [leak for case in captured.suite for leak in finder.leaks(case, on_site=True)] == []
    labels = "".join(path.read_text() for path in (captured.suite.folder / "labels").iterdir())
    assert "${VOUCHER}" in labels
    assert "Sorry" in labels
    assert [secret for secret in (SECRETS["VOUCHER"], RECEIPT) if secret in labels] == []


def test_flags_are_masked_in_logs_spans_and_metrics(captured):
    evidence = captured.flag.evidence
    assert all(log.message.endswith(": *** is on") for log in evidence.logs.select("service = 'till'"))
    assert [key for span in evidence.spans for key in span.attributes if "flag" in key] == []
    assert [point.labels["flag"] for point in evidence.metrics] == ["***"]


def test_a_patch_is_the_pages_fault_and_the_edge_shows_nothing(captured):
    case, label = captured.patch, captured.suite.label(captured.patch.id)
    assert (label.family, list(map(str, label.causes[0].accepted))) == ("mutation", ["page/frontend/contract"])
    script = case.evidence.find(label.decisive_evidence[0][0])
    assert script.response_header("content-encoding") == "gzip"
    for log in case.evidence.logs.select("service = 'edge'"):
        assert log.attributes["bytes"] == log.attributes["upstream_bytes"]


@pytest.mark.parametrize("keep", [False, True])
def test_a_screenshot_that_shows_a_secret_is_covered_unless_the_target_keeps_it(tmp_path, keep):
    async def card(request):
        return web.Response(text="<p>Card 4111 1111 1111 1111</p>", content_type="text/html")

    async def record(target):
        async with Lab.open() as lab:
            return await lab.run(target, JourneyPlan(name="look", steps=[{"goto": "/"}]), [()], folder=tmp_path)

    with serving(card) as port:
        settings = {"keep_screenshots": keep, "flags": None, "faults": [], "telemetry": {}}
        run = asyncio.run(record(Target.open(write_target(tmp_path, f"http://127.0.0.1:{port}", **settings))))
    (evidence,) = freeze(run, [], [tmp_path / "evidence"])
    ((_, taken),), (shot,) = run.visits[0].page_evidence.screenshots, evidence.screenshots
    stored = next((tmp_path / "evidence").rglob(shot.file.rpartition("/")[2])).read_bytes()
    assert (stored == taken, COVERED in shot.caption) == (keep, not keep)
    assert "4111 1111" not in evidence.dom[0].content


def test_the_suite_passes_its_check(crosscause, captured):
    assert crosscause("cases", "check", captured.suite.folder, "--json").json["problems"] == []


@pytest.fixture
def kiosk(tmp_path):
    kiosk = Kiosk(tmp_path)
    with serving(kiosk.handle) as port:
        write_target(tmp_path, f"http://127.0.0.1:{port}")
        yield kiosk


def test_what_cannot_be_proven_names_its_step_and_leaves_no_case(crosscause, kiosk, tmp_path):
    stale = {**JOURNEY, "steps": [{"goto": "/"}, {"title": "Buy", "click": "#buy"}]}
    idle = {"id": "idle", "proxy": {"action": "error", "path": "/api/refund"}}
    scenarios = scenario(tmp_path, "stale", [], stale), scenario(tmp_path, "idle", [idle])
    done = crosscause("capture", *scenarios, "--out", tmp_path / "suite", "--json")
    assert [rejection["detail"] for rejection in done.json["rejections"]] == [
        "With nothing injected, the journey failed at step 2 (Buy): Cannot click #buy: element not found",
        "idle never fired in any step of the journey pay.",
    ]
    assert (done.returncode, (tmp_path / "suite").exists()) == (1, False)


def test_a_site_that_is_down_names_the_step_and_leaves_no_case(crosscause, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        Kiosk(tmp_path)
        write_target(tmp_path, url := f"http://127.0.0.1:{closed.getsockname()[1]}")
        message = crosscause("capture", scenario(tmp_path, "any", []), "--out", tmp_path / "suite").refusal
    assert f"Journey pay, step 1 (goto /): {url} cannot be reached (Connection refused). Start it" in message
    assert not (tmp_path / "suite").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_flag_is_put_back_however_the_capture_ends(crosscause, kiosk, tmp_path, stop):
    flags = kiosk.flag_file.read_bytes()
    command = [sys.executable, "-m", "crosscause", "capture", "--target", tmp_path, "--out", tmp_path / "suite"]
    waiting = [*command, "--fault", "jam", "--", sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, cwd=tmp_path) as capture:
        while not kiosk.jammed:
            assert capture.poll() is None
            time.sleep(0.02)
        capture.send_signal(stop)
        assert capture.wait() == (-stop if stop == signal.SIGKILL else 130)
    if stop == signal.SIGKILL:
        assert kiosk.jammed
        subprocess.run([*command, "--", sys.executable, "-c", ""], check=True, cwd=tmp_path)
    assert kiosk.flag_file.read_bytes() == flags


def test_a_forge_that_is_cancelled_puts_its_flag_back(kiosk, tmp_path):
    flags = kiosk.flag_file.read_bytes()
    (tmp_path / "faults/all.yaml").write_text(json.dumps({"faults": [{**JAMMED, "journeys": ["pay"]}]}))
    command = [sys.executable, "-m", "crosscause", "forge", "--target", tmp_path, "--out", tmp_path / "suite"]
    with subprocess.Popen(command) as forge:
        while not kiosk.jammed:
            assert forge.poll() is None
            time.sleep(0.02)
        forge.terminate()
        assert forge.wait() == 130
    assert kiosk.flag_file.read_bytes() == flags


def test_an_error_that_quotes_the_page_shows_no_secret(crosscause, tmp_path):
    gate, session, fresh = "gate-Zq7wKx2LmN", "Vt9sPq4LmZx7RwKy2NhG", "3gxv5s7pkxC8mdCIB6M6"

    async def echo(request):
        said = f"<h1>Refused {request.headers['x-gate']} and {request.cookies.get('sid')} and {fresh}</h1>"
        return web.Response(text=said, content_type="text/html", headers={"set-cookie": f"visit={fresh}"})

    Kiosk(tmp_path)
    cookie = {"name": "sid", "value": session, "domain": "127.0.0.1", "path": "/"}
    (tmp_path / "login.json").write_text(json.dumps({"cookies": [cookie]}))
    journey = {"name": "greet", "steps": [{"goto": "/"}, {"expect": "h1", "text": "Welcome"}]}
    with serving(echo) as port:
        site = {"login": "login.json", "headers": {"X-Gate": "${GATE}"}}
        write_target(tmp_path, f"http://127.0.0.1:{port}", site=site)
        words = ["capture", scenario(tmp_path, "greet", [], journey), "--out", tmp_path / "suite", "--json"]
        (rejection,) = crosscause(*words, env={**os.environ, "GATE": gate}).json["rejections"]
    assert 'Received: "Refused ' in rejection["detail"]
    assert [secret for secret in (gate, session, fresh, "None") if secret in rejection["detail"]] == []


def test_a_page_cannot_get_round_the_proxy_by_webrtc(crosscause, tmp_path):
    async def calling(request):
        script = f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{stun_port}"}}]}});
        const done = () => document.body.append(Object.assign(document.createElement("h1"), {{textContent: "Done"}}));
        setTimeout(done, 500);
        peer.createDataChannel("chat");
        peer.setLocalDescription();"""
        return web.Response(text=f"<body><script>{script}</script>", content_type="text/html")

    Kiosk(tmp_path)
    journey = {"name": "call", "settle_ms": 10_000, "steps": [{"goto": "/"}, {"expect": "h1"}]}
    with socket.socket(type=socket.SOCK_DGRAM) as stun, serving(calling) as port:
        stun.bind(("127.0.0.1", 0))
        stun.setblocking(False)
        stun_port = stun.getsockname()[1]
        write_target(tmp_path, f"http://127.0.0.1:{port}")
        assert (
            crosscause("capture", scenario(tmp_path, "call", [], journey), "--out", tmp_path / "suite").returncode == 0
        )
        with pytest.raises(BlockingIOError):
            stun.recv(1)


@pytest.mark.parametrize(
    ("settings", "fault", "message"),
    [
        ({"site": {"login": "~nobody-here/login.json"}}, None, "the saved login is missing"),
        ({"site": {"other_origins": ["http://a..b"]}}, None, "does not give an address"),
        ({"journeys": ["."]}, None, "Give patterns of files"),
        ({"telemetry": {"otlp": {"host": "a..b"}}}, None, "cannot listen for OTLP"),
        ({}, {"proxy": {"action": "error", "path": "/*", "headers": {"x-a": "b\n"}}}, "'x-a' cannot be sent"),
        ({}, {**PATCH, "patch": {"path": "/*", "header": "x-a", "find": "a", "replace": "b\n"}}, "cannot be sent"),
    ],
)
def test_a_slip_in_a_target_or_a_fault_gets_one_message(crosscause, kiosk, tmp_path, settings, fault, message):
    url = json.loads((tmp_path / "target.yaml").read_text())["site"]["url"]
    write_target(tmp_path, url, **settings)
    path = scenario(tmp_path, "any", [fault] if fault else [])
    assert message in crosscause("capture", path, "--out", tmp_path / "suite").refusal
    assert not (tmp_path / "suite").exists()


def test_a_browser_that_dies_is_not_taken_for_a_failed_step(tmp_path):
    async def run():
        async with Lab.open() as lab:
            session = await lab.browser.new_browser_cdp_session()

            async def kill_the_page(request):
                if request.path == "/api/pay":
                    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
                    for process in processes:
                        if process["type"] == "renderer":
                            os.kill(process["id"], signal.SIGKILL)
                return await kiosk.handle(request)

            async with serve(kill_the_page) as url:
                target = Target.open(write_target(tmp_path, url))
                await lab.run(target, target.journeys["pay"], [()])

    kiosk = Kiosk(tmp_path)
    with pytest.raises(InputError, match="Chromium failed"):
        asyncio.run(run())


def test_a_missing_variable_stops_a_capture_before_its_first_scenario(crosscause, kiosk, tmp_path):
    secret = {**JOURNEY, "steps": [{"goto": "/${NEVER_SET}"}]}
    scenarios = scenario(tmp_path, "first", []), scenario(tmp_path, "second", [], secret)
    assert "NEVER_SET, which is not set" in crosscause("capture", *scenarios, "--out", tmp_path / "suite").refusal
    assert kiosk.seen == []
