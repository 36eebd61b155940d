"""The app, or the browser, turned down what the test sent. Or the test answered for the app."""

import re

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.candidates.test_side.address import SIGN_IN, is_on_sign_in, tried_to_sign_in
from crosscause.analysis.candidates.test_side.scene import Scene, named, reply_of
from crosscause.analysis.chain import Link, link
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.page import Element
from crosscause.analysis.page.elements import FIELDS
from crosscause.analysis.page.page import BAD_NEWS
from crosscause.analysis.step import Locator
from crosscause.analysis.text.phrasing import excerpt, listed, quoted

_CREDENTIALS = re.compile(
    r"(?i)credential|credencia|passw|contraseña|senha|mot de passe|user.{0,20}(?:not (?:found|exist)|locked|disabled)"
    r"|(?:invalid|incorrect|wrong|unknown) (?:e-?mail|user|login|account)|account.{0,20}(?:locked|not)"
    r"|not (?:confirmed|verified)"
)
_LEFTOVER = re.compile(
    r"(?i)already (?!have an)\w+|duplicate|is taken|must be unique|unique constraint|\bin use\b|limit.{0,30}reached"
    r"|j[aá] (?:existe|cadastrad|est[aá])|ya (?:existe|est[aá])|existe déjà|bereits|已存在|уже существует"
)
_INVALID = re.compile(
    r"(?i)required|must (?:be|not|have|contain)|at least|please (?:enter|select|fill|provide)|not a valid"
    r"|is (?:invalid|not valid)|do(?:es)? not match|obrigat|obligat"
)
_RATE_LIMIT = re.compile(r"(?i)too many (?:requests|attempts|login|failed)|rate.?limit|throttl")
_LEFTOVER_REMEDY = "Give each test data of its own, or remove what earlier runs left."
_REFUSING = (400, 401, 402, 403, 404, 405, 409, 410, 412, 415, 422, 423, 429)


def _cited(call: Exchange) -> Link:
    return link(f"{reply_of(call, 400)}.", call.id)


def _expects_refusal(scene: Scene) -> bool:
    """A test of bad input is meant to be refused."""
    wanted = f"{scene.step.expected or ''} {scene.locator.source if scene.locator else ''}"
    return not scene.step.negated and bool(BAD_NEWS.search(wanted) or re.search(r"(?i)error|alert|^4\d\d ", wanted))


def _new_notices(scene: Scene) -> list[str]:
    usual = scene.incident.usual_page
    return [text for text in scene.page.errors if not (usual and text in usual.errors)] if scene.page else []


def refused_sign_in(scene: Scene) -> Candidate | None:
    attempts = [call for call in scene.calls if call.is_write and re.search(rf"{SIGN_IN.pattern}|/token$", call.path)]
    last = attempts[-1] if attempts else None
    refused = (
        last
        if last
        and last.status in (400, 401, 403, 404, 422, 423)
        and (last.status != 404 or _CREDENTIALS.search(reply_of(last)))
        else None
    )
    stuck = (is_on_sign_in(scene) or scene.page is None) and not (last and (last.status >= 500 or not last.status))
    notice = next(
        (
            text
            for text in _new_notices(scene)
            if _CREDENTIALS.search(text) and not _INVALID.search(text.replace("not match", ""))
        ),
        None,
    )
    if _expects_refusal(scene) or not (
        (refused and (stuck or refused.request.sent_by == "test" or notice))
        or (notice and stuck and tried_to_sign_in(scene))
    ):
        return None
    said = f"the page says {quoted(notice)}" if notice else reply_of(refused) if refused else ""
    return scene.candidate(
        "setup_fault",
        f"The app refused the test's credentials: {said}.",
        "Check that the test's account exists in this environment, and that its password is the one configured.",
        holding(
            refused_input=True,
            telling_words=notice or _CREDENTIALS.search(said),
            sent_by_test=refused and refused.request.sent_by == "test",
        ),
        *([_cited(refused)] if refused else []),
        exchange=refused or last,
    )


def refused_request(scene: Scene) -> Candidate | None:
    step = scene.step
    own = [call for call in scene.calls if call.request.sent_by == "test"]
    if step.subject in ("value", "request", "code") and own:
        stated = [call for call in own if str(call.status) == step.received]
        suspects = stated[-1:] or own[-3:]
    else:
        # Data that a fixture failed to create is missed only later.
        suspects = [call for call in own if call.request.method == "POST" and call.status != 409]
        suspects += [
            call
            for call in scene.since_last_move
            if call.status == 429 or (call.is_write and scene.run.is_users_write(call))
        ]
        suspects = [
            call for call in suspects if call.url.netloc in scene.incident.hosts and not _expects_refusal(scene)
        ]
    call = next(
        (call for call in reversed(suspects) if call.status in _REFUSING and call.request.answered_by != "test"), None
    )
    usual = call and scene.incident.counterpart(call)
    if call is None or (usual and usual.status == call.status):
        return None
    said, by_test = reply_of(call), call.request.sent_by == "test"
    troubled = any(other.status >= 500 for other in own)
    features = holding(refused_input=True, sent_by_test=by_test, page_troubled=troubled)
    notices = [scene.on_page(f"The page says {quoted(text, 300)}.") for text in _new_notices(scene)[:1]]
    if call.status == 429:
        summary, remedy = (
            f"The tests ran into a rate limit: {said}.",
            "Sign in once and share the session, slow the tests down, or lift the limit for them.",
        )
        return scene.candidate("setup_fault", summary, remedy, features, *notices, exchange=call)
    if _LEFTOVER.search(f"{said} {' '.join(_new_notices(scene))}"):
        summary, remedy = f"Data left by another test or run is in the way: {said}.", _LEFTOVER_REMEDY
        features.add("telling_words")
    elif by_test:
        wanted = (
            f", where the test expects {step.expected}" if step.received == str(call.status) and step.expected else ""
        )
        summary = f"The app refused the test's own request: {said}{wanted}."
        remedy = f"Correct what the test sends to {call.label}, or the state that it counts on."
    elif call.status in (400, 422) and _INVALID.search(said) and notices:
        summary, remedy = f"The app refused what the test entered: {said}.", "Make the test's input meet this rule."
    else:
        return None
    sent = [link(f"It sent {quoted(call.request.request_body, 200)}.", call.id)] if call.request.request_body else []
    return scene.candidate("test_fault", summary, remedy, features, *notices, *sent, _cited(call), exchange=call)


def refused_on_page(scene: Scene) -> Candidate | None:
    """A form that came back with a complaint."""
    notices = _new_notices(scene) if (scene.actions or not scene.before) and not _expects_refusal(scene) else []
    if any(call.status >= 500 for call in scene.since_last_move):
        return None
    write = next((call for call in scene.since_last_move if call.is_write), None)
    for notice in notices:
        if _RATE_LIMIT.search(notice):
            summary = f"The tests ran into a rate limit: the page says {quoted(notice, 240)}."
            return scene.candidate(
                "setup_fault",
                summary,
                "Slow the tests down, or lift the limit for them.",
                {"refused_input", "telling_words"},
                exchange=write,
            )
        if _LEFTOVER.search(notice):
            summary = f"Data left by another test or run is in the way: the page says {quoted(notice, 240)}."
            return scene.candidate(
                "test_fault", summary, _LEFTOVER_REMEDY, {"refused_input", "telling_words"}, exchange=write
            )
    if invalid := [quoted(notice, 120) for notice in notices if _INVALID.search(notice)]:
        summary = f"The form refused what the test entered: {listed(invalid)}."
        return scene.candidate(
            "test_fault",
            summary,
            "Fill in the form as it now asks.",
            holding(refused_input=True, telling_words=not (write and write.status >= 400)),
            exchange=write,
        )
    return None


def refused_by_browser(scene: Scene) -> Candidate | None:
    """The browser's own validation stops a form without a trace on the page."""
    page, last = scene.page, scene.actions[-1] if scene.actions else None
    if not (page and page.html and last and last.selector) or scene.writes:
        return None
    button = page.find(Locator(last.selector))
    if not (button and (last.method == "press" or (button.role == "button" and button.get("type") in ("", "submit")))):
        return None
    form = next((element for element in button.ancestors if element.tag == "form"), None)
    if form is None or form.node.get("novalidate") is not None or (scene.earlier_page or page).url != scene.url:
        return None
    for field in (element for element in page.html.elements if element.role in FIELDS and form in element.ancestors):
        if problem := _invalidity(field):
            return scene.candidate(
                "test_fault",
                f"The browser's own validation stopped the form, so no request was sent: "
                f"the field {quoted(field.name or field.get('name'), 60)} {problem}.",
                "Give the field a valid value, or assert on its `validationMessage`.",
                {"refused_input", "telling_words"},
                link(f"Nothing was sent after {named(last)}.", last.id),
            )
    return None


def _invalidity(field: Element) -> str | None:
    if field.tag not in ("input", "textarea") or field.disabled or field.get("type") in ("radio", "password"):
        return None
    value = field.get("checked" if field.role == "checkbox" else "value")
    if field.node.get("required") is not None and not value:
        return "is required and empty"
    if field.get("type") == "email" and value and not re.fullmatch(r"[^@\s]+@[^@\s]+|.*\*.*", value):
        return f'has type="email" and holds {quoted(value, 60)}'
    return None


def own_mock(scene: Scene) -> Candidate | None:
    start = (scene.opened and scene.opened.time_ns) or 0
    mocked = [e for e in scene.run.exchanges if e.request.answered_by == "test" and start <= e.start_ns <= scene.end_ns]
    recent = [
        call for call in mocked if call.start_ns >= scene.incident.start_ns and (call.status or call.role == "api")
    ]
    if not recent or scene.step.subject not in ("element", "url"):
        return None
    usual = {call: scene.incident.counterpart(call) for call in recent}
    changed = [
        call
        for call, other in usual.items()
        if other and (other.status, other.request.response_body) != (call.status, call.request.response_body)
    ]
    failing = [call for call in recent if not call.succeeded and not _expects_refusal(scene)]
    crashed = any(
        message.uncaught and (message.time_ns or 0) >= recent[0].start_ns for message in scene.run.evidence.console
    )
    if not (
        changed or failing or crashed or "page_troubled" in scene.circumstances or (scene.page and scene.page.loading)
    ):
        return None
    call = (changed or failing or recent)[-1]
    answer = reply_of(call, 160) if call.status else f"{call.label} was aborted"
    return scene.candidate(
        "test_fault",
        f"The page did not get on with the test's own mock: {answer}.",
        f"Make the mock of {excerpt(call.path)} answer as the real service does.",
        {"own_mock"},
        link(
            f"The test itself answered {listed(list(dict.fromkeys(call.label for call in recent)), 6)}.",
            *(call.id for call in recent[:6]),
        ),
        *scene.page_text(),
        exchange=call,
    )
