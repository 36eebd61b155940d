"""What a real app has in every run, and what must still be found among it."""

from dataclasses import replace

import pytest

from crosscause.analysis.join.timetable import Sighting, Timetable
from crosscause.analysis.observed.exchange import MS, Exchange
from tests.support.stories import ORIGIN, Story, in_app

SECOND = 1000 * MS


def warned(session):
    return Story().open().click("#show").log("desk", f"Desk ({session}) cannot set the locale", "warn")


def test_a_masked_session_does_not_make_a_usual_warning_new(diagnose):
    analysis = diagnose(warned("*" * 25 + "1").misses("#books"), warned("*" * 26).sees("#books"))
    assert "locale" not in analysis.model_dump_json()


def test_a_warning_of_every_request_is_not_the_last_actions(diagnose):
    story = Story().open()
    for _ in range(3):
        story.click("#next").log("desk", "cannot set the locale", "warn")
    assert "locale" not in diagnose(story.misses("#books")).summary


def test_whole_seconds_say_nothing_of_a_fraction_of_one():
    story = Story()
    for number in range(4):
        story.now = 1000 * number + 1200
        story.request("GET", f"/page/{number}")
    exchanges = list(map(Exchange, story.requests))
    lines = [Sighting(None, "GET", each.path, (each.start_ns // SECOND - 1) * SECOND) for each in exchanges]
    assert Timetable(lines).estimate_skew(exchanges) == 0
    an_hour_later = [replace(line, time_ns=line.time_ns + 3600 * SECOND) for line in lines]
    assert round(Timetable(an_hour_later).estimate_skew(exchanges) / SECOND) == 3599


@pytest.mark.parametrize(("marks", "is_notice"), [("badge bg-danger", False), ("alert-danger", True)])
def test_a_red_badge_is_no_complaint(diagnose, marks, is_notice):
    analysis = diagnose(Story().open().misses("#books", page=f'<h1>Loans</h1><span class="{marks}">Overdue</span>'))
    assert analysis.page.notices == ["Overdue"] * is_notice


@pytest.mark.parametrize(("missed", "blamed"), [("jQuery", "/jquery.min.js"), ("shelves", "/shelf/main.js")])
def test_another_hosts_script_counts_once_the_page_misses_it(diagnose, missed, blamed):
    lost = {"status": 0, "state": "failed", "failure": "net::ERR_NAME_NOT_RESOLVED", "resource_type": "script"}
    story = Story().open().request("GET", "https://cdn.example.org/jquery.min.js", **lost)
    story.says(f"ReferenceError: {missed} is not defined", uncaught=True, url=f"{ORIGIN}/shelf/main.js")
    assert blamed in in_app(diagnose(story.misses("#books"))).where


def test_a_directory_that_does_not_answer_is_the_cause(diagnose):
    story = Story(trace_ids=False).log("slapd", "slapd starting").open().click("#save")
    story.request("POST", "/readers", status=500).log("desk", "Can't contact LDAP server", "error")
    assert in_app(diagnose(story.misses("#saved"), components=())).component == "slapd"


def test_a_long_error_page_is_quoted_at_its_exception(diagnose):
    advice = "Try again or look at the manual. " * 20
    page = f"<h1>Plugin Error</h1><p>{advice}</p><b>NoMethodError</b><pre>no such author</pre>"
    assert "no such author" in diagnose(Story().open().click("#save").misses("#saved", page=page)).summary


def test_one_line_of_a_log_says_nothing_of_its_clock():
    exchange = Exchange(Story().request("GET", "/poll").requests[0])
    line = Sighting(None, "GET", "/poll", exchange.start_ns - 4 * SECOND + MS)
    assert Timetable([line]).estimate_skew([exchange]) is None


def test_a_red_button_is_no_complaint(diagnose):
    analysis = diagnose(Story().open().misses("#books", page='<label class="btn btn-danger">Paused</label>'))
    assert analysis.page.notices == []


def test_a_poll_is_compared_with_any_of_the_passing_runs(diagnose):
    def polling(*queries):
        story = Story().open()
        for query in queries:
            story.request("GET", f"/api/holds{query}", [])
        return story

    analysis = diagnose(polling("").misses("#done"), polling("?sort=id&order=up", "?").sees("#done"))
    assert "What the page sent" not in analysis.model_dump_json()


def test_the_words_for_errors_in_a_catalogue_are_none(diagnose):
    story = Story().open().request("GET", "/translations/en.json", {"error": {"saving": "Error saving the page"}})
    assert "reports a failure" not in diagnose(story.misses("#books")).model_dump_json()


def test_a_loop_of_resize_observers_is_no_crash(diagnose):
    story = Story().open().click("#show").says("ResizeObserver loop completed with notifications.", uncaught=True)
    assert "ResizeObserver" not in diagnose(story.misses("#books")).model_dump_json()


def test_a_harmless_error_fails_a_test_that_allows_none(diagnose):
    story = Story().open().says("ResizeObserver loop completed with notifications.", uncaught=True)
    story.step("Expect toEqual", "expect", error="expect(pageErrors).toEqual([])\n\nExpected: 0\nReceived: 1")
    assert "ResizeObserver" in diagnose(story).summary


@pytest.mark.parametrize(
    ("failure", "said"), [("net::ERR_ABORTED", "was downloaded"), ("net::ERR_CONTENT_LENGTH_MISMATCH", "broke off")]
)
def test_a_download_is_told_from_one_that_was_cut_short(failure, said):
    headers = [("content-disposition", "attachment")]
    story = Story().request("GET", "/export", state="failed", failure=failure, response_headers=headers)
    assert said in Exchange(story.requests[0]).answer
