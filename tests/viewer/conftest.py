import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from crosscause.lab.browser.chromium import INSTALL, OFFLINE_ARGUMENTS, find_chromium
from crosscause.tools.service import listen
from crosscause.viewer.library import Library
from crosscause.viewer.report import write_report
from crosscause.viewer.server import AccessTokens, address_of, build_app
from tests.viewer.routes import route_of

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def chromium():
    """Per module, because Playwright's event loop would get in the way of other tests' own."""
    program = find_chromium()
    assert program, f"These tests need Chromium. {INSTALL}"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*OFFLINE_ARGUMENTS, "--disable-gpu"])


@pytest.fixture
def visit(chromium):
    """Open an address in a browser of its own. A console error fails the test, as does a request off our routes."""
    complaints = []

    def open_page(address, expected_errors=(), **options):
        page = cleanup.enter_context(chromium.new_context(**{"viewport": {"width": 1366, "height": 768}, **options}))
        page, home = page.new_page(), address.partition("#")[0]
        page.set_default_timeout(PATIENCE_MS)

        def on_console(message):
            if message.type in ("error", "warning") and not any(text in message.text for text in expected_errors):
                complaints.append(message.text)

        def on_request(sent):
            is_listed = sent.url.startswith(home) and route_of(sent.method, f"/{urlsplit(sent.url[len(home) :]).path}")
            if not (is_listed or sent.url.partition("#")[0] == home or sent.url.startswith(("data:", "blob:"))):
                complaints.append(sent.url)

        page.on("console", on_console)
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("dialog", lambda dialog: complaints.append(f"a script ran: {dialog.message}"))
        page.on("request", on_request)
        page.goto(address)
        return page

    with ExitStack() as cleanup:
        yield open_page
    assert complaints == []


@pytest.fixture(scope="module")
def serve():
    """Serve paths from a thread of this process, and give the address."""
    running = []

    def start(*paths, author=None, access=None):
        listener, access = listen(0), access or AccessTokens()
        app = build_app(Library.open(paths), access, author)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        running.append((server, threading.Thread(target=server.run, args=[[listener]])))
        running[-1][1].start()
        return address_of(listener, access.owner)

    yield start
    for server, _ in running:
        server.should_exit = server.force_exit = True
    for _, thread in running:
        thread.join()


@pytest.fixture(scope="module", params=["served", "report"])
def publish(request, serve, tmp_path_factory):
    """Give the address of paths, served or written as one file. Both must behave alike."""

    def write(*paths):
        out = tmp_path_factory.mktemp("report") / "report.html"
        write_report(out, Library.open(paths), max_attempts=100, max_cases=2)
        return out.as_uri()

    return serve if request.param == "served" else write
