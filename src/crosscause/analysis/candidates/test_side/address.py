"""The browser was not on the page that the test is about."""

import re
from pathlib import PureWindowsPath

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene, reply_of
from crosscause.analysis.observed.exchange import SIGN_IN, Exchange, place_of, split_url, template
from crosscause.analysis.origin.log_search import earlier_error, last_words
from crosscause.analysis.origin.logs import logged
from crosscause.analysis.origin.requests import changed_by_proxy
from crosscause.analysis.page.nearest import likeness
from crosscause.analysis.text.phrasing import quoted
from crosscause.analysis.text.vocabulary import words
from crosscause.clipping import clip

_NO_CONNECTION = {
    "refused": ("Nothing is listening at {}", "Start the app first, as `webServer` does, or correct the address."),
    "unresolved": ("The name {} does not resolve", "Correct the address, or the machine's DNS or VPN."),
    "offline": ("The machine has no route to {}", "Check the machine's network and proxy."),
    "certificate": (
        "The browser cannot open {} over HTTPS",
        "Trust its certificate, or set `ignoreHTTPSErrors`. If it serves plain HTTP, use `http://`.",
    ),
}
_NO_ROUTE = re.compile(r"(?i)cannot get|no route|<center>nginx")
_CHECK_THE_APP = "Check that the app is ready before the tests start, and that this machine can reach it."


def unset_base(scene: Scene) -> Candidate | None:
    steps = reversed([*scene.before, scene.step.record])
    address = next((step.value or "" for step in steps if step.kind == "navigate" or step.actor == "api"), "")
    if not re.match(r"(?:\w+://)?undefined\b", address):
        return None
    summary = f"The test asks for {clip(address)}: the variable that should begin that address is not set."
    return scene.setup_fault("stated", summary, "Set it where the tests run, or use `baseURL`.")


def unreachable(scene: Scene) -> Candidate | None:
    """A host that never answered. One that answered earlier and then stopped is the app's fault."""
    step, error = scene.step, scene.step.network_error
    opened = (call for call in reversed(scene.calls) if call.role == "document" or call in scene.api_calls)
    tried = next((call for call in opened if not call.status), None)
    waited = (tried and step.timed_out) or ((tried or error) and step.waited_long)
    hung = waited and step.subject in ("navigation", "request")
    if not (hung or (error and error.kind not in ("cancelled", "redirects"))):
        return None
    url = (tried and tried.request.url) or step.url or ""
    host = split_url(url).netloc or next(iter(re.findall(r"[\w.:-]+:\d{2,5}", step.headline)), "the address")
    if error and error.kind == "offline" and any(each.method == "setOffline" for each in scene.before):
        summary = f"The test took the browser offline, so {clip(url) or 'its call'} failed with {error.words}."
        return scene.test_fault("stated", summary, "Go online first, or wait for the service worker.", call=tried)
    has_answered = any((call.status or call.backend.rule) and call.url.netloc == host for call in scene.calls)
    if (has_answered and not (error and error.kind == "certificate")) or scene.was_given(f"//{host}"):
        return None
    cause, remedy = _NO_CONNECTION.get(error.kind if error else "", ("{} never answered", _CHECK_THE_APP))
    outcome = f"failed with {error.words}" if error else "timed out"
    summary = f"{cause.format(clip(host))}: {clip(url) or 'the call'} {outcome}."
    # The app's log may say why it is not there.
    is_plain = error and error.kind in _NO_CONNECTION and not scene.run.evidence.has("logs")
    grounds: Grounds = "plain_fact" if is_plain else "stated"
    app = scene.incident.owners.app
    last = last_words(scene.run, app, scene.incident.end_ns) if app else None
    return scene.setup_fault(grounds, summary, remedy, scene.cite(tried), logged(last) if last else None, call=tried)


def blocked(scene: Scene) -> Candidate | None:
    """A bot challenge or a gateway stood in for the page."""
    page, document = scene.page, scene.document
    status = document.status if document and document.request.method == "GET" else 0
    # A refusal that the team's own servers recorded is the app's.
    turned_away = status == 429 or (status in (401, 403, 407, 451) and not scene.has_matched)
    turned_away = turned_away and not (document and document.backend.rule)
    if document and status == 401 and not scene.actions and document.request.response_header("www-authenticate"):
        summary = f"The site asks for a password that the browser lacks: {reply_of(document)}."
        return scene.setup_fault("stated", summary, "Give the right `httpCredentials`.", call=document)
    if scene.kind != "bot_challenge" and not turned_away:
        return None
    what = "a bot challenge" if scene.kind == "bot_challenge" else "a refusal"
    what += f" ({status})" * (status >= 400)
    said = f": {quoted(f'{page.title} {page.text}', 240)}" if page and (page.title or page.text) else ""
    summary = f"The test met {what} at {clip(scene.url) or scene.where} in place of the app{said}."
    remedy = "Let the test's machine through, or test an environment without this protection."
    return scene.setup_fault("stated", summary, remedy, scene.cite(document), call=document)


def another_site(scene: Scene) -> Candidate | None:
    page, usual, host = scene.page, scene.incident.usual_page, clip(split_url(scene.url).netloc) or "the address"
    is_served = not (scene.document and scene.document.status >= 400)
    if page is None or (scene.has_matched and is_served):
        return None
    if usual and usual.title and place_of(usual.url) == place_of(scene.url):
        is_sound = scene.kind is None and is_served
        is_other = is_sound and max(likeness(usual.title, page.title), likeness(usual.text, page.text)) < 0.3
    else:
        # The test's script finds none of the app's globals, on a page that is not named after the project.
        ran_script = scene.step.subject == "script" or (scene.read and scene.read.method == "evaluate")
        lacks_global = re.search(r"window\.\w+.* is (?:not a|undefined)", scene.step.headline)
        project = words(" ".join(PureWindowsPath(scene.step.record.file or "").parts[-6:]))
        is_local = split_url(scene.url).hostname in ("localhost", "127.0.0.1")
        is_other = bool(ran_script and is_local and (lacks_global or scene.kind == "loading"))
        is_other = is_other and project.isdisjoint(words(page.title))
    if scene.kind != "placeholder" and not (is_other and (page.title or (usual and page.text))):
        return None
    titled = f"is titled {quoted(page.title)} and " if page.title else ""
    summary = f"Another site seems to answer at {host}: it {titled}reads {quoted(page.text)}."
    remedy = f"Check what serves {host}. `reuseExistingServer` takes whatever is on the port."
    return scene.setup_fault("stated", summary, remedy, call=scene.document)


def _exists(scene: Scene, gone: Exchange) -> bool:
    """Whether the servers show that the address is right: others get it, or the app failed to set it up."""
    served = scene.run.evidence.spans.count("http_path = ? AND http_status = 200", [gone.path])
    return bool(served or changed_by_proxy(gone) or earlier_error(scene.incident, gone))


def missing_page(scene: Scene) -> Candidate | None:
    """An address that the test itself opened. A link to a missing page is the app's fault."""
    page, path = scene.page, scene.asked
    gone = scene.document if scene.document and scene.document.status in (404, 410) else None
    if not (path and (gone or (scene.kind == "not_found" and not scene.has_matched))) or scene.actions:
        return None
    if (gone and _exists(scene, gone)) or scene.was_given(path.lstrip("/")):
        return None
    if gone and (usual := scene.incident.counterpart(gone)) and usual.succeeded:
        summary = f"A record that the test counts on is missing: {reply_of(gone)}, unlike in the passing run."
        is_record = template(gone.path) != gone.path and not any(call.is_write for call in scene.calls)
        is_record = is_record and not _NO_ROUTE.search(gone.request.response_body or "")
        return scene.setup_fault("explained", summary, "Load the test's data first.", call=gone) if is_record else None
    is_elsewhere = gone and gone.path.rstrip("/") not in path
    if is_elsewhere or any(call.is_write and call.redirect_path for call in scene.recent):
        return None  # The app sent the browser there.
    if re.search(r"(?i)404|not.?found|non-?exist", f"{path} {scene.step.sought}"):
        return None  # The test is about the missing page.
    links = (e.get("href") for e in (page.tree.elements if page else ()) if e.get("href").startswith("/"))
    similar = max(links, key=lambda href: likeness(path, href), default="")
    offer = f" The page links to {clip(similar)}." if similar != path and likeness(path, similar) > 0.6 else ""
    said = f", and the page reads {quoted(page.text)}" if page and page.text else ""
    summary = (
        f"The test opens {path}, which does not exist: {'the reply is 404' if gone else 'no route matches'}{said}."
    )
    remedy = f"Correct the address in the test, or restore the route.{offer}"
    blame = scene.setup_fault if path == "/" else scene.test_fault
    # With no passing run and no link like it, the app may as well have lost the route.
    grounds: Grounds = "explained" if scene.incident.healthy or offer else "plausible"
    return blame(grounds, summary, remedy, scene.cite(gone), call=scene.document)


def redirected(scene: Scene) -> Candidate | None:
    asked, reached = scene.asked, place_of(scene.url)
    moved = scene.url.startswith("http") and asked.rstrip("/") not in reached and not scene.actions
    if not (moved and (scene.lacks_element or scene.step.received)):
        return None
    if SIGN_IN.search(reached) and (scene.step.subject != "url" or scene.incident.was_signed_out):
        return None  # It wants the form, or it had signed in.
    usual = scene.incident.usual_page
    if usual and place_of(usual.url) == reached:
        return None  # The passing run is sent there too.
    reason, remedy = "", f"Set up the state that {asked} needs, or expect {reached}."
    if SIGN_IN.search(asked) and not scene.is_on_sign_in:
        if scene.offers_sign_in:
            return None
        reason, remedy = "it is already signed in, so ", "Sign out first, or start from an empty session."
    summary = f"The test opens {asked}, but {reason}the app sends it on to {scene.where}."
    return scene.test_fault("explained", summary, remedy, scene.page_text(200))


def advert(scene: Scene) -> Candidate | None:
    if not scene.url.endswith("#google_vignette"):
        return None
    summary = f"A full-page advert took the test's last click: the page is at {clip(scene.url)}."
    return scene.test_fault("stated", summary, "Block the adverts' hosts with `page.route`.")


def other_tab(scene: Scene) -> Candidate | None:
    tab = next((event.text for event in scene.incident.events if event.kind == "popup"), None)
    stayed = scene.earlier_page and scene.earlier_page.url == scene.url
    if any(step.method == "close" for step in scene.before):
        return None
    if tab is None or not stayed or scene.step.subject not in ("element", "url", "title"):
        return None
    summary = f"The last action opened {clip(tab) or 'a page'} in a new tab, but the test stays on {scene.where}."
    return scene.test_fault("explained", summary, "Go on in the tab that `page.waitForEvent('popup')` returns.")
