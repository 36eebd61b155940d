"""The test and the page were out of step: too early, waiting for the wrong thing, or held up by a dialog."""

import re

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.candidates.test_side.scene import Scene, end_of, named, place_of
from crosscause.analysis.chain import link
from crosscause.analysis.observed.exchange import MS, Exchange, split_url
from crosscause.analysis.page import Page
from crosscause.analysis.page.elements import CONTROLS
from crosscause.analysis.step import Locator, network_error
from crosscause.analysis.text.phrasing import duration, excerpt, listed, quoted

_QUESTION = re.compile(r"(?i)are you sure|confirm|do you (?:really )?want|unsaved|\?")


def _in_flight(call: Exchange, time_ns: int) -> bool:
    return call.start_ns <= time_ns and (call.end_ns > time_ns or call.request.state == "pending")


def before_hydration(scene: Scene) -> Candidate | None:
    """An action on server-drawn HTML, before the scripts that give it life had loaded."""
    document = scene.document
    if document is None or scene.writes or scene.step.subject not in ("element", "url"):
        return None
    scripts = [
        e
        for e in scene.run.exchanges
        if e.role == "script" and e.url.netloc == document.url.netloc and e.start_ns >= document.start_ns
    ]
    action = next(
        (step for step in scene.actions[-6:] if (step.time_ns or 0) > document.start_ns and step.selector), None
    )
    if (
        action is None
        or not all(script.status < 400 for script in scripts)
        or place_of(scene.url) != place_of(document.request.url)
    ):
        return None
    acted_ns = action.time_ns or 0
    late = [script for script in scripts if script.end_ns > end_of(action) - 50 * MS and script.start_ns < scene.end_ns]
    # Scripts that the action itself asked for start after a pause.
    under_way = len(late) >= 20 or any(script.start_ns < acted_ns < script.end_ns + 300 * MS for script in scripts)
    if not (late and under_way and (len(late) >= 3 or any(script.start_ns < acted_ns for script in late))):
        return None
    body = document.request.response_body
    if (
        body
        and len(body) > 300
        and Page.of_html(body).resolve(Locator(action.selector or "")) == []
        and not _text_in(body, action.selector or "")
    ):
        return None
    after = duration((max(script.end_ns for script in late) - acted_ns) / MS)
    return scene.candidate(
        "test_fault",
        f"The test acted before hydration: {named(action)} came while {len(late)} of the page's scripts were still "
        "loading, so it had no effect.",
        "Wait for a sign that the page is interactive before the first action, or retry it with `toPass`.",
        {"too_early"},
        link(f"The last script, {late[-1].label}, arrived {after} after that action began.", action.id, late[-1].id),
    )


def _text_in(html: str, selector: str) -> bool:
    text = Locator(selector).text
    return bool(text and text.matches(html))


def interrupted_write(scene: Scene) -> Candidate | None:
    opened_ns = (scene.opened and scene.opened.time_ns) or 0
    for call in scene.calls:
        error = network_error(call.request.failure)
        cut_off = (error and error.kind == "cancelled") or call.request.state == "pending"
        if (
            scene.opened
            and cut_off
            and call.is_write
            and not call.status
            and abs(opened_ns - call.start_ns) < 1000 * MS
            and scene.run.is_users_write(call)
        ):
            return scene.candidate(
                "test_fault",
                f"The test left the page while {call.label} was under way, which aborted it "
                f"({call.request.failure or 'no reply'}).",
                "Wait for the reply, or for the page's confirmation, before navigating.",
                {"too_early"},
                link(f"{named(scene.opened)} cut the request off.", scene.opened.id, call.id),
                exchange=call,
            )
    error = scene.step.network_error
    if error and error.kind == "cancelled" and not scene.step.timed_out:
        summary = f"The test's navigation was cut off by another, or led to a download: {quoted(scene.step.headline)}."
        return scene.candidate("test_fault", summary, "Wait for the page to settle before `goto`.", {"too_early"})
    return None


def no_wait(scene: Scene) -> Candidate | None:
    """A value that was read once, while the page was still changing."""
    read, page, step = scene.read, scene.page, scene.step
    at_once = read or (step.subject == "value" and (step.received or "").startswith("http") and step.record)
    if not (at_once and page):
        return None
    busy = [
        call
        for call in scene.since_last_move
        if _in_flight(call, at_once.time_ns or 0) and not call.is_stream and call.url.netloc in scene.incident.hosts
    ]
    later = scene.lacks_element and scene.locator and page.aria and not (page.tree.is_html) and page.find(scene.locator)
    just_moved = step.trigger and (at_once.time_ns or 0) - end_of(step.trigger) < 1000 * MS
    if not just_moved or not (busy or later or page.kind in ("loading", "blank") or page.loading is not None):
        return None
    if step.received and step.expected and read and read.method == "title" and not busy:
        return None
    state = f"{busy[0].label} was still under way" if busy else "the page was still loading"
    return scene.candidate(
        "test_fault",
        f"The test does not wait: {named(at_once)} read the page once, while {state}, and got "
        f"{quoted(step.received or '', 100)}.",
        f"Use an assertion that retries{scene.code_place}, such as `await expect(locator).toBeVisible()`.",
        {"too_early"},
        link(f"{named(at_once)} does not retry.", at_once.id, *(call.id for call in busy[:1])),
        *scene.page_text(160),
    )


def endless_wait(scene: Scene) -> Candidate | None:
    step, document = scene.step, scene.document
    if not step.timed_out:
        return None
    if step.method in ("waitForEvent", "waitForResponse", "waitForRequest"):
        awaited = step.record.value or "response"
        seen = listed(list(dict.fromkeys(call.label for call in scene.since_last_move))[-6:], 6) or "no request"
        summary = (
            f"The test waits for a {awaited} that never came{scene.code_place}: {named(step.record)} timed out, and "
            f"the page made {seen}."
        )
        remedy = "Start waiting before the action that causes it, and check that the action still does."
        return scene.candidate(
            "test_fault",
            summary,
            remedy,
            {"element_absent", *scene.circumstances},
            link(f"The test's code is `{excerpt(scene.code_line or step.record.title)}`.", step.record.id),
        )
    if (
        step.subject == "url"
        and not step.expected
        and "navigated to" not in step.error
        and scene.earlier_page
        and scene.earlier_page.url != scene.url
        and "URL" not in step.record.title + step.headline
    ):
        summary = f"The test waits for a navigation that had already happened: the page was at {excerpt(scene.url)}."
        return scene.candidate(
            "test_fault", summary, "Use `waitForURL` with the address.", {"wrong_wait", "telling_words"}
        )
    if not (step.method == "waitForLoadState" or step.subject == "navigation") or document is None:
        return None
    if not document.status:
        if any(call.status for call in scene.calls):
            return None
        summary = (
            f"{excerpt(document.url.netloc)} never answered: {document.label} timed out, so the test did not get to "
            "the app."
        )
        return scene.candidate(
            "setup_fault",
            summary,
            "Check that the app is ready, and reachable from this machine, before the tests start.",
            {"never_reached_app"},
            link(f"{document.label} got no reply.", document.id),
        )
    idle = "networkidle" in f"{step.record.title} {step.error}"
    since = [e for e in scene.run.exchanges if document.start_ns < e.start_ns <= scene.end_ns]
    busy = [e for e in since if _in_flight(e, scene.end_ns - 100 * MS) and e.status != 101] or since[-3:]
    elsewhere = all(e.url.netloc != document.url.netloc or e.is_stream or e.succeeded for e in busy)
    if (document.request.duration_ms or 0) > (step.record.duration_ms or 0) / 2 and step.subject == "navigation":
        return None  # The page itself was slow.
    holders = (
        listed(list(dict.fromkeys(excerpt(e.url.netloc + e.path, 80) for e in busy))) or "nothing that was recorded"
    )
    return scene.candidate(
        "test_fault",
        f"The page answered, but the test timed out waiting for `{'networkidle' if idle else 'load'}`, which was "
        f"held up by {holders}.",
        "Wait for the element that the test needs instead, with `waitUntil: 'domcontentloaded'`.",
        holding(wrong_wait=True, page_troubled=not elsewhere),
        link(f"{document.answer}.", document.id, *(e.id for e in busy[:3])),
    )


def out_of_time(scene: Scene) -> Candidate | None:
    """The whole test's limit ran out during a step that had hardly begun."""
    limit, own = scene.step.test_timeout_ms, scene.step.record
    longest = max(scene.before, key=lambda step: step.duration_ms or 0, default=None)
    sleeping = own.method == "waitForTimeout"
    if not limit or not (
        sleeping or (longest and own.duration_ms is not None and own.duration_ms < min(limit / 10, 3000))
    ):
        return None
    slept = sum(step.duration_ms or 0 for step in [*scene.before, own] if step.method == "waitForTimeout")
    spent = f"fixed waits (`waitForTimeout`) took {duration(slept)}"
    if longest and slept < limit / 4:
        spent = f"its longest step, {named(longest)}, took {duration(longest.duration_ms or 0)}"
    return scene.candidate(
        "test_fault",
        f"The test ran out of time (“Test timeout of {limit}ms exceeded”) during {named(own)}: {spent}.",
        "Replace fixed waits by assertions, split the test, or raise its timeout.",
        {"wrong_wait"},
        *([link(f"{named(longest)} took {duration(longest.duration_ms or 0)}.", longest.id)] if longest else []),
    )


def unanswered_dialog(scene: Scene) -> Candidate | None:
    for event in scene.journey.events:
        if (
            event.kind in ("alert", "confirm", "prompt")
            and not event.handled
            and scene.incident.start_ns <= (event.time_ns or 0) <= scene.end_ns
        ):
            wanted = scene.step.sought and scene.step.sought.casefold() in event.text.casefold()
            if event.kind != "alert" or wanted:
                return scene.candidate(
                    "test_fault",
                    f"The page opened a native {event.kind} dialog, {quoted(event.text)}, which the test does not "
                    "handle, so Playwright dismissed it.",
                    "Handle it before the action, with `page.once('dialog', dialog => dialog.accept())`.",
                    {"in_the_way", "telling_words"},
                )
    return None


def open_dialog(scene: Scene) -> Candidate | None:
    """A question that the last action raised on the page, and that is still open."""
    page = scene.page
    if not (page and scene.actions) or scene.writes:
        return None
    earlier = scene.earlier_page
    for notice in page.notices:
        buttons = [e.name for e in page.visible if e.role in CONTROLS and e.name in notice.text]
        if (
            _QUESTION.search(notice.text)
            and buttons
            and not (earlier and notice in earlier.notices)
            and (scene.lacks_element or scene.step.subject == "url")
            and not (
                scene.step.record.kind == "action"
                and notice.kind == "dialog"
                and scene.locator
                and scene.locator.role == "button"
            )
        ):
            return scene.candidate(
                "test_fault",
                f"The page asks {quoted(notice.text, 240)}, and the test does not answer.",
                f"Answer it after {named(scene.actions[-1])}, or remove what makes the page ask.",
                {"in_the_way", "telling_words"},
                scene.on_page(f"It offers {listed([quoted(name, 40) for name in buttons])}."),
            )
    return None


def other_tab(scene: Scene) -> Candidate | None:
    for event in scene.journey.events:
        elsewhere = split_url(event.text)[:3] != split_url(scene.url)[:3] and scene.step.record.page_url == (
            scene.step.trigger and scene.step.trigger.page_url
        )
        if (
            event.kind == "popup"
            and elsewhere
            and scene.step.subject in ("element", "url", "title")
            and scene.incident.start_ns <= (event.time_ns or 0) <= scene.end_ns
        ):
            return scene.candidate(
                "test_fault",
                f"The last action opened {excerpt(event.text) or 'a page'} in a new tab, but the test goes on "
                f"looking at {scene.where}.",
                "Take the new tab from `page.waitForEvent('popup')`, and go on there.",
                {"wrong_page"},
            )
    return None
