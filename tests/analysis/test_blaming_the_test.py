"""Which of a test's own mistakes is named, and when none is."""

import pytest

from crosscause.cases.records import Step
from tests.support.stories import Story

ROW = '<table><tr><td>{}</td><td><button title="Delete">x</button></td></tr></table>'


def test_another_rows_button_is_no_twin_of_a_missing_rows(diagnose):
    selector = 'tr >> internal:has-text="Dune"i >> internal:attr=[title="Delete"i]'
    analysis = diagnose(Story().open().misses(selector, page=ROW.format("Emma")))
    assert "there is no such element" in analysis.summary


def test_a_heading_of_another_level_is_the_tests_fault_beside_an_error(diagnose):
    story = Story().open().request("GET", "/loans/readers", {"error": "Only for staff"}, 403)
    analysis = diagnose(story.misses('h3:has-text("Add a reader")', page="<h2>Add a reader</h2>"))
    assert analysis.verdict == "test_fault" and "h2 heading" in analysis.summary and analysis.confidence > 0.8


def test_what_the_test_typed_is_no_twin(diagnose):
    story = Story().open().step('Fill #ask with "test lending"', "action", "#ask")
    assert diagnose(story.misses('text="Lending..."i', page="<p>test lending</p>")).verdict != "stale_test"


def test_choices_of_text_joined_by_commas(diagnose):
    analysis = diagnose(Story().open().misses("text=Previous, text=Next", page="<a href=/2>Next</a>"))
    assert "or()" in analysis.next_step


def test_an_error_that_the_test_caught(diagnose):
    story = Story().open().step("Is visible text=Loans", "other", "text=Loans")
    story.steps[-1].method, story.steps[-1].error = "isVisible", "strict mode violation: resolved to 2 elements"
    assert "resolved to 2 elements" in diagnose(story.judges("true", "false")).summary


def test_a_malformed_sign_in_is_not_refused_credentials(diagnose):
    story = Story().request("POST", "/api/login", {"detail": "Field required"}, 422, sent_by="test")
    assert diagnose(story.judges(200, 422)).verdict == "test_fault"


def test_the_request_whose_status_is_checked_comes_before_an_earlier_sign_in(diagnose):
    story = Story().request("POST", "/api/login", {"message": "Invalid credentials"}, 401, sent_by="test")
    story.request("POST", "/api/desk/readers", {"message": "Reader already exists"}, 400, sent_by="test")
    assert "Reader already exists" in diagnose(story.judges(201, 400)).summary


def test_a_test_of_the_page_for_a_missing_address(diagnose):
    story = Story().open("/desk/none", status=404)
    error = 'Expected: "Page not found"\nReceived: "This page could not be found."'
    assert diagnose(story.misses("h1", error, "<h1>This page could not be found.</h1>")).verdict != "cause_found"


@pytest.mark.parametrize(
    ("said", "is_sure"), [("That email is already in use", True), ("ID 7 is already in use", False)]
)
def test_only_a_clash_of_what_the_test_entered_is_surely_its_own(diagnose, said, is_sure):
    story = Story().open().step('Fill #email with "ann@example.org"', "action", "#email").click("#join")
    analysis = diagnose(story.request("POST", "/desk/join", {"message": said}, 409).misses("#welcome"))
    assert "Data left by another test" in analysis.summary and (analysis.confidence >= 0.8) == is_sure


@pytest.mark.parametrize(("sleeps", "verdict"), [(True, "test_fault"), (False, "insufficient_evidence")])
def test_a_test_with_fixed_waits_is_likelier_to_be_wrong(diagnose, sleeps, verdict):
    story = Story().open().sees("h1").click("#show")
    story.steps += [Step(title="Wait for timeout", kind="other", status="passed", method="waitForTimeout")] * sleeps
    assert diagnose(story.misses("#books", page="<h1>Loans</h1>")).verdict == verdict


def test_an_option_that_a_list_lacks(diagnose):
    error = "Timeout 5000ms exceeded.\nCall log:\n  - locator resolved to <select>\n  - did not find some options"
    story = Story().open().step("Select option #branch", "action", "#branch", error)
    story.steps[-1].value = "North"
    assert "“did not find some options”: “North”" in diagnose(story).chain[0].text


def typed(text):
    return Story().open().step(f'Fill #title with "{text}"', "action", "#title").click("#save")


def test_a_made_up_value_of_another_shape_is_a_change_of_the_test(diagnose):
    story = typed("dune 1798866655451").request("POST", "/books", resource_type="document")
    story.misses('text="dune 1798866655451"', page='<p role="alert">Please enter a valid title</p>')
    healthy = typed("dune-1798866622770").request("POST", "/books").sees('text="dune-1798866622770"')
    assert diagnose(story, healthy).verdict == "test_fault"


def test_a_required_choice_that_was_not_made(diagnose):
    page = '<form><select name="branch" required><option value="" selected>Choose</select><button id="save">Go</button>'
    assert "“branch” is required and empty" in diagnose(Story().open().click("#save").misses("#ok", page=page)).summary


def test_a_clash_of_the_apps_own_keys_is_no_leftover(diagnose):
    said = {"message": "INSERT ('Dune'): duplicate key value violates unique constraint \"books_pkey\""}
    assert diagnose(typed("Dune").request("POST", "/books", said, 409).misses("#ok")).verdict == "cause_found"


def test_an_address_that_the_app_gave_out_is_not_the_tests_mistake(diagnose):
    def exported(path, status):
        story = Story().open().shows(f'<a href="{path}">Export</a>')
        story.now += 50
        story.step(f"GET {path}", "action").steps[-1].actor = "api"
        story.steps[-1].value = path
        return story.request("GET", path, status=status, sent_by="test")

    story, healthy = exported("/books/export/text", 404).judges(200, 404), exported("/books/export/txt", 200)
    assert diagnose(story, healthy.step("Expect toBe", "expect")).verdict == "cause_found"


def test_a_browser_that_asks_for_another_language(diagnose):
    def asking(language):
        return Story().open(request_headers=[("Accept-Language", language)])

    story = asking("de-DE").misses("text=Loans", page="<h1>Ausleihen</h1>")
    analysis = diagnose(story, asking("en-US,en").sees("text=Loans").shows("<h1>Loans</h1>"))
    assert analysis.verdict == "setup_fault" and "de-DE" in analysis.summary


def test_a_narrower_window_than_the_passing_runs(diagnose):
    story, healthy = Story().open().misses("#menu", page="<h1>Library</h1>"), Story().open().sees("#menu")
    story.viewport, healthy.viewport = (390, 800), (1280, 720)
    assert "a viewport of 390 px does not show `#menu`" in diagnose(story, healthy).summary


def test_a_page_in_another_language_than_the_passing_runs(diagnose):
    story = Story().open().misses("text=Loans", page='<html lang="de"><h1>Ausleihen</h1>')
    analysis = diagnose(story, Story().open().sees("text=Loans").shows('<html lang="en"><h1>Loans</h1>'))
    assert analysis.summary.startswith("The language is de, and en in the passing run.")


def test_a_file_that_the_app_could_not_read(diagnose):
    story = Story().open().step("Set input files #cover", "action", "#cover")
    story.steps[-1].method = "setInputFiles"
    story.request("POST", "/covers").log("covers", "cannot parse the upload: not a zip file", "warn")
    analysis = diagnose(story.misses("#cover-shown"))
    assert analysis.verdict == "test_fault" and "not a zip file" in analysis.summary


@pytest.mark.parametrize(
    ("label", "status", "said"),
    [
        ("Title", 422, "Title needs 3 characters or more"),
        ("Password", 422, "Password must be at least 8 characters"),
        ("First name", 422, "Last name is required"),
        ("Hostname", 422, "Hostname is invalid"),
        ("Title", 409, "Title already exists"),
    ],
)
def test_a_form_that_refuses_its_input(diagnose, label, status, said):
    story = Story().open().step(f'Fill {label} with "D"', "action", f'internal:label="{label}"i')
    story.steps[-1].method = "fill"
    story.click("#save").request("POST", "/books", {"message": said}, status, request_body='{"value": "D"}')
    if status == 409:
        story.request("GET", "/tips", status=503)
    analysis = diagnose(story.misses("button.btn-danger", page=f'<p class="error">{said}</p>'))
    lead = analysis.alternatives[0] if analysis.verdict == "insufficient_evidence" else analysis
    assert lead.verdict == "test_fault" and said in " ".join(link.text for link in lead.chain)
    # Only a refusal in words that no rule knows may be left as a lead.
    assert "needs" in said or (analysis.verdict == "test_fault" and said in analysis.summary)


def test_a_mock_does_not_take_the_blame_for_a_real_failure(diagnose):
    story = Story().open().click("#show").request("POST", "/tips", status=0, state="failed", answered_by="test")
    assert diagnose(story.request("GET", "/loans", status=500).misses("#loans")).verdict == "cause_found"


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        ("Error: QA_EMAIL and QA_PASSWORD must be defined in environment variables", "setup_fault"),
        ("Error: Variabel belum diset di .env: DB_HOST", "setup_fault"),
        ("Error: Channel closed", "setup_fault"),
        ("Error: No reader 'ana' in readers.json", "test_fault"),
        ("Error: EPERM: operation not permitted, unlink 'out.txt'", "test_fault"),
    ],
)
def test_what_the_tests_own_code_threw(diagnose, error, verdict):
    story = Story().step("The test", "other", error=error)
    story.steps[-1].actor = "code"
    assert diagnose(story).verdict == verdict


def test_a_class_that_is_named_like_a_button(diagnose):
    analysis = diagnose(Story().open().misses(".btn-back", page='<button class="ghost">Back</button>'))
    assert analysis.verdict == "stale_test" and "“Back”" in analysis.summary


def test_going_back_opens_no_address(diagnose):
    story = Story().open("/shelf").step("Go back", "navigate", method="goBack", value="load")
    story.step(
        "Expect h1", "expect", "h1", 'Expected: "Shelf"\nReceived: "Fines"', page_url="http://library.test/shelf"
    )
    assert "opens load" not in diagnose(story.shows("<h1>Fines</h1>")).summary


@pytest.mark.parametrize(("before", "is_late"), [("<p>Shelf</p>", True), ("<p>Dune</p>", False)])
def test_only_what_came_after_the_action_can_be_looked_for_too_late(diagnose, before, is_late):
    story = Story().open().shows(before).click("#find").shows("<p>Dune</p>")
    story.step("Wait", "other", ms=900, method="waitForTimeout").shows("<p>Nothing</p>")
    assert ("too late" in diagnose(story.misses('text="Dune"i', page="<p>Nothing</p>")).summary) == is_late


def test_an_address_that_begins_with_an_unset_variable(diagnose):
    story = Story().step("GET undefined/api", "action", actor="api", value="undefined/api/books")
    analysis = diagnose(story.request("GET", "/undefined/api/books", status=404, sent_by="test").judges(200, 404))
    assert analysis.verdict == "setup_fault" and "undefined/api/books: the variable" in analysis.summary


def test_a_refusal_with_another_status_than_the_test_expects(diagnose):
    story = Story().request("POST", "/api/books", {"error": "No title"}, 422, sent_by="test")
    assert "expect 422" in diagnose(story.judges(400, 422)).next_step


def test_a_link_is_no_twin_of_a_message_that_denies_it(diagnose):
    story = Story().open().misses('text="No products found"i', page='<a href="/">Products</a>')
    assert diagnose(story).verdict != "stale_test"


def test_a_duplicate_of_the_pages_own_write_is_no_leftover(diagnose):
    story, sent = Story().open().click("#add"), {"request_body": '{"title": "Dune"}'}
    story.request("POST", "/api/books", {"id": 1}, 201, **sent)
    story.request("POST", "/api/books", {"error": "It already exists"}, 409, **sent)
    analysis = diagnose(story.shows("<p role=alert>It already exists</p>").judges(1, 2))
    assert analysis.summary == "One action made the page send POST /api/books twice."
    assert not any("left by another test" in lead.explanation for lead in analysis.alternatives)


def test_a_wrong_password_that_the_test_means_to_be_refused(diagnose):
    story = Story().open("/login").shows("<input type=password>").click("#sign-in")
    headers = [("authorization", "Bearer *********")]
    story.request("POST", "/api/login", {"error": "Invalid password"}, 401, request_headers=headers)
    error = 'Expected: "Invalid credentials"\nReceived: "Invalid password"'
    analysis = diagnose(story.misses("[role=alert]", error, "<input type=password><p role=alert>Invalid password</p>"))
    assert analysis.verdict != "cause_found" and not any("token" in lead.explanation for lead in analysis.alternatives)
