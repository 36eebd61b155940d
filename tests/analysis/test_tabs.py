"""Tests that look at the wrong tab, or at one that has closed."""

import pytest

from tests.support.stories import Story

SHELF = "<h1>Shelf</h1><a href='/terms' target='_blank'>Terms</a>"


@pytest.mark.parametrize("opens_a_tab", [True, False])
def test_a_test_that_stays_behind_is_told_of_the_new_tab(diagnose, opens_a_tab):
    story = Story().open("/shelf").shows(SHELF).click("a")
    if opens_a_tab:
        story.opens_tab("http://library.test/terms")
    analysis = diagnose(story.misses("#terms", page=SHELF))
    assert (analysis.verdict == "test_fault" and "/terms in a new tab" in analysis.summary) == opens_a_tab


@pytest.mark.parametrize(("waited_ms", "blames_the_close"), [(20, True), (30_000, False)])
def test_a_call_on_a_page_that_the_test_has_closed(diagnose, waited_ms, blames_the_close):
    closed = "locator.click: Target page, context or browser has been closed"
    story = Story().open("/shelf").step("Close page", "other")
    story.steps[-1].method = "close"
    analysis = diagnose(story.step("Click #borrow", "action", "#borrow", closed, waited_ms))
    assert analysis.summary.startswith("The test closed the page") == blames_the_close
