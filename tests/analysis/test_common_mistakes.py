"""Everyday failures that look like one another."""

import pytest

from crosscause.analysis.candidates.test_side.locators import could_replace
from crosscause.cases.records import PageEvent
from tests.support.stories import Story

TABLE = "<table><thead><tr><th>Name</th></tr></thead><tr><td>ann@acme.test Co</td></tr><tr><td>Bo</td></tr></table>"
SIGN_IN = "<h1>Sign in</h1><form><input name=user><input type=password></form>"


@pytest.mark.parametrize(("wanted", "is_the_header"), [(2, True), (1, False)])
def test_a_count_of_rows_that_takes_in_the_header(diagnose, wanted, is_the_header):
    analysis = diagnose(Story().open().misses("tr", f"toHaveCount failed\n\nExpected: {wanted}\nReceived: 3", TABLE))
    assert ("header row" in analysis.summary) == is_the_header and "left by another test" not in analysis.summary


def test_a_click_that_was_not_awaited(diagnose):
    story = Story().open().click("#add")
    story.steps[-1].duration_ms = None
    assert diagnose(story.judges(2, 0)).summary.startswith("The test does not `await` “Click #add”")


def test_a_link_does_not_replace_the_confirmation_of_a_refused_write(diagnose):
    story = Story().open().shows("<a href=/s>Settings</a>").click("#save")
    story.request("PUT", "/api/settings", {"error": "Invalid JSON"}, 400)
    page = "<a href=/s>Settings</a><p role=alert>Could not save</p>"
    assert diagnose(story.misses('text="Settings saved"i', page=page)).verdict == "cause_found"


@pytest.mark.parametrize(
    ("sought", "shown"), [("Thanks, Ann! You have joined.", "Thanks, {{ name }}! You have joined."), ("$28.00", "$NaN")]
)
def test_a_hole_in_the_text_is_no_new_wording(diagnose, sought, shown):
    analysis = diagnose(Story().open().misses(f'text="{sought}"i', page=f"<h1>Shelf</h1><p>{shown}</p>"))
    assert analysis.verdict == "cause_found" and shown in analysis.summary


def test_a_page_that_crashed_is_not_still_loading(diagnose):
    story = Story().open().says("SyntaxError: no export named 'format'", uncaught=True)
    story.step("Is visible form", "other", "form", method="isVisible").shows("<div id=root></div>")
    assert diagnose(story.judges("true", "false")).verdict == "cause_found"


def test_a_session_that_the_server_could_not_check(diagnose):
    story = Story().open("/shelf").request("GET", "/@vite/client", resource_type="script")
    story.request(
        "GET", "/api/me", status=500, media_type="text/plain", request_headers=[("authorization", "Bearer x")]
    )
    story.step("Expect table", "expect", "table", "element(s) not found", page_url="http://library.test/login")
    analysis = diagnose(story.shows(SIGN_IN))
    assert "not signed in" not in analysis.summary and "Start the API." in analysis.next_step


def test_a_glob_that_leaves_out_the_query(diagnose):
    story = Story().step("Route", "other", method="route", value="**/api/books").open()
    story.request("GET", "/api/books?q=", [{"title": "Dune"}])
    assert "never matched" in diagnose(story.misses('text="No books yet"i', page="<p>Dune</p>")).summary


def test_a_failure_that_the_test_provokes_is_neither_a_bad_mock_nor_the_apps_fault(diagnose):
    story = Story().open().request("GET", "/api/books", {"error": "boom"}, 500, answered_by="test")
    page = "<h1>Our shelf of books</h1><p role=alert>Failed to load the books</p>"
    analysis = diagnose(story.misses('text="Something went wrong"i', page=page))
    assert analysis.verdict != "cause_found" and "own mock" not in analysis.summary


def test_a_question_that_the_test_only_looks_at(diagnose):
    page = "<div role=alertdialog>Are you sure? <button>Cancel</button></div>"
    story = Story().open().shows("<p>Dune</p>").click("#delete").misses("internal:role=dialog", page=page)
    assert "does not answer" not in diagnose(story).summary


def test_a_dialog_that_a_listener_leaves_open(diagnose):
    story = Story().open().step("Click #warn", "action", "#warn", "Timeout\nCall log:\n  - performing click action")
    story.events.append(PageEvent(time_ns=story.steps[-1].time_ns, kind="confirm", text="Sure?"))
    assert diagnose(story).summary.endswith("so it blocked the page.")


@pytest.mark.parametrize(
    ("markup", "state", "remedy"),
    [("<option>Dune</option>", "visible", "`selectOption`"), ('<input id="day" readonly/>', "editable", "read-only")],
)
def test_the_remedy_for_a_control_that_cannot_be_used(diagnose, markup, state, remedy):
    error = f"Timeout\nCall log:\n  - locator resolved to {markup}\n  - element is not {state}"
    assert remedy in diagnose(Story().open().step("Click #it", "action", "#it", error).shows(markup)).next_step


def test_a_picture_that_the_tests_code_measures(diagnose):
    story = Story().open().request("GET", "/covers/4.jpeg", status=404, resource_type="image")
    code = "expect(await cover.evaluate((i) => i.naturalWidth)).toBeGreaterThan(0);"
    analysis = diagnose(story.judges("> 0", 0, code))
    assert any(
        "/covers/4.jpeg" in each.explanation and each.confidence for each in analysis.causes + analysis.alternatives
    )


def test_a_variable_that_the_server_says_is_not_set(diagnose):
    story = Story().open().request("GET", "/api/books", {"error": "DATABASE_URL is not set"}, 503)
    assert "Set that variable" in diagnose(story.misses("#books")).next_step


@pytest.mark.parametrize(
    ("wanted", "shown", "is_a_twin"),
    [
        ("No books found here", "Nothing found here", True),
        ("No results to load", "Results failed to load", False),
        ("No books found", "Books found", False),
    ],
)
def test_bad_news_that_comes_or_goes_is_no_rewording(wanted, shown, is_a_twin):
    assert could_replace(wanted, shown) == is_a_twin


def test_a_missing_value_elsewhere_on_the_page_is_not_blamed(diagnose):
    story = Story().open().misses('text="Page 2"i', page="<h1>Shelf</h1><footer>Average rating: NaN</footer>")
    assert diagnose(story).verdict == "test_fault"


def test_a_missed_glob_does_not_hide_a_crash(diagnose):
    story = Story().step("Route", "other", method="route", value="**/api/books").open()
    story.request("GET", "/api/books?page=1", []).says("TypeError: books.map is not a function", uncaught=True)
    assert diagnose(story.misses("#books", page="<h1>Shelf</h1>")).verdict == "cause_found"


def test_a_row_too_many_after_a_filter_is_not_put_down_to_the_header(diagnose):
    story = Story().open().click("#filter").misses("tr", "toHaveCount failed\n\nExpected: 2\nReceived: 3", TABLE)
    assert "header row" not in diagnose(story).summary


def test_a_message_is_not_named_as_a_place(diagnose):
    story = Story().open().shows("<p>Dune</p>").click("#more")
    analysis = diagnose(story.misses("#books", page="<p>Dune</p><p role=alert>Books failed to load</p>"))
    assert analysis.next_step == "Find where the page's code makes that message, and why."


@pytest.mark.parametrize(("media_type", "is_early"), [("text/javascript", True), ("text/plain", False)])
def test_a_click_is_not_too_early_for_a_script_that_cannot_run(diagnose, media_type, is_early):
    story = Story().open().request("GET", "/main.js", resource_type="script", media_type=media_type, ms=300, wait=False)
    assert ("before hydration" in diagnose(story.click("#borrow").misses("#loans")).summary) == is_early
