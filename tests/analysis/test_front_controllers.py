"""Apps that serve everything from one path, and choose the handler by a field."""

import pytest

from crosscause.analysis.observed.exchange import Exchange
from crosscause.cases.records import Request
from tests.support.stories import Story

FORM = [("Content-Type", "application/x-www-form-urlencoded")]
PAGE = {"resource_type": "document", "media_type": "text/html"}


@pytest.mark.parametrize(
    ("url", "body", "label"),
    [
        ("/?controller=loan&action=renew&loan=7&token=a1", None, "POST /?controller=loan&action=renew"),
        ("/ajax.php", "action=heartbeat&nonce=4", "POST /ajax.php?action=heartbeat"),
        ("/books?page=2&sort=title", None, "POST /books"),
    ],
)
def test_a_call_is_named_by_the_fields_that_route_it(url, body, label):
    assert Exchange(Request(method="POST", url=url, request_body=body, request_headers=FORM)).label == label


def searching(query):
    return Story().open().click("#go").request("GET", f"/?action=search&{query}", {"ok": 1})


def test_a_field_that_the_page_sends_under_another_name(diagnose):
    analysis = diagnose(searching("words=tea").misses("#hit"), searching("q=tea").sees("#hit"))
    assert analysis.causes[0].layer == "frontend"
    assert "has `words` where the passing run has `q`" in analysis.summary


def test_what_the_test_typed_is_no_difference(diagnose):
    analysis = diagnose(searching("q=tea").misses("#hit"), searching("q=mint").sees("#hit"))
    assert all("What the page sent" not in lead.explanation for lead in (*analysis.causes, *analysis.alternatives))


def signing_in(logged):
    story = Story().open().step("Fill password", "action", "#password").click("#login")
    story.request("POST", "/?action=login", status=401, **PAGE).log("desk", logged, "error")
    return story.misses("#inbox", page="<h1>Sign in</h1><input><input type=password>")


def test_the_log_tells_a_wrong_password_from_a_directory_that_is_down(diagnose):
    refused = diagnose(signing_in("Login failed for ada"))
    assert refused.verdict == "setup_fault"
    assert "Login failed for ada" in " ".join(link.text for link in refused.chain)
    assert diagnose(signing_in("Login failed for ada: Connection refused")).verdict == "cause_found"


def test_an_error_that_every_request_logs_is_not_the_one_to_quote(diagnose):
    story = Story().log("desk", "Could not load the plugin that prints labels (GET /?action=list)", "error")
    story.now += 3000
    story.open().click("#save").request("POST", "/?action=save", status=500)
    story.log("desk", "Could not load the plugin that prints labels (POST /?action=save)", "error")
    story.log("desk", "table loans has no column named due", "error")
    assert "no column named due" in diagnose(story.misses("#saved")).summary
