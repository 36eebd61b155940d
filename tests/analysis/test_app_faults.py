"""Faults of assets, cookies, events and pages."""

import pytest

from crosscause.cases.records import Span
from tests.support.stories import MS, NOON, ORIGIN, Story, call, first, in_app

SCRIPT = {"resource_type": "script", "media_type": "text/javascript"}


def with_script(body=None, status=200, **fields):
    return Story().open().request("GET", "/shelf/main.js", body, status, **SCRIPT | fields)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"status": 404}, "shelf/frontend/asset"),
        ({"media_type": "text/html"}, "shelf/frontend/asset"),
        ({"status": 403, "edge": {}}, "edge/infrastructure/asset"),
        ({"status": 0, "state": "blocked", "failure": "net::ERR_BLOCKED_BY_CLIENT"}, "client/browser/asset"),
    ],
)
def test_a_broken_script_hurts_for_as_long_as_its_page_is_open(diagnose, fields, expected):
    story = with_script(**fields).click("#one").click("#two").misses("#results")
    assert first(diagnose(story)) == expected


def test_a_script_that_is_cut_short_is_found_although_the_browser_names_none(diagnose):
    story = with_script("function a() { return 'b").says("SyntaxError: Invalid or unexpected token", uncaught=True)
    assert in_app(diagnose(story.misses("#results"))).where == "/shelf/main.js"


def test_a_missing_picture_matters_only_when_the_step_names_it(diagnose):
    def run(error):
        story = Story().open().request("GET", "/covers/a.png", status=404, resource_type="image")
        return diagnose(story.misses("body", error))

    assert run("element(s) not found").causes == []
    assert first(run(f"{ORIGIN}/covers/a.png failed to load")) == "covers/frontend/asset"


def test_a_policy_that_refuses_scripts(diagnose):
    story = Story().open("/shelf", response_headers=[("Content-Security-Policy", "script-src 'none'")])
    story.says(f"Loading the script '{ORIGIN}/main.js' violates the following Content Security Policy directive")
    cause = in_app(diagnose(story.misses("#results")))
    assert (cause.type, cause.where) == ("asset", "the Content-Security-Policy of GET /shelf")


def test_cors(diagnose):
    story = Story().open().click("#search")
    story.request("GET", "http://api.test/books", status=0, state="failed", failure="net::ERR_FAILED")
    story.says("Access to fetch at 'http://api.test/books' has been blocked by CORS policy: No header is present.")
    analysis = diagnose(story.misses("#results"))
    assert first(analysis) == "books/backend/contract"
    assert "con-1" in in_app(analysis).evidence_ids


def test_a_redirect_to_signing_in(diagnose):
    story = Story().open("/loans", status=302, response_headers=[("Location", "/signin?next=loans")])
    assert first(diagnose(story.misses("#loans"))) == "loans/backend/auth"


def keeping(set_cookie, sent_back, count):
    story = Story().open().click("#hold")
    story.request("POST", "/holds", {"ok": True}, response_headers=[("Set-Cookie", set_cookie)] if set_cookie else [])
    story.request("GET", "/holds/count", {"count": count}, request_headers=[("Cookie", sent_back)])
    return story.sees("#count") if count else story.misses("#count", 'Expected: "1"\nReceived: "0"')


@pytest.mark.parametrize(
    ("set_cookie", "sent_back", "compared", "expected"),
    [
        ("held=a_1; Path=/other", "", False, "holds/backend/contract"),
        ("held=a_1; Path=/", "", False, "client/browser/data"),
        ("held=a:1; Path=/", "held=a:1", False, "holds/backend/contract"),
        ("held=a:1; Path=/", "held=a:1", True, "holds/backend/contract"),
        ("kept=a_1; Path=/", "kept=a_1", True, "holds/backend/contract"),
        (None, "", True, "holds/backend/data"),
    ],
)
def test_lost_cookies(diagnose, set_cookie, sent_back, compared, expected):
    healthy = keeping("held=a_1; Path=/", "held=a_1", 1) if compared else None
    analysis = diagnose(keeping(set_cookie, sent_back, 0), healthy)
    assert first(analysis) == expected
    assert in_app(analysis).where.startswith("the cookie")


def test_a_request_that_should_have_followed(diagnose):
    story = Story().open().click("#hold").request("POST", "/holds", {"ok": True})
    story.misses("#count", 'Expected: "1"\nReceived: "0"')
    analysis = diagnose(story, keeping(None, "", 1))
    assert (first(analysis), in_app(analysis).where) == ("holds/frontend/contract", "GET /holds/count (never sent)")


def test_an_error_in_the_pages_own_code(diagnose):
    story = Story().open().click("#hold")
    story.says("ReferenceError: hold is not defined", uncaught=True, stack=f"at a ({ORIGIN}/shelf/main.js:1:9)")
    assert first(diagnose(story.misses("#count"))) == "shelf/frontend/availability"


def traced(service, name, number, parent=None, **attributes):
    attributes = {"event.name": name.split()[1], **{f"event.{key}": value for key, value in attributes.items()}}
    ids = {"trace_id": "a" * 32, "span_id": f"{number:016x}", "parent_id": parent and f"{parent:016x}"}
    return Span(time_ns=NOON + (450 + number) * MS, service=service, name=name, attributes=attributes, **ids)


EVENTS = {
    "misspelt": ([traced("form", "listen picked", 1), traced("map", "dispatch pick", 2)], "map/frontend/contract"),
    "not bubbling": (
        [traced("form", "listen pick", 1, target="document"), traced("map", "dispatch pick", 2, bubbles="false")],
        "map/frontend/contract",
    ),
    "listened for in the wrong place": (
        [traced("form", "listen pick", 1, target="form-box"), traced("map", "dispatch pick", 2, bubbles="true")],
        "form/frontend/contract",
    ),
    "sent with the wrong value": (
        [traced("map", "dispatch pick", 2, detail='{"km": 350}'), traced("form", "handle pick", 3, 2)],
        "map/frontend/data",
    ),
    "handled wrongly": (
        [traced("map", "dispatch pick", 2, detail='{"km": 35}'), traced("form", "handle pick", 3, 2)],
        "form/frontend/data",
    ),
}


@pytest.mark.parametrize(("spans", "expected"), EVENTS.values(), ids=EVENTS)
def test_an_event_that_was(diagnose, spans, expected):
    story = Story().open().click("#pick").misses("#distance", 'Expected: "35 km"\nReceived: "350 km"')
    story.frontend_spans = spans
    assert first(diagnose(story)) == expected


@pytest.mark.parametrize(("needed", "is_lead"), [("#tips", True), ("#rooms", False)])
def test_a_part_that_a_page_did_without_counts_only_if_the_step_is_about_it(diagnose, needed, is_lead):
    served = call(
        "rooms", "page", call("rooms", "GET tips", call("tips", "list", error="boom"), kind="client", error="500")
    )
    analysis = diagnose(Story().open("/rooms", served=served).click("a").misses(needed))
    assert ("part of its work failed" in str(analysis)) is is_lead


@pytest.mark.parametrize(("listed", "layer"), [(2, "backend"), (3, "frontend")])
def test_a_wrong_count_is_placed_on_the_side_that_made_it(diagnose, listed, layer):
    story = Story().open().click("#search").request("GET", "/books", {"books": [{"n": 1}] * listed})
    cause = in_app(diagnose(story.misses(".book", "toHaveCount failed\nExpected: 3\nReceived: 2")))
    assert (cause.layer, cause.type) == (layer, "data")


def test_undefined_on_the_page_is_a_field_that_the_reply_lacks(diagnose):
    story = Story().open().click("#search").request("GET", "/books", {"Due": 3})
    error = 'Expected: /due in \\d/\nCall log:\n - unexpected value "Wait"\n - unexpected value "due in undefined"'
    assert first(diagnose(story.misses("#due", error))) == "books/backend/contract"


@pytest.mark.parametrize("compared", [True, False])
def test_a_page_that_the_server_rendered_wrongly(diagnose, compared):
    def fines(total):
        return Story().open("/fines", reply=f"<html><p>Total: {total}</p></html>")

    story = fines(570).misses("p", 'Expected: "Total: 5700"\nReceived: "Total: 570"')
    assert first(diagnose(story, fines(5700).sees("p") if compared else None)) == "fines/backend/data"


def test_a_long_recording_is_examined_within_bounds(diagnose):
    story = Story().open()
    for _ in range(500):
        story.request("GET", "/tips", status=500)
    analysis = diagnose(story.click("#hold").request("POST", "/holds", status=401).misses("#count"))
    assert first(analysis) == "holds/backend/auth"
    assert [other.where for other in analysis.alternatives].count("GET /tips") == 1


def test_an_error_that_only_a_log_shows_counts_when_it_follows_the_users_action(diagnose):
    def run(pause_ms):
        story = Story().open().click("#draw")
        story.now += pause_ms
        story.log("shelf", "TypeError: rack is undefined\n    at draw (shelf.js:4)", "error")
        return diagnose(story.misses("#rack", page="<h1>Shelf</h1>"))

    assert first(run(20)) == "shelf/backend/availability"
    assert run(20).next_step == "Start at shelf.js:4, where shelf raised it."
    assert run(9000).causes == []


def test_an_optional_field_in_a_har_is_not_a_fault(diagnose):
    record = {"sequel": None, **dict.fromkeys("abcdefg", "text")}
    assert diagnose(Story().open().request("GET", "/books/1", record), journey=False).verdict == "insufficient_evidence"


def test_when_nothing_follows_a_click_the_script_that_changed_is_blamed(diagnose):
    def picking(size):
        story = Story().open("/desk").request("GET", "/shelf/a.js", response_bytes=size, **SCRIPT)
        return story.request("GET", "/desk/b.js", response_bytes=90, **SCRIPT).click("#pick")

    story = picking(71).misses("#title", page='<shelf-list><button id="pick">Pick</button></shelf-list>')
    assert first(diagnose(story, picking(70).sees("#title"))) == "shelf/frontend/contract"


def test_a_cookie_that_expires_next_year_has_not_expired(diagnose):
    story = keeping("held=a_1; Path=/; Expires=Fri, 01 Jan 2027 00:00:00 GMT", "", 0)
    assert first(diagnose(story)) == "client/browser/data"


@pytest.mark.parametrize(("token", "layer"), [("****", "frontend"), ("*" * 30, "backend")])
def test_a_refusal_is_the_pages_fault_if_it_had_no_token(diagnose, token, layer):
    story = Story().open().click("#mine")
    story.request("GET", "/loans", status=401, request_headers=[("Authorization", f"Bearer {token}")])
    assert first(diagnose(story.misses("#results"))) == f"loans/{layer}/auth"


def test_cors_in_a_har_which_has_no_console(diagnose):
    story = Story().open().request("GET", "http://api.test/books", status=0, state="failed", failure="net::ERR_FAILED")
    assert first(diagnose(story, journey=False)) == "books/backend/contract"


def test_a_reply_whose_words_the_page_does_not_draw(diagnose):
    story = Story().open().click("#show").request("GET", "/tips", {"advice": "Bring your card"})
    story.misses("#tip", "Received: hidden", page="<h1>Shelves</h1><p id=tip hidden></p>")
    assert first(diagnose(story)) == "tips/backend/contract"


def test_a_page_that_finds_nothing_in_the_cookie_that_a_write_set(diagnose):
    story = Story().open().click("#hold")
    story.request("POST", "/holds", {"ok": True}, response_headers=[("Set-Cookie", "held=a_1; Path=/")]).click("#list")
    page, sent = "<html><p>No holds yet</p></html>", [("Cookie", "held=a_1")]
    story.open("/desk", reply=page, request_headers=sent, served=call("desk", "GET")).misses(".hold", page=page)
    assert first(diagnose(story)) == "holds/backend/contract"


@pytest.mark.parametrize("asked_for", [False, True])
def test_a_browser_that_runs_no_scripts(diagnose, asked_for):
    story = Story().open(reply='<html><script src="/main.js"></script><h1>Shelves</h1></html>')
    story.request("GET", "/main.js", "", **SCRIPT) if asked_for else story.request("GET", "/logo.png")
    assert (first(diagnose(story.click("#hold").misses("#count"))) == "client/browser/asset") != asked_for


@pytest.mark.parametrize(("method", "is_named"), [("POST", True), ("GET", False)])
def test_a_swallowed_error_counts_under_a_write_and_not_under_any_read(diagnose, method, is_named):
    served = call("web", method, call("mailer", "send", error="relay refused"))
    story = Story().open().click("#go").request(method, "/loans", {"ok": True}, served=served)
    assert (first(diagnose(story.misses("#receipt"))) == "mailer/backend/availability") == is_named


def test_a_form_that_only_reloads_its_page_has_not_got_past_a_missing_script(diagnose):
    story = with_script(status=404).click("#sign-in").request("GET", "/?name=kim", resource_type="document")
    story.request("GET", "/shelf/main.js", status=404, **SCRIPT).misses("#welcome", page="<h1>Shelves</h1>")
    assert diagnose(story).verdict == "cause_found"


def test_many_routes_that_are_refused_for_one_reason_stand_out(diagnose):
    story = Story().open()
    for path in ("/books", "/loans", "/holds"):
        story.request("GET", path, "CSRF Error", 403)
    analysis = diagnose(story.misses("#results", page="<h1>Shelves</h1>"), components=())
    assert (analysis.verdict, analysis.causes[0].type) == ("cause_found", "auth")


def test_a_script_with_a_working_fallback_is_background(diagnose):
    story = Story().open().request("GET", "http://cdn.library.test/lib/dom.js", status=404, **SCRIPT)
    analysis = diagnose(story.request("GET", "/dom.js", "", **SCRIPT).misses("#results"))
    assert ["the page fell back to another host's copy"] in [other.doubts for other in analysis.alternatives]


def test_a_stores_refusal_that_only_the_reply_quotes(diagnose):
    story = Story(trace_ids=False).log("redis", "Ready", "info").log("desk", "Started", "info").open().click("#hold")
    story.request("POST", "/holds", "You can't write against a read only replica.", 500).misses("#count")
    assert first(diagnose(story, components=())) == "redis/backend/availability"


@pytest.mark.parametrize(("calls", "component"), [(1, "shelf"), (9, "desk")])
def test_a_rate_limit_is_the_callers_fault_if_it_loops(diagnose, calls, component):
    asked = [call("shelf", "find") for _ in range(calls - 1)] + [call("shelf", "find", http_status=429)]
    story = Story().open().click("#go").request("GET", "/desk", status=500, served=call("desk", "GET", *asked))
    assert first(diagnose(story.misses("#results"))) == f"{component}/backend/rate_limit"
