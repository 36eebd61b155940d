"""The browser was not on the page that the test is about."""

import re

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.scene import Scene, place_of
from crosscause.analysis.chain import link
from crosscause.analysis.observed.exchange import split_url
from crosscause.analysis.page.elements import squashed
from crosscause.analysis.page.nearest import likeness, nearest
from crosscause.analysis.page.page import PASSWORD
from crosscause.analysis.text.phrasing import excerpt, quoted

SIGN_IN = re.compile(r"(?i)log[-_ ]?(?:in|on)|sign[-_ ]?in|/auth(?:enticate|orize)?/?$|/sessions?(?:/new)?$|/sso\b")
_LOCAL = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?")
_NO_CONNECTION = {
    "refused": (
        "Nothing is listening at {host}",
        "Start the app before the tests, as `webServer` does, or correct the address.",
    ),
    "unresolved": ("The name {host} does not resolve", "Correct the address, or the machine's DNS or VPN."),
    "offline": ("The machine has no route to {host}", "Check the machine's network and proxy."),
    "timeout": ("{host} cannot be reached from this machine", "Check the address, and the machine's network or VPN."),
    "certificate": ("The browser does not trust {host}", "Install its certificate, or set `ignoreHTTPSErrors`."),
    "reset": (
        "{host} closed the connection without a reply",
        "Check that the app is ready, and lets test browsers in.",
    ),
    "blocked": ("The browser refuses to open {host}", "Use another address or port."),
    "other": ("The browser could not open {host}", "Check the address, and that the app is running."),
}
_COMMON_FOLDERS = re.compile(r"(?i)tests?|e2e|src|specs?|apps?|playwright|frontend|web|client|packages|integration|ui")


def unreachable(scene: Scene) -> Candidate | None:
    """A host that never answered. One that answered earlier and then stopped is the app's fault."""
    step, error = scene.step, scene.step.network_error
    if error is None or error.kind not in _NO_CONNECTION:
        return None
    tried = next((call for call in reversed(scene.calls) if not call.status), None)
    url = (tried and tried.request.url) or step.url or ""
    host = split_url(url).netloc or next(iter(re.findall(r"[\w.:-]+:\d{2,5}", step.headline)), "the address")
    if any(call.status and call.url.netloc == host for call in scene.calls):
        return None
    cause, remedy = _NO_CONNECTION[error.kind]
    summary = f"{cause.format(host=excerpt(host))}: {excerpt(url) or 'the call'} failed with {error.words}."
    features = set() if error.kind in ("refused", "unresolved", "offline", "certificate") else {"never_reached_app"}
    if scene.run.evidence.logs.count("level IN ('error', 'fatal')") if scene.run.evidence.has("logs") else False:
        features = {"never_reached_app"}  # The app's log may say why it is not there.
    cited = (
        [link(f"{tried.label} got no reply: {tried.request.failure}.", tried.id)]
        if tried and tried.request.failure
        else []
    )
    return scene.candidate("setup_fault", summary, remedy, features, *cited, exchange=tried)


def blocked(scene: Scene) -> Candidate | None:
    """A bot challenge, a rate limit or a gateway stood in for the page."""
    page, document = scene.page, scene.document
    status = document.status if document and document.request.method == "GET" else 0
    challenged = page is not None and page.kind == "bot_challenge"
    if not (challenged or status in (407, 429, 451) or (status in (401, 403) and not scene.has_matched)):
        return None
    what = "a bot challenge" if challenged else "a rate limit" if status == 429 else "a refusal"
    said = f": {quoted(page.title + ' ' + page.text, 240)}" if page and (page.title or page.text) else ""
    return scene.candidate(
        "setup_fault",
        f"The test met {what}{f' ({status})' if status >= 400 else ''} at {excerpt(scene.url)} in place of the "
        f"app{said}.",
        "Let the test machine through, or run the tests against an environment without this protection.",
        {"never_reached_app"},
        *([link(f"{document.answer}.", document.id)] if document else []),
        exchange=document,
    )


def another_site(scene: Scene) -> Candidate | None:
    page, step, host = scene.page, scene.step, split_url(scene.url).netloc
    if page is None or scene.has_matched or step.subject == "screenshot":
        return None
    ran_script = step.subject == "script" or (scene.read is not None and scene.read.method == "evaluate")
    lacks_global = re.search(r"window\.\w+.* is (?:not a|undefined)", step.headline)
    folders = [
        squashed(name)
        for name in re.split(r"[/\\]", step.record.file or "")[:-1]
        if not _COMMON_FOLDERS.fullmatch(name)
    ]
    is_stranger = bool(folders or lacks_global) and not any(
        likeness(name, word) > 0.7 or word in name
        for name in folders[-2:]
        for word in re.findall(r"\w{4,}", page.title.lower())
    )
    sparse = page.kind in ("loading", "blank") or lacks_global
    usual = scene.incident.usual_page
    renamed = (
        usual and usual.title and likeness(usual.title, page.title) < 0.3 and likeness(usual.text, page.text) < 0.3
    )
    foreign = page.title and (
        (ran_script and is_stranger and sparse and _LOCAL.fullmatch(host))
        or (renamed and page.kind is None and place_of(usual.url) == place_of(scene.url))
    )
    if page.kind != "placeholder" and not foreign:
        return None
    return scene.candidate(
        "setup_fault",
        f"Another site seems to answer at {excerpt(host)}: its title is {quoted(page.title)}, "
        f"it reads {quoted(page.text, 120)}, and it has nothing that the test asks for.",
        f"Check what serves {excerpt(host)}. `reuseExistingServer` takes whatever is on the port.",
        {"never_reached_app"},
        exchange=scene.document,
    )


def missing_page(scene: Scene) -> Candidate | None:
    """An address that the test itself opened. A link to a missing page is the app's fault."""
    page, document = scene.page, scene.document
    is_404 = document is not None and document.status in (404, 410)
    arrived = not scene.actions or place_of(scene.opened_url) == place_of(scene.url)
    if not (scene.opened and arrived and (is_404 or (page and page.kind == "not_found"))):
        return None
    path = place_of(scene.opened_url or scene.url)
    if re.search(
        r"(?i)404|not.?found|non-?exist", f"{path} {scene.step.sought} {scene.journey.name.rpartition(chr(0x203A))[2]}"
    ):
        return None  # The test is about the missing page.
    links = (
        element.get("href") for element in (page.tree.elements if page else ()) if element.get("href").startswith("/")
    )
    similar = max(links, key=lambda href: likeness(path, href), default="")
    offer = f" The page links to {excerpt(similar)}." if similar != path and likeness(path, similar) > 0.6 else ""
    said = f", and the page reads {quoted(page.text, 160)}" if page and page.text else ""
    return scene.candidate(
        "setup_fault" if path == "/" else "test_fault",
        f"The test opens {path}, which does not exist: {'the reply is 404' if is_404 else 'no route matches'}{said}.",
        f"Correct the address in the test, or restore the route.{offer}",
        {"wrong_page"},
        *([link(f"{document.answer}.", document.id)] if document and is_404 else []),
        exchange=document,
    )


def is_on_sign_in(scene: Scene) -> bool:
    return bool((scene.page and scene.page.kind == "sign_in") or SIGN_IN.search(place_of(scene.url)))


def tried_to_sign_in(scene: Scene) -> bool:
    typed = any(PASSWORD.search(step.selector or "") for step in scene.before if step.kind == "action")
    return typed or any(call.is_write and call.succeeded and SIGN_IN.search(call.path) for call in scene.calls)


def not_signed_in(scene: Scene) -> Candidate | None:
    page, step = scene.page, scene.step
    if page is None or step.subject == "navigation" or tried_to_sign_in(scene):
        return None
    cookies = [each.value for each in scene.before if each.method == "addCookies" and each.value]
    prepared = (
        f"the cookie {excerpt(cookies[-1])} that it set"
        if cookies
        else "its saved session" * scene.journey.saved_sign_in
    )
    moved = bool(scene.opened_url) and place_of(scene.opened_url) != place_of(scene.url)
    if is_on_sign_in(scene):
        about_form = SIGN_IN.search(f"{scene.locator_code} {step.expected} {scene.opened_url}") or (
            re.search(r"(?i)e-?mail|user|passw", scene.locator_code) and step.record.kind == "action"
        )
        near = scene.locator and nearest(page, scene.locator)
        if (
            (scene.actions and not prepared)
            or (about_form and not moved)
            or (not moved and (near or not scene.lacks_element))
            or (about_form and place_of(scene.opened_url) == "/")
        ):
            return None
        found = f"{place_of(scene.opened_url)} led to" if moved else "it is still on"
        found += f" the sign-in page {scene.where}"
    elif cookies and scene.lacks_element and not scene.actions and re.search(r"(?i)sess|auth|token", cookies[-1]):
        if not any(SIGN_IN.search(element.get("href")) for element in page.visible):
            return None
        found = f"{scene.where} still offers to sign in"
    else:
        return None
    return scene.candidate(
        "setup_fault" if prepared and not cookies else "test_fault",
        f"The test is not signed in{prepared and ' despite '}{prepared}: {found}.",
        "Renew the session that the test starts with."
        if prepared
        else "Sign in first, or give the test a `storageState`.",
        {"wrong_page"} if moved else {"element_absent", *scene.circumstances},
        *scene.page_text(200),
        exchange=next((call for call in scene.since_last_move if call.status == 401), None),
    )


def redirected(scene: Scene) -> Candidate | None:
    asked, reached = place_of(scene.opened_url), place_of(scene.url)
    stayed = asked.rstrip("/") in reached or not scene.url.startswith("http")
    if not (scene.opened_url and scene.page) or scene.actions or stayed or scene.step.subject == "navigation":
        return None
    if scene.step.resolved_to and not scene.step.received:
        return None
    signed_in = SIGN_IN.search(asked) and not is_on_sign_in(scene)
    return scene.candidate(
        "test_fault",
        f"The test opens {asked}, but {'it is already signed in, so ' if signed_in else ''}the app sends it on to "
        f"{scene.where}.",
        "Sign out first, or start from an empty session."
        if signed_in
        else f"Set up the state that {asked} needs, or expect {reached}.",
        {"wrong_page", *scene.circumstances},
        *scene.page_text(200),
    )
