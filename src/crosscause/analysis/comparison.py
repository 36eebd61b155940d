"""Everything that differs between a failing run and a healthy one, with no judgement of what matters."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

from crosscause.analysis.chain import Cited, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.observed.log_entry import IS_COMPLAINT, headline
from crosscause.analysis.observed_run import ObservedRun
from crosscause.analysis.text.payloads import differences
from crosscause.analysis.text.phrasing import duration, listed, plain_selectors, quoted
from crosscause.analysis.text.vocabulary import gist
from crosscause.clipping import clip

Part = Literal["steps", "requests", "console", "page", "storage", "spans", "logs"]

_TELLING_HEADERS = ("content-type", "content-security-policy", "access-control-allow-origin", "location", "set-cookie")
_EXPIRY = re.compile(r"(?i); *expires=[^;]*?GMT")
_MOST_PER_ITEM = 5
_MOST_PAGE_LINES = 15


def compare(incident: Incident, healthy: ObservedRun, part: Part | None = None) -> list[tuple[Part, Cited]]:
    """Ids are those of the failing run."""
    return [(name, found) for name, find in _PARTS.items() if part in (None, name) for found in find(incident, healthy)]


def _much_slower(now_ms: float | None, usual_ms: float | None) -> bool:
    return now_ms is not None and usual_ms is not None and now_ms > max(3 * usual_ms, usual_ms + 500)


def _steps(incident: Incident, healthy: ObservedRun) -> Iterator[Cited]:
    for step in incident.run.failures:
        there = "passes in" if incident.usual_number(step) else "is not a step of"
        said = f"{quoted(plain_selectors(step.record.title))} {there} the passing run, and fails here"
        yield link(f"{said}: {clip(plain_selectors(step.error))}", step.record.id)


def _requests(incident: Incident, healthy: ObservedRun) -> Iterator[Cited]:
    run = incident.run
    if not run.has_browser:
        return
    reordered = []
    for exchange in (exchange for exchange in run.exchanges if exchange.role != "background"):
        usual = incident.counterpart(exchange)
        if usual is None:
            yield link(f"{exchange.label} ({_outcome(exchange)}) is not made in the passing run", exchange.id)
            continue
        changes = list(islice(_changes(usual, exchange), _MOST_PER_ITEM))
        found = link(f"{exchange.label}: {'; '.join(changes)}", exchange.id)
        if not all("in another order" in change for change in changes):
            yield found
        elif changes:
            reordered.append(found)
    for route, usual_ones in healthy.by_route.items():
        made = len(run.by_route.get(route, ()))
        if made < len(usual_ones) and usual_ones[0].role in ("api", "document"):
            yield link(f"{usual_ones[made].label} is made {made} times here, and {len(usual_ones)} in the passing run")
    yield from reordered


def _outcome(exchange: Exchange) -> str:
    return str(exchange.status or clip(exchange.request.failure or exchange.request.state, 60))


def _changes(usual: Exchange, exchange: Exchange) -> Iterator[str]:
    before, after = usual.request, exchange.request
    if _outcome(usual) != _outcome(exchange):
        yield f"{_outcome(exchange)} where the passing run has {_outcome(usual)}"
    if not exchange.is_stream and _much_slower(after.duration_ms, before.duration_ms):
        yield f"takes {duration(after.duration_ms or 0)} against {duration(before.duration_ms or 0)}"
    yield from (f"the request {change}" for change in differences(usual.sent, exchange.sent))
    if usual.status != exchange.status:
        return
    for name in _TELLING_HEADERS if before.response_headers and after.response_headers else ():
        old, new = (_EXPIRY.sub("", request.response_header(name) or "") for request in (before, after))
        if gist(old) != gist(new):
            yield f"{name} is {quoted(new, 80)} against {quoted(old, 80)}"
    changes = list(dict.fromkeys(f"the reply {change}" for change in differences(usual.reply, exchange.reply)))
    yield from changes
    old_size, new_size = (len(request.response_body or "") for request in (before, after))
    recorded = None not in (before.response_body, after.response_body)
    if recorded and not changes and abs(old_size - new_size) > old_size / 10:
        yield f"the body has {new_size} characters against {old_size}"


def _console(incident: Incident, healthy: ObservedRun) -> Iterator[Cited]:
    known = {gist(message.text) for message in healthy.evidence.console}
    for message in incident.run.evidence.console:
        if gist(message.text) not in known:
            known.add(gist(message.text))
            yield link(f"new {message.level} message: {clip(message.text, 300)}", message.id)


def _page(incident: Incident, healthy: ObservedRun) -> Iterator[Cited]:
    for failure in incident.run.failures[:3]:
        at_step = incident.at(failure)
        page, usual = at_step.page, at_step.usual_page
        if page and usual:
            now, before = (dict.fromkeys(f"{e.role} {quoted(e.wording, 80)}" for e in p.visible) for p in (page, usual))
            for heading, ours, theirs in (("only here", now, before), ("only in the passing run", before, now)):
                if lines := [line for line in ours if line not in theirs]:
                    yield link(f"step {failure.number}, {heading}: {listed(lines, _MOST_PAGE_LINES)}", page.id)


def _storage(incident: Incident, healthy: ObservedRun) -> Iterator[Cited]:
    ours, theirs = ({(i.step, i.area, i.name): i for i in run.evidence.storage} for run in (incident.run, healthy))
    steps = {step for step, _, _ in ours} & {step for step, _, _ in theirs}
    for key in (key for key in {**theirs, **ours} if key[0] in steps):
        item, usual = ours.get(key), theirs.get(key)
        now, before = (quoted(each.value, 100) if each else "absent" for each in (item, usual))
        if gist(now) != gist(before):
            said = f"after step {key[0]}, {key[1]} {clip(key[2], 60)} is {now} against {before}"
            yield link(said, item.id if item else None)


def _spans(incident: Incident, healthy: ObservedRun) -> Iterator[Cited]:
    """By operation and over all users, since the two recordings share no trace."""
    sql = (
        "SELECT service, name, count(*), count_if(failed), max(duration_ns) / 1e6, "
        "arg_max(id, n) FILTER (failed), arg_max(id, (duration_ns, n)) "
        "FROM records GROUP BY ALL ORDER BY 1, 2 LIMIT 5000"
    )
    if not (incident.run.evidence.has("spans") and healthy.evidence.has("spans")):
        return
    usual = {(service, name): rest for service, name, *rest in healthy.evidence.spans.query(sql)}
    for service, name, count, failed, longest, a_failed, the_longest in incident.run.evidence.spans.query(sql):
        _, usually_failed, usually_longest, *_ = usual.pop((service, name), (0, 0, None))
        operation = f"{clip(service, 60)} `{clip(name, 100)}`"
        if failed > usually_failed:
            yield link(f"{operation} fails {failed} of {count} times, against {usually_failed}", a_failed)
        if _much_slower(longest, usually_longest):
            yield link(
                f"{operation} takes up to {duration(longest)}, against {duration(usually_longest or 0)}", the_longest
            )
    for service, name in usual:
        yield link(f"{clip(service, 60)} `{clip(name, 100)}` occurs only in the passing run")


def _logs(incident: Incident, healthy: ObservedRun) -> Iterator[Cited]:
    known = set()
    for log in incident.run.evidence.logs.select(IS_COMPLAINT, limit=5000):
        if (log.service, gist(headline(log))) not in known and not incident.is_usual(log):
            known.add((log.service, gist(headline(log))))
            yield link(f"new line from {clip(log.service, 60)}: {headline(log)}", log.id)


_PARTS: dict[Part, Callable[[Incident, ObservedRun], Iterator[Cited]]] = {
    "steps": _steps,
    "requests": _requests,
    "console": _console,
    "page": _page,
    "storage": _storage,
    "spans": _spans,
    "logs": _logs,
}
