"""Tests that fail by their own fault in a real browser, diagnosed from their traces."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from crosscause.analysis.candidates.test_side import candidate
from crosscause.analysis.incident import Incident
from crosscause.lab.browser.chromium import OFFLINE_ARGUMENTS, find_chromium

SOON = {"timeout": 500}
SIGN_IN = "<form method=post><label>Name <input name=n required></label><input type=password name=p><button>Go</button>"
PAGES = {
    "/": """<h1>Fine teas</h1><button>Add to basket</button><a href=/help target=_blank>Help</a><p id=o></p>
        <button onclick="if (confirm('Delete this tea?')) o.textContent = 'Gone'">Delete</button>
        <button onclick="fetch('/teas').then(r => r.json()).then(j => o.textContent = j.names.join())">List</button>
        <iframe title=pay srcdoc="<button>Pay now</button>"></iframe>""",
    "/help": "<h1>Help centre</h1>",
    "/login": SIGN_IN,
    "/join": "<form method=post><button>Join</button></form>",
    "/late": "<button>Filter</button><script async src=/late.js></script>",
}
POSTED = {
    "/login": f"<p role=alert>Wrong password</p>{SIGN_IN}",
    "/join": "<p role=alert>That name is already taken</p>",
}
script_may_load = threading.Event()


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/late.js":
            script_may_load.wait(30)
            return self.answer(200, "", "text/javascript")
        page = (POSTED if self.command == "POST" else PAGES).get(self.path)
        return self.answer(302 if self.path == "/orders" else 200 if page else 404, page or "<h1>Not found</h1>")

    do_POST = do_GET

    def answer(self, status, body, media_type="text/html"):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Location", "/login")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def cause_of(imported, tmp_path_factory):
    """Open a path, do some steps and then one that must fail, and return the test-side candidate."""
    trace = tmp_path_factory.mktemp("traces") / "trace.zip"
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=list(OFFLINE_ARGUMENTS))
        context = browser.new_context(base_url=f"http://127.0.0.1:{server.server_port}")
        context.tracing.start(snapshots=True, sources=True)

        def run(path, steps, failing):
            context.tracing.start_chunk()
            page = context.new_page()
            if path:
                page.goto(path, wait_until="commit" if path == "/late" else "load")
            steps(page)
            with pytest.raises((AssertionError, Error)):
                failing(page)
            context.tracing.stop_chunk(path=trace)
            page.close()
            return candidate(Incident.of(imported({"trace.zip": trace.read_bytes()}).evidence, None, []))

        yield run
        server.shutdown()


def nothing(page):
    pass


def clicks(text):
    return lambda page: page.get_by_text(text).click()


def sees(text):
    return lambda page: expect(page.get_by_text(text)).to_be_visible(**SOON)


def signs_in(page):
    page.get_by_label("Name").fill("ann")
    page.locator("[type=password]").fill("not-her-password")
    page.get_by_role("button").click()
    page.get_by_role("alert").wait_for()


def types_a_name(page):
    page.get_by_label("Name").fill("ann")


def sees_the_name(page):
    expect(page.get_by_label("Name")).to_have_text("ann", **SOON)


def opens_help(page):
    with page.expect_popup():
        page.get_by_text("Help").click()


def mocks_the_list(page):
    page.route("**/teas", lambda route: route.fulfill(json=["Mint"]))
    with page.expect_event("pageerror"):
        page.get_by_text("List").click()


def clicks_before_the_script(page):
    page.get_by_text("Filter").wait_for()
    page.get_by_text("Filter").click()
    with page.expect_request_finished():
        script_may_load.set()


@pytest.mark.parametrize(
    ("path", "steps", "failing", "verdict", "words"),
    [
        ("/", nothing, sees("Add to the basket"), "stale_test", 'get_by_role("button", name="Add to basket")'),
        ("/", nothing, sees("Pay now"), "test_fault", "frame_locator("),
        ("/", nothing, lambda page: page.get_by_role("button").click(), "test_fault", "resolved to 3 elements"),
        ("/", nothing, lambda page: page.locator("h1").fill("x"), "test_fault", "does not suit the element"),
        ("/", nothing, lambda page: expect(page.locator("h1")).to_have_text("Tea", **SOON), "test_fault", "Fine teas"),
        ("/", clicks("Delete"), sees("Gone"), "test_fault", "Delete this tea?"),
        ("/", opens_help, sees("Help centre"), "test_fault", "in a new tab"),
        ("/", mocks_the_list, sees("Mint"), "test_fault", "own mock"),
        ("/late", clicks_before_the_script, sees("In stock"), "test_fault", "before hydration"),
        ("/teapots", nothing, sees("Teapots"), "test_fault", "opens /teapots, which does not exist"),
        ("/orders", nothing, sees("Your orders"), "test_fault", "not signed in"),
        ("/login", clicks("Go"), sees("Welcome"), "test_fault", "“Name” is required and empty"),
        ("/login", types_a_name, sees_the_name, "test_fault", "toHaveValue"),
        ("/", nothing, lambda page: page.get_by_text("Mint").click(timeout=200), "test_fault", "only 200ms"),
        ("/login", signs_in, sees("Welcome"), "setup_fault", "Wrong password"),
        ("/join", clicks("Join"), sees("Welcome"), "test_fault", "already taken"),
    ],
)
def test_the_cause_is_named(cause_of, path, steps, failing, verdict, words):
    cause = cause_of(path, steps, failing)
    assert cause.verdict == verdict and words in f"{cause.summary} {cause.next_step}", cause.summary


def test_an_app_that_was_not_started_is_a_plain_fact(cause_of):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        cause = cause_of(None, nothing, lambda page: page.goto(f"http://{host}/"))
    assert (cause.verdict, cause.certain) == ("setup_fault", True) and f"listening at {host}" in cause.summary
