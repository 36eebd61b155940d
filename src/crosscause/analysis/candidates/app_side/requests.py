"""Requests that got an error, no reply, the wrong redirect, or a body that cannot be used."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from crosscause.analysis.candidates.app_side.path import Reach, app_candidate, page_complains
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import SIGN_IN, Observation
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.origin.fault_types import type_of_message
from crosscause.analysis.origin.origin import Origin, at_edge, in_backend, in_browser, in_page
from crosscause.analysis.origin.requests import (
    answered_by_proxy,
    changed_by_proxy,
    origin_of_content,
    origin_of_error,
    origin_of_form,
)
from crosscause.analysis.step.network_errors import network_error
from crosscause.analysis.text.payloads import differences
from crosscause.analysis.text.phrasing import excerpt, quoted
from crosscause.cases.taxonomy import FaultType

_BY_BROWSER = re.compile(r"BLOCKED_BY_CLIENT|BLOCKED_BY_ADMINISTRATOR|INTERNET_DISCONNECTED|inspector")
_CUT_SHORT = re.compile(r"CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED|CONTENT_DECODING|PARTIAL_TRANSFER")
_SYSTEM_ERROR = re.compile(
    r"\bE(ROFS|NOSPC|ACCES|PERM|CONNREFUSED)\b"
    r"|(?i:database is locked|no space left|read-only file|connection refused|unable to connect|\.lock\b)"
)
_SHORTEST_TOKEN = 10
_FLAWS = {
    "cut": "its body breaks off",
    "html": "with an HTML page in place of JSON",
    "empty": "its body is empty",
    "not JSON": "its body is not JSON",
}


def _request_of(seen: Observation) -> Exchange:
    assert seen.exchange
    return seen.exchange


def _failed(incident: Incident, seen: Observation) -> Candidate:
    exchange = _request_of(seen)
    origin = _refused_by_browser(incident, seen) or _misaddressed(incident, exchange) or _in_transit(incident, exchange)
    origin = origin or _asked_wrongly(incident, exchange) or origin_of_error(incident, exchange)
    message = "" if exchange.is_asset else exchange.message
    told = link(exchange.answer + (f": {quoted(message, 300)}." if message else "."), exchange.id)
    if exchange.is_asset:
        layer = "frontend" if origin.layer == "backend" and not exchange.reached_the_app else origin.layer
        kind = "broken_script" if exchange.role == "script" else "broken_style"
        found = app_candidate(incident, kind, replace(origin, layer=layer, type="asset"), told, exchange, reach="page")
    elif exchange.request.resource_type == "websocket":
        found = app_candidate(incident, "socket_failed", origin, told, exchange, reach="page")
    else:
        if exchange.status == 404 and origin.layer == "backend" and (write := incident.run.write_that_led_to(exchange)):
            lost = link(f"{write.label} had just sent the browser there, so what it wrote was not kept.", write.id)
            origin = replace(origin, type="data").after(lost)
        is_refusal = 400 <= exchange.status < 500 and not _SYSTEM_ERROR.search(message)
        by_the_way = exchange.status in (413, 429) or origin.layer == "infrastructure"
        kind = "refused" if is_refusal and not by_the_way else "server_error"
        signed_out = exchange.status in (401, 403) and _signed_in_before(incident, exchange)
        by_timer = exchange.is_write and incident.step and is_refusal and not incident.run.is_users_write(exchange)
        if not is_refusal and origin.type == "contract" and exchange.status == 400:
            origin = replace(origin, type="availability")
        found = app_candidate(incident, kind, origin, told, exchange, had_signed_in=signed_out, unprompted=by_timer)
    found.features |= page_complains(incident, f"{message} {exchange.status}")
    return found


def _signed_in_before(incident: Incident, exchange: Exchange) -> bool:
    writes = (
        call
        for call in incident.run.calls_between(0, exchange.start_ns - 1)
        if call.is_write and call.succeeded and call.request.sent_by != "test"
    )
    return any(SIGN_IN.search(call.request.url) and (call.redirect_path or call.role == "api") for call in writes)


def _refused_by_browser(incident: Incident, seen: Observation) -> Origin | None:
    exchange, refusal, run = _request_of(seen), seen.console, incident.run
    if _BY_BROWSER.search(exchange.request.failure or ""):
        return in_browser("availability", link("The browser itself refused to send it.", exchange.id))
    if refusal and exchange.status < 400:
        said = link(f"The browser kept it from the page: {quoted(refusal.text, 350)}.", refusal.id)
    elif "ERR_FAILED" in (exchange.request.failure or "") and not run.evidence.console:
        # Only the console names CORS, and a HAR has none.
        if exchange.url.netloc in {page.url.netloc for page in run.documents}:
            return None
        said = link("It went to another origin and failed with no reason given, as a CORS refusal does.", exchange.id)
    else:
        return None
    if changed := changed_by_proxy(exchange):
        return at_edge("contract", said).after(changed)
    moved = _misaddressed(incident, exchange)
    return moved.after(said) if moved else in_backend(incident.owners.of(exchange), "contract", said)


def _misaddressed(incident: Incident, exchange: Exchange) -> Origin | None:
    """The app sent the browser to an address other than its own, or other than in the passing run."""
    run, healthy, owners = incident.run, incident.healthy, incident.owners
    page, url, host = run.document_at(exchange.start_ns - 1), exchange.request.url, exchange.url.netloc
    if page is None or exchange.status >= 500 or exchange.status in (401, 403):
        return None
    name = exchange.path.rpartition("/")[2]
    twins = [e for e in (healthy.examined if healthy and name else ()) if e.path.endswith(f"/{name}") and e.succeeded]
    same_site = healthy and page.url.netloc in {each.url.netloc for each in healthy.documents}
    text = None
    if exchange.role == "document" and page.redirect_path and host != page.url.netloc and not exchange.status:
        text = f"{page.label} had redirected the browser there, with Location: {excerpt(url)}."
    elif twins and same_site and not any((e.url.netloc, e.path) == (host, exchange.path) for e in twins):
        text = f"It went to {excerpt(url)}, where the passing run has {excerpt(twins[0].request.url)}."
    elif (
        host != page.url.netloc
        and not exchange.status
        and not exchange.backend.rule
        and "ERR_FAILED" not in (exchange.request.failure or "")
    ):
        own_files = any(e.role == "script" and e.url.netloc == page.url.netloc for e in run.examined)
        is_needed = exchange.role == "document" or incident.is_own(url) or (exchange.role == "script" and not own_files)
        if is_needed and host in (page.request.response_body or ""):
            text = f"The HTML of {page.label} gives the address {excerpt(url)}, and the site is at {page.url.netloc}."
    if text is None:
        return None
    told, advice = (
        link(text, exchange.id, page.id),
        "Check the base URL in the app's configuration, and the proxy's Host.",
    )
    if exchange.role == "api" and host not in (page.request.response_body or "").replace(page.url.netloc, ""):
        return in_page(owners.of_sender(exchange), "contract", told)
    return replace(in_backend(owners.of(page), "contract", told), advice=advice)


def _in_transit(incident: Incident, exchange: Exchange) -> Origin | None:
    reason, owners = exchange.request.failure or "", incident.owners
    error = network_error(reason)
    if error and error.kind in ("unresolved", "certificate", "offline") and incident.is_own(exchange.request.url):
        return at_edge("availability", link("It failed in the network, before any server of the app.", exchange.id))
    if _CUT_SHORT.search(reason):
        cut = link("The body was cut short or could not be decoded.", exchange.id)
        if exchange.trace and not exchange.trace.entry.failed:
            return at_edge("data", cut)
        return replace(origin_of_error(incident, exchange), type="data").after(cut)
    behind_proxy = owners.proxies or any(
        re.search("(?i)nginx|apache", page.request.response_header("server") or "") for page in incident.run.documents
    )
    if exchange.request.resource_type == "websocket" and exchange.status in (200, 400, 404, 426) and behind_proxy:
        text = "The app took the handshake for a plain request, as it does when the proxy drops the Upgrade header."
        return at_edge("availability", link(text, exchange.id), "Make the proxy pass on Upgrade and Connection.")
    return None


def _asked_wrongly(incident: Incident, exchange: Exchange) -> Origin | None:
    """A 4xx is the page's doing when it did not ask what it asks in the passing run."""
    usual, text = incident.counterpart(exchange), None
    if exchange.role != "api" or exchange.request.sent_by == "test":
        return None
    if exchange.status in (401, 403):
        # Secrets are masked and keep their length, which is enough to tell a token from `null` or `undefined`.
        sent, usually = (_token_length(each) if each else 0 for each in (exchange, usual))
        if sent < _SHORTEST_TOKEN <= usually or (not usual and sent in (len("null"), len("undefined"))):
            text = f"The page sent {f'a token of only {sent} characters' if sent else 'no token'} as its Authorization."
    elif exchange.status not in (400, 404, 405, 415, 422):
        return None
    elif re.search(r"[/=](undefined|null|NaN)(?![\w-])", exchange.request.url):
        text = f"The page built the address {excerpt(exchange.request.url)} from a value that it did not have."
    elif usual and (change := next((d for d in differences(usual.sent, exchange.sent) if d.kind != "changed"), None)):
        text = f"The page's request {change}."
    elif incident.usual_step and not usual and exchange.status in (404, 405):
        text = "The passing run never asks for this address."
    fault_type: FaultType = "auth" if exchange.status in (401, 403) else "contract"
    return in_page(incident.owners.of_sender(exchange), fault_type, link(text, exchange.id)) if text else None


def _token_length(exchange: Exchange) -> int:
    return len((exchange.request.request_header("authorization") or "").rpartition(" ")[2])


def origin_of_served_file(incident: Incident, exchange: Exchange) -> Origin:
    """For a file, or a page's policy, that came with a good status and that the browser could not use."""
    if changed := changed_by_proxy(exchange) or answered_by_proxy(exchange):
        return at_edge("asset", changed)
    if exchange.gateway or exchange.role == "document":
        return in_backend(incident.owners.of(exchange), "asset")
    if incident.owners.proxies and not exchange.reached_the_app and incident.owners.app:
        return at_edge("asset", link("The proxy served it, and no log of the app has it.", exchange.id))
    return in_page(incident.owners.of(exchange), "asset")


def _wrong_type(incident: Incident, seen: Observation) -> Candidate:
    exchange, refusal = _request_of(seen), seen.console
    text = f"{exchange.label} came back as {excerpt(exchange.media_type, 60)}"
    text += f", and the browser said {quoted(refusal.text, 300)}." if refusal else ", the wrong MIME type for it."
    kind, told = (
        "broken_script" if exchange.role == "script" else "broken_style",
        link(text, exchange.id, refusal and refusal.id),
    )
    found = app_candidate(incident, kind, origin_of_served_file(incident, exchange), told, exchange, reach="page")
    found.features |= page_complains(incident)
    return found


def _redirected(incident: Incident, seen: Observation) -> Candidate:
    exchange, origin = _request_of(seen), origin_of_error(incident, _request_of(seen))
    text = f"{exchange.label} was redirected to {excerpt(exchange.request.response_header('location') or '', 120)}"
    if seen.kind == "redirect_loop":
        told = link(f"{text}, in a loop of too many redirects.", exchange.id)
        return app_candidate(incident, "server_error", origin, told, exchange, is_the_page=True)
    told, still_there = link(f"{text}, to sign in.", exchange.id), incident.page and incident.page.kind == "sign_in"
    features: dict[str, Any] = {"is_the_page": still_there, "had_signed_in": _signed_in_before(incident, exchange)}
    return app_candidate(incident, "refused", replace(origin, type="auth"), told, exchange, **features)


def _unreadable(incident: Incident, seen: Observation) -> Candidate:
    exchange = _request_of(seen)
    start = f": {quoted(exchange.message, 200)}." if seen.detail in ("html", "not JSON") and exchange.message else "."
    told = link(f"{exchange.answer}, but {_FLAWS[seen.detail]}{start}", exchange.id)
    found = app_candidate(incident, "unreadable_reply", origin_of_form(incident, exchange, "data"), told, exchange)
    found.features |= page_complains(incident)
    return found


def _reported(incident: Incident, seen: Observation) -> Candidate:
    exchange, fault_type = _request_of(seen), type_of_message(seen.detail)
    if exchange.is_stream:
        text, origin = f"The server sent on {exchange.path}", in_backend(incident.owners.of(exchange), fault_type)
    else:
        text, origin = (
            f"{exchange.answer}, but its body reports a failure",
            origin_of_content(incident, exchange, fault_type),
        )
    origin = replace(origin, type=fault_type) if origin.type == "availability" else origin
    told = link(f"{text}: {quoted(seen.detail, 300)}.", exchange.id)
    reach: Reach = "page" if exchange.is_stream else "moment"
    found = app_candidate(incident, "reported_error", origin, told, exchange, time_ns=seen.time_ns, reach=reach)
    found.features |= page_complains(incident, seen.detail)
    return found


EXPLAIN: dict[str, Callable[[Incident, Observation], Candidate]] = {
    "failed_request": _failed,
    "wrong_media_type": _wrong_type,
    "redirect_loop": _redirected,
    "sent_to_sign_in": _redirected,
    "unreadable_body": _unreadable,
    "reported_error": _reported,
}
