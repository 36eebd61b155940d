"""Server-rendered forms and fragments, and work that a write leaves for later."""

import pytest

from tests.support.stories import Story, call, first, in_app

PAGE = {"resource_type": "document", "media_type": "text/html"}


def submitting(path, to, cookie=None):
    headers = [("Location", to), *([("Set-Cookie", cookie)] if cookie else [])]
    return Story().open().click("#send").request("POST", path, status=302, response_headers=headers, **PAGE)


@pytest.mark.parametrize(("path", "expected"), [("/loans/new", "loans/backend/data"), ("/login", "login/backend/auth")])
def test_a_form_that_came_back(diagnose, path, expected):
    story = Story().open().click("#send").request("POST", path, **PAGE)
    analysis = diagnose(story.misses("#done", page='<ul class="errorlist"><li>That will not do.</li></ul>'))
    assert first(analysis) == expected
    assert "That will not do." in in_app(analysis).explanation


def test_a_refused_sign_in_is_not_a_missing_cookie(diagnose):
    story = Story().open().click("#send").request("POST", "/login", **PAGE).misses("#done")
    cause = diagnose(story, submitting("/login", "/", "who=a").sees("#done")).causes[0]
    assert (cause.type, cause.where) == ("auth", "POST /login")


def test_a_record_that_was_not_kept(diagnose):
    story = submitting("/loans/new", "/loans/8").request("GET", "/loans/8", status=404, **PAGE)
    assert first(diagnose(story.misses("#done"))) == "loans/backend/data"


def test_another_id_in_a_redirect_and_a_lost_header_are_no_faults(diagnose):
    carried = {"request_headers": [("Cookie", "who=a")], **PAGE}
    healthy = submitting("/loans/new", "/loans/7", "who=a; Path=/").request("GET", "/loans/7", **carried)
    story = submitting("/loans/new", "/loans/8").request("GET", "/loans/8", **carried)
    analysis = diagnose(story.misses("#done"), healthy.sees("#done"))
    assert analysis.verdict == "insufficient_evidence"
    assert "backend" not in [lead.layer for lead in (*analysis.causes, *analysis.alternatives)]


@pytest.mark.parametrize(("journey", "compared"), [(True, True), (True, False), (False, True)])
def test_a_fragment_with_other_words(diagnose, journey, compared):
    def asking(state):
        return Story().open().click("#check").request("GET", "/loans/state", f"<b>{state}</b>", media_type="text/html")

    story = asking("Overdue").misses("#state", 'Expected: "Renewed"\nReceived: "Overdue"')
    healthy = asking("Renewed").sees("#state") if compared else None
    assert first(diagnose(story, healthy, journey)) == "loans/backend/data"


def ordering(*jobs):
    queued = call("desk", "copies publish", *jobs, kind="producer", ms=1)
    return Story().open().click("#order").request("POST", "/orders", {"ok": True}, served=call("desk", "order", queued))


def polling(story, state="waiting"):
    for _ in range(3):
        story.request("GET", "/orders/state", {"state": state})
    return story


def printing(ms):
    return call("press", "copies process", kind="consumer", ms=ms)


def test_a_job_that_outlasts_the_test(diagnose):
    assert first(diagnose(polling(ordering(printing(9000))).misses("#ready"))) == "press/backend/latency"


def test_a_job_that_waits_in_its_queue(diagnose):
    story = ordering(call("desk", "batch", kind="internal", ms=9000), printing(5))
    assert first(diagnose(polling(story).misses("#ready"))) == "press/backend/latency"


def test_a_job_that_fails(diagnose):
    story = ordering(call("press", "copies process", kind="consumer", error="out of ink"))
    assert first(diagnose(polling(story).misses("#ready"))) == "press/backend/availability"


def test_a_job_that_nobody_takes(diagnose):
    healthy = polling(ordering(printing(5)), "ready").sees("#ready")
    assert first(diagnose(polling(ordering()).misses("#ready"), healthy)) == "press/backend/availability"


def test_a_workers_error_explains_the_state_that_never_changed(diagnose):
    story = polling(ordering().log("press", "Error: out of ink", "error")).misses("#ready")
    assert first(diagnose(story)) == "press/backend/availability"


def test_a_har_that_ends_in_another_state_is_not_healthy(diagnose):
    healthy = polling(ordering()).request("GET", "/orders/state", {"state": "ready"})
    assert diagnose(polling(ordering()), healthy, journey=False).causes[0].where == "GET /orders/state"
