"""Finds the log entries that bear on a request, also when no id ties them to it."""

import re
from collections.abc import Iterable
from itertools import filterfalse, takewhile

from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.access_log import Access, bare_path, read_access
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.log_entry import (
    IS_COMPLAINT,
    error_fields,
    headline,
    is_error,
    log_key,
    names_an_exception,
)
from crosscause.analysis.observed_run import ObservedRun
from crosscause.cases.records import LogEntry

_REASON = "(?:Bad Request|Unauthorized|Forbidden|Not Found|Not Allowed|Server Error|Service Unavailable)"
_BARE_STATUS = re.compile(rf"{_REASON}: /\S*$|\b(?:GET|POST|PUT|DELETE|PROP\w+) .*: [45]\d\d (?:\w+ )?{_REASON}$")
_PROSE = re.compile(r"(?<!\S)(?:(?!request|response|complete|status)[a-z]{2,}:? ){2}[a-z]{2,}")
_STARTED = re.compile(r"(?i)\b(ready|listening|running)\b")
_OF_START = re.compile(r"(?i)\b(start|deploy|load|boot|initiali[sz]|mount|regist|import)")
_MOST_LINES = 300
_SECOND = 1000 * MS


def during(run: ObservedRun, start_ns: int, end_ns: int, slack_ns: int = 250 * MS) -> str:
    """SQL for entries written between two of the browser's times. Many logs give whole seconds only."""
    start, end = start_ns + (run.skew_ns or 0) - slack_ns, end_ns + (run.skew_ns or 0) + slack_ns
    return f"(time_ns BETWEEN {start - _SECOND} AND {end} AND (time_ns >= {start} OR time_ns % {_SECOND} = 0))"


def complaints(run: ObservedRun, condition: str, parameters: tuple[str, ...] = ()) -> list[LogEntry]:
    """The last entries that report a fault, in order. A plain record of a request is none."""
    order = "level NOT IN ('error', 'fatal'), time_ns IS NULL, n DESC"  # Many warnings must not crowd out an error.
    logs = run.evidence.logs.select(f"{IS_COMPLAINT} AND {condition}", parameters, order=order, limit=_MOST_LINES)
    return [log for log in sorted(logs, key=_number) if not _only_records_a_request(log)]


def _only_records_a_request(log: LogEntry) -> bool:
    access, said = read_access(log), headline(log)
    if _BARE_STATUS.search(said):
        return True
    if not (access and access.status):
        return False
    is_serious = is_error(log) or log.level == "warn"
    is_reason = is_serious and (_PROSE.search(re.sub(r'"[^"]*"', "", said)) or _is_outbound(log))
    return not (said[:40] not in log.message[:80] or names_an_exception(log) or is_reason or error_fields(log))


def _is_outbound(log: LogEntry) -> bool:
    """Whether it reports a call that its writer made."""
    return is_error(log) and bool(re.search(r"\b[A-Z]{3,6} +https?://", log.message[:300]))


def own_lines(calls: Iterable[Exchange]) -> str:
    """SQL for the entries that are joined to these requests."""
    return _among(log for call in calls for log in call.backend.logs)


def _among(logs: Iterable[LogEntry]) -> str:
    return f"n IN ({', '.join(str(_number(log)) for log in logs) or -1})"


def complaints_about(incident: Incident, exchange: Exchange) -> list[LogEntry]:
    """What was logged about a request or while it ran, the likeliest to be its own first. Background is left out."""
    run = incident.run
    if not run.evidence.has("logs"):
        return []
    tied = complaints(run, own_lines([exchange])) if exchange.backend.logs else []
    seen_ns = (run.time_of(access.log) for access in exchange.app_lines)
    end_ns = max(exchange.end_ns, incident.end_ns if exchange.request.state == "pending" else 0, *seen_ns)
    near = complaints(run, f"({during(run, exchange.start_ns, end_ns)} OR time_ns IS NULL) AND {unclaimed(run)}")
    tied += [log for log in near if is_about(log, [exchange])]
    # An entry without a time may be from long before. Only a server's own failure is worth that risk.
    unnamed = [log for log in near if not is_about_a_request(incident, log) and (log.time_ns or exchange.status >= 500)]
    loose = [log for log in unnamed if not incident.is_background(log)]
    beside = run.calls_between(exchange.start_ns - _SECOND, end_ns + _SECOND)
    if 400 <= exchange.status < 500 and any(call.status >= 500 for call in beside):
        loose = []  # They are likelier to be that request's.
    is_fatal = exchange.status >= 500 or (exchange.role == "document" and exchange.status in (400, 403))
    if is_fatal and not any(map(is_error, (*tied, *loose))):
        # The fault may have failed a health check before the test, with the same words.
        apps = (log for log in unnamed if log.service not in incident.owners.stores)
        loose += [log for log in apps if is_error(log) and not incident.is_usual(log)]
    own = [log for log in tied if not incident.is_usual(log) or exchange.status >= 500]
    # Where whole seconds or other users blur the picture, the entry nearest to the reply is the likeliest.
    # With no reply, the first says why and the rest follow from it.
    moment = end_ns if exchange.status else exchange.start_ns
    loose.sort(key=lambda log: (abs(run.time_of(log) - moment) // (100 * MS), not names_an_exception(log)))
    found = {log.id: log for log in (*own, *loose)}.values()
    return sorted(found, key=lambda log: (not is_error(log), incident.is_background(log)))


def unusual_lines(incident: Incident, start_ns: int, end_ns: int) -> list[LogEntry]:
    """Entries of that time, at any level, whose like a passing run's logs lack."""
    run, healthy = incident.run, incident.healthy
    if not (healthy and healthy.evidence.has("logs")):
        return []
    logs = run.evidence.logs.select(during(run, start_ns, end_ns), limit=_MOST_LINES)
    return [*{log_key(log): log for log in logs if not (read_access(log) or log_key(log) in healthy.log_keys)}.values()]


def _number(log: LogEntry) -> int:
    return int(log.id.rpartition("-")[2])


def unclaimed(run: ObservedRun) -> str:
    """Where ids join requests to their entries, one with another id is another's. A service may number its own."""
    by_trace, by_request = run.joined_by_ids
    services = f"SELECT service FROM records WHERE {_among(by_request)}"
    return f"{'trace_id IS NULL' if by_trace else 'true'} AND (request_id IS NULL OR service NOT IN ({services}))"


def is_about_a_request(incident: Incident, log: LogEntry) -> bool:
    """Whether it names some browser's request. A service further in names the requests of its callers."""
    is_stated = _stated_path(log) is not None and (log.service in incident.owners.fronts or not is_error(log))
    return is_stated or is_about(log, (each for each in incident.run.examined if each.status >= 400))


def is_about(log: LogEntry, exchanges: Iterable[Exchange]) -> bool:
    """Whether an entry states the path of one of them, less any prefix of a proxy's, or names its file."""
    paths = (exchange.path for exchange in exchanges)
    if stated := _stated_path(log):
        return any(stated == path or (len(stated) > 1 and path.endswith(stated)) for path in paths)
    return any("." in path and path in log.message[:500] for path in paths)


def _stated_path(log: LogEntry) -> str | None:
    found = re.search(r'request: "[A-Z]+ (\S+)', log.message[:2000])
    path = log.attributes.get("url.path") or (found and found[1])
    is_own = isinstance(path, str) and not re.search(r"[{<]|/:", path) and not _is_outbound(log)
    return bare_path(str(path).rstrip(":,")) if is_own else None


def inner_requests(incident: Incident, run: ObservedRun, exchange: Exchange, late_ns: int = 0) -> list[Access]:
    """Requests that other services logged while this one ran, and that the browser did not send."""
    if not (exchange.start_ns and exchange.reached_the_app) or exchange.trace:
        return []
    condition = f"{during(run, exchange.start_ns, exchange.end_ns + late_ns, 20 * MS)} AND {unclaimed(run)}"
    lines = {log.id: log for log in (*exchange.backend.logs, *run.evidence.logs.select(condition, limit=500))}
    fronts = {access.log.service for access in exchange.backend.accesses} | incident.owners.proxies
    inner = (log for log in lines.values() if log.service not in fronts and log.id not in run.request_lines)
    return [access for log in inner if (access := read_access(log))]


def earlier_error(incident: Incident, exchange: Exchange) -> LogEntry | None:
    """The last error of the service that answered. An app that did not start says why only then."""
    run, service = incident.run, next((access.log.service for access in exchange.app_lines), incident.owners.app)
    before = f"service = ? AND coalesce(time_ns <= {exchange.end_ns + (run.skew_ns or 0)}, true)"
    errors = (log for log in reversed(complaints(run, before, (service,))) if is_error(log)) if service else ()
    found = [log for log in errors if _OF_START.search(log.message[:500]) and not incident.is_usual(log)]
    return max(found[:5], key=names_an_exception, default=None)


def nearest_error(incident: Incident, exchange: Exchange) -> LogEntry | None:
    """For a failure that nothing ties to an entry: a clock may be off, or a proxy may have changed the path."""
    run = incident.run
    if not run.evidence.has("logs"):
        return None
    near = complaints(run, f"{during(run, exchange.start_ns, exchange.end_ns, 30 * _SECOND)} AND {unclaimed(run)}")
    # Some programs give no level, or log an error at `info` as a field.
    condition = f"{during(run, exchange.start_ns, exchange.end_ns)} AND ({unclaimed(run)} OR {own_lines([exchange])})"
    meanwhile = run.evidence.logs.select(condition, limit=50)
    plain = [log for log in meanwhile if (log.service, log.level) == (incident.owners.app, "unknown")]
    errors = [*filter(error_fields, meanwhile), *filter(is_error, near)] or [*filterfalse(read_access, plain)]
    own = (log for log in errors if log.service not in incident.owners.proxies and not incident.is_background(log))
    return min(own, key=lambda log: abs(run.time_of(log) - exchange.end_ns), default=None)


def last_words(run: ObservedRun, service: str, time_ns: int) -> LogEntry | None:
    """How a service's log ends before a moment, if that says that it stopped."""
    condition = f"service = ? AND coalesce(time_ns <= {time_ns + (run.skew_ns or 0) + _SECOND}, true)"
    ending = r"(?i)shut(ting)? ?down|stopp|terminat|exit|killed|SIG[A-Z]{3}|crash|bye bye"
    last = run.evidence.logs.select(condition, [service], order="n DESC", limit=4)
    since_start = takewhile(lambda log: is_error(log) or not _STARTED.search(headline(log)), last)
    return next((log for log in since_start if re.search(ending, log.message[:300]) or is_error(log)), None)
