"""What tests meet on sites that are still being built, or that carry other people's code."""

import pytest

from crosscause.analysis.engine import analyse
from crosscause.analysis.incident import is_public
from crosscause.cases.recording import Recording
from crosscause.cases.records import ConsoleMessage
from tests.support.stories import NOON, ORIGIN, Story, call, first, in_app

SCRIPT = {"resource_type": "script", "media_type": "text/javascript"}


def waits_for(selector, html):
    return Story().open().misses(selector, page=html)


def told(analysis):
    return " ".join([analysis.summary, *(link.text for link in analysis.chain)])


def test_a_label_that_names_no_field(diagnose):
    analysis = diagnose(waits_for('internal:label="Title"i', "<label>Title</label><input placeholder=Salt>"))
    assert analysis.verdict == "test_fault" and "not associated with a field" in analysis.summary


@pytest.mark.parametrize(
    ("selector", "nearest"),
    [("#themeBtn", '<button id="themeToggle"'), ('[aria-label="Shelf grid"]', 'aria-label="Shelf grid. Drag a book"')],
)
def test_a_selector_is_shown_the_markup_that_is_most_like_it(diagnose, selector, nearest):
    page = '<a class=btn>Help</a><button id=themeToggle class=btn></button><div aria-label="Shelf grid. Drag a book">'
    assert nearest in told(diagnose(waits_for(selector, page)))


def test_the_scripts_of_an_error_page_only_follow_from_the_error(diagnose):
    story = Story().open(status=500).request("GET", "/manifest.js", "{}", **SCRIPT | {"media_type": "text/html"})
    analysis = diagnose(story.misses("#loans", page="<h1>Application error</h1><p>The key is required"))
    assert analysis.summary.startswith("GET / returned 500") and "The key is required" in analysis.summary


def test_a_page_that_the_app_redirects_to_is_the_apps_to_serve(diagnose):
    story = Story().open("/books", status=307, response_headers=[("location", "/en/books")])
    story.request("GET", "/en/books", status=404, resource_type="document")
    assert diagnose(story.misses("#books", page="<h1>Page not found")).verdict == "cause_found"


def test_a_gateway_that_throttles_the_tests(diagnose):
    story = Story().open().sees("h1").open("/books", status=429).misses("#books", page="<h1>Slow down")
    assert diagnose(story).verdict == "setup_fault"


@pytest.mark.parametrize("text", ["Get started by editing app/page.tsx", "The train has not arrived at the station."])
def test_a_starter_page_or_a_hosts_own_is_another_site(diagnose, text):
    analysis = diagnose(Story().open(status=404).sees("p").misses("#books", page=f"<p>{text}"))
    assert analysis.verdict == "setup_fault" and analysis.summary.startswith("Another site")


def test_a_bare_page_whose_script_is_missing(diagnose):
    story = Story().open().request("GET", "/staff/assets/index.js", status=404, **SCRIPT).step("Wait", "other")
    story.steps[-1].method = "waitForTimeout"
    bare = diagnose(story.misses(".main", page="<a href=#main>Skip to content</a>"))
    assert in_app(bare).type == "asset"
    story.dom[-1].content += "<p>The library lends books, maps and records to all of its members."
    assert bare.verdict == "cause_found" and in_app(diagnose(story)).confidence < bare.confidence


def test_a_link_that_the_pages_router_does_not_know(diagnose):
    story = Story().open().sees("h1").click("a").says('No routes matched location "/covers"')
    story.console[-1].level = "warn"
    story.misses("#covers", page="<nav>Library</nav>").dom[-1].url = f"{ORIGIN}/covers"
    assert "No routes matched" in in_app(diagnose(story)).explanation


def test_a_warning_after_the_last_action_is_cited(diagnose):
    story = Story().open().sees("h1").click("#help").says("Tips are not loaded yet", url=f"{ORIGIN}/help.js")
    story.console[-1].level = "warn"
    assert "The page warned “Tips are not loaded yet”" in told(diagnose(story.misses(".tip", page="<h1>Help")))


def test_a_request_to_another_site_is_not_no_request(diagnose):
    story = Story().open().sees("h1").click("#save").request("POST", "https://api.other.example/loans", {"id": 1})
    assert "After “Click #save”, POST /loans returned 200" in told(diagnose(story.misses("#saved", page="<h1>Loans")))


def test_the_test_is_not_told_to_close_a_build_error(diagnose):
    covered = "<nextjs-portal></nextjs-portal> intercepts pointer events"
    story = Story().open().step("Fill #name", "action", "#name")
    story.steps[-1].method = "fill"
    story.says("Export default doesn't exist in target module").step("Click #go", "action", "#go", covered, 5000)
    analysis = diagnose(story.shows("<div role=dialog>Export default doesn't exist in target module</div>"))
    assert analysis.verdict != "test_fault" or analysis.is_guess


def test_an_address_is_no_complaint_about_the_input(diagnose):
    story = Story().open().step('Fill #name with "Ada"', "action", "#name").click("#go")
    story.step("Expect URL", "expect", error=f'Expected: "/home"\nReceived: "{ORIGIN}/forbidden"')
    story.steps[-1].method = "toHaveURL"
    assert "refused what the test entered" not in told(diagnose(story.shows("<h1>Staff")))


@pytest.mark.parametrize(("cookie", "verdict"), [("", "test_fault"), ("sid=1", "cause_found")])
def test_a_page_that_is_opened_without_the_cookies_is_in_another_context(diagnose, cookie, verdict):
    story = (
        Story().open("/login").click("#go").request("POST", "/login", {}, response_headers=[("set-cookie", "sid=1")])
    )
    story.request("GET", "/loans", {}, request_headers=[("cookie", "sid=1")]).sees("#loans")
    story.open("/fines", status=302, request_headers=[("cookie", cookie)], response_headers=[("location", "/login")])
    story.request("GET", "/login", resource_type="document").misses("#fines", page="<input type=password>Go")
    story.dom[-1].url = f"{ORIGIN}/login"
    assert diagnose(story).verdict == verdict


def seeded(method, status):
    story = Story().step(f"{method} /api/books/7", "action")
    story.steps[-1].actor = "api"
    story.request(method, "/api/books/7", status=status, sent_by="test").now += 10
    return story.step("The test", "other", error="TypeError: Cannot read properties of undefined (reading 'id')")


def test_an_exception_in_the_test_after_its_own_request(diagnose):
    assert "own code threw" in diagnose(seeded("DELETE", 404)).summary
    assert "returned 500" in in_app(diagnose(seeded("POST", 500))).explanation


def test_a_page_without_test_ids_is_no_reason_to_blame_the_test_after_an_error(diagnose):
    def verdict(status):
        story = Story().open().request("GET", "/api/books", {}, status)
        return diagnose(story.misses('internal:testid=[data-testid="row"s]', page="<h1>Library")).verdict

    assert verdict(200) == "test_fault" != verdict(500)


def test_a_matcher_that_does_not_exist(diagnose):
    story = Story().open().step("The test", "other", error="expect: Property 'toHaveMany' not found")
    assert "an argument that it cannot use" in diagnose(story).summary


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://staging.example.com/", True),
        *((f"http://{host}:80/", False) for host in ("web", "10.0.0.1", "a.test")),
    ],
)
def test_which_hosts_are_on_the_internet(url, public):
    assert is_public(url) == public


def test_a_test_on_the_sign_in_form_is_not_told_to_sign_in(diagnose):
    story = Story().open("/loans", status=302, response_headers=[("location", "/login")])
    story.request("GET", "/login", resource_type="document").misses(
        "[name=email]", page="<input id=email><input type=password>Go"
    )
    story.dom[-1].url = f"{ORIGIN}/login"
    assert "not signed in" not in diagnose(story).summary


def test_a_slow_first_page_uses_up_the_tests_time(diagnose):
    story = Story().step("Go to /", "navigate", ms=24_000)
    story.step("Click #go", "action", "#go", "Test timeout of 30000ms exceeded.\nlocator resolved to <a>", ms=6000)
    assert diagnose(story).verdict == "setup_fault"


def test_of_two_exceptions_the_first_is_the_cause(diagnose):
    story = Story().open().click("#lend").says("ReferenceError: require is not defined", uncaught=True)
    story.now += 5
    story.says("Error: Minified React error #423", uncaught=True).misses("#done")
    assert "require is not defined" in diagnose(story).summary


def test_what_only_mentions_a_fault_is_none(diagnose):
    story = Story().open().request("GET", "/main.js", "start()", **SCRIPT).request("GET", "/n", {"data": {"error": 24}})
    story.console.append(ConsoleMessage(time_ns=NOON, level="info", text="CORS check passed", url=f"{ORIGIN}/main.js"))
    assert "reports a failure" not in (said := str(diagnose(story.misses("#done")))) and "CORS" not in said


def test_another_sites_cookie_is_background(diagnose):
    expired = [("set-cookie", "seen=1; Max-Age=0")]
    story = Story().open("http://mail.example/", response_headers=expired).open("http://mail.example/inbox").open()
    assert "cookie" not in str(diagnose(story.misses("#done")))


def test_a_files_name_does_not_choose_the_remedy(diagnose):
    story = Story().open().click("#go").request("GET", "/read-only.js", status=404, **SCRIPT).misses("#done")
    assert "writable" not in diagnose(story).next_step


@pytest.mark.parametrize(("later", "layer"), [("sid=old", "frontend"), ("", "browser")])
def test_a_write_that_goes_without_the_session(diagnose, later, layer):
    story = Story().open(request_headers=[("cookie", "sid=old")]).click("#lend")
    story.request("POST", "/loans", {"ok": True}, response_headers=[("set-cookie", "sid=new; Path=/")])
    story.request("GET", "/loans", {"loans": []}, request_headers=[("cookie", later)])
    assert in_app(diagnose(story.misses("#loans li"))).layer == layer


def test_a_token_that_the_page_was_given_and_does_not_send(diagnose):
    story = (
        Story().open().click("#go").request("POST", "/login", {"token": "x" * 30}).request("GET", "/loans", status=401)
    )
    assert first(diagnose(story.misses("#loans"))) == "loans/frontend/auth"


def test_an_advert_that_takes_the_click(diagnose):
    story = Story().open().click("a").misses("#books", page="<h1>Library")
    story.dom[-1].url = f"{ORIGIN}/#google_vignette"
    assert "advert" in diagnose(story).summary


def test_the_tests_tidying_up_is_not_the_cause(diagnose):
    story = waits_for("#books", "<h1>Library").request("DELETE", "/loans/7", status=500, sent_by="test")
    [tidying] = [lead for lead in diagnose(story).alternatives if "DELETE" in lead.where]
    assert tidying.doubts == ["it came after the test had failed"]


def test_a_page_in_another_tab_is_not_the_tests_page(diagnose):
    story = Story().open().open("http://mail.example/", response_headers=[("set-cookie", "seen=1; Max-Age=0")])
    story.open("http://mail.example/inbox").misses("#done", page="<h1>Library").dom[-1].url = ORIGIN
    assert "cookie" not in str(diagnose(story))


def test_a_session_that_a_page_load_loses(diagnose):
    story = Story().open().click("#go").request("POST", "/login", {"ok": True}).open("/admin")
    story.misses("#users", page="<h1>Welcome</h1><input type=password>").dom[-1].url = f"{ORIGIN}/login"
    analysis = diagnose(story)
    assert analysis.verdict != "test_fault" and in_app(analysis).type == "auth"


def test_a_cookie_that_is_deleted_with_a_value(diagnose):
    story = (
        Story().open(response_headers=[("set-cookie", "old=eyJpdiI6; Max-Age=0")]).request("GET", "/loans", {"n": 1})
    )
    assert "cookie" not in str(diagnose(story.misses("#done")))


def test_a_complaint_in_another_element_than_the_test_expects(diagnose):
    story = Story().open().click("#save").misses("#title-error", page="<h1>Lend</h1><p role=alert>Title is required")
    analysis = diagnose(story)
    assert analysis.verdict == "stale_test" and "Title is required" in analysis.summary


def test_a_role_that_the_snapshot_has_and_the_runner_did_not_see(diagnose):
    analysis = diagnose(waits_for('internal:role=button[name="Lend"i]', "<aside><button>Lend</button></aside>"))
    assert "is hidden" in analysis.summary


def test_an_action_that_leads_to_another_sound_page(diagnose):
    story = Story().open().sees("h1").shows("<h1>Library").click("#go").shows("<h1>Library")
    story.misses(None, 'expect(page).toHaveURL(expected)\nExpected: "/desk"\nReceived: "/shelves"', "<h1>Shelves")
    for dom, path in zip(story.dom, ("/", "/", "/shelves"), strict=True):
        dom.url = ORIGIN + path
    assert diagnose(story).verdict == "test_fault"


def test_a_request_that_should_have_been_refused(diagnose):
    story = Story().step("GET /loans", "action").request("GET", "/loans", {"loans": [1]}, sent_by="test")
    story.misses(None, "expect(received).toBe(expected)\nExpected: 401\nReceived: 200")
    assert "expects it to be refused with 401" in in_app(diagnose(story)).explanation


def test_a_plain_assertion_is_shown_with_the_line_that_made_its_value(tmp_path):
    story = Story().open().misses(None, "expect(received).toBe(expected)\nExpected: 7\nReceived: 9")
    with Recording() as recording:
        story.record(recording)
        recording.journey.source = "  3 | const rows = await list.count();\n  4 | log();\n> 5 | expect(rows).toBe(7);"
        assert "after `const rows = await list.count();`" in told(analyse(recording.freeze(tmp_path)))


def test_signing_out_and_in_again_loses_nothing(diagnose):
    session = {"request_headers": [("cookie", "sid=old")]}
    story = Story().open(**session).click("#go").request("POST", "/login", {"token": "x" * 30}, **session)
    story.click("#leave").request("POST", "/logout", response_headers=[("set-cookie", "sid=; Max-Age=0")], **session)
    story.open("/admin", response_headers=[("set-cookie", "sid=new")]).request("GET", "/loans", status=401)
    said = str(diagnose(story.misses("#users", page="<h1>Welcome</h1><input type=password>")))
    assert not any(claim in said for claim in ("had signed in", "sent no token", "went without"))


def test_a_slow_first_page_is_the_apps_if_its_spans_say_so(diagnose):
    story = Story().step("Go to /", "navigate", ms=24_000)
    story.now = 0
    story.request("GET", "/loans", resource_type="document", served=call("loans", "SELECT", ms=23_990))
    story.step("Click #go", "action", "#go", "Test timeout of 30000ms exceeded.\nlocator resolved to <a>", ms=6000)
    assert first(analysis := diagnose(story)) == "loans/backend/latency" and analysis.verdict != "setup_fault"


@pytest.mark.parametrize(
    ("code", "verdict"), [("await page.click('a');", "setup_fault"), ("page.click('a');", "test_fault")]
)
def test_a_call_that_was_cut_off_by_the_tests_end(tmp_path, code, verdict):
    story = Story().open().step("Click a", "action", "a", "page.click: Test ended.")
    with Recording() as recording:
        story.record(recording)
        recording.journey.source = f"> 5 | {code}"
        assert analyse(recording.freeze(tmp_path)).verdict == verdict


@pytest.mark.parametrize(("served", "verdict"), [(None, "setup_fault"), (call("loans", "POST"), "cause_found")])
def test_a_limit_is_the_apps_only_if_its_records_are_given(diagnose, served, verdict):
    story = Story().open().click("#lend").request("POST", "/loans", {"error": "G\u00fcnl\u00fck"}, 429, served=served)
    analysis = diagnose(story.misses("#done"))
    assert analysis.verdict == verdict and "Günlük" in told(analysis)


def test_a_route_whose_pattern_misses_the_request(diagnose):
    story = Story().step("Route", "other").open().click("#go").request("POST", "/v1/loans", status=401)
    story.steps[0].method, story.steps[0].value = "route", "**/api/loans"
    assert "“**/api/loans” never matched" in diagnose(story.misses("#done")).summary


def test_a_disabled_button_is_shown_the_fields_that_are_empty(diagnose):
    form = "<form><input aria-label=Title value=Salt><input aria-label=Shelf><button disabled>Lend</button></form>"
    analysis = diagnose(Story().open().misses("button", "element is not enabled", form))
    assert "nothing in “Shelf”." in analysis.next_step


@pytest.mark.parametrize(
    "error", ["Error: It failed on purpose!", "Error: Cannot read the state:\nIt failed on purpose"]
)
def test_an_error_ends_its_sentence_once_and_after_its_reason(diagnose, error):
    assert diagnose(Story().open().step("Save", "other", error=error)).chain[0].text.endswith("It failed on purpose.")
