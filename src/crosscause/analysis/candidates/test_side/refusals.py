"""The app or the browser turned down what the test sent, or the test answered for the app."""

import re

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene, reply_of
from crosscause.analysis.chain import link
from crosscause.analysis.observations import MISSING_VALUE, reports_failure
from crosscause.analysis.observed.exchange import SIGN_IN, Exchange
from crosscause.analysis.observed.log_entry import headline
from crosscause.analysis.origin.logs import logged
from crosscause.analysis.page import Element
from crosscause.analysis.page.page import BAD_NEWS
from crosscause.analysis.step import Locator
from crosscause.analysis.step.failed_step import SERVERS_WORDS
from crosscause.analysis.step.script import entered
from crosscause.analysis.text.payloads import NO_VALUE, differences, leaves
from crosscause.analysis.text.phrasing import listed, named, quoted
from crosscause.analysis.text.vocabulary import words
from crosscause.clipping import clip

_LEFTOVER = re.compile(
    r"(?i)already (?!have an|reached|closed|committed|started|sent)\w+|duplicate|(?:is|just|been) taken|must be unique"
    r"|unique constraint|\bin use\b|limit.{0,30}reached|j[aá] (?:existe|cadastrad|est[aá])|ya (?:existe|est[aá])"
    r"|existe déjà|bereits|已存在|уже существует"
)
_PRIMARY_KEY = re.compile(r"_pkey\b|\bPRIMARY\b")
INVALID = re.compile(
    r"(?i)required|must (?:be|not|have|contain)|at least|please (?:enter(?! a correct)|select|fill|provide|type)"
    r"|^(?:provide|enter|select|choose) |not a valid|is (?:invalid|not valid)|passwords do(?:n.t| not) match|obrigat"
    r"|obligat|can(?:not|.t) be (?:blank|empty)|is too short|mandatory|invalid (?:param|value|format|charac|input)"
)
RATE_LIMIT = re.compile(r"(?i)too many (?:requests|attempts|login|failed)|rate.?limit|throttl|exceeded.{0,30}attempts")
APP_TROUBLE = re.compile(
    r"(?i)csrf|authenticity|cookie|session (?:has |is )?(?:expired|invalid)|network|server|fetch|connect"
    r"|unexpected|went wrong|database|\bhost\b|origin\b|exception|\bline \d"
)
_MISSING = re.compile(r"(?i)required|mandatory|blank|empty|please(?!.* (?:valid|at least|at most))|obrigat|obligat")
_REMARK = re.compile(r"(?:errors?(?:\[\])?\.)?(?:msg|messages?)(?:\[\])?")
_BAD_FILE = re.compile(
    r"(?i)(?:unknown|invalid) (?:file format|format|image)|not an? (?:zip|valid \w* ?(?:file|image))"
    r"|(?:file|image|upload|archive) (?:is |was )?(?:corrupt|damaged)|(?:not|unable to|failed to) parse"
)
_REFUSING = (400, 401, 402, 403, 404, 405, 409, 410, 412, 415, 422, 423, 429)


def changed_request(scene: Scene) -> Candidate | None:
    """A request of the test's own HTTP client that failed, and has another form than in the passing run."""
    for call in (call for call in scene.api_calls[-3:] if call.status >= 400):
        usual = scene.incident.counterpart(call)
        changes = differences(usual.input, call.input) if usual and usual.succeeded else ()
        # Other values may only be made up.
        if change := next((each for each in changes if each.kind != "changed"), None):
            summary = f"The test's own request {change}: {reply_of(call)}."
            return scene.test_fault("stated", summary, f"Correct what the test sends to {call.label}.", call=call)
    return None


def refused_request(scene: Scene) -> Candidate | None:
    """A request of the test's own HTTP client."""
    step, own = scene.step, scene.api_calls
    stated = [call for call in own if str(call.status) == step.received]
    # Data that a fixture failed to create is missed only later, on the page.
    seeding = [call for call in own if (call.request.method == "POST" or call.status == 405) and call.status != 409]
    # What a test tidies away is often not there.
    last = [call for call in own[-3:] if (call.request.method, call.status) != ("DELETE", 404)]
    suspects = stated[-1:] or last if step.subject in ("value", "request", "code") else seeding
    call = next((call for call in reversed(suspects) if call.status in _REFUSING), None)
    usual = call and scene.incident.counterpart(call)
    if call is None or (usual and usual.status == call.status) or any(other.status >= 500 for other in own):
        return None
    if call.status == 404 and scene.run.gave_out(call.path, call.start_ns):
        return None
    if call.status == 401 and not any(other.is_sign_in and other.succeeded for other in own):
        call = next((other for other in own if other.is_sign_in and other.status in _REFUSING), call)
    if known := _known_reason(scene, reply_of(call), call):
        return known
    if call.status == 401 and any(call.request.request_header(name) for name in ("authorization", "x-api-key")):
        summary = f"The app refused the test's credentials: {reply_of(call)}."
        return scene.setup_fault("stated", summary, "Check the credentials that the test is given.", call=call)
    wanted = f", where the test expects {step.expected}" if call in stated and step.expected else ""
    summary = f"The app refused the test's own request: {reply_of(call)}{wanted}."
    remedy = f"Correct what the test sends to {call.label}, or the state that it counts on."
    if wanted and re.fullmatch(r"4\d\d", step.expected or ""):
        remedy = f"If that refusal is right too, expect {call.status}{scene.at}."
    sent = link(f"It sent {quoted(call.request.request_body, 200)}.", call.id) if call.request.request_body else None
    return scene.test_fault("stated", summary, remedy, sent, scene.cite(call), call=call)


def _known_reason(scene: Scene, said: str, call: Exchange | None) -> Candidate | None:
    if RATE_LIMIT.search(said) or (call and call.status == 429):
        summary = f"The tests ran into a rate limit: {said}."
        remedy = "Sign in once and share the session, slow the tests down, or lift the limit for them."
        return scene.setup_fault("stated", summary, remedy, scene.cite(call), call=call)
    if "captcha" in said.lower():
        summary = f"A bot challenge stops the test: {said}."
        return scene.setup_fault("stated", summary, "Use the CAPTCHA's test keys in this environment.", call=call)
    accepted = {(each.request.url, each.request.request_body) for each in scene.writes if each.succeeded}
    is_repeat = call and not call.succeeded and (call.request.url, call.request.request_body) in accepted
    if _LEFTOVER.search(said) and not is_repeat and (call in scene.api_calls or not _PRIMARY_KEY.search(said)):
        summary = f"Data left by another test or run is in the way: {said}."
        remedy = "Give each test data of its own, or remove what earlier runs left."
        # What the app made up itself, such as an id, may clash through no fault of the test.
        given = " ".join(step.title for step in scene.before if entered(step)).casefold()
        is_the_tests = call in scene.api_calls or any(word in given for word in re.findall(r"\w{4,}", said.casefold()))
        grounds: Grounds = "stated" if is_the_tests else "plausible"
        return scene.test_fault(grounds, summary, remedy, scene.cite(call), call=call)
    return None


def throttled(scene: Scene) -> Candidate | None:
    """A limit that the team's own servers recorded is the app's."""
    since = scene.document.start_ns if scene.document else 0
    refused = (call for call in reversed(scene.calls) if call.status == 429 and call.start_ns >= since)
    call = next((call for call in refused if scene.is_own(call)), None)
    was_signed_out = SIGN_IN.search(scene.url) and not SIGN_IN.search(scene.asked)
    is_needed = call in scene.recent or was_signed_out or scene.kind == "not_found"
    is_drawn = scene.nearest and scene.nearest.likeness > 0.9
    if not (call and is_needed) or is_drawn or scene.run.has_backend or scene.incident.expects_refusal:
        return None
    return _known_reason(scene, reply_of(call), call)


def missed_mock(scene: Scene) -> Candidate | None:
    """The test set up routes, none of which was ever used, so the real server was asked."""
    patterns = [step.value for step in scene.before if step.method == "route" and step.value]
    if not patterns or any(each.request.answered_by == "test" for each in scene.run.exchanges):
        return None
    writes = (call for call in scene.incident.recent if call.is_write)
    refused = next((call for call in writes if call.status in _REFUSING or call.is_unanswered), None)
    # A glob must match the query too.
    endings = tuple(pattern.lstrip("*") for pattern in patterns)
    with_query = (call for call in scene.recent if call.url.query and call.path.endswith(endings))
    missed = refused or (None if scene.has_thrown else next(with_query, None))
    routes = [quoted(pattern, 80) for pattern in patterns]
    if not missed or not words(" ".join(routes)) & words(missed.path):
        return None
    summary = f"The test's route for {listed(routes)} never matched, so the real server was asked: {reply_of(missed)}."
    remedy = f"Make the pattern match the whole of {clip(missed.request.url)}."
    return scene.test_fault("stated" if refused else "plausible", summary, remedy, call=refused)


def refused_form(scene: Scene) -> Candidate | None:
    """What the test entered came back with a complaint, in the reply or on the page."""
    has_failed = any(call.status >= 500 or call.status == 429 for call in scene.writes[:1] or scene.recent)
    if scene.incident.expects_refusal or has_failed:
        return None
    refusals = (c for c in scene.writes if c.status in _REFUSING)
    refused = next((call for call in refusals if call.request.answered_by != "test"), None)
    call, earlier = refused or next(iter(scene.writes), None), scene.earlier_page
    # What a page says as soon as a link has opened it is no answer to any input.
    has_answered = scene.writes or not scene.before or (scene.actions and not (earlier and earlier.url != scene.url))
    notices = scene.errors if has_answered or any(map(entered, scene.actions)) else []
    # A form may show only a general message, and keep the reason in a closed tab or panel.
    folded = (e.text for e in scene.page.tree.elements if "error" in e.get("class")) if notices and scene.page else ()
    sayings = [f"the page says {quoted(text, 240)}" for text in (*notices, *folded)]
    remarks = [str(text) for each in scene.writes for path, text in leaves(each.reply) if _REMARK.fullmatch(path)]
    sayings += [f"the reply says {quoted(text, 240)}" for text in remarks]
    for said in [*sayings, *([reply_of(refused)] if refused else [])]:
        if known := _known_reason(scene, said, call):
            return known
    filled = [Locator(step.selector).text for step in scene.actions if step.selector and step.method == "fill"]
    # A field that the test filled in and that is still missing was lost by the app.
    names = [label for name in filled if name and len(label := name.value.casefold().strip(" *:")) > 3]
    notices = [*notices, *(text for text in remarks if notices and text not in " ".join(notices))]
    missing = (text for text in notices if _MISSING.search(text))
    lost = [text for text in missing if any(n in f"{text} {refused and refused.message}".casefold() for n in names)]
    invalid = [text for text in notices if INVALID.search(text) and not APP_TROUBLE.search(text) and text not in lost]
    # A form that was accepted and cleared may ask for its fields again.
    accepted = call and call.role == "api" and call.succeeded and not reports_failure(call.reply)
    accepted = accepted and call and not any(text in call.message for text in invalid)
    # A form may have gained a field. Otherwise, input that used to pass is not the test's mistake.
    was_valid = scene.input_used_to_pass and not any(map(_MISSING.search, invalid))
    if not invalid or accepted or was_valid:
        return None
    summary = f"The form refused what the test entered: {listed(quoted(text, 120) for text in invalid)}."
    grounds: Grounds = "explained" if refused else "stated"
    return scene.test_fault(grounds, summary, "Fill in the form as it now asks.", scene.cite(call), call=call)


def refused_input(scene: Scene) -> Candidate | None:
    """A complaint after the test's input, in words that name no fault of the server."""
    step = scene.step
    given = [each for each in scene.before[-12:] if entered(each) or each.method == "setInputFiles"]
    refused = next((call for call in reversed(scene.recent) if call.status in (400, 415, 422)), None)
    received = [step.notice] if BAD_NEWS.search(step.notice) else []
    said = next((f"the page says {quoted(text, 240)}" for text in (*scene.errors, *received)), "")
    said = said or (reply_of(refused) if refused else "")
    if not (said and given and step.action) or scene.input_used_to_pass or scene.incident.expects_refusal:
        return None
    failed_otherwise = any(call.status > 400 and call is not refused for call in (*scene.writes, *scene.recent[-1:]))
    is_wanted = step.expected_text and step.expected_text.matches(said)
    if SERVERS_WORDS.search(said) or APP_TROUBLE.search(said) or failed_otherwise or is_wanted:
        return None
    summary = f"The app refused what the test entered: {said}."
    links = (link(f"The test's last input was {named(given[-1])}.", given[-1].id), scene.cite(refused))
    remedy = "Correct the test's input. If it is valid, the app's check of it is wrong."
    sent = {str(value) for _, value in leaves(refused.input)} if refused and " " in refused.message else set()
    is_verbatim = not sent.isdisjoint(filter(None, map(entered, given)))
    told = map(logged, scene.complaints(refused)[:1])
    return scene.test_fault("input_refused", summary, remedy, *links, *told, call=refused if is_verbatim else None)


def refused_file(scene: Scene) -> Candidate | None:
    """A trace does not hold what was uploaded, so the app's word on it counts even beside a passing run."""
    if not any(step.method == "setInputFiles" for step in scene.before[-4:]) or scene.incident.expects_refusal:
        return None
    call = next(iter(scene.writes), None)
    texts = (*scene.errors, scene.step.received or "", *map(headline, scene.complaints(call)))
    said = next((text for text in texts if _BAD_FILE.search(text)), None)
    if not said or (call and call.status >= 500):
        return None
    summary = f"The app could not read the file that the test uploaded: {quoted(said, 240)}."
    return scene.test_fault("explained", summary, "Check what is in that file.", scene.cite(call), call=call)


def refused_by_browser(scene: Scene) -> Candidate | None:
    """The browser's own validation stops a form without a trace on the page."""
    page, last = scene.page, scene.actions[-1] if scene.actions else None
    if (
        not (page and last and last.selector)
        or last is not scene.step.trigger
        or scene.writes
        or (scene.earlier_page or page).url != scene.url
    ):
        return None
    button = page.find(Locator(last.selector))
    submits = button and (last.method == "press" or (button.role == "button" and button.get("type") in ("", "submit")))
    form = next((e for e in button.ancestors if e.tag == "form"), None) if button and submits else None
    if form is None or form.node.get("novalidate") is not None:
        return None
    for field in (e for e in page.tree.elements if e.tag in ("input", "textarea", "select") and form in e.ancestors):
        if problem := _invalidity(field):
            found = f"the field {quoted(field.name or field.get('name'), 60)} {problem}"
            summary = f"The browser's own validation stopped the form, so no request was sent: {found}."
            remedy = "Give the field a valid value, or assert on its `validationMessage`."
            return scene.test_fault("stated", summary, remedy)
    return None


def _invalidity(field: Element) -> str | None:
    value = field.get("checked" if field.role == "checkbox" else "value")
    if field.tag == "select":
        chosen = next((each for each in field.children if each.node.get("selected") is not None), None)
        if chosen is None:
            return None  # The snapshot does not say what it holds.
        value = chosen.node.get("value", chosen.text)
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
    if not changed and any(call.status >= 500 and call.request.answered_by != "test" for call in scene.recent):
        return None  # The real server failed.
    failing = [call for call in mocked if not 0 < call.status < 400 or reports_failure(call.reply)]
    failing = [] if scene.incident.expects_refusal else failing
    thrown = [m.text for m in scene.run.evidence.console if m.uncaught and (m.time_ns or 0) >= mocked[0].start_ns]
    # A reply of the wrong shape makes the page miss a value. Any other exception is the page's own.
    page, got = scene.page, scene.step.received
    is_lacking = page and (page.loading or page.empty_state or page.kind not in (None, "sign_in"))
    is_troubled = (
        is_lacking or (scene.errors and not scene.incident.expects_refusal) or got == "" or NO_VALUE.search(got or "")
    )
    if not (changed or failing or (any(map(MISSING_VALUE.search, thrown)) if thrown else is_troubled)):
        return None
    call = next(iter(changed or failing), mocked[-1])
    did = f"mock is the likely cause: {reply_of(call, 160)}" if call.status else f"route aborted {call.label}"
    remedy = f"Make the test's route for {clip(call.path)} answer as the real server does."
    if call.role == "script":
        remedy = f"Narrow the route's pattern, which also catches the script {clip(call.path)}."
    answered = f"The test itself answered {listed((each.label for each in mocked), 6)}."
    cited = link(answered, *(each.id for each in mocked[:6]))
    grounds: Grounds = "stated" if changed or failing else "explained"
    return scene.test_fault(grounds, f"The test's own {did}.", remedy, cited, scene.page_text(), call=call)
