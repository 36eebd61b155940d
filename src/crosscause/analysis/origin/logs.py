"""The origin of an error or a delay in a request that has log entries but no spans."""

import re
from dataclasses import replace
from itertools import filterfalse

from crosscause.analysis.chain import Cited, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.access_log import Access
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.log_entry import headline, is_error, is_from_php, log_key, place_in_source
from crosscause.analysis.origin.log_search import (
    complaints,
    complaints_about,
    inner_requests,
    is_about_a_request,
    last_words,
)
from crosscause.analysis.origin.origin import (
    STATUS_GOT,
    TIMED_OUT,
    UNKNOWN_HOST,
    FaultOrigin,
    at_edge,
    in_backend,
    type_of_message,
)
from crosscause.analysis.owners import ONE_OFF
from crosscause.analysis.text.phrasing import duration, listed, quoted
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.records import LogEntry
from crosscause.clipping import clip

_UNREACHABLE = re.compile(
    r"(?i)ECONNRE|EHOSTUNREACH|connect(ion)?(\(\))? ?(call )?(failed|refused|reset|error|closed)|socket hang up"
    r"|other side closed|(can.?t|cannot|could not|unable to|failed to) con(nect|tact)|connection to .* failed|gone away"
    r"|server closed the connection|lost connection"
)
_UNAVAILABLE = re.compile(r"(?i)unavailable|not (available|running|responding)|connection to .* refused")
_ADDRESS = re.compile(r"\b((?:[a-z][\w.-]*|\d+(?:\.\d+){3}))(?::|\W+port[ =]|, (?=\d+;))(\d{2,5})\b(?!:\d)")
_PATH = re.compile(r"(?<![:/\w])/\S+")
_FILE = re.compile(r"(?:file|for|acquire) \W?/\w")
_STORE_TROUBLE = re.compile(
    r"(?i)still waiting for|lock wait|lock timeout|deadlock|connection slots|too many (clients|connections)|MISCONF"
    r"|read.only (transaction|replica|option)|--read-only|OOM command|max number of clients|statement timeout"
    r"|the database system is|terminating connection|could not (extend|write)|permission denied for|command denied"
    r"|NOPERM|insufficient (access|privilege)|size ?limit exceeded"
)
_UPSTREAM_SILENT = re.compile(
    r"(?i)connect\(\).* failed|upstream (timed out|prematurely)|no live upstreams|recv\(\) failed|AH0(0957|1079|1102)"
    r"|dial tcp \S+ (connect: connection refused|i/o timeout)"
)


def logged(log: LogEntry) -> Cited:
    return link(f"{log.service} logged {quoted(headline(log), 350)}.", log.id)


def origin_in_logs(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """From the deepest to complain: an app's entry, else a store's, else the proxy's."""
    owners, entries = incident.owners, complaints_about(incident, exchange)
    by_proxy = [log for log in entries if log.service in owners.proxies and not is_from_php(log)]
    by_store = [log for log in entries if log.service in owners.stores]
    by_app = [log for log in entries if log not in by_proxy and log not in by_store]
    refused = next((log for log in by_proxy if not _UPSTREAM_SILENT.search(log.message) and is_error(log)), None)
    if refused and "upstream:" not in refused.message and not exchange.app_lines:
        return at_edge(type_of_message(headline(refused), exchange.status), logged(refused))
    if exchange.status >= 500 and (stopped := _stopped_store(incident, exchange, by_app)):
        return stopped.after(*map(logged, by_store[:1]))
    waited = (exchange.request.duration_ms or 0) >= 1000 or exchange.request.state == "pending"
    stuck = next((log for log in by_store if _STORE_TROUBLE.search(log.message)), None)
    if stuck and waited and not any(map(is_error, by_app)):
        return in_backend(owners.of_service(stuck.service), "latency", logged(stuck)).after(*map(logged, by_proxy[:1]))
    silent = next((log for log in by_proxy if _UPSTREAM_SILENT.search(log.message)), None)
    if silent and not any(is_error(log) and log.time_ns for log in by_app):
        origin = _of_silent_upstream(incident, exchange, silent)
        return origin.after(*[logged(log) for log in by_app if log.time_ns and origin.type == "latency"][:1])
    if by_app:
        first, relays = _first_to_fail(incident, by_app)
        more = {log_key(log): log for log in by_app if log.service == first.service and log_key(log) != log_key(first)}
        return origin_of_entry(incident, first, exchange, by_store).after(*relays, *map(logged, [*more.values()][:1]))
    if refusals := [each for each in inner_requests(incident, incident.run, exchange) if (each.status or 0) >= 500]:
        return _of_callee(incident, refusals[0])
    if by_store and exchange.status >= 500 and exchange.status != 502:
        return origin_of_entry(incident, by_store[0], exchange)
    return at_edge(type_of_message(headline(refused), exchange.status), logged(refused)) if refused else None


def origin_in_reply(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """Some apps log nothing, and tell the browser what their store refused or whom they could not reach."""
    owners, said = incident.owners, exchange.message
    if _STORE_TROUBLE.search(said) and (store := owners.store_named_in(said, or_the_only=True)):
        told = link(f"That refusal is {store}'s.", exchange.id)
        return in_backend(owners.of_service(store), "availability").after(told)
    outages = [text for text in incident.new_errors if _UNREACHABLE.search(text) or _UNAVAILABLE.search(text)]
    if outages and (service := owners.named_in(outages[0], sorted(owners.services - owners.fronts))):
        return down(incident, service, None, exchange.end_ns)
    return None


def locked_store(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """A store may say once that it is locked, and then let every write wait in silence."""
    if not (exchange.is_write and incident.owners.stores):
        return None
    before = complaints(incident.run, f"time_ns < {exchange.start_ns + (incident.run.skew_ns or 0)}")
    last = next((log for log in reversed(before) if log.service in incident.owners.stores), None)
    if not (last and re.search(r"(?i)\blocked", last.message)) or incident.is_usual(last):
        return None
    return in_backend(incident.owners.of_service(last.service), "latency", logged(last))


def _stopped_store(incident: Incident, exchange: Exchange, by_app: list[LogEntry]) -> FaultOrigin | None:
    """A store that was shut down, when the app's error is about a connection."""
    is_lost = re.search(r"(?i)connect|database", " ".join([exchange.message, *map(headline, by_app[:1])]))
    ends = shutdowns(incident, incident.owners.stores, exchange.end_ns) if is_lost else []
    return down(incident, ends[0].service, (by_app or ends)[0], exchange.end_ns) if ends else None


def shutdowns(incident: Incident, services: set[str], time_ns: int) -> list[LogEntry]:
    """The last entries of those whose log ends in a shutdown, apart from jobs that are meant to end."""
    servers = sorted(filterfalse(ONE_OFF.search, services))
    ends = (last_words(incident.run, service, time_ns) for service in servers[:20])
    return [
        log for log in ends if log and re.search(r"(?i)shut(ting)? ?down(?! (the )?(conn|client))|killed", log.message)
    ]


def _of_silent_upstream(incident: Incident, exchange: Exchange, log: LogEntry) -> FaultOrigin:
    """The upstream is down or slow, unless the proxy asks for a port on which the app never listened."""
    owners = incident.owners
    port = re.search(r'(?:upstream: "\w+://|dial tcp )[^/" ]*:(\d+)', log.message)
    listener = port and owners.listening_on(port[1])
    stopped = shutdowns(incident, owners.services - owners.proxies - owners.stores, exchange.start_ns)
    listener = listener or next((last.service for last in stopped), None)
    service = listener or owners.app or owners.of(exchange)
    if TIMED_OUT.search(log.message):
        return in_backend(owners.of_service(service), "latency", logged(log))
    if port and not listener and (ports := owners.ports_of(service)):
        advice = f"Point the proxy's upstream at port {ports[0]}, where {service} listens."
        return at_edge(
            "availability", link(f"{logged(log).text[:-1]}, but {service} has port {ports[0]}.", log.id), advice
        )
    return down(incident, service, log, exchange.start_ns)


def down(incident: Incident, service: str, complaint: LogEntry | None, time_ns: int) -> FaultOrigin:
    """A service that does not answer, with how its log ends and the error that may have led to that."""
    run, links = incident.run, []
    if (last := last_words(run, service, time_ns)) and last != complaint:
        errors = (log for log in complaints(run, "service = ?", (service,))[-4:] if is_error(log) and log.id != last.id)
        own = [log for log in errors if not (incident.is_background(log) or is_about_a_request(incident, log))]
        links = [*map(logged, own[:1]), link(f"The log of {service} ends with {quoted(headline(last), 250)}.", last.id)]
    origin = in_backend(incident.owners.of_service(service), "availability", logged(complaint) if complaint else None)
    return replace(origin.after(*links), advice=f"Find out why {service} does not answer, and start it.")


def _first_to_fail(incident: Incident, entries: list[LogEntry]) -> tuple[LogEntry, list[Cited]]:
    """Those that another service failed name it, or the status that they got from it."""
    reporters = {log.service for log in entries if is_error(log)}
    relaying = {
        log.service: log.id
        for log in entries
        if incident.owners.named_in(headline(log), reporters - {log.service})
        or (len(reporters) > 1 and STATUS_GOT.search(headline(log)))
    }
    own = [log for log in entries if log.service not in relaying]
    if not (own and relaying):
        return entries[0], []
    return own[0], [link(f"{listed(sorted(relaying))} only passed the failure on.", *relaying.values())]


def origin_of_entry(
    incident: Incident, log: LogEntry, exchange: Exchange | None = None, by_store: list[LogEntry] | None = None
) -> FaultOrigin:
    """The entry's writer, unless it complains of a store or of another service."""
    owners, said = incident.owners, headline(log)
    writer = owners.app or "php" if log.service in owners.proxies and is_from_php(log) else log.service
    status = exchange.status if exchange and 401 <= exchange.status < 500 and exchange.status != 404 else None
    origin = in_backend(owners.of_service(writer), type_of_message(said, status), logged(log))
    if place := place_in_source(log):
        origin = replace(origin, advice=f"Start at {place}, where {writer} raised it.")
    echo = next((entry for entry in by_store or () if len(words(headline(entry)) & words(said)) > 2), None)
    if _STORE_TROUBLE.search(said) and (
        store := echo.service if echo else owners.store_named_in(log.message, or_the_only=not _FILE.search(said))
    ):
        return replace(origin, component=owners.of_service(store), advice="").after(*map(logged, filter(None, [echo])))
    if TIMED_OUT.search(said) or _UNREACHABLE.search(said) or UNKNOWN_HOST.search(said):
        origin = _of_unanswered_call(incident, exchange, log, origin)
        return origin.after(*[logged(entry) for entry in by_store or () if entry.service == origin.component][:1])
    callees = inner_requests(incident, incident.run, exchange) if exchange else []
    callees = [inner for inner in callees if inner.log.service != log.service]
    if refusal := next((c for c in callees if (c.status or 0) >= 400 and str(c.status) in said), None):
        return _of_callee(incident, refusal).after(logged(log))
    if origin.type == "data" and "JSON" in said and len(callees) == 1:
        return replace(_of_callee(incident, callees[0]), type="data").after(logged(log))
    return origin.after(logged(echo)) if echo else origin


def _of_callee(incident: Incident, inner: Access) -> FaultOrigin:
    took = f" after {duration(inner.duration_ms)}" if inner.duration_ms and inner.duration_ms >= 1000 else ""
    text = f"{inner.log.service} answered {clip(f'{inner.method} {inner.path}')} with {inner.status}{took}."
    owner = incident.owners.of_service(inner.log.service)
    return in_backend(owner, type_of_message("", inner.status), link(text, inner.log.id))


def _of_unanswered_call(
    incident: Incident, exchange: Exchange | None, log: LogEntry, writer: FaultOrigin
) -> FaultOrigin:
    """Whoever a service says that it could not reach: by its name, its port, or its silence."""
    owners, said = incident.owners, headline(log)
    address = _ADDRESS.search(said)
    writer = replace(writer, where=address and f"{address[1]}:{address[2]}", advice="")
    named = (address and owners.listening_on(address[2], log.service)) or owners.store_named_in(log.message)
    others = owners.services - owners.proxies - {log.service}
    named = named or next((last.service for last in shutdowns(incident, others, incident.end_ns)), None)
    named = named or owners.named_in(re.sub(f"(?i){re.escape(log.service)}", "", _PATH.sub("", said)))
    named = named or owners.named_in(" ".join(incident.new_errors), sorted(others))
    if not named and "smtp" in said.lower():
        named = owners.named_in("mail", sorted(others)) or "smtp"
    if exchange and TIMED_OUT.search(said) and (exchange.request.duration_ms or 0) >= 1000:
        slow = None if named else slow_callee(incident, exchange, exchange.request.duration_ms or 0)
        writer = slow.after(logged(log)) if slow else replace(writer, type="latency")
        return replace(writer, component=owners.of_service(named)) if named else writer
    if service := named or (exchange and _silent_callee(incident, exchange)):
        return replace(down(incident, service, log, log.time_ns or incident.end_ns), where=writer.where)
    return writer


def _silent_callee(incident: Incident, exchange: Exchange) -> str | None:
    """The first service that answers during this request in the passing run, and did not here."""
    usual = incident.counterpart(exchange)
    heard = {inner.log.service for inner in inner_requests(incident, incident.run, exchange) if inner.status}
    expected = inner_requests(incident, incident.healthy, usual) if incident.healthy and usual else []
    return next((inner.log.service for inner in expected if inner.log.service not in heard), None)


def slow_callee(incident: Incident, exchange: Exchange, took_ms: float) -> FaultOrigin | None:
    """The innermost request that began during this one and took most of its time. Its line may come much later."""
    took_ms = max(took_ms, 1000)  # A HAR does not say how long an unanswered request had waited.
    start_ms = (exchange.start_ns + (incident.run.skew_ns or 0)) / MS
    slow = [
        inner
        for inner in inner_requests(incident, incident.run, exchange, 60_000 * MS)
        if inner.duration_ms and inner.duration_ms >= took_ms / 2 and inner.log.time_ns
        if -1100 <= inner.log.time_ns / MS - inner.duration_ms - start_ms <= took_ms / 2
    ]
    quickest = min(slow, key=lambda inner: inner.duration_ms or 0, default=None)
    return replace(_of_callee(incident, quickest), type="latency") if quickest else None
