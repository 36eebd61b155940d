"""Requests that were too slow or never answered, and queued work that was not done in time."""

from collections import Counter
from collections.abc import Iterator

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import was_cancelled
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.trace import end_of
from crosscause.analysis.origin.origin import in_backend
from crosscause.analysis.origin.requests import origin_of_delay
from crosscause.analysis.origin.spans import origin_of_slow_span
from crosscause.analysis.text.payloads import STATE_KEY, leaves
from crosscause.analysis.text.phrasing import duration, excerpt

SLOW_MS = 3000
_NOTICEABLE_MS = 1000
_TIMES_THE_USUAL = 3
_TIMES_THAT_MAKE_A_POLL = 3
_MOST_SLOW = 12


def candidates(incident: Incident) -> Iterator[Candidate]:
    waited_for = (e for e in incident.run.examined if e.role != "background" and not e.is_stream)
    times = {exchange: _time_taken(incident, exchange) for exchange in waited_for}
    for exchange in sorted(times, key=lambda exchange: (exchange.is_asset, -times[exchange]))[:_MOST_SLOW]:
        yield from _slow(incident, exchange, times[exchange])
    if incident.step and not incident.step.over_budget:
        yield from _unfinished_work(incident)


def _unanswered(exchange: Exchange) -> bool:
    return exchange.request.state == "pending" or (not exchange.status and was_cancelled(exchange))


def _time_taken(incident: Incident, exchange: Exchange) -> float:
    request, run = exchange.request, incident.run
    if request.state != "pending" or not exchange.start_ns:
        return request.duration_ms or 0
    left_page = next((page.start_ns for page in run.documents if page.start_ns > exchange.start_ns), run.end_ns)
    return max(request.duration_ms or 0, (left_page - exchange.start_ns) / MS)


def _slow(incident: Incident, exchange: Exchange, took: float) -> Iterator[Candidate]:
    step, usual, unanswered = incident.step, incident.counterpart(exchange), _unanswered(exchange)
    usual_ms = usual.request.duration_ms if usual else None
    # A HAR does not say how long its last request had waited.
    is_last = exchange.request.state == "pending" and not step and exchange.start_ns >= incident.start_ns
    if (took < max(_NOTICEABLE_MS, _TIMES_THE_USUAL * (usual_ms or 0)) and not is_last) or (
        usual and _unanswered(usual)
    ):
        return
    text = f"{exchange.label} was slow: it took {duration(took)}"
    if unanswered:
        text = f"{exchange.label} was still unanswered " + (f"after {duration(took)}" if took >= 100 else "at the end")
    text += f", and takes {duration(usual_ms)} in the passing run." if usual_ms is not None else "."
    end_ns = exchange.start_ns + int(took * MS)
    overlap = min(end_ns, incident.end_ns) - max(exchange.start_ns, incident.start_ns)
    awaited = exchange.start_ns <= incident.end_ns <= end_ns + 100 * MS and not 400 <= exchange.status < 504
    if step and step.over_budget:
        awaited = step.names(exchange.path) or incident.start_ns <= end_ns <= incident.end_ns + 50 * MS
    awaited = (awaited or overlap > 0.7 * (incident.end_ns - incident.start_ns)) if step else unanswered
    if not awaited and took < SLOW_MS:
        return
    yield app_candidate(
        incident,
        "slow",
        origin_of_delay(incident, exchange, took),
        link(text, exchange.id),
        exchange,
        awaited=awaited,
        in_time=step and not awaited and not step.test_timeout_ms,
        very_slow=took >= SLOW_MS,
        slow_file=exchange.is_asset,
        new=usual is not None,
    )


def _unfinished_work(incident: Incident) -> Iterator[Candidate]:
    """What the user's last write left for later."""
    run = incident.run
    writes = [
        call for call in run.calls_between(0, incident.end_ns)[-200:] if run.is_users_write(call) and call.succeeded
    ]
    if not writes:
        return
    write, poll = writes[-1], _fruitless_poll(incident)
    trace, usual = write.trace, incident.counterpart(write)
    jobs = [span for span in (trace.spans if trace else ()) if span.kind == "consumer"]
    for job in jobs:
        took = (job.duration_ns or 0) / MS
        if trace and took >= _NOTICEABLE_MS and end_of(job) - (run.skew_ns or 0) > incident.end_ns:
            seen = link(
                f"{write.answer}, but its job took {duration(took)}, until after the test gave up.", write.id, job.id
            )
            origin = origin_of_slow_span(incident, trace, job)
            yield app_candidate(incident, "slow", origin, seen, write, reach="session", awaited=True, very_slow=poll)
    if poll is None:
        return
    seen = link(f"The page asked {poll.label} again and again, and always got {excerpt(poll.message, 100)}.", poll.id)
    yield app_candidate(
        incident, "slow", in_backend(incident.owners.behind(poll), "latency"), seen, poll, very_slow=True
    )
    takers = [span.service for span in (usual.trace.spans if usual and usual.trace else ()) if span.kind == "consumer"]
    sent = next((span for span in (trace.spans if trace else ()) if span.kind == "producer"), None)
    if sent and not jobs and (takers or not usual):
        told = link(
            f"{sent.service} queued `{excerpt(sent.name, 80)}`, and no span shows that anyone took it.", sent.id
        )
        owner = incident.owners.of_service(takers[0]) if takers else incident.owners.behind(poll)
        origin = in_backend(owner, "availability", told, excerpt(sent.name, 80))
        yield app_candidate(incident, "slow", origin, seen, write, reach="session", awaited=True, new=takers)


def _tells_a_state(call: Exchange) -> bool:
    fields = list(leaves(call.reply))
    return any(STATE_KEY.search(path) or (len(fields) < 4 and value in (None, False)) for path, value in fields)


def _fruitless_poll(incident: Incident) -> Exchange | None:
    """A request that the page began to repeat after the user's last move, and whose reply never changed."""
    calls = incident.run.calls_between(incident.start_ns, incident.end_ns)
    replies = [call for call in calls if call.succeeded and _tells_a_state(call)]
    times = Counter((call.request.url, call.request.response_body) for call in replies)
    polls = (
        call
        for call in reversed(replies)
        if times[call.request.url, call.request.response_body] >= _TIMES_THAT_MAKE_A_POLL
    )
    return next((poll for poll in polls if incident.run.by_route[poll.route][0].start_ns >= incident.start_ns), None)
