"""Requests that got an error, no reply, the wrong redirect or an unusable body."""

import re
from collections.abc import Callable
from dataclasses import replace

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.candidate import Candidate, Kind
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident, site_of
from crosscause.analysis.observations import Observation
from crosscause.analysis.observed.cookies import cookies_sent, why_withheld
from crosscause.analysis.observed.exchange import SIGN_IN, Exchange
from crosscause.analysis.observed.log_entry import headline
from crosscause.analysis.origin.log_search import complaints_about
from crosscause.analysis.origin.logs import origin_in_logs
from crosscause.analysis.origin.origin import FaultOrigin, at_edge, in_backend, in_browser, in_page, type_of_message
from crosscause.analysis.origin.requests import (
    changed_by_proxy,
    origin_of_content,
    origin_of_error,
    origin_of_file,
    origin_of_form,
)
from crosscause.analysis.text.phrasing import quoted
from crosscause.cases.taxonomy import FaultType
from crosscause.clipping import clip

_BY_BROWSER = re.compile(r"BLOCKED_BY_CLIENT|BLOCKED_BY_ADMINISTRATOR|INTERNET_DISCONNECTED|inspector")
_CUT_SHORT = re.compile(r"CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED|CONTENT_DECODING|PARTIAL_TRANSFER")
_SYSTEM_ERROR = re.compile(
    r"\bE(ROFS|NOSPC|ACCES|PERM|CONNREFUSED)\b"
    r"|(?i:database is locked|no space left|read-only file|connection refused|unable to connect|\.lock\b)"
)


def _failed(incident: Incident, seen: Observation) -> Candidate:
    exchange, run = seen.request, incident.run
    origin = _refused_by_browser(incident, seen) or _misaddressed(incident, exchange) or _in_transit(incident, exchange)
    origin = origin or origin_of_error(incident, exchange)
    # A development server sends an empty error page, and draws the error on it.
    drawn = incident.page.sign if exchange is incident.document and incident.page else ""
    message = "" if exchange.is_asset else exchange.message or drawn
    told = exchange.answer + (f": {quoted(message, 300)}." if message else ".")
    if exchange.is_asset:
        layer = "frontend" if origin.layer == "backend" and not exchange.reached_the_app else origin.layer
        return fault(incident, kind_of_file(exchange), replace(origin, layer=layer, type="asset"), told, exchange)
    is_bare = (exchange.status, exchange.media_type, message) == (500, "text/plain", "")
    if is_bare and any(each.path == "/@vite/client" for each in run.exchanges):
        advice = "Start the API. Vite's proxy answers with an empty 500 when it cannot reach its target."
        origin = replace(origin, advice=origin.advice or advice)
    before = run.calls_between(0, exchange.start_ns)[-3:]
    write = next((call for call in before if call.is_write and call.redirect_path == exchange.place), None)
    if exchange.status == 404 and origin.layer == "backend" and write:
        lost = link(f"{write.label} had just sent the browser there, so what it wrote was not kept.", write.id)
        origin = replace(origin, type="data").after(lost)
    by_the_way = exchange.status in (413, 429) or origin.layer == "infrastructure" or exchange.is_stream
    if _SYSTEM_ERROR.search(message) and origin.type == "contract":
        origin = replace(origin, type="availability")
    if not 400 <= exchange.status < 500 or by_the_way or _SYSTEM_ERROR.search(message):
        return fault(incident, "server_error", origin, told, exchange)
    signed_out = exchange.status in (401, 403) and _signed_in_before(incident, exchange)
    by_timer = exchange.is_write and incident.step and not run.is_users_write(exchange)
    return fault(incident, "refused", origin, told, exchange, telling=signed_out, incidental=by_timer)


def kind_of_file(exchange: Exchange) -> Kind:
    return "broken_script" if exchange.role == "script" else "minor_error"


def _signed_in_before(incident: Incident, exchange: Exchange) -> bool:
    call = incident.run.sign_in_before(exchange.start_ns)
    return bool(call and call.request.sent_by != "test")


def _refused_by_browser(incident: Incident, seen: Observation) -> FaultOrigin | None:
    exchange, refusal, run, reason = seen.request, seen.console, incident.run, seen.request.request.failure or ""
    is_elsewhere = exchange.url.netloc not in {page.url.netloc for page in run.documents}
    if _BY_BROWSER.search(reason):
        return in_browser("availability", link("The browser itself refused to send it.", exchange.id))
    if refusal and exchange.status < 400:
        said = link(f"The browser kept it from the page: {quoted(refusal.text, 350)}.", refusal.id)
    elif "ERR_FAILED" in reason and is_elsewhere and not run.evidence.console:  # Only the console names CORS.
        said = link("It went to another origin and failed with no reason given, as a CORS refusal does.", exchange.id)
    else:
        return None
    # An error reply seldom has the headers for CORS, and the browser then hides its status.
    was_an_error = any((line.status or 0) >= 400 for line in exchange.backend.accesses)
    if was_an_error and (found := origin_in_logs(incident, exchange)):
        return found.after(said)
    if changed := changed_by_proxy(exchange):
        return at_edge("contract", said).after(changed)
    moved = _misaddressed(incident, exchange)
    return moved.after(said) if moved else in_backend(incident.owners.of(exchange), "contract", said)


def _misaddressed(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """The app sent the browser to an address other than its own, or other than in the passing run."""
    run, healthy, owners = incident.run, incident.healthy, incident.owners
    page, url, host = run.document_at(exchange.start_ns - 1), exchange.request.url, exchange.url.netloc
    if page is None or exchange.status > 405 or exchange.status in (401, 403):
        return None
    name, site, html = exchange.path.rpartition("/")[2], page.url.netloc, page.request.response_body or ""
    usual = healthy.examined if healthy and name and site in {each.url.netloc for each in healthy.documents} else []
    twins = [other for other in usual if other.path.endswith(f"/{name}") and other.succeeded]
    is_lost = host != site and not exchange.status and "ERR_FAILED" not in (exchange.request.failure or "")
    own_files = any(other.role == "script" and other.url.netloc == site for other in run.examined)
    is_needed = exchange.role == "document" or incident.is_own(url) or (exchange.role == "script" and not own_files)
    if is_lost and exchange.role == "document" and page.redirect_path:
        text = f"{page.label} had redirected the browser there, with Location: {clip(url)}."
    elif twins and not any((other.url.netloc, other.route) == (host, exchange.route) for other in twins):
        text = f"It went to {clip(url)}, where the passing run has {clip(twins[0].request.url)}."
    elif is_lost and is_needed and host in html and not exchange.backend.rule:
        text = f"The HTML of {page.label} gives the address {clip(url)}, and the site is at {site}."
    else:
        return None
    if exchange.role == "api" and host not in html.replace(site, ""):
        return in_page(owners.of_sender(exchange), "contract", link(text, exchange.id, page.id))
    origin = in_backend(owners.of(page), "contract", link(text, exchange.id, page.id))
    return replace(origin, advice="Check the base URL in the app's configuration, and the proxy's Host.")


def _in_transit(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    if exchange.failure_kind in ("unresolved", "certificate", "offline") and incident.is_own(exchange.request.url):
        return at_edge("availability", link("It failed in the network, before any server of the app.", exchange.id))
    if _CUT_SHORT.search(exchange.request.failure or ""):
        cut = link("The body was cut short or could not be decoded.", exchange.id)
        if exchange.trace and not exchange.trace.entry.failed:
            return at_edge("data", cut)
        return replace(origin_of_error(incident, exchange), type="data").after(cut)
    servers = " ".join(page.request.response_header("server") or "" for page in incident.run.documents)
    behind_proxy = incident.owners.proxies or re.search("(?i)nginx|apache", servers)
    if exchange.request.resource_type == "websocket" and exchange.status in (200, 400, 404, 426) and behind_proxy:
        said = [log.message for log in complaints_about(incident, exchange) if re.search("(?i)socket", headline(log))]
        if said and not re.search("(?i)upgrade|handshake", " ".join(said)):
            return None  # The app gives another reason.
        text = "The app took the handshake for a plain request, as it does when the proxy drops the Upgrade header."
        return at_edge("availability", link(text, exchange.id), "Make the proxy pass on Upgrade and Connection.")
    return None


def _wrong_type(incident: Incident, seen: Observation) -> Candidate:
    exchange, said = seen.request, seen.console
    text = f"{exchange.label} came back as {clip(exchange.media_type, 60)}"
    text += f", and the browser said {quoted(said.text, 300)}." if said else ", the wrong MIME type for it."
    origin = origin_of_file(incident, exchange)
    return fault(incident, kind_of_file(exchange), origin, text, exchange, said and said.id, telling=said)


def _redirected(incident: Incident, seen: Observation) -> Candidate:
    exchange, origin = seen.request, origin_of_error(incident, seen.request)
    text = f"{exchange.label} was redirected to {clip(exchange.request.response_header('location') or '', 120)}"
    if seen.kind == "redirect_loop":
        return fault(incident, "server_error", origin, f"{text}, in a loop.", exchange, users_request=True)
    origin, text = replace(origin, type="auth"), f"{text}, to sign in."
    still_there, signed_out = incident.page and incident.page.kind == "sign_in", _signed_in_before(incident, exchange)
    return fault(incident, "refused", origin, text, exchange, users_request=still_there, telling=signed_out)


def _unreadable(incident: Incident, seen: Observation) -> Candidate:
    exchange = seen.request
    told = f"{exchange.answer}, but {seen.detail}" + (
        f": {quoted(exchange.message, 200)}." if exchange.message else "."
    )
    return fault(incident, "server_error", origin_of_form(incident, exchange, "data"), told, exchange)


def _reported(incident: Incident, seen: Observation) -> Candidate:
    exchange, fault_type = seen.request, type_of_message(seen.detail)
    text, origin = f"The server sent on {exchange.path}", in_backend(incident.owners.of(exchange), fault_type)
    if not exchange.is_stream:
        text, origin = f"{exchange.answer}, but its body reports a failure", origin_of_content(incident, exchange)
    origin = replace(origin, type=fault_type) if origin.type in ("availability", "data") else origin
    return fault(
        incident, "server_error", origin, f"{text}: {quoted(seen.detail, 300)}.", exchange, time_ns=seen.time_ns
    )


def lost_cookie(
    incident: Incident, setter: Exchange, name: str, text: str, fault_type: FaultType, in_client: bool = False
) -> Candidate:
    """`text` says what `setter` does, with `{}` for the cookie. If the user is then refused, its type is `auth`."""
    later, cookie = incident.run.calls_between(setter.end_ns, incident.end_ns), f"the cookie {clip(name, 60)}"
    signed_out = any(call.status in (401, 403, 419) or SIGN_IN.search(call.redirect_path) for call in later)
    fault_type, changed = "auth" if signed_out else fault_type, changed_by_proxy(setter, "response headers")
    origin = at_edge(fault_type, changed) if changed else in_backend(incident.owners.of(setter), fault_type)
    origin, seen = in_browser(fault_type) if in_client else origin, f"{setter.label} {text.replace('{}', cookie, 1)}."
    return fault(incident, "state_lost", origin, seen, setter, place=f"{cookie} of {setter.label}", telling=signed_out)


def _not_sent_back(incident: Incident, seen: Observation) -> Candidate:
    assert seen.later
    flaw = why_withheld(seen.detail, seen.request, seen.later)
    reason = f"because the cookie {flaw}" if flaw else "so the browser does not keep cookies"
    text = f"set {{}}, but {seen.later.label} did not carry it, {reason}"
    found = lost_cookie(incident, seen.request, seen.detail, text, "contract" if flaw else "data", in_client=not flaw)
    sent = {name for call in incident.run.examined_calls for name in cookies_sent(call) if name}
    in_other_app = seen.detail in sent and seen.later.section != seen.request.section
    if incident.document and site_of(seen.request.request.url) != site_of(incident.document.request.url):
        found.background = "it is another site's cookie"
    elif flaw == "has already expired" and not incident.healthy and "telling" not in found.features:
        found.background = "that is how a cookie is deleted"
    elif not flaw and sent:
        found.background = "other cookies were sent"
    elif flaw and flaw.startswith("has Path=") and (re.search("refresh|token|auth", flaw) or in_other_app):
        found.background = "the cookie is meant for another path"
    return found


EXPLAIN: dict[str, Callable[[Incident, Observation], Candidate]] = {
    "failed_request": _failed,
    "wrong_media_type": _wrong_type,
    "redirect_loop": _redirected,
    "sent_to_sign_in": _redirected,
    "unreadable_body": _unreadable,
    "reported_error": _reported,
    "cookie_not_sent": _not_sent_back,
}
