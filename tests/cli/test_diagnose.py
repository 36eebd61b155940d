"""`diagnose` on what real Chromium records of a small real server."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from crosscause.cases.suite import Suite
from crosscause.lab.browser.chromium import find_chromium
from tests.support.provider import ScriptedProvider, call

SCRIPT = """document.querySelector("button").onclick = async () => {
  const reply = await (await fetch("/loans/api/new", { method: "POST" })).json();
  document.querySelector("p").textContent = reply.loans.map((loan) => loan.title).join(", ");
};"""
PAGE = '<!doctype html><h1>Library</h1><button>{}</button><p></p><script type="module" src="/shelf/main.js"></script>'
LOANS = [{"title": "Salt Roads"}, {"title": "Winter Maps"}]
WORKING = {
    "/": (200, "text/html", PAGE.format("Borrow these books")),
    "/shelf/main.js": (200, "text/javascript", SCRIPT),
    "/loans/api/new": (200, "application/json", json.dumps({"loans": LOANS})),
}
FAULTS = {
    "healthy": {},
    "refused": {"/loans/api/new": (503, "text/plain", "<b>Slow</b> down @everyone \x1b[2J [x](http://a.test)")},
    "renamed": {"/loans/api/new": (200, "application/json", json.dumps({"items": LOANS}))},
    "mistyped": {"/shelf/main.js": (200, "text/plain", SCRIPT)},
    "reworded": {"/": (200, "text/html", PAGE.format("Borrow the books"))},
}


class Library(BaseHTTPRequestHandler):
    def do_GET(self):
        status, media_type, body = self.server.replies.get(self.path, (404, "text/plain", ""))
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


def borrow(page, address, fault):
    """Waits are long where the page will get there, and short where it is known that it will not."""
    page.goto(address)
    button = page.get_by_role("button", name="Borrow these books")
    expect(button).to_be_visible(timeout=500 if fault == "reworded" else 30_000)
    if fault in ("refused", "renamed"):
        with page.expect_event("pageerror"):
            button.click()
    else:
        button.click()
    expect(page.locator("p")).to_contain_text("Salt Roads", timeout=30_000 if fault == "healthy" else 500)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    with ThreadingHTTPServer(("127.0.0.1", 0), Library) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-background-networking"])
        for fault, replies in FAULTS.items():
            server.replies = WORKING | replies
            context = browser.new_context(record_har_path=root / f"{fault}.har")
            context.tracing.start(snapshots=True)
            try:
                borrow(context.new_page(), f"http://127.0.0.1:{server.server_port}/", fault)
            except AssertionError:
                assert fault != "healthy"
            context.tracing.stop(path=root / fault / "trace.zip")
            context.close()
        server.shutdown()
    return root


def first(document):
    cause = document["causes"][0]
    return cause["type"], cause["where"]


def test_a_trace_with_its_healthy_run(crosscause, runs):
    document = crosscause("diagnose", runs / "renamed", "--healthy", runs / "healthy", "--json").json
    assert document["compared_with_healthy"]
    assert first(document) == ("contract", "POST /loans/api/new")
    assert "has `items` where the passing run has `loans`" in document["summary"]
    assert {"summary", "confidence", "next_step", "test", "page"} <= document["tests"][0].keys() & document.keys()
    assert {"layer", "confidence", "evidence_ids"} <= document["causes"][0].keys()
    assert [file["recording"] for file in document["files"]] == ["failing", "healthy"]


def test_a_har_alone(crosscause, runs):
    assert first(crosscause("diagnose", runs / "mistyped.har", "--json").json) == (
        "asset",
        "GET /shelf/main.js",
    )


def test_a_results_folder_groups_tests_by_cause_and_uses_a_retry(crosscause, runs, tmp_path):
    tests = {"a": "renamed", "a-retry1": "healthy", "b": "refused", "c": "reworded", "d": "mistyped", "e": "healthy"}
    for name, fault in tests.items():
        shutil.copytree(runs / fault, tmp_path / "results" / name)
    document = crosscause("diagnose", tmp_path / "results", "--json").json
    found = {test["title"]: test["verdict"] for test in document["tests"]}
    assert found == {"a": "cause_found", "b": "cause_found", "c": "stale_test", "d": "cause_found", "e": "healthy"}
    assert (document["counts"]["failed"], document["counts"]["flaky"], document["counts"]["unknown"]) == (3, 1, 1)
    assert [test["title"] for test in document["tests"] if test["passed_on_retry"]] == ["a"]
    assert crosscause("diagnose", tmp_path / "results", "--fail-on", "setup,unexplained").returncode == 0


def test_recorded_text_stays_text(crosscause, runs, tmp_path):
    terminal = crosscause(
        "diagnose", runs / "refused", "--out", tmp_path / "case", "--html", tmp_path / "a.html"
    ).stdout
    assert terminal.startswith("Cause found  ")
    assert " · backend · availability" in terminal
    assert "\x1b" not in terminal
    assert "<b>Slow" not in (tmp_path / "a.html").read_text()
    markdown = crosscause("diagnose", tmp_path / "case", "--markdown").stdout
    assert markdown.startswith("## Cause found\n")
    assert not any(active in markdown for active in ("<b>", "@everyone", "[x](", "http://a"))


def test_the_page_never_replaces_a_trace(crosscause, runs, tmp_path):
    trace = shutil.copy(runs / "refused/trace.zip", tmp_path)
    assert "is not a page" in crosscause("diagnose", "--html", trace, runs / "mistyped.har").refusal
    assert (tmp_path / "trace.zip").read_bytes() == (runs / "refused/trace.zip").read_bytes()


def test_the_source_gives_lines(crosscause, runs, tmp_path):
    (tmp_path / "loans.py").write_text('@app.post("/loans/api/new")\ndef lend():\n    return {"items": shelf()}\n')
    (tmp_path / "fines.py").write_text("def fine(days):\n    return days * 20\n")
    document = crosscause("diagnose", runs / "renamed", "--source", tmp_path, "--json").json
    assert (document["blocks"][0]["file"], document["blocks"][0]["function"]) == ("loans.py", "lend")


def test_a_model_has_the_last_word_and_the_engines_cause_stays_in_view(crosscause, runs):
    cause = {"component": "edge", "layer": "infrastructure", "type": "rate_limit"}
    answer = call(
        "submit_diagnosis", verdict="cause_found", causes=[cause], explanation="A proxy.", evidence_ids=["req-3"]
    )
    with ScriptedProvider(lambda asked: answer) as provider:
        document = crosscause("diagnose", runs / "refused", "--json", *provider.options).json
    assert (document["causes"][0]["component"], document["model"]["name"]) == ("edge", "compatible:scripted")
    assert document["alternatives"][0]["where"] == "POST /loans/api/new"


def test_a_bundled_case_by_its_id(crosscause):
    suite = Suite.open("core")
    healthy = next(case_id for case_id in suite.case_ids if suite.label(case_id).healthy)
    assert crosscause("diagnose", healthy).stdout.startswith("Healthy")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nowhere.zip"], "nowhere.zip"),
        (["nowhere"], "no such folder"),
        (["empty"], "no usable evidence"),
        (["empty", "--json", "--markdown"], "Choose one"),
        (["empty", "--fail-on", "app,tests"], "Did you mean 'test'"),
        (["empty", "--baseline", "empty/kept"], "a folder of its own"),
        (["empty", "--votes", "3"], "--model"),
        (["empty", "--source", "nowhere"], "nowhere"),
    ],
)
def test_bad_input_gets_one_message(crosscause, tmp_path, arguments, said):
    (tmp_path / "empty").mkdir()
    assert said in crosscause("diagnose", *arguments, cwd=tmp_path).refusal


def test_an_address_that_cannot_be_parsed_does_not_stop_the_search_of_the_source(crosscause, tmp_path):
    entry = {
        "startedDateTime": "2026-03-24T15:04:07Z",
        "request": {"method": "POST", "url": "http://[::1/api/pay"},
        "response": {"status": 500},
    }
    (tmp_path / "run.har").write_text(json.dumps({"log": {"version": "1.2", "entries": [entry]}}))
    (tmp_path / "src").mkdir()
    (tmp_path / "src/pay.py").write_text("def pay():\n    return 500\n")
    diagnosis = crosscause("diagnose", tmp_path / "run.har", "--source", tmp_path / "src", "--json").json
    assert diagnosis["causes"][0]["where"].endswith("/api/pay")
