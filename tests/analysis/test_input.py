"""What the test entered, and whether it is the test of the passing run."""

import pytest

from crosscause.analysis.step.script import Script
from crosscause.cases.records import Step
from tests.support.stories import Story, in_app

FORM = "<h1>New loan</h1><input id=title><button id=save>Save</button>"


def filling(title):
    story = Story().open().step(f'Fill #title with "{title}"', "action", "#title").shows(FORM).click("#save")
    return story.request("POST", "/loans", {"id": 1}, request_body=f"title={title}")


def complaining(story, text):
    return story.misses("#success-alert", page=f'{FORM}<p class="error">{text}</p>')


def script(*titles):
    return Script([Step(title=title) for title in titles])


@pytest.mark.parametrize(
    ("ours", "theirs", "departs"),
    [
        (['Fill #t with "Dune 1767178800"'], ['Fill #t with "Dune 1767179911"'], False),
        (['Fill #t with "Amber"', "Click text=Amber"], ['Fill #t with "Birch"', "Click text=Birch"], False),
        (['Fill #t with "delete"', "Click #ok"], ['Fill #t with "DELETE"', "Click #ok"], True),
        (["GET /ready", "GET /ready", "Click #ok"], ["GET /ready", "Click #ok"], False),
        (["Click #row-2"], ["Click #row-3"], True),
    ],
)
def test_made_up_values_are_no_change_to_the_test(ours, theirs, departs):
    assert bool(script(*ours).departure(script(*theirs), len(ours))) == departs


def test_unique_data_does_not_put_the_blame_on_the_test(diagnose):
    failing, passing = filling("Dune 1767178800"), filling("Dune 1767179911")
    analysis = diagnose(failing.misses("text=Dune 1767178800", page=FORM), passing.sees("text=Dune 1767179911"))
    assert analysis.verdict == "cause_found"


def test_a_complaint_about_other_input_than_in_the_passing_run(diagnose):
    failing = complaining(filling("Dnue"), "Unknown book").log("loans", "No book is called Dnue", "error")
    analysis = diagnose(failing, filling("Dune").sees("#success-alert"))
    assert analysis.verdict == "test_fault" and "Unknown book" in analysis.summary


def test_a_complaint_about_the_input_of_the_passing_run(diagnose):
    analysis = diagnose(complaining(filling("Dune"), "Unknown book"), filling("Dune").sees("#success-alert"))
    assert "Unknown book" in in_app(analysis).explanation


def test_text_that_the_test_typed_is_no_rewording(diagnose):
    story = filling("Dune Messiah").misses("h1", 'Expected: "Dune Messiah"\nReceived: "Dune"', page="<h1>Dune</h1>")
    assert diagnose(story).verdict not in ("stale_test", "test_fault")


def test_a_control_that_did_not_change_when_used_is_not_reworded(diagnose):
    story = Story().open().click("#save").misses("#save", 'Expected: "Saved"\nReceived: "Save"', page=FORM)
    assert diagnose(story).verdict != "stale_test"


def test_an_entry_that_was_there_before_the_test_made_it(diagnose):
    error = '- Expected  - 0\n+ Received  + 1\n\n  Array [\n    "Persuasion",\n+   "Persuasion",\n  ]'
    story = Story().open().request("GET", "/loans", [{"title": "Persuasion"}]).click("#save")
    story.request("POST", "/loans", {"id": 2}, request_body="title=Persuasion").misses("#loans li", error, page=FORM)
    assert "left by another test" in diagnose(story).summary


def test_a_reply_that_says_it_was_done_before(diagnose):
    story = Story().open().click("#vote").request("POST", "/books/1/vote", {"message": "You have already voted"})
    assert "left by another test" in diagnose(story.misses("#thanks", page=FORM)).summary


def signing_in(*others):
    story = Story().open("/login").step("Fill", "action", "#password").click("#go")
    served = {"service": "login", "name": "POST /login", "kind": "server", "children": (), "ms": 5, "error": None}
    story.request("POST", "/login", {"error": "Wrong password"}, 401, served=served)
    for status in others:
        story.other_user("POST", "/login", served, status)
    return story.misses("#shelf", page="<h1>Welcome</h1><input><input type=password>")


@pytest.mark.parametrize(("others", "verdict"), [((200, 401), "setup_fault"), ((401, 401), "cause_found")])
def test_refused_credentials_are_the_apps_fault_when_nobody_gets_in(diagnose, others, verdict):
    assert diagnose(signing_in(*others)).verdict == verdict


def test_a_fixture_that_sends_less_than_in_the_passing_run(diagnose):
    def seeding(body, status):
        return Story().open().request("POST", "/loans", {}, status, request_body=body, sent_by="test")

    analysis = diagnose(
        seeding('{"book": 1}', 500).misses("#loan"), seeding('{"book": 1, "days": 7}', 200).sees("#loan")
    )
    assert analysis.verdict == "test_fault" and "lacks `days`" in analysis.summary


def test_typed_text_that_comes_back_changed_is_no_rewording(diagnose):
    story = filling("Dune Messiah").misses("h1", 'Expected: "Dune Messiah"\nReceived: "DuneMessiah"', page=FORM)
    assert diagnose(story).verdict not in ("stale_test", "test_fault")


def test_a_crash_after_a_form_is_no_complaint_about_its_input(diagnose):
    story = complaining(filling("Dune"), "Error: at least one block is not closed at /srv/form.pm line 25")
    assert diagnose(story).verdict == "cause_found"


@pytest.mark.parametrize(("link", "verdict"), [("/files/7f3a/dune.txt", "cause_found"), ("/shelf", "test_fault")])
def test_an_address_that_the_app_gave_the_test(diagnose, link, verdict):
    story = Story().open().click("#upload").request("POST", "/files", {"url": link})
    assert diagnose(story.open("/files/7f3a/dune.txt", status=404).misses("pre", page="Not found")).verdict == verdict
