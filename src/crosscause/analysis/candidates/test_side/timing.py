"""The test and the page were out of step: too early, waiting for the wrong thing, or held up by a dialog."""

import re

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene
from crosscause.analysis.chain import link
from crosscause.analysis.observed.exchange import MS, Exchange, place_of
from crosscause.analysis.page import Page
from crosscause.analysis.page.elements import CONTROLS
from crosscause.analysis.step import Locator
from crosscause.analysis.step.locator import Text
from crosscause.analysis.text.phrasing import duration, listed, named, quoted
from crosscause.cases import records
from crosscause.clipping import clip

_QUESTION = re.compile(r"(?i)are you sure|confirm|do you (?:really )?want|unsaved|\?")
_MATCHERS = {"count": "toHaveCount", "isVisible": "toBeVisible", "textContent": "toHaveText", "innerText": "toHaveText"}
_MANY_SCRIPTS = 20
_SHORTEST_WAIT_MS = 250


def _in_flight(call: Exchange, time_ns: int) -> bool:
    return call.start_ns <= time_ns and (call.end_ns > time_ns or call.request.state == "pending")


def before_hydration(scene: Scene) -> Candidate | None:
    """An action on server-drawn HTML, before the scripts that give it life had loaded."""
    document = scene.document
    if not document or scene.writes or place_of(scene.url) != place_of(document.request.url):
        return None
    action = next((step for step in scene.actions[-6:] if (step.time_ns or 0) > document.start_ns), None)
    since = (e for e in scene.run.exchanges if document.start_ns <= e.start_ns < scene.incident.end_ns)
    scripts = [each for each in since if each.role == "script" and each.url.netloc == document.url.netloc]
    # No wait would have helped with a script that was refused, or that is no script.
    is_broken = any(script.status >= 400 or script.media_type in ("text/plain", "text/html") for script in scripts)
    if not (action and action.time_ns) or is_broken:
        return None
    late = [script for script in scripts if script.end_ns > records.end_ns(action) - 50 * MS]
    # Scripts that the action itself asked for start after a pause.
    unbroken = any(script.start_ns < action.time_ns < script.end_ns + 300 * MS for script in scripts)
    if not (late and (late[0].start_ns < action.time_ns or len(late) >= (3 if unbroken else _MANY_SCRIPTS))):
        return None
    body, locator = document.request.response_body or "", Locator(action.selector or "body")
    in_html = Page.of_html(body).resolve(locator) != [] or (locator.text and locator.text.matches(body))
    if body and not in_html:
        return None  # A script drew the element, so it was running.
    near = scene.nearest
    if near and near.difference in ("text", "spelling") and near.likeness >= 0.5 and action.method == "fill":
        return None
    early = f"{named(action)} came while {len(late)} of the page's scripts were still loading"
    remedy = "Wait for a sign that the page is interactive before the first action, or retry it with `toPass`."
    last = max(late, key=lambda script: script.end_ns)
    arrival = f"The last script, {last.label}, arrived {duration((last.end_ns - action.time_ns) / MS)} later."
    summary = f"The test acted before hydration: {early}, so it had no effect."
    return scene.test_fault("explained", summary, remedy, link(arrival, action.id, last.id))


def interrupted(scene: Scene) -> Candidate | None:
    """The test left or closed a page too soon, or its navigation was cut off."""
    opened, error = scene.opened, scene.step.network_error
    if error and error.kind == "cancelled" and not scene.step.timed_out:
        summary = f"The test's navigation was cut off by another, or led to a download: {quoted(scene.step.headline)}."
        return scene.test_fault("explained", summary, "Wait for the page to settle before `goto`.")
    if (
        scene.before
        and scene.before[-1].method == "close"
        and scene.step.received == "undefined"
        and scene.step.subject != "value"
    ):
        summary = f"The test closes a page and then looks at it{scene.at}."
        return scene.test_fault("explained", summary, "Call `close()` after the last check.")
    for call in scene.calls:
        is_needed = scene.is_own(call) or call.is_sign_in
        cut_off = not call.status and call.failure_kind in (None, "cancelled") and is_needed
        left_at_once = opened and abs((opened.time_ns or 0) - call.start_ns) < 1000 * MS
        asked_since = any((action.time_ns or 0) <= call.start_ns for action in scene.actions)
        if cut_off and left_at_once and not asked_since and scene.run.is_users_write(call):
            summary = f"The test left the page while {call.label} was under way, which aborted it."
            remedy = "Wait for the reply, or for the page's confirmation, before navigating."
            return scene.test_fault("explained", summary, remedy, scene.cite(call), call=call)
    return None


def not_awaited(scene: Scene) -> Candidate | None:
    """An action was still under way when the test judged its result, or ended."""
    step = scene.step
    earlier = (each for each in scene.run.steps[: step.number - 1] if each.kind == "action" and each.actor == "page")
    running = next((each for each in earlier if each.duration_ms is None or ": Test ended" in (each.error or "")), None)
    is_parallel = "Promise." in (scene.journey.source or "")
    if not running or is_parallel or not (step.subject == "value" or step.error.endswith("Test ended.")):
        return None
    summary = f"The test does not `await` {named(running)}: it had not finished when {named(step.record)} ran."
    return scene.test_fault("explained", summary, "Await each call. `forEach` does not wait for an `async` function.")


def no_wait(scene: Scene) -> Candidate | None:
    """A value that was read once, while the page was still changing."""
    page, step = scene.page, scene.step
    reads_address = step.subject == "value" and (step.received or "").startswith("http")
    read = scene.read or (step.record if reads_address else None)
    # Loading seldom changes an attribute of an element that is already there.
    is_static = page and read and read.method == "getAttribute" and not step.action and page.find(scene.locator)
    if scene.incident.collected or is_static:
        return None
    if not (read and page and step.trigger) or (read.time_ns or 0) - records.end_ns(step.trigger) > 2000 * MS:
        return None
    calls = (call for call in scene.calls if scene.is_own(call) and not call.is_stream)
    busy = next((call for call in calls if _in_flight(call, read.time_ns or 0)), None)
    came_later = scene.lacks_element and not page.tree.is_html and page.find(scene.locator)
    is_loading = (page.kind == "blank" and not scene.has_thrown) or page.loading is not None
    if not (busy or came_later or (read.method != "title" and is_loading)):
        return None
    state = f"{busy.label} was still under way" if busy else "the page was still loading"
    summary = f"The test does not wait: {named(read)} ran once, while {state}, and got {quoted(step.received or '')}."
    matcher = "toHaveURL" if reads_address else _MATCHERS.get(read.method or "", "expect.poll")
    remedy = f"Use an assertion that retries{scene.at}, such as `{matcher}`."
    grounds: Grounds = "plausible" if read.method == "evaluate" else "explained"
    return scene.test_fault(grounds, summary, remedy, scene.page_text(160), call=busy)


def looks_too_late(scene: Scene) -> Candidate | None:
    """The element came after the last action, and went while the test slept."""
    pause = scene.before[-1] if scene.before and scene.before[-1].method == "waitForTimeout" else None
    pages = scene.incident.pages_since if pause and scene.lacks_element else []
    page = next((page for page in pages if (found := page.find(scene.locator)) and not found.hidden), None)
    if not (pause and page) or (scene.earlier_page and scene.earlier_page.find(scene.locator)):
        return None
    slept = duration(pause.duration_ms or 0)
    summary = f"The test looks too late: {scene.locator_code} was there, and went during a `waitForTimeout` of {slept}."
    return scene.test_fault(
        "stated", summary, f"Remove the fixed wait{scene.at}.", link("It was on the page.", page.id)
    )


def timed_pause(scene: Scene) -> Candidate | None:
    """The time that the test measured would be within its limit, but for its own sleep."""
    limit, measured = scene.step.overrun or (0, 0)
    pauses = (step.duration_ms or 0 for step in scene.before if step.method == "waitForTimeout")
    if not (slept := next((ms for ms in pauses if 0.9 * limit < ms <= measured < ms + limit), 0)):
        return None
    summary = f"The test times its own `waitForTimeout`: it is {duration(slept)} of the {duration(measured)} measured."
    return scene.test_fault("explained", summary, f"Take the fixed wait out of what is timed{scene.at}.")


def short_wait(scene: Scene) -> Candidate | None:
    limit = re.search(r"(?i)\btimeout:? +(\d{1,9})ms", scene.step.error)
    is_retried = any("toPass" in name for name in scene.step.record.within)
    if not limit or not 0 < int(limit[1]) < _SHORTEST_WAIT_MS or is_retried:
        return None
    summary = f"The test allows only {limit[1]}ms for {named(scene.step.record)}."
    return scene.test_fault("plausible", summary, f"Raise the timeout{scene.at}.", scene.page_text())


def missed_event(scene: Scene) -> Candidate | None:
    step, earlier = scene.step, scene.earlier_page
    if not step.timed_out:
        return None
    if step.method in ("waitForEvent", "waitForResponse", "waitForRequest"):
        pattern = next(iter(re.findall(r'waiting for (?:response|request) "(.*)"', step.error)), "")
        glob = Text(pattern, is_pattern=True)
        came = next((call for call in reversed(scene.calls) if pattern and glob.matches(call.request.url)), None)
        if came and came.status and came.end_ns <= (step.record.time_ns or 0):
            summary = f"The test starts to wait for {quoted(pattern)} after it has come: {came.answer} earlier."
            return scene.test_fault("stated", summary, "Start waiting before the action.")
        event = next(iter(re.findall(r'waiting for event "(\w+)"', step.error)), step.record.value or "response")
        if any(
            each.kind == event and (each.time_ns or 0) < (step.record.time_ns or 0) for each in scene.incident.events
        ):
            summary = f"The test starts to wait for a {event} after it has come{scene.at}."
            return scene.test_fault("stated", summary, "Start waiting before the action.")
        awaited = f"{event}{pattern and ' to '}{clip(pattern)}"
        summary = f"The test waits for a {awaited} that never came{scene.at}."
        remedy = "Check that the test's last action still causes it, and that the wait begins before that action."
        return scene.test_fault("unexplained", summary, remedy, scene.page_text())
    has_moved = earlier and earlier.url != scene.url
    if "waitForNavigation" in step.headline and "navigated to" not in step.error and has_moved:
        summary = f"The test waits for a navigation that had already happened: the page was at {clip(scene.url)}."
        return scene.test_fault("stated", summary, "Use `waitForURL` with the address.")
    return None


def endless_load(scene: Scene) -> Candidate | None:
    """The page came, but the test waits for everything that it loads."""
    step, document, end_ns = scene.step, scene.document, scene.incident.end_ns
    waits = step.timed_out and (step.method == "waitForLoadState" or step.subject == "navigation")
    if not (waits and document and document.succeeded) or document.end_ns > (end_ns + (step.record.time_ns or 0)) / 2:
        return None
    idle = re.search(r'networkidle|"load" event fired', f"{step.record.title} {step.error} {scene.step.code}")
    since = [each for each in scene.run.exchanges if document.start_ns < each.start_ns <= end_ns]
    busy = [each for each in since if _in_flight(each, end_ns - 100 * MS) and each.status != 101] or since[-3:]
    holders = listed(clip(each.url.netloc + each.path, 80) for each in busy) or "something that was not recorded"
    summary = f"The page came, but the test's wait for `{'networkidle' if idle else 'load'}` was held up by {holders}."
    remedy = "Wait for the element that the test needs instead, with `waitUntil: 'domcontentloaded'`."
    if any(scene.is_own(each) and not each.is_stream and not each.succeeded for each in busy):
        return None  # The app's own request hangs.
    cited = link(f"{document.answer}.", document.id, *(each.id for each in busy[:3]))
    return scene.test_fault("explained", summary, remedy, cited)


def out_of_time(scene: Scene) -> Candidate | None:
    """The whole test's limit ran out during a step that had hardly begun."""
    limit, own = scene.step.test_timeout_ms, scene.step.record
    longest = max([*scene.before, own], key=lambda step: step.duration_ms or 0)
    had_begun = own.actor != "code" if own.duration_ms is None else own.duration_ms > min((limit or 0) / 10, 3000)
    opening = next((step for step in scene.before if step.kind == "navigate"), None)
    is_start = longest.method == "newPage" or (longest is opening and not scene.run.has_backend)
    is_slow_start = is_start and (longest.duration_ms or 0) > (limit or 0) / 2
    if not limit or (had_begun and own.method != "waitForTimeout" and not (is_slow_start and not scene.lacks_element)):
        return None
    slept = sum(step.duration_ms or 0 for step in [*scene.before, own] if step.method == "waitForTimeout")
    slowest = f"its longest step, {named(longest)}, took {duration(longest.duration_ms or 0)}"
    spent = f"fixed waits (`waitForTimeout`) took {duration(slept)}" if slept > limit / 4 else slowest
    if own.actor == "code" and scene.before and sum(step.duration_ms or 0 for step in scene.before) < limit / 2:
        spent = f"its own code waited after {named(scene.before[-1])}, and made no further call"
    during = f" during {named(own)}" * (own.actor != "code")
    summary = f"The test ran out of time ({quoted(scene.step.timeout_message)}){during}: {spent}."
    remedy = "Replace fixed waits by assertions, split the test, or raise its timeout."
    grounds: Grounds = "stated" if slept > limit / 4 else "plausible"
    if is_slow_start:
        remedy = "Find out why the first page is so slow on this machine."
        return scene.setup_fault("explained", summary, remedy, call=scene.document)
    return scene.test_fault(grounds, summary, remedy, link(f"Of its time, {slowest}.", longest.id), scene.page_text())


def native_dialog(scene: Scene) -> Candidate | None:
    for event in scene.incident.events:
        is_sought = (scene.step.sought or "\0").casefold() in event.text.casefold() or scene.incident.expects_refusal
        if not event.handled and (event.kind in ("confirm", "prompt") or (event.kind == "alert" and is_sought)):
            # A listener that does not answer keeps it open, and the click with it.
            fate = "it blocked the page" if "performing click" in scene.step.error else "it was dismissed"
            summary = f"The test does not handle the {event.kind} dialog {quoted(event.text)}, so {fate}."
            remedy = "Handle it before the action, with `page.once('dialog', dialog => dialog.accept())`."
            return scene.test_fault("stated", summary, remedy + " Check its text with `dialog.message()`." * is_sought)
    return None


def open_question(scene: Scene) -> Candidate | None:
    """A question that the last action raised on the page. A test that clicks a button next may be answering it."""
    page, earlier = scene.page, scene.earlier_page
    is_sought = scene.locator and scene.locator.role in ("dialog", "alertdialog") and not scene.step.negated
    if not (page and earlier) or scene.writes or scene.step.record.kind == "action" or is_sought:
        return None
    dialogs = [notice.text for notice in page.notices if notice not in earlier.notices]
    response = scene.incident.response
    has_buttons = any(element.role == "button" and element.name in response for element in page.visible)
    for text in (*dialogs, " ".join(response) * has_buttons):
        buttons = [quoted(e.name, 40) for e in page.visible if e.role in CONTROLS and e.name in text]
        if buttons and _QUESTION.search(text):
            summary = f"The page asks {quoted(text, 240)}, and the test does not answer."
            remedy = f"Answer it after {named(scene.actions[-1])}, or remove what makes the page ask."
            return scene.test_fault("stated", summary, remedy, scene.on_page(f"It offers {listed(buttons)}."))
    return None
