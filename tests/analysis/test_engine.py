"""Verdicts, and which of several findings is the cause."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.choice import weigh
from crosscause.analysis.engine import analyse
from crosscause.cases.records import Change
from crosscause.cases.taxonomy import Cause
from tests.support.stories import NOON, Story, call, in_app

BOOKS = {"books": [{"title": "Salt Roads"}, {"title": "Winter Maps"}]}


def first(analysis):
    cause = in_app(analysis)
    return f"{cause.component}/{cause.layer}/{cause.type} at {cause.where}"


def doubts(analysis, where):
    return next(other.doubts for other in analysis.alternatives if other.where == where)


def searching(reply=BOOKS, status=200, **request):
    return Story().open().click("#search").request("GET", "/api/books", reply, status, **request)


def test_a_test_that_passed_is_healthy_whatever_went_wrong(diagnose):
    analysis = diagnose(searching().request("GET", "/api/tips", status=500).sees("#results"))
    assert (analysis.verdict, analysis.causes) == ("healthy", [])
    assert [other.where for other in analysis.alternatives] == ["GET /api/tips"]


def test_a_trace_that_ends_before_the_healthy_one_did_not_pass(diagnose):
    healthy = searching().sees("#results").click("#borrow")
    assert first(diagnose(searching(status=500).sees("#results"), healthy)).endswith("/api/books")


def test_missing_telemetry_is_not_health(diagnose):
    analysis = diagnose(searching(), journey=False)
    assert analysis.verdict == "insufficient_evidence"
    assert "trace.zip" in analysis.collect[0]


def test_a_failed_step_with_nothing_behind_it_names_what_to_collect(diagnose):
    analysis = diagnose(searching(reply=None).misses("#results"))
    assert analysis.verdict == "insufficient_evidence"
    assert [advice.split()[0] for advice in analysis.collect] == ["A", "Response", "Snapshots", "The"]


def test_a_har_that_does_all_that_the_healthy_one_does_is_healthy(diagnose):
    def run(tips):
        story = Story().open().request("GET", "/api/tips", status=tips)
        return story.click("#borrow").request("POST", "/api/loans", {"ok": True})

    assert diagnose(run(500), run(200), journey=False).verdict == "healthy"


def test_a_har_without_bodies_does_not_show_health(diagnose):
    analysis = diagnose(searching(reply=None), searching(), journey=False)
    assert analysis.verdict == "insufficient_evidence"
    assert "Response bodies: the recording leaves them out." in analysis.collect


def test_a_cancelled_write_does_not_show_health(diagnose):
    def run(**fields):
        return Story().open().click("#borrow").request("POST", "/api/loans", **fields)

    cancelled = run(status=0, state="failed", failure="net::ERR_ABORTED")
    assert diagnose(cancelled, run(reply={"ok": True}), journey=False).verdict == "insufficient_evidence"
    assert diagnose(cancelled, cancelled, journey=False).verdict == "healthy"


@pytest.mark.parametrize("scheme", ["chrome-extension", "moz-extension", "safari-web-extension"])
def test_a_browser_extension_is_not_the_app(diagnose, scheme):
    story = searching().request("GET", f"{scheme}://abc/inject.js", status=0, state="failed", resource_type="script")
    assert diagnose(story, journey=False).verdict == "insufficient_evidence"


def test_an_error_on_an_earlier_page_is_not_the_cause(diagnose):
    story = Story().open().request("GET", "/api/tips", status=500).open("/shelf")
    assert first(diagnose(story.request("GET", "/api/books", {"books": []}).misses("#results"))).endswith("/api/books")


def test_an_error_that_the_healthy_run_has_too_is_not_the_cause(diagnose):
    healthy = searching().request("GET", "/api/tips", status=500).sees("#results")
    story = searching({"items": BOOKS["books"]}).request("GET", "/api/tips", status=500).misses("#results")
    analysis = diagnose(story, healthy)
    assert first(analysis) == "books/backend/contract at GET /api/books"
    assert doubts(analysis, "GET /api/tips") == ["the passing run has it too"]


def test_of_two_errors_the_one_that_the_step_speaks_of_wins(diagnose):
    story = searching(status=500).request("GET", "/api/tips", status=500).misses("[data-test=tip-list]")
    assert first(diagnose(story)).endswith("/api/tips")


def test_an_emptied_reply_that_the_step_speaks_of_beats_an_error_that_it_does_not(diagnose):
    story = (
        Story()
        .open()
        .request("POST", "/rpc/Settings", {"options": {}})
        .request("GET", "/api/tips", status=500)
        .click("#search")
    )
    assert first(diagnose(story.request("GET", "/api/books", []).misses("#book-list"))).endswith("/api/books")


def test_an_error_that_a_retry_made_good_is_not_the_cause(diagnose):
    story = searching(status=503).request("GET", "/api/books", {"books": []}).misses("#results")
    analysis = diagnose(story)
    assert first(analysis) == "books/backend/data at GET /api/books"
    assert not any("503" in cause.explanation for cause in analysis.causes)


def test_an_error_after_the_test_gave_up_is_not_the_cause(diagnose):
    story = searching({"books": []}).misses("#results")
    story.now += 500
    assert first(diagnose(story.request("POST", "/api/leave", status=500))).endswith("/api/books")


@pytest.mark.parametrize(
    "noise",
    [
        {"path": "/otlp/v1/traces", "status": 503},
        {"path": "/covers/a.jpg", "status": 404},
        {"path": "/favicon.ico", "status": 404},
        {"path": "/a.png", "status": 0, "state": "failed", "failure": "net::ERR_ABORTED", "resource_type": "image"},
        {"path": "/news", "status": 0, "state": "pending", "request_headers": [("Accept", "text/event-stream")]},
    ],
)
def test_traffic_that_nobody_waits_for_is_not_the_cause(diagnose, noise):
    story = searching({"books": []}).request("GET", **noise).misses("#results")
    assert first(diagnose(story)) == "books/backend/data at GET /api/books"


def test_a_reply_that_the_test_made_is_not_the_backends(diagnose):
    assert diagnose(searching(status=500, answered_by="test").misses("#results")).verdict == "test_fault"


def test_the_chain_runs_from_the_step_to_the_cause_and_cites_evidence(diagnose):
    story = searching("Oops", 500, served=call("web", "GET", call("shelf", "find", error="motor jam")))
    story.says("SyntaxError: Unexpected token 'O', is not valid JSON", uncaught=True).misses("#results")
    story.changes = [Change(time_ns=NOON - 600 * 10**9, service="shelf", summary="New motor driver")]
    analysis = diagnose(story)
    cited = [["step-3"], ["con-1"], ["req-2"], ["span-1"], ["span-2"], ["change-1"]]
    assert [link.evidence_ids for link in analysis.chain] == cited
    assert analysis.to_diagnosis().evidence_ids[:2] == ["req-2", "span-2"]


def test_two_failed_steps_with_their_own_causes_give_two(diagnose):
    story = searching(ms=4000).misses("#results", "Took 4010 ms, over its budget of 3000 ms", ms=5)
    story.click("#borrow").request("POST", "/api/loans", status=401).misses("#receipt")
    assert [(cause.component, cause.type) for cause in diagnose(story).causes] == [
        ("books", "latency"),
        ("loans", "auth"),
    ]


def test_a_failing_request_that_someone_else_held_up_has_two_causes(diagnose):
    story = searching(status=500, ms=4000, served=call("web", "GET", call("shelf", "find", error="jam")))
    causes = diagnose(story.misses("#results")).causes
    assert {(cause.component, cause.type) for cause in causes} == {("shelf", "availability"), ("edge", "latency")}


@pytest.mark.parametrize(("next_check", "components"), [("#tips", ["books", "tips"]), ("#footer", ["books"])])
def test_a_second_error_is_a_cause_only_if_a_skipped_check_needs_it(diagnose, next_check, components):
    story = searching(status=500).request("GET", "/api/tips", status=500).misses("#books").sees(next_check)
    story.steps[-1].status = "skipped"
    assert [cause.component for cause in diagnose(story).causes] == components


def test_a_sound_reply_that_the_proxy_changed_and_the_page_cannot_read(diagnose):
    story = searching({"items": [1]}, edge={"upstream_status": 200, "upstream_bytes": 99}).misses("#results")
    assert first(diagnose(story)) == "edge/infrastructure/contract at GET /api/books"


def test_the_backend_alone_still_gives_the_origin_of_an_error(tmp_path):
    story = searching(status=500, served=call("web", "GET", call("shelf", "find", error="jam"))).misses("#results")
    analysis = analyse(story.freeze(tmp_path).only(["backend"]))
    assert analysis.causes[0].component == "shelf"
    assert all(evidence_id.startswith("span-") for evidence_id in analysis.evidence_ids)


BODIES = {
    "cut short": ('{"books": [{"ti', "data"),
    "not JSON": ("Please wait", "data"),
    "blank": (" ", "data"),
    "null": ({"books": None}, "data"),
    "emptied": ({"books": []}, "data"),
    "renamed": ({"items": BOOKS["books"]}, "contract"),
    "an error under a 200": ({"errors": [{"message": "no"}]}, "availability"),
}


@pytest.mark.parametrize("compared", [True, False])
@pytest.mark.parametrize(("body", "fault_type"), BODIES.values(), ids=BODIES)
def test_a_bad_body_under_a_good_status(diagnose, body, fault_type, compared):
    healthy = searching().sees("#results") if compared else None
    story = searching(body).misses("#results", page="<h1>Search</h1>")
    assert first(diagnose(story, healthy)) == f"books/backend/{fault_type} at GET /api/books"


def test_a_body_that_was_not_recorded_is_not_an_empty_one(diagnose):
    story = searching(None, media_type="application/json").misses("#results")
    analysis = diagnose(story, searching().sees("#results"))
    assert analysis.verdict == "insufficient_evidence"
    assert "backend" not in [lead.layer for lead in (*analysis.causes, *analysis.alternatives)]


def test_a_wrong_value_is_placed_on_the_side_that_made_it(diagnose):
    error = 'Expected: "$8.50"\nReceived: "$85.00"'
    assert first(diagnose(searching({"fee_cents": 8500}).misses("#fee", error))).startswith("books/backend/data")
    assert "/frontend/data" in first(diagnose(searching({"fee_cents": 850}).misses("#fee", error)))


@pytest.mark.parametrize(
    ("selector", "error", "page", "verdict"),
    [
        ('role=button[name="Borrow now"]', "not found", "<button>Borrow today</button>", "stale_test"),
        ("#borrow-button", "not found", '<button id="borrow-buttn">Go</button>', "stale_test"),
        ("h1", 'Expected: "Thanks for borrowing"\nReceived: "Thank you for borrowing"', "<p></p>", "stale_test"),
        ('role=button[name="Borrow now"]', "not found", "<button>Cannot borrow now!</button><p></p>", "other"),
        ('text="3 books on loan"', "not found", "<p>2 books on loan</p>", "other"),
        ('text="Your loan is ready"', "not found", "<p>Your loan has failed</p>", "other"),
    ],
)
def test_tells_a_stale_test_from_a_broken_app(diagnose, selector, error, page, verdict):
    analysis = diagnose(Story().open().misses(selector, error, page))
    assert (analysis.verdict == "stale_test") == (verdict == "stale_test")


def test_an_error_outweighs_a_lookalike_on_the_page(diagnose):
    story = searching(status=500).misses('text="Search results"', page="<h1>Search rules</h1>")
    assert first(diagnose(story)) == "books/backend/availability at GET /api/books"


odd_text = st.text(max_size=30) | st.sampled_from(
    ["[" * 5000, "1e999", "9" * 5000, '{"a":NaN}', "http://[x", "<![x]>", "{}"]
)


@given(odd_text, odd_text, odd_text, st.sampled_from([0, 200, 302, 404, 500]), st.booleans())
def test_odd_evidence_gets_a_verdict_whose_citations_exist(tmp_path_factory, text, body, other, status, timed):
    def run(reply):
        headers = [(name, text) for name in ("set-cookie", "location", "content-length", "x-request-id")]
        story = Story().open().click(text)
        story.request("POST", f"http://{text}", reply, status, response_headers=headers, request_body=reply)
        story.says(text, uncaught=True, stack=body).log(text, body, "error", attributes={"method": text, "url": body})
        story.misses(text, f"Expected: {text}\nReceived: {body}", page=body)
        for record in () if timed else (*story.steps, *story.requests, *story.console, *story.logs):
            record.time_ns = None
        return story.freeze(tmp_path_factory.mktemp("odd"))

    evidence = run(body)
    analysis = analyse(evidence, run(other))
    assert analysis.verdict != "healthy"
    assert all(evidence.find(evidence_id) for evidence_id in analysis.to_diagnosis().evidence_ids)


def test_an_error_that_the_journey_got_past_does_not_explain_a_later_one_in_the_page(diagnose):
    story = Story().open().request("GET", "/tips", status=500).click("#shelves").sees("#rows").click("#sort")
    story.says("TypeError: order is not a function", uncaught=True, url="http://library.test/shelf/main.js")
    assert first(diagnose(story.misses("#sorted"))) == "shelf/frontend/availability at /shelf/main.js"


def test_the_healthy_runs_other_error_in_the_same_place_excuses_nothing(diagnose):
    assert diagnose(searching(None, 500).misses("#results"), searching(None, 404).sees("#results")).causes


def test_data_fetched_early_for_what_the_user_opens_later_still_counts(diagnose):
    story = Story().open().request("GET", "/branches", {"branches": []}).click("#name").sees("#form")
    assert first(diagnose(story.click("#choose-branch").misses("#select"))) == "branches/backend/data at GET /branches"


def test_another_question_explains_another_answer(diagnose):
    def renewing(weeks):
        story = Story().open().click("#renew")
        return story.request("POST", "/loans", {"days": 7 * weeks}, request_body=f'{{"weeks": {weeks}}}')

    story = renewing(2).misses("#days", 'Expected: "28"\nReceived: "14"')
    assert first(diagnose(story, renewing(4).sees("#days"))) == "loans/frontend/data at POST /loans"


def test_a_count_of_none_may_be_a_renamed_test_id(diagnose):
    healthy = Story().open().sees("[data-id=book-row]").shows('<p data-id="book-row">Emma</p>')
    error = "toHaveCount\nExpected: 1\nReceived: 0"
    story = Story().open().misses("[data-id=book-row]", error, page='<p data-id="title">Emma</p>')
    assert diagnose(story, healthy).verdict == "stale_test"


def test_a_count_that_only_the_call_log_gives(diagnose):
    error = 'Expect failed\nExpected: 3\nCall log:\n  - Expect "to_have_count"\n  -   unexpected value "2"'
    story = Story().open().click("#search").request("GET", "/books", {"books": ["a", "b"]}).misses(".book", error)
    assert first(diagnose(story)) == "books/backend/data at GET /books"


def test_a_broken_host_is_not_taken_for_a_path(diagnose):
    story = Story().open().click("#search").request("GET", "http://[oops/books?q=1", status=500)
    cause = diagnose(story.misses("#results")).causes[0]
    assert (cause.component, cause.where) == ("books", "GET /books")


def test_the_backend_alone_prefers_what_is_still_failing(tmp_path):
    story = Story().other_user("GET", "/a", call("tips", "read", error="gone"), 500)
    for at in (100, 200):
        story.other_user("GET", "/b", call("shelf", "take", error="jam"), 500, at)
    story.other_user("POST", "/c", call("door", "sign in", error="no"), 401, 300)
    analysis = analyse(story.freeze(tmp_path / "case", journey=False))
    assert first(analysis) == "shelf/backend/availability at GET /b"
    assert analysis.confidence <= 0.5


def test_what_other_tests_passed_with_is_background(diagnose):
    story = searching({"books": []}).request("GET", "/api/tips", status=500).misses("#results")
    other = Story().open().request("GET", "/api/tips", status=500).sees("#shelves")
    assert first(diagnose(story)).endswith("/api/tips")
    assert doubts(diagnose(story, others=[other]), "GET /api/tips") == ["tests that passed have it too"]


def test_one_missing_column_has_one_fingerprint_on_any_route(diagnose):
    def run(path, said):
        story = Story(trace_ids=False).open().click("#go").request("POST", path, status=500)
        return diagnose(story.log("desk", said, "error").misses("#done"), components=())

    loans, holds = (
        run("/loans", "no such column: a.card"),
        run("/holds", 'column "card" of relation "a" does not exist'),
    )
    assert loans.fingerprint == holds.fingerprint != run("/loans", "OSError: the disk is full").fingerprint
    assert "migrations" in loans.next_step


def test_a_component_is_never_named_after_a_part_of_a_path(diagnose):
    assert diagnose(searching(status=500).misses("#results"), components=()).causes[0].component == "library.test"


def test_a_servers_complaint_is_not_the_tests_wrong_expectation(diagnose):
    story = Story().misses("#state", 'Expected: "Lent"\nReceived: "Something went wrong."')
    assert diagnose(story).best_guess().verdict == "cause_found"


def test_logs_in_an_unknown_zone_make_the_answer_say_so_and_be_less_sure(diagnose):
    story = searching(status=500).log("desk", "Error: jam", "error", zone_unknown=True).misses("#results")
    analysis = diagnose(story)
    assert (analysis.confidence, "time zone" in analysis.chain[-1].text) == (0.5, True)


@pytest.mark.parametrize("path", ["/api/analytics/summary", "/track/123"])
def test_a_page_about_analytics_is_no_beacon(diagnose, path):
    story = Story().open().click("#show").request("GET", path, status=500).misses("#chart")
    assert path in diagnose(story).summary


def test_another_action_on_the_same_path_is_no_retry(diagnose):
    story = Story().open().click("#save").request("POST", "/do.php?action=save", status=500)
    assert "500" in diagnose(story.request("POST", "/do.php?action=beat", {}).misses("#saved")).summary


def test_a_link_to_a_cdn_does_not_make_an_error_page_the_proxys(diagnose):
    page = '<html><script src="https://cdnjs.cloudflare.com/a.js"></script><h1>Oops</h1></html>'
    assert diagnose(Story().open("/loans", reply=page, status=500).misses("#loans")).causes[0].layer == "backend"


@pytest.mark.parametrize(
    "harmless",
    [
        lambda story: story.request("GET", "/builds", [{"status": "passed"}, {"status": "failed"}]),
        lambda story: story.request("POST", "/books", status=302, response_headers=[("Location", "/authors/3")]),
        lambda story: story.request("GET", "/news?wait=30", status=0, state="pending", wait=False),
        lambda story: story.says("Failed to read localStorage: Access is denied", url="https://ads.example/a.js"),
        lambda story: story.request(
            "POST", "/login", {"ok": True}, response_headers=[("Set-Cookie", "refresh=a; Path=/refresh")]
        ).request("GET", "/me", {"name": "Kim"}),
    ],
    ids=["a list of states", "a page about authors", "a long poll", "an advert's storage", "a refresh cookie"],
)
def test_what_ordinary_apps_do_is_no_fault(diagnose, harmless):
    assert diagnose(harmless(Story().open().click("#go")).misses("#typo", page="<h1>Shelves</h1>")).causes == []


def test_a_third_party_that_hangs_is_not_a_missing_app(diagnose):
    story = Story().step("Go to /", "navigate", error="page.goto: Timeout 5000ms exceeded.", ms=5000)
    story.now = 10
    story.request("GET", "/", resource_type="document").request(
        "GET", "https://ads.example/x", status=0, state="pending"
    )
    assert diagnose(story).verdict != "setup_fault"


@pytest.mark.parametrize(("host", "is_own"), [("api.library.co.uk", True), ("ads.co.uk", False)])
def test_a_site_ends_at_its_public_suffix(diagnose, host, is_own):
    story = Story().open("https://www.library.co.uk/").click("#go").request("GET", f"https://{host}/a", status=500)
    analysis = diagnose(story.misses("#results", page="<h1>Shelves</h1>"), components=())
    failed = next(lead for lead in (*analysis.causes, *analysis.alternatives) if lead.where == "GET /a")
    assert ("it is on another host than the app" not in failed.doubts) == is_own


def test_an_element_that_is_missing_after_the_test_got_somewhere_is_nobodys_fault(diagnose):
    story = Story().open().sees("h1").click("#borrow").misses("#receipt", page="<h1>Shelves</h1>")
    analysis = diagnose(story)
    assert (analysis.verdict, analysis.alternatives[0].is_guess) == ("insufficient_evidence", True)


def test_a_fault_that_no_record_states_is_never_sure(diagnose):
    analysis = diagnose(searching({"books": []}).misses("#books"), searching().sees("#books"))
    assert (analysis.verdict, analysis.confidence) == ("cause_found", 0.75)


def test_a_script_that_is_missing_while_the_journey_goes_on_does_not_hide_a_stale_test(diagnose):
    story = Story().open().request("GET", "/extra.js", status=404, resource_type="script").click("#shelf").sees("#rows")
    story.click("#more").misses('role=button[name="Borrow the book"]', page="<button>Borrow this book</button>")
    assert diagnose(story).verdict == "stale_test"


def test_a_request_that_the_page_keeps_open_does_not_hide_a_stale_test(diagnose):
    story = Story().open().request("GET", "/news", [], ms=2000).request("GET", "/news", status=0, state="pending")
    story.now += 1000
    story.sees("h1").misses('role=button[name="Borrow the book"]', page="<button>Borrow this book</button>")
    assert diagnose(story).verdict == "stale_test"


def test_a_cached_reply_after_a_write_is_the_proxys(diagnose):
    story = Story().open().click("#rename").request("PUT", "/books/1", {"title": "Tides"})
    story.request("GET", "/books/1", {"title": "Salt Roads"}, response_headers=[("X-Cache-Status", "HIT")])
    analysis = diagnose(story.misses("#title", 'Expected: "Tides"\nReceived: "Salt Roads"'))
    assert first(analysis).startswith("edge/infrastructure/data") and "cache" in analysis.summary


@pytest.mark.parametrize(("rival", "is_enough"), [("cause_found", True), ("test_fault", False)])
def test_an_inference_is_enough_if_its_rival_is_in_the_app_too(rival, is_enough):
    def blaming(verdict, component, feature):
        cause = Cause(component=component, layer="backend", type="data") if verdict == "cause_found" else None
        return Candidate(verdict, "", [], "", {feature}, cause=cause)

    both = [blaming("cause_found", "loans", "odd_reply"), blaming(rival, "fines", "differs")]
    best = weigh(both, {"odd_reply": 2.0, "differs": 1.6})[0]
    assert (round(best.probability, 2), best.is_enough) == (0.55, is_enough)


def test_the_order_of_a_candidates_features_does_not_change_its_probability():
    candidate = Candidate("test_fault", "", [], "", {"a", "b", "c"})
    # Added one by one, these lose the 0.5 in some orders.
    orders = (dict(zip("abc", values, strict=True)) for values in permutations([1e17, 0.5, -1e17]))
    assert {round(weigh([candidate], weights)[0].probability, 2) for weights in orders} == {0.62}
