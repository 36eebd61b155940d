"""Evidence that looks like something that it is not."""

import pytest

from crosscause.analysis.incident import Incident
from crosscause.analysis.step.failed_step import FailedStep
from crosscause.analysis.text.payloads import differences
from crosscause.cases.records import DomSnapshot, PageEvent, SocketMessage, Step
from tests.support.stories import ORIGIN, Story, call, in_app


def leads(analysis):
    return " ".join(lead.explanation for lead in (*analysis.causes, *analysis.alternatives))


@pytest.mark.parametrize("line", ["Saving email: Welcome", "DeprecationWarning: this failed to be modern"])
def test_an_ordinary_log_line_is_no_complaint(diagnose, line):
    story = Story().open().click("#send").log("desk", line).misses("#sent")
    assert line not in leads(diagnose(story))


def test_a_link_in_an_error_is_not_the_script_that_threw(diagnose):
    said = f"Error: [unknown] https://manual.example/unknown\n    at {ORIGIN}/shelf/main.js:6:449"
    cause = in_app(diagnose(Story().open().click("#show").says(said).misses("#books")))
    assert cause.where == "/shelf/main.js" and not cause.doubts


def test_an_exception_that_the_page_only_warns_of(diagnose):
    story = Story().open().click("#save").says("TypeError: client.patch is not a function")
    story.console[-1].level = "warn"
    assert "patch is not a function" in leads(diagnose(story.misses("#saved")))


def test_a_refusal_in_a_plain_paragraph(diagnose):
    story = Story().open().shows("<h1>Loans</h1>").click("#edit")
    story.misses("#editor", page="<h1>Loans</h1><p>This page is read only.</p>")
    assert "This page is read only" in in_app(diagnose(story)).explanation


def test_a_site_that_asks_the_browser_for_a_password(diagnose):
    story = Story().open(status=401, response_headers=[("WWW-Authenticate", "Basic")], edge={"upstream_status": 401})
    analysis = diagnose(story.misses("#books", page="Unauthorized"))
    assert analysis.verdict == "setup_fault" and "httpCredentials" in analysis.next_step


def test_a_line_that_a_busy_server_logged_late_still_belongs_to_its_request(diagnose):
    story = Story(trace_ids=False).open()
    for number in range(6):
        story.click("#next").request("GET", f"/page/{number}", {}).log("desk", f"GET /page/{number} 200")
    story.click("#save").request("POST", "/save", status=500).now += 300
    analysis = diagnose(story.log("desk", "POST /save 500").misses("#saved"), components=())
    assert (analysis.causes[0].component, analysis.causes[0].layer) == ("desk", "backend")


def listening(event):
    messages = [SocketMessage(sent=False, text=f'42["{event}",{{"title":"Dune"}}]')]
    return Story().open().request("GET", "/desk/socket", status=101, resource_type="websocket", messages=messages)


def test_a_socket_message_under_another_name(diagnose):
    analysis = diagnose(listening("newBooks").misses("#book"), listening("newBook").sees("#book"))
    assert "has `newBooks` where the passing run has `newBook`" in analysis.summary


def test_an_element_is_no_twin_without_the_text_that_is_expected(diagnose):
    error = 'Expected: "Due on Monday"\nelement(s) not found'
    story = Story().open().click("#open").misses("#notebody", error, page="<h2 id=label-notebody>Note</h2>")
    assert diagnose(story).verdict != "stale_test"


@pytest.mark.parametrize(
    ("lines", "expected", "received"),
    [
        ('  Array [\n-   "Dune",\n+   "Emma",\n  ]', "Dune", "Emma"),
        ('- Array [\n-   "Dune",\n- ]\n+ Array []', "Dune", None),
        ('@@ -1,2 +1,5 @@\n    Dune\n  ",\n+   "\n+     Emma\n+   ",\n  ]', None, "Emma"),
        ('  Array [\n-   "Dune",\n    "Emma",\n+   "Dune",\n  ]', "Dune, Emma", "Emma, Dune"),
    ],
)
def test_the_two_sides_of_a_list_that_differs(lines, expected, received):
    error = f"- Expected  - 1\n+ Received  + 1\n\n{lines}\n\nCall Log:\n- Timeout 5000ms exceeded"
    step = FailedStep(Step(title="Expect", kind="expect", status="failed", error=error), 1)
    assert (step.expected, step.received) == (expected, received)


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        ([{"a": 1}, {"b": 2}], [{"b": 2}, {"a": 1}], ["reordered"]),
        ({"index": "CREATE INDEX idx_0e53zy75sl ON t"}, {"index": "CREATE INDEX idx_zwafqhorj9 ON t"}, []),
    ],
)
def test_order_and_random_names_are_no_changed_values(before, after, kinds):
    assert [change.kind for change in differences(before, after)] == kinds


def pausing(toast):
    story = Story().open().shows("<h1>Loans</h1>").click("#renew").shows(f"<h1>Loans</h1>{toast}")
    story.step("Wait for timeout", "other", ms=9000).steps[-1].method = "waitForTimeout"
    return story.misses("#done", page="<h1>Loans</h1>")


def test_an_error_that_had_gone_when_the_test_gave_up(diagnose):
    story = pausing('<div class="toasts"><div class="alert-danger">The card has no owner</div></div>')
    assert "The card has no owner" in in_app(diagnose(story)).explanation


def test_an_element_that_went_while_the_test_slept(diagnose):
    analysis = diagnose(pausing('<p id="done">Renewed</p>'))
    assert analysis.verdict == "test_fault" and "looks too late" in analysis.summary


def test_a_sign_in_under_any_name(diagnose):
    story = (
        Story().open().step("Fill", "action", "#password").click("#go").request("POST", "/members/check", status=400)
    )
    analysis = diagnose(story.misses("#shelf", page="<h1>Welcome</h1><input><input type=password>"))
    assert analysis.verdict == "setup_fault"


def test_a_missing_page_of_an_app_that_did_not_start(diagnose):
    story = Story().log("desk", "Could not start /loans\nClassNotFoundException: Renewal", "error")
    story.now += 9000
    story.open("/loans", status=404).log("desk", "GET /loans 404")
    analysis = diagnose(story.misses("#list", page="<h1>Not found</h1>"), components=())
    assert analysis.verdict == "cause_found"
    assert "ClassNotFoundException: Renewal" in " ".join(link.text for link in analysis.chain)


def test_a_page_that_the_passing_run_opens_is_no_wrong_address(diagnose):
    story = Story().open("/loans", status=404).misses("#list", page="<h1>Not found</h1>")
    assert diagnose(story, Story().open("/loans").sees("#list")).verdict == "cause_found"


def test_a_new_error_in_a_log_is_quoted_beside_a_likelier_cause(diagnose):
    story = Story().open().click("#renew").request("POST", "/loans", status=500).says("TypeError: no", uncaught=True)
    story.now += 2000
    analysis = diagnose(story.log("worker", "TypeError: due is undefined", "error").misses("#done"))
    assert "returned 500" in analysis.summary
    assert "due is undefined" in " ".join(link.text for link in analysis.chain)


def test_an_entry_that_another_test_left(diagnose):
    error = '- Expected  - 0\n+ Received  + 1\n\n  Array [\n    "Dune",\n+   "e2e book 1767178800",\n  ]'
    analysis = diagnose(Story().open().misses("#books li", error, page="<p>Dune</p>"))
    assert analysis.verdict == "test_fault" and "left by another test" in analysis.summary


def test_text_that_the_app_accepted_and_then_lost(diagnose):
    story = Story().open().click("#save").request("POST", "/desk/notes", {"id": 1}, request_body="text=Due+on+Monday")
    story.misses("#note", 'Expected: "Due on Monday"\nReceived: "Untitled"', page="<p id=note>Untitled</p>")
    assert "had sent that text" in " ".join(link.text for link in in_app(diagnose(story)).chain)


def test_a_fixed_id_in_an_expectation(diagnose):
    story = (
        Story().open().click("#save").request("POST", "/loans", status=302, response_headers=[("Location", "/loans/5")])
    )
    analysis = diagnose(story.misses("#flash", 'Expected: "Loan 4 made"\nReceived: "Loan 5 made"'))
    assert analysis.verdict == "test_fault" and "expects the id 4" in analysis.summary


def test_a_long_error_page_under_a_good_status(diagnose):
    page = f"<h1>Templating Error</h1><p>{'Variables follow. ' * 50}</p><p>KeyError: the loan has no due date</p>"
    assert "the loan has no due date" in diagnose(Story().open().misses("#loans", page=page)).summary


def test_a_twin_lies_inside_the_locators_parent(diagnose):
    page = "<ul id=hits></ul><a href=/privacy>Privacy policy</a>"
    story = Story().open().click("#search").misses('#hits >> text="Travel policy"', page=page)
    assert diagnose(story).verdict != "stale_test"


def test_an_optional_endpoint_that_is_missing_does_not_take_anothers_error(diagnose):
    story = Story().open().click("#list").request("POST", "/desk/sharing", status=404)
    story.request("GET", "/loans", status=500).log("loans", "OSError: motor jam", "error")
    assert diagnose(story.misses("#loans")).causes[0].where == "GET /loans"


def rpc(story, method, result, **more):
    body = f'{{"method": "{method}", "params": []}}'
    return story.request("POST", "/json", {"result": result, "error": None}, request_body=body, **more)


def test_a_remote_call_may_answer_false(diagnose):
    story = rpc(Story().open().click("#show"), "desk.is_open", False).misses("#books")
    assert "reports a failure" not in leads(diagnose(story))


def test_a_polled_address_that_a_click_asks_anew(diagnose):
    story = Story().open().request("GET", "/books?from=a", {}).click("#next").request("GET", "/books?from=m", {})
    story.now += 3000
    analysis = diagnose(story.request("GET", "/books?from=m", {}).misses("#last"))
    assert "GET /books returned 200" in " ".join(link.text for link in analysis.chain)


@pytest.mark.parametrize("shown", ["Due {{ loan.due }}", "&lt;b class='due'&gt;Due on Monday&lt;/b&gt;"])
def test_markup_that_is_shown_as_text(diagnose, shown):
    received = shown.replace("&lt;", "<").replace("&gt;", ">")
    story = Story().open().misses("#due", f'Expected: "Due Monday"\nReceived: "{received}"', page=f"<p id=due>{shown}")
    assert "markup as text" in in_app(diagnose(story)).explanation


def test_a_complaint_is_no_twin_of_the_result(diagnose):
    passing = Story().open().click("#import").sees("#done").shows('<div id="done">3 books imported</div>')
    failing = Story().open().click("#import").misses("#done", page='<div id="errors">No file was given</div>')
    assert "No file was given" in in_app(diagnose(failing, passing)).explanation


def test_a_service_that_was_shut_down(diagnose):
    story = Story().log("covers", "Shutting down", "info")
    story.now += 9000
    cause = in_app(diagnose(story.open().click("#show").misses("#cover")))
    assert (cause.component, "Shutting down" in cause.explanation) == ("covers", True)


def test_a_worker_is_not_taken_for_the_app(diagnose):
    story = Story().log("worker", "ready").log("worker", "idle").log("web", "ready").open().click("#save")
    assert (
        in_app(diagnose(story.request("POST", "/save", status=500).misses("#saved"), components=())).component == "web"
    )


def test_an_error_page_in_reply_to_a_script(diagnose):
    page = "<title>Internal error</title><p>Call to undefined method find()</p>"
    story = Story().open().click("#search").request("POST", "/books", page, media_type="text/html")
    assert "undefined method find()" in in_app(diagnose(story.misses("#hits"))).explanation


def test_a_log_line_that_the_passing_run_lacks(diagnose):
    passing = Story().open().click("#sync").log("desk", "Synced", "info").sees("#books")
    failing = Story().open().click("#sync").log("desk", "Shelf is paused", "info").misses("#books")
    assert "Shelf is paused" in " ".join(link.text for link in diagnose(failing, passing).chain)


def test_an_error_that_the_browser_reports_as_cors(diagnose):
    said = "Access to fetch at 'http://api.other/loans' has been blocked by CORS policy"
    story = Story(trace_ids=False).open().click("#save")
    story.request("PUT", "http://api.other/loans", status=0, state="failed", failure="net::ERR_FAILED").says(said)
    story.log("nginx", '"PUT /loans HTTP/1.1" 403 153')
    story.log("nginx", '*7 access forbidden by rule, client: 127.0.0.1, request: "PUT /loans HTTP/1.1"', "error")
    assert "access forbidden by rule" in diagnose(story.misses("#saved"), components=()).summary


def asserting(story, error):
    story.step("Expect toEqual", "expect", error=error).steps[-1].method = "toEqual"
    return story


def test_a_test_that_collects_the_pages_errors(diagnose):
    story = Story().open().request("GET", "/covers/dune.png", status=404, resource_type="image").click("#next")
    story = asserting(story.sees("#page"), "Error: consoleErrors\nExpected: 0\nReceived: 1")
    assert "/covers/dune.png returned 404" in in_app(diagnose(story)).explanation


def test_a_later_check_is_not_taken_to_collect_errors_because_the_first_did(tmp_path):
    story = asserting(Story().open(), "Error: consoleErrors\nExpected: 0\nReceived: 1").misses("#books")
    incident = Incident.of(story.freeze(tmp_path), None, ())
    assert (incident.collected, incident.at(incident.run.failures[1]).collected) == ("errors", None)


def test_a_test_that_checks_accessibility(diagnose):
    story = asserting(Story().open(), 'Error: violations [{"id": "image-alt"}]\nExpected: 0\nReceived: 1')
    assert "“image-alt”" in in_app(diagnose(story)).explanation


@pytest.mark.parametrize(
    ("thrown", "verdict"),
    [
        ("TypeError: Cannot read properties of undefined", "test_fault"),
        ("Error: useShelf needs a Shelf", "cause_found"),
    ],
)
def test_a_mock_explains_only_a_missing_value(diagnose, thrown, verdict):
    story = Story().open().request("GET", "/books", {"books": [1]}, answered_by="test").says(thrown, uncaught=True)
    assert diagnose(story.misses("#books", page="<div></div>")).verdict == verdict


def test_a_traceback_that_is_indented(diagnose):
    said = '[E 270101 03:45:02 web:21] Uncaught exception\n    Traceback (most recent call last):\n    KeyError: "due"'
    story = Story(trace_ids=False).open().click("#save").request("POST", "/loans", status=500)
    assert 'KeyError: "due"' in diagnose(story.log("loans", said, "error").misses("#saved")).summary


def test_a_counter_is_no_error(diagnose):
    story = Story().open().misses("#late", 'Expected: "2"\nReceived: "5"', page='<b class="text-danger">Failed 0</b>')
    assert "Failed 0" not in leads(diagnose(story))


def test_a_job_that_failed_some_steps_earlier(diagnose):
    story = Story().open().click("#remind").request("POST", "/desk/reminders", {"id": 1})
    story.log("worker", "OSError: No space left on device", "error").now += 4000
    story.click("#jobs").misses("#state", 'Expected: "Sent"\nReceived: "Failure"', page="<p id=state>Failure</p>")
    assert in_app(diagnose(story)).component == "worker"


def test_a_reworded_control_whose_neighbour_changed_its_class(diagnose):
    passing = Story().open().step("Click", "action", "text=Overdue")
    passing.shows('<button class="tab">All</button><button class="tab on">Overdue</button>')
    failing = Story().open().step("Click", "action", "text=Overdue", "Timeout\nwaiting for locator", 5000)
    failing.shows('<button class="tab on">All</button><button class="tab">Late</button>')
    analysis = diagnose(failing, passing)
    assert analysis.verdict == "stale_test" and "“Late”" in analysis.summary


def test_a_message_on_the_line_after_its_header(diagnose):
    said = "ERROR    2026-01-01 12:00:00,587 [13:Worker-4] desk.loans\n  no such column: due"
    analysis = diagnose(Story().open().click("#show").log("desk", said, "error").misses("#loans"))
    assert "logged “no such column: due”" in analysis.summary
    assert analysis.confidence <= 0.75


def test_a_fetch_that_failed_on_another_site(diagnose):
    story = Story().open().click("#show").request("GET", "https://news.example/feed", status=0, state="failed")
    assert diagnose(story.says("TypeError: Failed to fetch", uncaught=True).misses("#loans")).verdict != "cause_found"


@pytest.mark.parametrize("line", ["Failed to check for updates: ECONNREFUSED", "Shutting down connection 7"])
def test_housekeeping_in_a_log_is_no_fault(diagnose, line):
    story = Story().open().click("#send").log("desk", line, "error" if "Failed" in line else "info")
    assert line not in leads(diagnose(story.misses("#sent")))


def test_the_status_that_a_test_asserts_ties_its_own_request_to_the_failure(diagnose):
    story = Story().request("GET", "/api/fines", {"error": "KEY is not configured"}, 500, sent_by="test")
    story.step("Expect toContain", "expect", error="Expected value: 500\nReceived array: [401, 404]")
    analysis = diagnose(story)
    assert analysis.verdict == "cause_found" and "KEY is not configured" in analysis.summary


def test_a_refusal_that_the_test_asks_for_is_no_fault(diagnose):
    story = Story().open().click("#send").request("POST", "/loans", {"success": False, "message": "No such card"})
    story.events.append(PageEvent(time_ns=story.requests[-1].time_ns, kind="alert", text="No such card"))
    analysis = diagnose(story.misses(".error-message", page="<h1>Loans</h1>"))
    assert analysis.verdict == "test_fault" and "No such card" in analysis.summary


def test_html_that_the_test_read_is_not_markup_on_the_page(diagnose):
    error = "Expected pattern: not /script/\nReceived string: \"<html lang='en'></html>\""
    story = Story().open().step("Expect toMatch", "expect", error=error).shows("<h1>Loans</h1>")
    assert "markup as text" not in leads(diagnose(story))


def test_an_empty_reply_is_no_page_in_place_of_json(diagnose):
    story = Story().open().click("#send").request("POST", "/api/events", "", media_type="text/html")
    assert "in place of JSON" not in leads(diagnose(story.misses("#done")))


def test_a_slip_of_one_character_is_the_tests(diagnose):
    story = Story().open().misses("h1", 'Expected: "Cafe society"\nReceived: "Café society"', "<h1>Café society</h1>")
    assert "differs in one character" in diagnose(story).summary


def test_a_negated_check_of_text_needs_its_element(diagnose):
    error = "expect(locator).not.toContainText(expected) failed\n\nError: element(s) not found"
    assert "toBeHidden" in diagnose(Story().open().misses("#note", error, "<h1>Loans</h1>")).next_step


def test_a_sign_in_at_another_site_that_the_test_cut_off(diagnose):
    story = Story().open().click("#enter")
    story.request("POST", "https://id.example/token", status=0, state="failed", failure="net::ERR_ABORTED")
    analysis = diagnose(story.open("/loans").misses("#loans", page="<h1>Welcome</h1>"))
    assert analysis.verdict == "test_fault" and "POST /token was under way" in analysis.summary


def test_a_blank_page_waits_for_its_unanswered_request(diagnose):
    story = Story().open().request("POST", "/desk/negotiate", status=0, state="pending", ms=9000, wait=False)
    assert diagnose(story.misses("#books", page="<div></div>")).causes[0].type == "latency"


def test_a_flag_that_withholds_the_right_value(diagnose):
    story = Story().open().click("#ask").request("GET", "/rooms", {"rooms": [{"free": False, "cents": 4700}]})
    analysis = diagnose(story.misses("#fee", 'Expected: "$47"\nReceived: "Taken"'))
    assert in_app(analysis).type == "data" and "`rooms[].free` = false" in in_app(analysis).explanation


@pytest.mark.parametrize(("callee", "causes"), [("covers", ["fines", "shelf"]), ("fines", ["fines"])])
def test_a_second_wrong_value_is_a_second_cause_unless_the_first_had_a_part_in_it(diagnose, callee, causes):
    story = Story().open().click("#show").request("GET", "/fines", {"fine": 85}, served=call("fines", "get"))
    served = call("shelf", "get", call(callee, "get"))
    story.request("GET", "/shelf", {"shelved": 12}, served=served)
    story.misses("#fine", 'Expected: "58"\nReceived: "85"').misses("#shelved", 'Expected: "31"\nReceived: "12"')
    assert [cause.component for cause in diagnose(story).causes] == causes


def test_a_script_that_misses_a_value_is_at_fault_and_not_the_last_reply(diagnose):
    story = Story().open().click("#add").request("POST", "/loans", {"count": 1})
    story.says("TypeError: Cannot set properties of null (setting 'hidden')", uncaught=True, url=f"{ORIGIN}/desk/a.js")
    cause = diagnose(story.misses("#added")).causes[0]
    assert (cause.component, cause.layer, cause.type) == ("desk", "frontend", "contract")


def test_another_users_log_entry_does_not_explain_a_request_that_never_arrived(diagnose):
    story = Story().open(served=call("desk", "page")).click("#show")
    story.request("GET", "/loans", status=0, state="failed", failure="net::ERR_CONNECTION_RESET")
    story.log("fines", "Error: no such reader", "error", trace_id="f" * 32)
    assert "no such reader" not in leads(diagnose(story.misses("#loans")))


def test_an_accessibility_tree_has_no_ids_to_compare(diagnose):
    story = Story().open().misses("#fee", 'Expected: "4.50 due"\nError: element(s) not found')
    story.dom.append(DomSnapshot(step=len(story.steps), format="aria", content="- text: 4.50 due"))
    assert "<div" not in leads(analysis := diagnose(story)) + analysis.summary


def answered_with(html):
    return Story().open().shows("<h1>Loans</h1>").click("#send").misses("#done", page=f"<h1>Loans</h1>{html}")


def test_a_complaint_that_is_not_marked_as_one(diagnose):
    assert "The page shows “Invalid token!”" in leads(diagnose(answered_with("<p>Invalid token!</p>")))


@pytest.mark.parametrize(("buttons", "asks"), [("<button>Yes</button><button>No</button>", True), ("", False)])
def test_a_question_that_is_not_marked_as_a_dialog(diagnose, buttons, asks):
    assert ("does not answer" in diagnose(answered_with(f"<p>Are you sure?</p>{buttons}")).summary) == asks


def test_a_refused_connection_is_not_joined_to_the_log_of_another_port(diagnose):
    error = "page.goto: net::ERR_CONNECTION_REFUSED at http://library.test:4000/"
    story = Story(trace_ids=False).step("Go to /", "navigate", error=error, ms=1)
    refused = {"state": "failed", "failure": "net::ERR_CONNECTION_REFUSED", "resource_type": "document", "ms": 1}
    story.request("GET", "http://library.test:4000/", status=0, **refused).log("desk", "GET / 200")
    assert diagnose(story).verdict == "setup_fault"


def test_a_system_error_in_a_reply_that_claims_success(diagnose):
    story = Story().open().click("#save").request("POST", "/loans", {"status": 1, "message": {"code": "EACCES"}})
    assert "EACCES" in diagnose(story.misses("#done")).summary


def test_an_entry_of_a_list_keeps_its_own_quotes():
    error = '- Expected  - 1\n+ Received  + 1\n\n  Array [\n-   "Due",\n+   "\\"Due\\"",\n  ]'
    step = FailedStep(Step(title="Expect", kind="expect", selector="p", error=error), 1)
    assert (step.expected, step.received) == ("Due", '"Due"')


def test_a_later_page_that_asks_the_browser_for_a_password(diagnose):
    story = Story().open().sees("#books").open("/desk", status=401, response_headers=[("WWW-Authenticate", "Basic")])
    assert "httpCredentials" in diagnose(story.misses("#desk", page="Unauthorized")).next_step


@pytest.mark.parametrize(("route", "layer"), [("GET /{path}", "frontend"), ("GET /loans/{id}", "backend")])
def test_a_missing_record_is_not_a_missing_route(diagnose, route, layer):
    story = Story().open().click("#show").request("GET", "/loans/7", {"error": "no"}, 404, served=call("loans", route))
    assert in_app(diagnose(story.misses("#loan"))).layer == layer
