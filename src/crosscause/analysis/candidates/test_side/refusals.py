"""The app or the browser turned down what the test sent, or the test answered for the app."""

import re

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.address import is_on_sign_in, tried_to_sign_in
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene, reply_of
from crosscause.analysis.chain import link
from crosscause.analysis.incident import OUTAGE
from crosscause.analysis.observations import reports_failure
from crosscause.analysis.observed.exchange import SIGN_IN, Exchange
from crosscause.analysis.observed.log_entry import headline
from crosscause.analysis.origin.log_search import complaints_about
from crosscause.analysis.origin.logs import logged
from crosscause.analysis.page import Element
from crosscause.analysis.page.page import BAD_NEWS, PASSWORD
from crosscause.analysis.step import Locator
from crosscause.analysis.text.phrasing import listed, quoted
from crosscause.clipping import clip

_CREDENTIALS = re.compile(
    r"(?i)credential|credencia|passw|contraseña|senha|mot de passe|not (?:confirmed|verified|registered)|locked"
    r"|(?:user|account).{0,20}(?:not|disabled)|(?:invalid|incorrect|wrong|unknown) (?:e-?mail|user|login|account)"
    r"|failed to authenticate|authentication failed"
)
_LEFTOVER = re.compile(
    r"(?i)already (?!have an)\w+|duplicate|is taken|must be unique|unique constraint|\bin use\b|limit.{0,30}reached"
    r"|j[aá] (?:existe|cadastrad|est[aá])|ya (?:existe|est[aá])|existe déjà|bereits|已存在|уже существует"
)
_INVALID = re.compile(
    r"(?i)required|must (?:be|not|have|contain)|at least|please (?:enter(?! a correct)|select|fill|provide|type)"
    r"|^(?:provide|enter|select|choose) |not a valid|is (?:invalid|not valid)|passwords do(?:n.t| not) match|obrigat"
    r"|obligat|can(?:not|.t) be (?:blank|empty)|is too short"
)
_RATE_LIMIT = re.compile(r"(?i)too many (?:requests|attempts|login|failed)|rate.?limit|throttl")
_APP_TROUBLE = re.compile(
    r"(?i)csrf|authenticity|cookie|session|network|server|fetch|connect|unexpected|went wrong|database"
)
_FAILED_LOGIN = re.compile(r"(?i)login.{0,20}fail|fail.{0,20}login")
_NOT_SIGNED_IN = (400, 401, 403, 422, 423)
_REFUSING = (400, 401, 402, 403, 404, 405, 409, 410, 412, 415, 422, 423, 429)


def _expects_refusal(scene: Scene) -> bool:
    """A test of bad input is meant to be refused."""
    wanted = f"{scene.step.expected or ''} {scene.locator.source if scene.locator else ''}"
    return not scene.step.negated and bool(BAD_NEWS.search(wanted) or re.search(r"(?i)error|alert|^4\d\d ", wanted))


def refused_sign_in(scene: Scene) -> Candidate | None:
    attempts = (
        c for c in reversed(scene.calls) if c.is_write and (SIGN_IN.search(c.place) or c.path.endswith("/token"))
    )
    # Whatever it is called, the request that follows a password on the sign-in page is the attempt.
    just_typed = any(PASSWORD.search(step.selector or "") for step in scene.actions[-3:])
    refusals = (call for call in scene.recent if call.status in _NOT_SIGNED_IN and just_typed)
    last = next(attempts, None) or next(refusals, None)
    notice = next((text for text in scene.errors if not _INVALID.search(text)), None)
    said = f"the page says {quoted(notice)}" if notice else reply_of(last) if last else ""
    # The page says the same of a wrong password and of a directory that is down. The log tells them apart.
    logs = complaints_about(scene.incident, last) if last else []
    log = max(logs, key=lambda log: bool(_FAILED_LOGIN.search(log.message)), default=None)
    if log and not scene.incident.is_background(log) and OUTAGE.search(headline(log)):
        return None
    by_test, telling = last in scene.api_calls, bool(_CREDENTIALS.search(said))
    if last and not last.succeeded:
        refused = last.status in _NOT_SIGNED_IN or (last.status == 404 and telling)
        is_logged = log is not None and bool(_FAILED_LOGIN.search(log.message))
        refused = refused and (by_test or is_on_sign_in(scene) or is_logged or bool(notice and telling))
    else:
        refused = bool(notice) and is_on_sign_in(scene) and (tried_to_sign_in(scene) or (telling and not scene.before))
    if scene.step.subject == "code" and re.search(r"(?i)(?:wrong|invalid|incorrect) credentials", scene.step.headline):
        said, refused, telling = f"the test says {quoted(scene.step.headline)}", True, True
    is_otherwise = _RATE_LIMIT.search(said) or (_APP_TROUBLE.search(said) and not telling)
    if not refused or is_otherwise or _expects_refusal(scene):
        return None
    summary = f"The app refused the test's credentials: {said}."
    remedy = "Check that the test's account exists in this environment, with the password that the test is given."
    links = (scene.cite(last), logged(log) if log and not scene.incident.is_background(log) else None)
    return scene.setup_fault("stated" if telling else "explained", summary, remedy, *links, call=last)


def refused_request(scene: Scene) -> Candidate | None:
    """A request of the test's own HTTP client."""
    step, own = scene.step, scene.api_calls
    stated = [call for call in own if str(call.status) == step.received]
    # Data that a fixture failed to create is missed only later, on the page.
    seeding = [call for call in own if call.request.method == "POST" and call.status != 409]
    suspects = stated[-1:] or own[-3:] if step.subject in ("value", "request", "code") else seeding
    call = next((call for call in reversed(suspects) if call.status in _REFUSING), None)
    usual = call and scene.incident.counterpart(call)
    if call is None or (usual and usual.status == call.status) or any(other.status >= 500 for other in own):
        return None
    if known := _known_reason(scene, reply_of(call), call):
        return known
    if call.status == 401 and any(call.request.request_header(name) for name in ("authorization", "x-api-key")):
        summary = f"The app refused the test's credentials: {reply_of(call)}."
        return scene.setup_fault("stated", summary, "Check the credentials that the test is given.", call=call)
    wanted = f", where the test expects {step.expected}" if stated and step.expected else ""
    summary = f"The app refused the test's own request: {reply_of(call)}{wanted}."
    remedy = f"Correct what the test sends to {call.label}, or the state that it counts on."
    sent = link(f"It sent {quoted(call.request.request_body, 200)}.", call.id) if call.request.request_body else None
    return scene.test_fault("stated", summary, remedy, sent, scene.cite(call), call=call)


def _known_reason(scene: Scene, said: str, call: Exchange | None) -> Candidate | None:
    if _RATE_LIMIT.search(said) or (call and call.status == 429):
        summary = f"The tests ran into a rate limit: {said}."
        remedy = "Sign in once and share the session, slow the tests down, or lift the limit for them."
        return scene.setup_fault("stated", summary, remedy, scene.cite(call), call=call)
    if "captcha" in said.lower():
        summary = f"A bot challenge stops the test: {said}."
        return scene.setup_fault("stated", summary, "Use the CAPTCHA's test keys in this environment.", call=call)
    if _LEFTOVER.search(said):
        summary = f"Data left by another test or run is in the way: {said}."
        remedy = "Give each test data of its own, or remove what earlier runs left."
        return scene.test_fault("stated", summary, remedy, scene.cite(call), call=call)
    return None


def refused_form(scene: Scene) -> Candidate | None:
    """What the test entered came back with a complaint, in the reply or on the page."""
    if _expects_refusal(scene) or any(call.status >= 500 or call.status == 429 for call in scene.recent):
        return None
    refusals = (c for c in scene.writes if c.status in _REFUSING)
    refused = next((call for call in refusals if call.request.answered_by != "test"), None)
    call, notices = refused or next(iter(scene.writes), None), scene.errors if scene.actions or not scene.before else []
    # A form may show only a general message, and keep the reason in a closed tab or panel.
    folded = (e.text for e in scene.page.tree.elements if "error" in e.get("class")) if notices and scene.page else ()
    sayings = [f"the page says {quoted(text, 240)}" for text in (*notices, *folded)]
    for said in [*sayings, *([reply_of(refused)] if refused else [])]:
        if known := _known_reason(scene, said, call):
            return known
    filled = [Locator(step.selector).text for step in scene.actions if step.selector and step.method == "fill"]
    # A field that the test filled in and that is still missing was lost by the app.
    lost = [text for text in notices if "required" in text and any(name and name.matches(text) for name in filled)]
    invalid = [text for text in notices if _INVALID.search(text) and not _APP_TROUBLE.search(text) and text not in lost]
    # A form that was accepted and cleared may ask for its fields again.
    accepted = call and call.role == "api" and call.succeeded and not any(text in call.message for text in invalid)
    if not invalid or accepted:
        return None
    summary = f"The form refused what the test entered: {listed(quoted(text, 120) for text in invalid)}."
    grounds: Grounds = "explained" if refused else "stated"
    return scene.test_fault(grounds, summary, "Fill in the form as it now asks.", scene.cite(call), call=call)


def refused_by_browser(scene: Scene) -> Candidate | None:
    """The browser's own validation stops a form without a trace on the page."""
    page, last = scene.page, scene.actions[-1] if scene.actions else None
    if not (page and last and last.selector) or scene.writes or (scene.earlier_page or page).url != scene.url:
        return None
    button = page.find(Locator(last.selector))
    submits = button and (last.method == "press" or (button.role == "button" and button.get("type") in ("", "submit")))
    form = next((e for e in button.ancestors if e.tag == "form"), None) if button and submits else None
    if form is None or form.node.get("novalidate") is not None:
        return None
    for field in (e for e in page.tree.elements if e.tag in ("input", "textarea") and form in e.ancestors):
        if problem := _invalidity(field):
            found = f"the field {quoted(field.name or field.get('name'), 60)} {problem}"
            summary = f"The browser's own validation stopped the form, so no request was sent: {found}."
            remedy = "Give the field a valid value, or assert on its `validationMessage`."
            return scene.test_fault("stated", summary, remedy)
    return None


def _invalidity(field: Element) -> str | None:
    value = field.get("checked" if field.role == "checkbox" else "value")
    if field.disabled or field.get("type") in ("radio", "file"):
        return None
    if field.node.get("required") is not None and not value:
        return "is required and empty"
    if field.get("type") == "email" and value and not re.fullmatch(r"[^@\s]+@[^@\s]+|.*\*.*", value):
        return f'has type="email" and holds {quoted(value, 60)}'
    return None


def own_mock(scene: Scene) -> Candidate | None:
    since = scene.document.start_ns if scene.document else 0
    loaded = [each for each in scene.run.exchanges if since <= each.start_ns <= scene.incident.end_ns]
    mocked = [e for e in loaded if e.request.answered_by == "test" and (e.status or scene.is_own(e))]
    mocked = [e for e in mocked if e.role in ("api", "script") or e.start_ns >= scene.incident.start_ns]
    if not mocked or scene.step.subject not in ("element", "url"):
        return None
    usual = {call: other for call in mocked if (other := scene.incident.counterpart(call))}
    changed = [call for call in usual if reply_of(call, 2000) != reply_of(usual[call], 2000)]
    failing = [call for call in mocked if not 0 < call.status < 400 or reports_failure(call.reply)]
    failing = [] if _expects_refusal(scene) else failing
    crashed = any(said.uncaught and (said.time_ns or 0) >= mocked[0].start_ns for said in scene.run.evidence.console)
    if not (changed or failing or crashed or scene.is_troubled or (scene.page and scene.page.loading) or scene.errors):
        return None
    call = next(iter(changed or failing), mocked[-1])
    did = f"mock is the likely cause: {reply_of(call, 160)}" if call.status else f"route aborted {call.label}"
    remedy = f"Make the test's route for {clip(call.path)} answer as the real server does."
    answered = f"The test itself answered {listed((each.label for each in mocked), 6)}."
    cited = link(answered, *(each.id for each in mocked[:6]))
    grounds: Grounds = "stated" if changed or failing else "explained"
    return scene.test_fault(grounds, f"The test's own {did}.", remedy, cited, scene.page_text(), call=call)
