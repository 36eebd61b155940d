"""A reply can be sound and still be wrong, because of how or when it was asked for, or of what the page did with it."""

import pytest

from tests.support.stories import ORIGIN, Story, call, first, in_app

WRONG_TOTAL = 'Expected: "90 days"\nReceived: "18 days"'


@pytest.mark.parametrize("hole", ["undefined", "null", "%5Bobject%20Object%5D"])
def test_a_write_to_an_address_with_a_hole_explains_the_next_reply(diagnose, hole):
    story = Story().open().click("#renew").request("PUT", f"/loans/{hole}", {"ok": True})
    cause = in_app(diagnose(story.request("GET", "/loans", {"days": 18}).misses("#days", WRONG_TOTAL)))
    assert (cause.layer, cause.type) == ("frontend", "contract") and hole in cause.explanation


def test_a_hole_that_the_passing_run_has_too_is_harmless(diagnose):
    def loans(days):
        return Story().open().click("#show").request("GET", "/loans?sort=null", {"days": days})

    assert first(diagnose(loans(18).misses("#days", WRONG_TOTAL), loans(90).sees("#days"))) == "loans/backend/data"


@pytest.mark.parametrize(("waits", "layer"), [(False, "frontend"), (True, "backend")])
def test_a_read_that_overtakes_the_write(diagnose, waits, layer):
    story = Story().open().click("#renew").request("POST", "/loans", {"ok": True}, ms=80, wait=waits)
    story.request("GET", "/loans", {"days": 18}, ms=100).misses("#days", WRONG_TOTAL)
    assert first(diagnose(story)) == f"loans/{layer}/data"


@pytest.mark.parametrize(("query", "cause"), [("", "desk/backend/contract"), ("?user=7", "loans/backend/data")])
def test_a_relay_that_drops_the_query(diagnose, query, cause):
    onward = {"url.full": f"http://loans/loans{query}"}
    served = call("desk", "relay", call("desk", "GET", call("loans", "list"), kind="client", attributes=onward))
    story = Story().open().click("#show").request("GET", "/loans?user=7", {"days": 18}, served=served)
    assert first(diagnose(story.misses("#days", WRONG_TOTAL))) == cause


@pytest.mark.parametrize(("days", "layer"), [((90, 18), "frontend"), ((18, 90), "backend")])
def test_entries_in_the_wrong_order(diagnose, days, layer):
    story = Story().open().click("#show").request("GET", "/loans", [{"days": each} for each in days])
    assert in_app(diagnose(story.misses("#days", WRONG_TOTAL))).layer == layer


def test_a_control_is_disabled_by_the_data_of_the_service_that_is_asked_for_it(diagnose):
    served = call("desk", "GET /books/7", call("books", "GET /titles"), call("shelf", "GET /stock"))
    story = Story().open().request("GET", "/books/7", {"title": "Salt", "inStock": False}, served=served)
    analysis = diagnose(story.misses("#borrow", "element is not enabled"))
    assert first(analysis) == "shelf/backend/data" and "`inStock` is false" in in_app(analysis).explanation


def test_an_empty_reply_for_an_earlier_view_is_no_lead(diagnose):
    story = Story().open().click("#tips").request("GET", "/tips", {"tips": []}).click("#next").misses("#tips li")
    assert "`tips` is empty" in str(diagnose(story))
    for step, view in zip(story.steps, ("/", "/", "/tips", "/loans"), strict=True):
        step.page_url = ORIGIN + view
    assert "`tips` is empty" not in str(diagnose(story))


def test_a_custom_element_that_stays_empty_is_its_scripts_to_fill(diagnose):
    html = "<title>Loans</title><h1>Your loans</h1><loans-list></loans-list>"
    story = Story().open().click("a").open("/loans", reply=html).misses("loans-list .row", page=html)
    assert in_app(diagnose(story)).layer == "frontend"


def test_a_syntax_error_is_put_down_to_the_script_that_has_the_name(diagnose):
    story = Story().open()
    for team, code in (("books", "const KEY = 1; const KEY = 2"), ("loans", "start()")):
        story.request("GET", f"/{team}/app.js", code, resource_type="script", media_type="text/javascript")
    story.says("SyntaxError: Identifier 'KEY' has already been declared", uncaught=True).misses("#shelf")
    assert first(diagnose(story)) == "books/frontend/asset"


def test_what_many_sound_pages_do_leaves_the_blame_with_the_reply(diagnose):
    story = Story().open().click("#find")
    for _ in range(2):
        story.request("POST", "/books", {"found": 3}, request_body='{"q": "salt"}')
    story.click("#show").request("POST", "/seen", {"ok": True}, ms=80, wait=False)
    story.request("GET", "/loans?cursor=null", {"days": 18}, ms=100)
    assert first(diagnose(story.misses("#days", WRONG_TOTAL))) == "loans/backend/data"


def test_a_flag_that_is_false_when_all_is_well_disables_nothing(diagnose):
    story = Story().open().request("GET", "/books/7", {"outOfStock": False, "twoFactorEnabled": False})
    assert "is false" not in str(diagnose(story.misses("#borrow", "element is not enabled")))
