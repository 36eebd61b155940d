"""Journeys in real Chromium, on a page small enough to read here."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from crosscause.errors import InputError
from crosscause.lab.browser import page_observer
from crosscause.lab.browser.chromium import launch
from crosscause.lab.browser.visit import take_journey
from crosscause.lab.http_server import serve
from crosscause.lab.proxy.edge import Edge
from crosscause.lab.targets.faults import FaultSpec
from crosscause.lab.targets.journey import JourneyPlan

PAGE = """<!doctype html><link rel="icon" href="data:,"><input id="name"><button id="send">Send</button>
<button id="off" disabled>Off</button>
<p id="result" style="color: red">Nothing yet</p><script src="/app.js"></script>"""
SCRIPT = """send.onclick = async () => {
    localStorage.setItem("name", document.querySelector("#name").value);
    result.textContent = await (await fetch("/greet")).text() + " " + localStorage.name;
}"""
SEND = [{"goto": "/"}, {"fill": "#name", "value": 42}, {"click": "role=button[name='Send']"}]
GREETED = {"expect": "#result", "text": "Hello 42"}


@pytest.fixture(scope="module")
def visit():
    async def app(request):
        text, kind = {"/": (PAGE, "html"), "/app.js": (SCRIPT, "javascript")}.get(request.path, ("Hello", "plain"))
        return web.Response(text=text, content_type=f"text/{kind}")

    async def start():
        upstream = await stack.enter_async_context(serve(app))
        return await stack.enter_async_context(launch()), await stack.enter_async_context(
            Edge.for_local_app(upstream, "a.test")
        )

    def take(steps, fault=None, har=None, **settings):
        plan = JourneyPlan(name="greet", steps=steps, **{"timeout_ms": 60_000, **settings})
        faults = (FaultSpec(**fault, evidence=[{"kind": "step"}]),) if fault else ()
        return runner.run(take_journey(browser, edge, plan, "visitor", faults, har))

    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        browser, edge = runner.run(start())
        yield take
        runner.run(stack.aclose())


def test_a_passing_journey_leaves_its_evidence(visit, tmp_path):
    checks = [{"expect": "#name", "value": 42}, {"expect": "button", "count": 2}, {"expect": "#no", "state": "hidden"}]
    done = visit([*SEND, GREETED, *checks], har=tmp_path / "visit.har", health={"page_errors": True, "assets": True})
    assert (done.journey.status, len(done.journey.steps)) == ("passed", 8)
    assert "Hello 42" in done.page_evidence.dom[-1].content
    assert [(item.area, item.name) for item in done.page_evidence.storage] == [("cookie", "sid"), ("local", "name")]
    har = done.har.read_text().lower()
    assert "http://a.test/greet" in har
    assert "proxy-connection" not in har


def test_soft_failures_say_what_was_received_and_a_hard_one_ends_the_journey(visit):
    soft = [{"expect": "#result", "css": {"color": "blue"}}, {"expect": "#off", "state": "enabled"}, GREETED]
    steps = [{"goto": "/"}, *({**step, "soft": True} for step in soft), {"click": "#off"}, {"reload": True}]
    journey = visit(steps, settle_ms=50).journey
    assert [step.error and step.error.splitlines()[-1] for step in journey.steps] == [
        None,
        "Received: color: rgb(255, 0, 0)",
        "Received: disabled",
        'Received: "Nothing yet"',
        "Cannot click #off: element is not enabled",
        None,
    ]
    assert journey.steps[-1].status == "skipped"


def test_a_slow_request_is_waited_for_and_overruns_the_budget(visit):
    delay = {"proxy": {"action": "delay", "path": "/greet", "delay_ms": 1200}}
    journey = visit([*SEND, {**GREETED, "budget_ms": 1000}, GREETED], delay).journey
    assert [step.status for step in journey.steps[-2:]] == ["failed", "passed"]
    assert journey.error.endswith("over its budget of 1000 ms")


@pytest.mark.parametrize(
    ("rule", "error"),
    [
        ({"restriction": "url_blocked", "path": "/app.js"}, "app.js failed with net::ERR_BLOCKED_BY_CLIENT"),
        ({"restriction": "storage_denied"}, "Access is denied for this document."),
        ({"restriction": "storage_full"}, "exceeded the quota."),
    ],
)
def test_a_restricted_browser_fails_the_health_check(visit, rule, error):
    steps = [*SEND, {"expect": "#result", "text": "Nothing yet"}]
    journey = visit(steps, {"browser": rule}, health={"page_errors": True, "assets": True}).journey
    assert journey.failed_step is journey.steps[-1]
    assert journey.error.endswith(error)


def test_the_health_check_sees_an_error_that_waits_for_the_next_frame(visit):
    slow_frames = "requestAnimationFrame = run => setTimeout(run, 500);"
    failing = "send.onclick = () => requestAnimationFrame(() => { throw Error('late') }); send.unused"
    fault = {
        "proxy": {"action": "replace_text", "path": "/app.js", "old": "send.onclick", "new": slow_frames + failing}
    }
    assert visit(SEND, fault, health={"page_errors": True}).journey.error == "Uncaught Error: late"


def test_a_script_that_the_browser_refuses_fails_only_the_check_of_the_console(visit):
    headers = {"content-type": "text/plain", "x-content-type-options": "nosniff"}
    fault = {"proxy": {"action": "response_header", "path": "/app.js", "headers": headers}}
    assert "MIME type" in visit([{"goto": "/"}], fault, health={"console_errors": True}).journey.error
    assert visit([{"goto": "/"}], fault, health={"page_errors": True}).journey.error is None


def test_a_covered_element_is_said_to_be_covered(visit):
    veil = '</p><p style="position: fixed; inset: 0; margin: 0"></p>'
    fault = {"proxy": {"action": "replace_text", "path": "/", "old": "</p>", "new": veil}}
    journey = visit([{"goto": "/"}, {"click": "#send"}], fault, timeout_ms=6000).journey
    assert journey.error == "Cannot click #send: another element covers it"


def test_a_bad_selector_names_its_step(visit):
    with pytest.raises(InputError, match=r"step 'Look'.*is not a selector"):
        visit([{"goto": "/"}, {"title": "Look", "expect": "p[["}])


def test_a_page_whose_script_never_ends_fails_its_step(visit, monkeypatch, tmp_path):
    monkeypatch.setattr(page_observer, "HUNG_SECONDS", -59.5)
    looping = "onload = () => setTimeout(() => { for (;;); }); send.onclick"
    fault = {"proxy": {"action": "replace_text", "path": "/app.js", "old": "send.onclick", "new": looping}}
    journey = visit([{"goto": "/"}, GREETED], fault, tmp_path / "visit.har", settle_ms=60_000).journey
    assert journey.error == "The page does not respond"


def test_an_error_names_a_value_from_the_environment_only_where_it_stands_alone(visit, monkeypatch):
    monkeypatch.setenv("SHADE", "0")
    steps = [{"goto": "/"}, {"fill": "#name", "value": "${SHADE}"}, {"expect": "#result", "css": {"color": "rgb(10"}}]
    error = visit(steps, settle_ms=50).journey.error
    assert error.endswith("Expected: color: rgb(10\nReceived: color: rgb(255, ${SHADE}, ${SHADE})")
