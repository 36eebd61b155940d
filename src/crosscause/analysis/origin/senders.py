"""The origin of a refusal or a wrong reply that lies with whoever asked for it."""

import re
from urllib.parse import unquote_plus

from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.cookies import cookies_set
from crosscause.analysis.observed.exchange import MS, Exchange, split_url
from crosscause.analysis.origin.origin import FaultOrigin, in_backend, in_page
from crosscause.analysis.text.payloads import differences, leaves
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.taxonomy import FaultType
from crosscause.clipping import clip

_HOLE = re.compile(r"[/=](undefined|null|NaN|\[object Object\])(?![\w-])")
_LAG_NS = 5 * MS
_SHORTEST_TOKEN = 10


def origin_of_refusal(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """A 4xx is the page's doing when it did not ask what it asks in the passing run."""
    usual, text, is_denied = incident.counterpart(exchange), None, exchange.status in (401, 403)
    if not _is_the_pages(exchange):
        return None
    if is_denied:
        if exchange.is_sign_in:
            return None  # Nobody has a token yet.
        # Secrets are masked and keep their length, which is enough to tell a token from `null` or `undefined`.
        headers = ((each and each.request.request_header("authorization")) or "" for each in (exchange, usual))
        sent, usually = (len(header.rpartition(" ")[2]) for header in headers)
        is_due = sent in (len("null"), len("undefined")) or (
            not sent and exchange.status == 401 and _was_given_a_token(incident, exchange)
        )
        if sent < _SHORTEST_TOKEN <= usually or (is_due and not usual):
            text = f"The page sent {f'a token of only {sent} characters' if sent else 'no token'} as its Authorization."
    elif exchange.status in range(400, 501) and (origin := _hole_in(incident, exchange)):
        return origin
    elif exchange.status not in (400, 404, 405, 415, 422):
        return None
    elif changes := [d for d in differences(usual.input, exchange.input) if d.kind != "changed"] if usual else []:
        text = f"The page's request {changes[0]}."
    elif incident.usual_step and not usual and exchange.status in (404, 405):
        text = "The passing run never asks for this address."
    elif exchange.status == 404 and not usual and _has_no_route(exchange):
        text = "No handler has this address: the server answered as it does for any unknown one."
    return _in_sender(incident, exchange, "auth" if is_denied else "contract", text) if text else None


def _was_given_a_token(incident: Incident, exchange: Exchange) -> bool:
    """Whether the last sign-in answered with a token in place of a cookie."""
    given = incident.run.sign_in_before(exchange.start_ns)
    return bool(given and not cookies_set(given) and any("token" in path.lower() for path, _ in leaves(given.reply)))


def origin_of_wrong_question(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """A reply under a good status may be right for what was asked, and when."""
    writes = [call for call in incident.recent[:100] if incident.run.is_users_write(call)]
    if origin := next(filter(None, (_hole_in(incident, call) for call in (exchange, *writes[-1:]))), None):
        return origin
    if _is_the_pages(exchange) and not exchange.is_write:
        if blank := re.fullmatch(r"(\w+)=", exchange.url.query):
            text = f"The page asked for nothing: it left `{clip(blank[1], 60)}` empty."
            return _in_sender(incident, exchange, "contract", text)
        # The recorded end of a write can lag behind the page's next request.
        racing = (write for write in writes if incident.start_ns <= exchange.start_ns < write.end_ns - _LAG_NS)
        write = next((write for write in racing if words(write.path) & words(exchange.path)), None)
        if write and not (exchange.is_stream or incident.counterpart(exchange)):
            text = f"The page asked for it before {write.label} had been answered."
            return _in_sender(incident, exchange, "data", text)
    for span in exchange.trace.spans if exchange.trace and words(exchange.url.query) else ():
        onward = split_url(str(span.attributes.get("url.full", "")))
        if span.kind == "client" and onward.path == exchange.path and not onward.query:
            told = link(f"{span.service} passed the request on without `?{clip(exchange.url.query, 80)}`.", span.id)
            return in_backend(incident.owners.of_service(span.service), "contract", told)
    return None


def _hole_in(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    usual = incident.counterpart(exchange)
    has_one, had_one = (each and _HOLE.search(unquote_plus(each.request.url[:2000])) for each in (exchange, usual))
    if not has_one or had_one or not _is_the_pages(exchange):
        return None
    # Many pages leave an optional parameter `null`.
    is_empty = [] in (value for _, value in leaves(exchange.reply)) or (exchange.page and exchange.page.empty_state)
    if has_one[0] == "=null" and exchange.succeeded and not (usual or is_empty):
        return None
    text = f"The page built the address {clip(exchange.request.url)} from a value that it did not have."
    return _in_sender(incident, exchange, "contract", text)


def _is_the_pages(exchange: Exchange) -> bool:
    return exchange.role == "api" and exchange.request.sent_by != "test"


def _in_sender(incident: Incident, exchange: Exchange, fault_type: FaultType, text: str) -> FaultOrigin:
    return in_page(incident.owners.of_sender(exchange), fault_type, link(text, exchange.id))


def _has_no_route(exchange: Exchange) -> bool:
    """Its only span is named after no route or a catch-all, or an API's address was answered with a page."""
    spans = exchange.trace.spans if exchange.trace else []
    return len(spans) == 1 and bool(exchange.page or re.fullmatch(r"\w+( /?(\{[^/]*\}|\*+))?", spans[0].name))
