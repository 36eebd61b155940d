"""Requests that were too slow or never answered, and queued work that was not done in time."""

import re
from collections import Counter
from collections.abc import Iterator

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.trace import end_of
from crosscause.analysis.origin.origin import FaultOrigin, in_backend
from crosscause.analysis.origin.requests import origin_of_delay, origin_of_hidden_error
from crosscause.analysis.origin.spans import origin_of_slow_span
from crosscause.analysis.text.payloads import STATE_KEY, leaves
from crosscause.analysis.text.phrasing import duration
from crosscause.cases.records import Span
from crosscause.clipping import clip

_SLOW_MS = 3000
_NOTICEABLE_MS = 1000
_TIMES_THE_USUAL = 3
_TIMES_THAT_MAKE_A_POLL = 3
_MOST_SLOW = 12
_QUEUE_VERB = re.compile(r"\b(publish|send|create|process|receive|deliver)\b")


def candidates(incident: Incident) -> Iterator[Candidate]:
    # What lies under the address of a stream is one too.
    streams = tuple({f"{e.path}/" for e in incident.run.examined if e.is_stream and e.path != "/"})
    needed = (e for e in incident.run.examined if e.role != "background" and not e.is_stream)
    waited_for = (e for e in needed if e.is_write or not e.path.startswith(streams))
    times = {exchange: _time_taken(incident, exchange) for exchange in waited_for}
    slowest = sorted(times, key=lambda exchange: (exchange.is_asset, -times[exchange]))[:_MOST_SLOW]
    yield from filter(None, (_slow(incident, exchange, times[exchange]) for exchange in slowest))
    calls = incident.run.calls_between(0, incident.end_ns)[-200:]
    writes = [call for call in calls if incident.run.is_users_write(call) and call.succeeded]
    if writes and incident.step and not incident.step.over_budget:
        yield from _unfinished_work(incident, writes[-1])


def _time_taken(incident: Incident, exchange: Exchange) -> float:
    request, run = exchange.request, incident.run
    if request.state != "pending" or not exchange.start_ns:
        return request.duration_ms or 0
    left_page = next((page.start_ns for page in run.documents if page.start_ns > exchange.start_ns), run.end_ns)
    return max(request.duration_ms or 0, (left_page - exchange.start_ns) / MS)


def _slow(incident: Incident, exchange: Exchange, took: float) -> Candidate | None:
    step, usual, end_ns = incident.step, incident.counterpart(exchange), exchange.start_ns + int(took * MS)
    usual_ms = usual.request.duration_ms if usual else None
    # A HAR does not say how long its last request had waited.
    is_last = exchange.request.state == "pending" and not step and exchange.start_ns >= incident.start_ns
    is_quick = took < max(_NOTICEABLE_MS, _TIMES_THE_USUAL * (usual_ms or 0)) and not is_last
    overlap = min(end_ns, incident.end_ns) - max(exchange.start_ns, incident.start_ns)
    awaited = exchange.start_ns <= incident.end_ns <= end_ns + 100 * MS and not 400 <= exchange.status < 504
    if step and step.over_budget:
        awaited = step.names(exchange.path) or incident.start_ns <= end_ns <= incident.end_ns + 50 * MS
    awaited = (awaited or overlap > 0.7 * (incident.end_ns - incident.start_ns)) if step else exchange.is_unanswered
    twins = incident.healthy.by_route.get(exchange.route, []) if incident.healthy else []
    used_up_the_time = took >= _SLOW_MS and (not step or step.test_timeout_ms or exchange.status >= 400)
    if is_quick or any(twin.is_unanswered for twin in twins) or not (awaited or used_up_the_time):
        return None
    text = f"{exchange.label} was slow: it took {duration(took)}"
    if exchange.is_unanswered:
        text = f"{exchange.label} got no reply " + (f"in {duration(took)}" if took >= 100 else "before the end")
    text += f", and takes {duration(usual_ms)} in the passing run." if usual_ms is not None else "."
    # A read that a check did not wait for, or that the page makes by itself, may be meant to stay open.
    unheeded = incident.run.checked_between(exchange.start_ns + 500 * MS, min(end_ns, incident.end_ns) - 500 * MS)
    is_aside = (exchange.is_asset and not (step and step.subject == "navigation")) or (
        not exchange.is_write and (unheeded or incident.run.is_routine(exchange))
    )
    origin = origin_of_delay(incident, exchange, took)
    found = fault(incident, "slow", origin, text, exchange, awaited=awaited, incidental=is_aside)
    is_timed = step and step.overrun and step.overrun[0] < took <= step.overrun[1]
    found.features |= holding(very_slow=took >= _SLOW_MS or is_timed, named_by_error=is_timed)
    return found


def _unfinished_work(incident: Incident, write: Exchange) -> Iterator[Candidate]:
    """What the user's last write left for later."""
    trace, poll, owners = write.trace, _fruitless_poll(incident), incident.owners
    jobs = [span for span in (trace.spans if trace else ()) if span.kind == "consumer"]
    late = next((job for job in jobs if end_of(job) - (incident.run.skew_ns or 0) > incident.end_ns), None)
    if trace and late and (waited := end_of(late) - end_of(trace.entry)) >= _NOTICEABLE_MS * MS:
        seen = f"{write.answer}, but its job ended {duration(waited / MS)} later, after the test gave up."
        origin = origin_of_slow_span(incident, trace, late)
        if (late.duration_ns or 0) < waited / 2:
            told = link(f"It spent most of that time in the queue of {late.service}.", late.id)
            origin = in_backend(owners.of_service(late.service), "latency", told, clip(late.name, 80))
        yield fault(incident, "slow", origin, seen, write, late.id, time_ns=0, awaited=True, very_slow=True)
    elif poll:
        seen = f"The page asked {poll.label} again and again, and always got {clip(poll.message, 100)}."
        known = origin_of_hidden_error(incident, write) if jobs else _untaken(incident, write, poll)
        origin = known or in_backend(owners.behind(poll), "latency")
        yield fault(incident, "slow", origin, seen, poll, write.id, awaited=known, very_slow=not known)


def _untaken(incident: Incident, write: Exchange, poll: Exchange) -> FaultOrigin | None:
    """Whoever takes other messages from the queue should have taken this one."""
    sent = next((span for span in (write.trace.spans if write.trace else ()) if span.kind == "producer"), None)
    if sent is None:
        return None
    taken = (span for run in incident.runs for span in run.evidence.spans.select("kind = 'consumer'", limit=200))
    taker = next((span.service for span in taken if _queue_of(span) == _queue_of(sent)), None)
    told = link(f"{sent.service} queued `{clip(sent.name, 80)}`, and no span shows that anyone took it.", sent.id)
    owner = incident.owners.of_service(taker) if taker else incident.owners.behind(poll)
    return in_backend(owner, "availability", told, clip(sent.name, 80))


def _queue_of(span: Span) -> object:
    """By convention a span is named after its queue and a verb."""
    return span.attributes.get("messaging.destination.name") or _QUEUE_VERB.sub("", span.name).strip()


def _fruitless_poll(incident: Incident) -> Exchange | None:
    """A request for a state that the page began to repeat after the user's last move, and whose reply never changed."""
    times: Counter[object] = Counter()
    for call in reversed(incident.recent):
        fields = list(leaves(call.reply))
        if any(STATE_KEY.search(path) or (len(fields) < 4 and value in (None, False)) for path, value in fields):
            times[key := (call.request.url, call.request.response_body)] += call.succeeded
            is_new = incident.run.by_route[call.route][0].start_ns >= incident.start_ns
            if is_new and times[key] >= _TIMES_THAT_MAKE_A_POLL:
                return call
    return None
