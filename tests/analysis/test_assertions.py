"""How a failed assertion is put into words, and which ones can never pass. The errors are worded as the runner's."""

import pytest

from tests.support.stories import Story

OUTPUT = "step done\n" * 40
SORT = '<select id="it"><option value="t">Title</option><option value="a">Author</option></select>'


def checking(matcher, expected, received, markup='<p id="it">x</p>', code=""):
    error = (
        f"Error: expect(locator).{matcher}(expected) failed\n\nLocator:  locator('#it')\nExpected: {expected}\n"
        f"Received: {received}\nTimeout:  1000ms\n\nCall log:\n  - 11 x locator resolved to {markup}"
    )
    story = Story().open().step("Expect #it", "expect", "#it", error, method=matcher).shows(markup)
    story.code = code
    return story


@pytest.mark.parametrize(
    ("story", "reason"),
    [
        (checking("toHaveCSS", '"#0000ff"', '"rgb(0, 0, 255)"'), "never in hex"),
        (checking("toHaveValue", '"Author"', '"a"', SORT), "an option's label"),
        (Story().open().step("Input value", "other", "#it", method="inputValue").judges(42, '"42"'), "a number"),
    ],
)
def test_an_assertion_that_fails_however_well_the_app_works(diagnose, story, reason):
    analysis = diagnose(story)
    assert analysis.verdict == "test_fault" and reason in analysis.summary and analysis.confidence > 0.8


@pytest.mark.parametrize(
    "story",
    [
        checking("toHaveCSS", '"#0000ff"', '"rgb(255, 0, 0)"'),
        checking("toHaveValue", '"Author"', '"t"', SORT),
    ],
)
def test_a_value_that_is_wrong_as_well_does_not_clear_the_app(diagnose, story):
    assert diagnose(story).confidence < 0.8


@pytest.mark.parametrize(
    ("story", "words"),
    [
        (checking("toBeChecked", "checked", "unchecked"), "“checked” of `locator('#it')`, and received “unchecked”."),
        (
            checking("toHaveAttribute", '"/a"', '"/b"', code="await expect(link).toHaveAttribute('href', '/a');"),
            "the `href` attribute of `locator('#it')`",
        ),
        (
            Story().open().judges("true", "false", "expect(Array.isArray(b), 'list').toBe(true);"),
            "`Array.isArray(b)` to",
        ),
        (Story().open().judges('"42"', '" 42 "'), "differs only in white space"),
        (Story().open().judges(42, '"42"'), "a string in place of a number"),
        (Story().open().judges('"ok"', f'"{OUTPUT}KeyError: isbn\n"'), "holds “KeyError: isbn"),
        (Story().open().judges('not "/srv/"', f'"{OUTPUT}at /srv/app"', matcher="not.toContain"), "at /srv/app”"),
        (Story().step("Title", "other", method="title").judges('"Shelf"', '""'), "no page and no request"),
    ],
)
def test_the_summary_says_what_was_checked(diagnose, story, words):
    assert words in diagnose(story).summary


def test_a_value_that_did_not_come_from_the_page_is_not_said_to(diagnose):
    story = Story().open().request("GET", "/api/books", []).step("Route **/x", "other", method="route")
    analysis = diagnose(story.shows("<h1>Shelf</h1>").judges('"passed"', '"failed"'))
    assert analysis.summary == "The test expects the value to match “passed”, but it is “failed”."
    assert not any("page shows" in lead.explanation for lead in analysis.alternatives)


def test_a_short_try_inside_to_pass_is_no_short_wait(diagnose):
    story = Story().open().misses("li", "Expected: 3\nReceived: 2\nTimeout:  200ms", "<li>a</li><li>b</li>", ms=200)
    assert "only 200ms" in diagnose(story).summary
    story.steps[-1].within = ['Expect "toPass"']
    assert "only 200ms" not in diagnose(story).summary


def timing(story, name="elapsed"):
    return story.judges("< 1500", "  2862", f"expect({name}).toBeLessThan(1500);", "toBeLessThan")


def test_a_width_is_no_time(diagnose):
    story = Story().open().step("Wait", "other", ms=2500, method="waitForTimeout")
    assert diagnose(timing(story, "width")).summary.startswith("The test expects `width`")


def test_a_time_that_holds_the_tests_own_sleep(diagnose):
    analysis = diagnose(timing(Story().open().step("Wait", "other", ms=2500, method="waitForTimeout")))
    assert analysis.summary == "The test times its own `waitForTimeout`: it is 2.5 s of the 2.9 s measured."


def test_a_time_that_one_request_uses_up(diagnose):
    analysis = diagnose(timing(Story().open().request("GET", "/api/books", [], ms=2500)))
    assert (analysis.verdict, analysis.summary) == ("cause_found", "GET /api/books was slow: it took 2.5 s.")


def test_a_value_that_the_test_worked_on_is_not_called_the_pages(diagnose):
    story = Story().open().step("Text content .price", "other", ".price", method="textContent")
    analysis = diagnose(story.judges("> 0", "NaN", "expect(parseFloat(price)).toBeGreaterThan(0);"))
    assert "`parseFloat(price)`, after “Text content .price”," in analysis.summary


@pytest.mark.parametrize(("method", "remedy"), [("count", "`toHaveCount`"), ("getAttribute", "what the test expects")])
def test_only_a_read_that_the_loading_would_change_came_too_early(diagnose, method, remedy):
    story = Story().open().request("GET", "/api/books", [], ms=300, wait=False)
    story.step("Read img", "other", "img", method=method).shows("<h1>Our shelf</h1><img alt=''><p>Books to borrow</p>")
    assert remedy in diagnose(story.judges(3, 1)).next_step


def test_a_missing_value_in_the_text_that_is_sought(diagnose):
    analysis = diagnose(Story().open().misses('text="Fine due: $37.50"i', page="<h1>Dune</h1><p>Fine due: $NaN</p>"))
    assert (analysis.verdict, analysis.summary) == ("cause_found", "The page shows a missing value: “Fine due: $NaN”.")
