"""The origin of a request's error, delay or wrong content: the edge, or else whatever its spans or logs lead to."""

import re
from dataclasses import replace
from typing import Any

from crosscause.analysis.chain import Cited, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.log_entry import is_error
from crosscause.analysis.observed.trace import went_wrong
from crosscause.analysis.origin.log_search import complaints_about, earlier_error, nearest_error
from crosscause.analysis.origin.logs import (
    locked_store,
    logged,
    origin_in_logs,
    origin_in_reply,
    origin_of_entry,
    slow_callee,
)
from crosscause.analysis.origin.origin import FaultOrigin, at_edge, in_backend, in_page, type_of_message
from crosscause.analysis.origin.senders import origin_of_refusal, origin_of_wrong_question
from crosscause.analysis.origin.spans import origin_of_failed_span, origin_of_hang, origin_of_slow_span, origin_of_value
from crosscause.analysis.text.payloads import MISSING
from crosscause.analysis.text.phrasing import duration, listed
from crosscause.cases.taxonomy import FaultType
from crosscause.cases.trace_context import request_context
from crosscause.clipping import clip

_PROXY_PAGE = re.compile(
    r"(?i)<center>(nginx|openresty|cloudflare)|cf-error|varnish cache server|fault filter abort|RBAC: access denied"
)
_UPSTREAM_GONE = re.compile(r"(?i)upstream connect error|no healthy upstream|trying to proxy|bad gateway")
_ABOUT_FORM = re.compile(
    r"(?i)required|missing|field|schema|unexpected|unknown|unsupported|format|\btype\b|must be|pars|json|param|header"
    r"|bad request|validation|version|expected|variable"
)


def origin_of_error(incident: Incident, exchange: Exchange) -> FaultOrigin:
    trace, by_status, said = exchange.trace, type_of_message("", exchange.status), exchange.message
    if changed := changed_by_proxy(exchange, "path", "request headers", "status"):
        return at_edge(by_status, changed)
    if asked := origin_of_refusal(incident, exchange):
        return asked
    if trace and went_wrong(trace.entry):
        origin = origin_of_failed_span(incident, exchange, trace, trace.entry)
    elif answered := answered_by_proxy(exchange):
        return at_edge(by_status, answered)
    else:
        found = origin_in_logs(incident, exchange) or origin_in_reply(incident, exchange)
        origin = found or _without_a_record(incident, exchange)
        if not found and exchange.role == "document" and (log := earlier_error(incident, exchange)):
            origin = replace(origin, links=(*origin.links, link(f"Earlier, {logged(log).text}", log.id)))
        elif not found and exchange.status >= 500 and (log := nearest_error(incident, exchange)):
            nearest = link(f"Nearest in time, {logged(log).text}", log.id)
            origin = replace(origin_of_entry(incident, log, exchange), links=(*origin.links, nearest), decisive=None)
    # A refusal may find fault with what the request holds, and not with its form.
    about_values = exchange.status in (400, 422) and re.search(r"(\w+ ){3}", said) and not _ABOUT_FORM.search(said)
    return replace(origin, type="data") if about_values and origin.type == "contract" else origin


def changed_by_proxy(exchange: Exchange, *parts: str) -> Cited | None:
    """Evidence that what the app sent or got is not what the browser got or sent, in any part or in one of `parts`."""
    gateway, entry, request = exchange.gateway, exchange.trace and exchange.trace.entry, exchange.request
    pairs = gateway.both_sides if gateway else {}
    if entry and not gateway:
        size = entry.attributes.get("http.response.body.size")
        arrived = len((request.response_body or "").encode(errors="replace"))
        is_known = request.response_body is not None and size != request.response_bytes
        status = None if went_wrong(entry) else entry.http_status
        pairs = {"status": (exchange.status, status), "body": (arrived if is_known else None, size)}
    said = [
        f"{part} (upstream {clip(str(old))}, browser {clip(str(new))})"
        for part, (new, old) in pairs.items()
        if None not in (new, old) and new != old and (part, old) != ("status", 304) and part in (parts or pairs)
        if part != "body" or not request.response_header("content-encoding")
    ]
    cited = gateway.log if gateway else entry
    return link(f"The proxy changed its {listed(said)}.", cited.id) if said and cited else None


def answered_by_proxy(exchange: Exchange) -> Cited | None:
    gateway = exchange.gateway
    for name in ("x-cache", "x-cache-status", "x-proxy-cache", "cf-cache-status") if exchange.writes_before else ():
        if (
            exchange.request.sent_by != "frame"
            and not exchange.is_asset
            and (said := exchange.request.response_header(name) or "").upper().startswith("HIT")
        ):
            return link(f"The proxy answered from its cache ({name}: {clip(said, 60)}), after a write.", exchange.id)
    upstream = gateway and (gateway.upstream_status, gateway.upstream_ms, gateway.upstream_path, gateway.upstream_bytes)
    if gateway and upstream == (None, None, None, None):
        return link("The proxy's log shows that it answered by itself, without asking upstream.", gateway.log.id)
    return None


def _without_a_record(incident: Incident, exchange: Exchange) -> FaultOrigin:
    """No span and no complaint. That points at the proxy only if the app records the requests that it gets."""
    owners, run, body = incident.owners, incident.run, (exchange.request.response_body or "")[:2000]
    owner, fault_type = owners.of(exchange), type_of_message(exchange.message, exchange.status)
    if exchange.status in (502, 504) or _UPSTREAM_GONE.search(body):
        waited = (exchange.request.duration_ms or 0) >= 2500
        told = link(f"That is a gateway's reply: it got no answer from {owner}.", exchange.id)
        return in_backend(owner, "latency" if waited else "availability").after(told)
    if _PROXY_PAGE.search(body):
        return at_edge(fault_type, link("The reply is the proxy's own error page.", exchange.id))
    if exchange.reached_the_app or (exchange.gateway and exchange.gateway.upstream_status):
        ids = [access.log.id for access in (exchange.app_lines or exchange.backend.accesses)[:1]]
        return in_backend(owner, fault_type).after(link(f"The request reached {owner}.", *ids))
    others = [call for call in run.examined_calls if call.reached_the_app and call.role == exchange.role]
    witness = next((call for call in reversed(others) if owners.of(call) == owner), None)
    context, since = request_context(exchange.request), [exchange.start_ns + (run.skew_ns or 0)]
    if not witness or (context and not context.sampled):
        return in_backend(owner, fault_type)
    # Exports are often cut before their last batch.
    if not any(table.count("coalesce(time_ns >= ?, true)", since) for table in (run.evidence.spans, run.evidence.logs)):
        text = "The backend's records end before this request, so they cannot say whether it arrived."
        return in_backend(owners.behind(exchange), fault_type).after(link(text, witness.id))
    text = f"{owner} recorded the journey's other requests but not this one, so it was answered before it arrived."
    return at_edge(fault_type, link(text, exchange.id, witness.id))


def origin_of_delay(incident: Incident, exchange: Exchange, took_ms: float) -> FaultOrigin:
    trace, inside = exchange.trace, _time_in_app(exchange)
    # A hung request leaves only the spans of the calls that it had finished.
    unfinished = not exchange.status and trace and (trace.entry.http_path or "").partition("?")[0] != exchange.path
    if inside and inside[0] < took_ms / 2 and not unfinished:
        text = f"The app needed only {duration(inside[0])}; the rest was spent before or after it, at the edge."
        return at_edge("latency", link(text, inside[1]))
    if trace and inside and inside[0] >= took_ms / 2:
        origin = origin_of_slow_span(incident, trace, trace.entry)
        return origin.after(*_own_words(incident, exchange, origin.component))
    if held := answered_by_proxy(exchange):
        return at_edge("latency", held)
    found = origin_of_hang(incident, exchange) or slow_callee(incident, exchange, took_ms)
    if found := found or origin_in_logs(incident, exchange) or locked_store(incident, exchange):
        return replace(found, type="latency") if found.type != "rate_limit" else found
    usual = incident.counterpart(exchange)
    owner = incident.owners.behind(usual if usual and usual.trace else exchange)
    return in_backend(owner, "latency").after(*(link(f"It reached {owner}.", a.log.id) for a in exchange.app_lines[:1]))


def _time_in_app(exchange: Exchange) -> tuple[float, str] | None:
    """The milliseconds that the app is known to have spent, and the record that says so."""
    gateway, trace = exchange.gateway, exchange.trace
    if gateway and gateway.upstream_ms is not None:
        return gateway.upstream_ms, gateway.log.id
    if trace and trace.entry.kind == "server" and trace.entry.duration_ns is not None:
        return trace.entry.duration_ns / MS, trace.entry.id
    return next(((a.duration_ms, a.log.id) for a in exchange.app_lines if a.duration_ms is not None), None)


def _own_words(incident: Incident, exchange: Exchange, component: str) -> list[Cited]:
    return [logged(log) for log in exchange.remarks if incident.owners.of_service(log.service) == component][-1:]


def origin_of_content(incident: Incident, exchange: Exchange, field: str = "", value: Any = MISSING) -> FaultOrigin:
    """For a wrong `value` under a good status, which can come from anywhere under the request."""
    trace, owners = exchange.trace, incident.owners
    if changed_by_proxy(exchange, "body") or answered_by_proxy(exchange):
        return origin_of_form(incident, exchange, "data")
    if asked := origin_of_wrong_question(incident, exchange):
        return asked
    if hidden := origin_of_hidden_error(incident, exchange) or origin_in_reply(incident, exchange):
        return hidden
    # Without ids, what is logged beside a failing request is that request's.
    beside = incident.run.calls_between(exchange.start_ns - 2000 * MS, exchange.end_ns + 1000 * MS)
    logs = complaints_about(incident, exchange) if trace or set(beside).isdisjoint(incident.failed_calls) else ()
    for log in sorted(logs, key=lambda log: log.service in owners.stores):
        # Stores log errors that their apps expect, and apps warn of much. Something else must single such a one out.
        signs = (is_error(log), incident.errors)
        is_telling = all(signs) if log.service in owners.stores else any((*signs, trace, incident.healthy))
        if is_telling and log.service not in owners.proxies:
            origin = origin_of_entry(incident, log, exchange)
            # A service that logs a failed call, and answers all the same, is not where it began.
            return (
                replace(origin, type="data") if trace or origin.component == owners.of_service(log.service) else origin
            )
    return origin_of_value(incident, exchange, field, value) or origin_of_form(incident, exchange, "data", field)


def origin_of_hidden_error(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """A failed call that its caller carried on from, and that does not fail in the passing run too."""
    if not (trace := exchange.trace) or not (tolerated := trace.tolerated()):
        return None
    usual = incident.healthy.by_route.get(exchange.route, []) if incident.healthy else []
    known = {(span.service, span.name) for other in usual[:20] if other.trace for span in other.trace.tolerated()}
    if not (span := next((s for s in tolerated if (s.service, s.name) not in known), None)):
        return None
    hidden = link(f"{span.service} got an error from a call and answered as if it had not.", span.id)
    return origin_of_failed_span(incident, exchange, trace, span).after(hidden)


def origin_of_form(
    incident: Incident, exchange: Exchange, fault_type: FaultType = "contract", field: str = ""
) -> FaultOrigin:
    """For a body that is unreadable or has another shape, which only whoever wrote it out can have made."""
    if changed := changed_by_proxy(exchange, "body") or answered_by_proxy(exchange):
        return at_edge(fault_type, changed)
    owner, trace = incident.owners.behind(exchange, field), exchange.trace
    served = [span.id for span in (trace.spans if trace else ()) if incident.owners.of_service(span.service) == owner]
    ids = [*served[:1], *(access.log.id for access in exchange.app_lines[:1])]
    links = [link(f"{owner} served it and reported no error.", *ids)] if ids else []
    return in_backend(owner, fault_type).after(*links, *_own_words(incident, exchange, owner))


def origin_of_file(incident: Incident, exchange: Exchange) -> FaultOrigin:
    """For a file, or a page's policy, that came with a good status and that the browser could not use."""
    if changed := changed_by_proxy(exchange) or answered_by_proxy(exchange):
        return at_edge("asset", changed)
    if exchange.gateway or exchange.role == "document":
        # The outermost service has the last word on headers.
        outermost = exchange.trace and exchange.role == "document" and exchange.trace.entry.service
        return in_backend(incident.owners.of_service(outermost) if outermost else incident.owners.of(exchange), "asset")
    if incident.owners.proxies and not exchange.reached_the_app and incident.owners.app:
        return at_edge("asset", link("The proxy served it, and no log of the app has it.", exchange.id))
    return in_page(incident.owners.of(exchange), "asset")
