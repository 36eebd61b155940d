"""The test could not sign in, or had not."""

import re

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.refusals import APP_TROUBLE, INVALID, RATE_LIMIT
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene, reply_of
from crosscause.analysis.observed.exchange import SIGN_IN, Exchange, place_of
from crosscause.analysis.observed.log_entry import OUTAGE, headline
from crosscause.analysis.page.page import PASSWORD
from crosscause.analysis.text.phrasing import quoted
from crosscause.clipping import clip

_CREDENTIALS = re.compile(
    r"(?i)credential|credencia|passw|contraseña|senha|mot de passe|not (?:confirmed|verified|registered)|locked"
    r"|(?:user|account).{0,20}(?:not|disabled)|(?:invalid|incorrect|wrong|unknown) (?:e-?mail|user|login|account)"
    r"|failed to authenticate|(?:authentication|log.?in|sign.?in) failed"
)
_DEMANDS_SIGN_IN = re.compile(
    r"(?i)(?:please|must|need to)(?: be)? (?:log|sign)\w* ?in|(?:authentication|login) required|not authenticated"
)
_FAILED_LOGIN = re.compile(
    r"(?i)login.{0,20}fail|fail.{0,20}login|(invalid|wrong|incorrect|bad) (password|credentials)"
)
_NOT_SIGNED_IN = (400, 401, 403, 422, 423)


def _just_typed(scene: Scene) -> bool:
    return any(PASSWORD.search(step.selector or "") for step in scene.actions[-3:])


def _attempt(scene: Scene) -> Exchange | None:
    """The last request to sign in. Whatever it is called, the write or the refusal that follows a password is one."""
    named = (call for call in reversed(scene.calls) if call.is_sign_in)
    after = [*scene.writes, *(call for call in scene.recent if call.status == 401)]
    return next(named, None) or (after[0] if after and _just_typed(scene) else None)


def _nobody_gets_in(scene: Scene, attempt: Exchange) -> bool:
    """Whether the server's spans show other users' attempts, and all were refused too."""
    tries = scene.run.evidence.spans.select("http_path = ? AND kind = 'server'", [attempt.path], limit=50)
    others = {span.trace_id for span in tries} - {call.trace.entry.trace_id for call in scene.calls if call.trace}
    return bool(attempt.trace and others) and all(span.http_status in _NOT_SIGNED_IN for span in tries)


def refused_sign_in(scene: Scene) -> Candidate | None:
    attempt, notice = _attempt(scene), next((text for text in scene.errors if not INVALID.search(text)), None)
    said = f"the page says {quoted(notice)}" if notice else reply_of(attempt) if attempt else ""
    logged, telling = " ".join(map(headline, scene.complaints(attempt))), bool(_CREDENTIALS.search(said))
    if scene.step.subject == "code" and re.search(
        r"(?i)(?:wrong|invalid|incorrect) (?:\w+ )?credentials", scene.step.headline
    ):
        said, refused, telling = f"the test says {quoted(scene.step.headline)}", True, True
    elif attempt and not attempt.succeeded:
        is_plain = attempt in scene.api_calls or scene.is_on_sign_in or _FAILED_LOGIN.search(logged)
        refused = attempt.status in _NOT_SIGNED_IN or (attempt.status == 404 and telling)
        refused = refused and bool(is_plain or (notice and telling))
    else:
        refused = scene.is_on_sign_in and (_has_tried(scene) or (telling and not scene.before))
        # With no request at all, it is the form that complains.
        refused = refused and bool(telling or attempt or any(call.is_write for call in scene.calls))
        refused = bool(notice) and (refused or (telling and _just_typed(scene) and "login" in said.lower()))
        refused = refused or bool(attempt in scene.recent and _FAILED_LOGIN.search(logged))
        # The session was given, and then not honoured.
        refused = refused and (telling or not any(call.status == 401 for call in scene.recent))
    # The page says the same of a wrong password and of a directory that is down. The log tells them apart.
    is_otherwise = OUTAGE.search(logged) or RATE_LIMIT.search(said) or (APP_TROUBLE.search(said) and not telling)
    # A malformed request never got as far as the password, and a check of another status is about another request.
    is_otherwise = is_otherwise or (INVALID.search(said) and not (telling and attempt and attempt.is_sign_in))
    if any(str(call.status) == scene.step.received and not call.is_sign_in for call in scene.api_calls[-1:]):
        return None
    if not refused or is_otherwise or (attempt and _nobody_gets_in(scene, attempt)) or scene.incident.expects_refusal:
        return None
    summary = f"The app refused the test's credentials: {said}."
    remedy = "Check that the test's account exists in this environment, with the password that the test is given."
    return scene.setup_fault("stated" if telling else "explained", summary, remedy, scene.cite(attempt), call=attempt)


def _has_tried(scene: Scene) -> bool:
    typed = any(PASSWORD.search(step.selector or "") for step in scene.before if step.kind == "action")
    return typed or any(call.is_sign_in and call.succeeded for call in scene.calls)


def not_signed_in(scene: Scene) -> Candidate | None:
    page, step = scene.page, scene.step
    is_about_the_page = step.subject != "navigation" and (
        step.subject != "value" or scene.read or re.search(r"[^\W\d]", step.received or "")
    )
    if scene.is_on_sign_in and scene.incident.starts_afresh and not SIGN_IN.search(scene.asked):
        summary = f"The test opens {scene.asked} without the cookies that it had, and is sent to {scene.where}."
        remedy = "A new browser context has no session, nor has one after `clearCookies`. Sign in there."
        return scene.test_fault("explained", summary, remedy, call=scene.recent[0] if scene.recent else None)
    if page is None or not is_about_the_page or _has_tried(scene):
        return None
    if any(call.status >= 500 and call.request.request_header("authorization") for call in scene.recent):
        return None  # The app could not check the session.
    cookie = next((each.value for each in scene.before if each.method == "addCookies"), None)
    # Not every trace records the saved state, but its cookies show on the first request.
    firsts = (run.documents[0].request for run in scene.incident.runs if run.documents)
    saved = scene.journey.saved_sign_in or any(first.request_header("cookie") for first in firsts)
    session = f"the cookie {clip(cookie)} that it set" if cookie else "the state that it starts with" * saved
    wanted = f"{scene.locator_code} {step.expected}"
    field = r"(?i)e-?mail|user|passw" if step.method == "fill" else r"(?i)e-?mail|user.?name|passw"
    about_form = SIGN_IN.search(wanted) or re.search(field, scene.locator_code)
    was_sent = scene.is_on_sign_in and scene.asked not in ("", place_of(scene.url)) and (session or not scene.actions)
    if not scene.is_on_sign_in:
        demand = next((e.text for e in page.content[:8] if _DEMANDS_SIGN_IN.search(e.text)), None)
        ignored_cookie = scene.offers_sign_in and re.search(r"(?i)sess|auth|token", cookie or "")
        if about_form or not (scene.lacks_element and (demand or ignored_cookie)):
            return None
        found = f"{scene.where} {f'says {quoted(demand)}' if demand else 'still offers to sign in'}"
    elif SIGN_IN.search(scene.asked) or (
        about_form and (scene.nearest or scene.kind is None or scene.asked in ("/", "", place_of(scene.url)))
    ):
        return None
    elif was_sent:
        found = f"{scene.asked} led to the sign-in page {scene.where}"
    elif scene.lacks_element and scene.locator and not (scene.nearest or scene.writes):
        found = f"{scene.where} asks to sign in"
    else:
        return None
    summary = f"The test is not signed in{session and ' despite '}{session}: {found}."
    remedy = (
        "Give the test a fresh session to start with."
        if session
        else "Sign in first, or give it a fresh `storageState`."
    )
    refusals = (call for call in scene.recent if call.status == 401 or SIGN_IN.search(call.redirect_path))
    refused = next(refusals, None)
    blame = scene.setup_fault if session and not cookie else scene.test_fault
    grounds: Grounds = "explained" if was_sent and not scene.has_matched else "plausible"
    return blame(grounds, summary, remedy, scene.cite(refused), scene.page_text(200), call=refused)
