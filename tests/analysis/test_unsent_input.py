"""The page sends something other than what the user gave it."""

import json

import pytest

from tests.support.stories import Story, first, in_app


def sending(story, body, **request):
    story.click("#send").request("POST", "/loans", {"ok": True}, request_body=json.dumps(body), **request)
    return story.misses("#done", page="<h1>Loans</h1>")


def typing(text):
    return Story().open().step(f'Fill #voucher with "{text}"', "action", "#voucher")


def test_a_typed_text_that_is_sent_blank(diagnose):
    analysis = diagnose(sending(typing("SPRING"), {"voucher": ""}))
    assert (first(analysis), analysis.verdict) == ("loans/frontend/data", "cause_found")
    assert analysis.summary == 'The user gave “SPRING”, but POST /loans then sent `voucher` = "".'


@pytest.mark.parametrize("body", [{"voucher": "", "code": "spring"}, {"voucher": "5e1f"}, {"note": ""}])
def test_a_text_that_is_sent_elsewhere_or_encoded_was_not_lost(diagnose, body):
    assert "The user gave" not in in_app(diagnose(sending(typing("SPRING"), body))).explanation


def test_another_choice_explains_the_servers_error(diagnose):
    analysis = diagnose(sending(Story().open().click(".branch[value=north]"), {"branch": 7}, status=500))
    assert first(analysis) == "loans/frontend/data" and "`branch` = 7" in analysis.summary


@pytest.mark.parametrize(("then", "is_stale"), [("en", True), ("fr", False)])
def test_a_control_that_leaves_its_field_as_it_was(diagnose, then, is_stale):
    story = Story().open().request("GET", "/books?language=en", {"title": "Salt"})
    story.click("#language").request("GET", f"/books?language={then}", {"title": "Salt"})
    cause = in_app(diagnose(story.misses("#title", 'Expected: "Sel"\nReceived: "Salt"')))
    assert cause.layer == ("frontend" if is_stale else "backend")


def test_a_fresh_form_may_send_the_same_again(diagnose):
    story = Story().open().request("GET", "/books?language=en", {}).open().click("#language")
    assert "The user did" not in in_app(diagnose(sending(story, {"language": "en"}))).explanation


def test_one_click_that_sends_a_write_twice(diagnose):
    story = Story().open().click("#add")
    for count in (1, 2):
        story.request("POST", "/loans", {"count": count}, request_body='{"book": 7}')
    analysis = diagnose(story.misses("#count", 'Expected: "1"\nReceived: "2"'))
    assert first(analysis) == "loans/frontend/data" and "twice" in analysis.summary


def test_a_text_that_was_sent_and_is_not_in_the_reply(diagnose):
    story = typing("Worth a read").click("#send")
    story.request("POST", "/tips", {"tips": [{"text": "Bring your card"}]}, request_body='{"voucher": "Worth a read"}')
    story.misses("#tip", 'Expected: "Worth a read"\nError: element(s) not found', "<p>Bring your card</p>")
    assert first(diagnose(story)) == "tips/backend/data"


def test_input_that_the_test_took_back_is_not_missed(diagnose):
    changed = sending(Story().open().click(".branch[value=north]").click(".branch[value=south]"), {"branch": "south"})
    cleared = sending(typing("SPRING").click("#clear"), {"voucher": ""})
    assert all("The user gave" not in in_app(diagnose(story)).explanation for story in (changed, cleared))
