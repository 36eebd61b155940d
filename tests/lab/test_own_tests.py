"""A team's own pytest-playwright tests, under `capture -- COMMAND` and under the plugin."""

import asyncio
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from aiohttp import web

from crosscause.cases.suite import Suite
from crosscause.cases.trace_context import response_context
from crosscause.lab.browser.chromium import OFFLINE_ARGUMENTS, find_chromium
from crosscause.lab.own_tests.command import Command, CommandResult, TracedTest
from crosscause.lab.own_tests.control import CAUSED_BY_PROXY, run_control
from tests.support.node_run import PROJECT
from tests.support.site import Kiosk, serving, tls_for_localhost, write_target

THEIR_TESTS = f"""
import pytest
from playwright.sync_api import expect

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {{"executable_path": {str(find_chromium())!r}, "args": {list(OFFLINE_ARGUMENTS)!r}}}

def test_pay(page):
    page.goto("/")
    page.click("#pay")
    expect(page.locator("#result")).not_to_have_text("Nothing yet", timeout=60_000)
    assert page.inner_text("#result") == "Paid"

def test_without_a_browser():
    pass
"""
NO_STEP = """
def test_no_step(context):
    assert False
"""
TWO_USERS = """
def test_two_users(page, new_context):
    onlooker = new_context().new_page()
    onlooker.goto("/")
    expect(onlooker.locator("h1")).to_be_visible(timeout=60_000)
    page.goto("/")
    expect(page.locator("h2")).to_be_visible(timeout=1)
"""
ALWAYS_ASSERTS = """
def test_always_asserts(page):
    test_pay(page)
    assert False
"""
PYTEST = (sys.executable, "-m", "pytest", "-p", "pytest_playwright.pytest_playwright")
ALONE = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@pytest.fixture
def kiosk(tmp_path):
    kiosk = Kiosk(tmp_path)
    (tmp_path / "test_kiosk.py").write_text(THEIR_TESTS)
    with serving(kiosk.handle) as port, serving(kiosk.stores.handle) as stores:
        kiosk.url = f"http://127.0.0.1:{port}"
        write_target(tmp_path, kiosk.url, stores)
        yield kiosk


@pytest.fixture
def capture(crosscause, tmp_path):
    def run(*words):
        return crosscause("capture", "--target", "target.yaml", *words, cwd=tmp_path, env={**os.environ, **ALONE})

    return run


def add_tests(folder, *tests):
    (folder / "test_kiosk.py").write_text("".join([THEIR_TESTS, *tests]))


def jam(kiosk):
    kiosk.flag_file.write_text(kiosk.flag_file.read_text().replace('"defaultVariant": "off"', '"defaultVariant": "on"'))


def test_a_failing_test_leaves_a_diagnosed_case_though_another_took_no_step(capture, kiosk, tmp_path):
    jam(kiosk)
    add_tests(tmp_path, NO_STEP)
    plugin = ["-p", "crosscause.pytest_plugin", "--crosscause", "--crosscause-target=target.yaml"]  # It stands aside.
    done = capture("--json", "--", *PYTEST, *plugin)
    (case,) = Suite.open(tmp_path / "crosscause-cases")
    assert (done.returncode, done.json["cases"], done.json["warnings"]) == (1, [case.id], [])
    assert done.json["skipped"] == {"test-kiosk-py-test-no-step-chromium": "It took no step in the browser."}
    assert done.json["diagnoses"][case.id]["causes"][0]["component"] == "till"
    assert [request.url for request in case.evidence.requests if request.status == 500] == [f"{kiosk.url}/api/pay"]
    assert [span.failed for span in case.evidence.spans] == [True]


def test_without_a_target_all_the_browsers_of_one_test_make_one_case(crosscause, kiosk, tmp_path):
    add_tests(tmp_path, TWO_USERS)
    words = [*PYTEST, "-k", "two_users", f"--base-url={kiosk.url}"]
    done = crosscause("capture", "--json", "--", *words, cwd=tmp_path, env={**os.environ, **ALONE})
    (case,) = Suite.open(tmp_path / "crosscause-cases")
    assert (done.json["warnings"], case.healthy) == ([], None)
    assert [step.kind for step in case.evidence.journey.steps] == ["navigate", "expect"] * 2


def test_a_fault_labels_only_the_test_that_passes_without_it(capture, kiosk, tmp_path):
    add_tests(tmp_path, ALWAYS_ASSERTS)
    done = capture("--fault", "jam", "--out", "suite", "--", *PYTEST)
    assert "always-asserts-chromium jam: It is not seen to pass with nothing injected." in done.stdout
    (case,) = suite = Suite.open(tmp_path / "suite")
    assert "Proven: till/backend/availability fails" in done.stdout
    assert case.evidence.find(suite.label(case.id).decisive_evidence[-1][0]).failed
    assert {span.failed for span in case.healthy.spans} == {False}  # The next test's span may be in the window too.
    (paid,) = [request for request in case.healthy.requests if request.url.endswith("/api/pay")]
    own_trace = response_context(paid).trace_id
    assert [span.failed for span in case.healthy.spans if span.trace_id == own_trace] == [False]
    assert not kiosk.jammed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "no-such-runner"], "no-such-runner: no such program"),
        (["--", sys.executable, "-c", "raise SystemExit(3)"], "status 3 and left no Playwright trace in test-results"),
        (["--fault", "jamm", "--", "true"], "Did you mean 'jam'?"),
    ],
)
def test_what_cannot_work_is_refused(capture, kiosk, tmp_path, words, message):
    assert message in capture(*words).refusal
    assert not (tmp_path / "crosscause-cases").exists()


@pytest.mark.parametrize(
    ("line", "option", "folder"),
    [
        ("npx playwright test --output=out", ["--trace=on"], "out"),
        ("pytest --tracing=on", ["--tracing=retain-on-failure"], "test-results"),
        ("tox -c pytest.ini", [], "test-results"),
        ("uv run pytest --output out", ["--tracing=retain-on-failure"], "out"),
        ("npm run e2e", [], "test-results"),
    ],
)
def test_tracing_is_turned_on_only_for_a_runner_that_is_known(line, option, folder):
    command = Command(line.split())
    assert (command.tracing_option(passing_too=False), str(command.results_folder)) == (option, folder)


def test_an_interrupted_command_stops_what_it_started_and_lets_it_clear_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = """import pathlib, signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    pathlib.Path("started").touch()
    time.sleep(60)
finally:
    pathlib.Path("cleared").touch()"""

    async def interrupt():
        script = Command(["sh", "-c", '"$0" -c "$1"; true', sys.executable, runner])
        task = asyncio.create_task(script.run({}, tmp_path / "traces"))
        while not (tmp_path / "started").exists():
            assert not task.done()
            await asyncio.sleep(0.02)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(interrupt())
    assert (tmp_path / "cleared").exists()


def test_tests_get_the_path_at_which_the_app_begins(capture, kiosk, tmp_path):
    write_target(tmp_path, f"{kiosk.url}/my%20shop/")
    done = capture("--", sys.executable, "-c", "import os; print(os.environ['BASE_URL'])")
    assert done.stdout.startswith(f"{kiosk.url}/my%20shop/\n")


def with_plugin(folder, *words):
    command = [*PYTEST, "-p", "crosscause.pytest_plugin", *words]
    return subprocess.run(command, cwd=folder, env={**os.environ, **ALONE}, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("with_target", [True, False])
def test_the_plugin_keeps_a_failed_test_and_says_why(kiosk, tmp_path, with_target):
    jam(kiosk)
    address = "--crosscause-target=target.yaml" if with_target else f"--base-url={kiosk.url}"
    done = with_plugin(tmp_path, "--crosscause", address)
    assert done.returncode == 1, done.stdout + done.stderr
    (case,) = Suite.open(tmp_path / "crosscause-cases")
    summary = done.stdout.partition("= crosscause =")[2]
    assert "/api/pay" in summary
    assert str(case.folder) in summary
    assert case.manifest.journey == "test_kiosk.py::test_pay[chromium]"
    assert "' == 'Paid'" in case.evidence.journey.error
    assert len(case.evidence.spans) == with_target


NODE_CONFIG = f"""export default {{
  use: {{
    baseURL: process.env.BASE_URL,
    launchOptions: {{ executablePath: {str(find_chromium())!r}, args: {list(OFFLINE_ARGUMENTS)!r} }},
  }},
}};"""
NODE_TEST = """import { test, expect } from "@playwright/test";
test("greets", async ({ page, request }) => {
  await page.goto("/");
  await expect(page.locator("p")).toHaveText("Ada", { timeout: 30_000 });
  expect((await request.get("/api/me")).ok()).toBe(true);
});"""


def test_absolute_urls_under_a_content_security_policy_pass_through_the_proxy(capture, tmp_path):
    (tmp_path / "node_modules").symlink_to(PROJECT / "node_modules")
    (tmp_path / "playwright.config.mjs").write_text(NODE_CONFIG)
    (tmp_path / "greet.spec.mjs").write_text(NODE_TEST)
    traced = []

    async def strict_site(request):
        if "traceparent" in request.headers:
            traced.append(request.path)
        kind, text = {
            "/app.js": ("text/javascript", f'fetch("{url}/api/me").then(async (r) => who.innerText = await r.text())'),
            "/api/me": ("text/plain", "Ada"),
        }.get(request.path, ("text/html", f'<p id="who"></p><script src="{url}/app.js"></script>'))
        return web.Response(text=text, content_type=kind, headers={"content-security-policy": "default-src 'self'"})

    tls, authority = tls_for_localhost(tmp_path)
    with serving(strict_site, tls) as port:
        url = f"https://localhost:{port}"
        write_target(tmp_path, url, site={"ca_file": str(authority)}, flags=None, faults=[], telemetry={})
        done = capture("--", "node_modules/.bin/playwright", "test")
    assert (done.returncode, traced) == (0, ["/", "/app.js", "/api/me", "/api/me"]), done.stdout + done.stderr


@pytest.fixture
def guarded(tmp_path):
    """A kiosk whose firewall refuses a payment that has a trace header."""
    kiosk = Kiosk(tmp_path)

    async def handle(request):
        refused = request.path == "/api/pay" and "traceparent" in request.headers
        return web.Response(status=403) if refused else await kiosk.handle(request)

    add_tests(tmp_path)
    with serving(handle) as port:
        write_target(tmp_path, f"http://127.0.0.1:{port}")
        yield kiosk


def test_a_failure_that_the_proxy_caused_is_not_kept(capture, guarded, tmp_path):
    done = capture("--json", "--", *PYTEST)
    assert (done.returncode, done.json["cases"], [*done.json["skipped"].values()]) == (0, [], [CAUSED_BY_PROXY])
    assert list((tmp_path / "test-results").glob("*/trace.zip"))


def test_a_failure_that_is_real_or_flaky_is_not_put_down_to_the_proxy():
    failing = {"direct": ["real"], "proxied": ["real", "ours"]}

    async def run(way, _):
        return CommandResult(1, {name: TracedTest(name, ["trace.zip"], []) for name in failing[way]})

    command = SimpleNamespace(for_failed=lambda _: SimpleNamespace(run=run))
    routing = SimpleNamespace(is_required=False, past_proxy=lambda: "direct", through_proxy=lambda: "proxied")
    control = asyncio.run(run_control(command, routing, ["real", "flaky", "ours"]))
    assert (control.caused_by_proxy, control.status) == ({"ours"}, 1)


def test_the_plugin_keeps_no_failure_that_the_proxy_caused(guarded, tmp_path):
    done = with_plugin(tmp_path, "--crosscause", "--crosscause-target=target.yaml")
    assert CAUSED_BY_PROXY in done.stdout, done.stdout + done.stderr
    assert not (tmp_path / "crosscause-cases").exists()


def test_a_browser_that_cannot_be_rerouted_gets_the_address_of_a_proxy_that_it_needs(capture, kiosk, tmp_path):
    write_target(tmp_path, kiosk.url, site={"headers": {"x-gate": "open"}})
    script = 'child_process.spawn("true", ["-juggler-pipe"]); fetch(process.env.BASE_URL + "/as-firefox")'
    assert capture("--", "node", "-e", script).returncode == 0
    assert [request.headers["x-gate"] for request in kiosk.seen if request.path == "/as-firefox"] == ["open"]


def test_the_plugin_imports_nothing_unless_it_is_asked(tmp_path):
    ours = "sorted(name for name in sys.modules if name.startswith(('crosscause', 'pydantic', 'duckdb', 'aiohttp')))"
    (tmp_path / "test_it.py").write_text(f"import json, sys\ndef test_it():\n  json.dump({ours}, open('seen', 'w'))")
    assert with_plugin(tmp_path).returncode == 0
    assert json.loads((tmp_path / "seen").read_text()) == ["crosscause", "crosscause.pytest_plugin"]
