"""The origin of an error, a delay or a wrong value in a request that has spans."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from crosscause.analysis.chain import Cited, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.observed.trace import Trace, end_of, error_text, is_store_call, start_of, went_wrong
from crosscause.analysis.origin.origin import TIMED_OUT, UNKNOWN_HOST, FaultOrigin, in_backend, type_of_span
from crosscause.analysis.owners import address_of
from crosscause.analysis.text.payloads import MISSING, is_volatile, numbers_in, show
from crosscause.analysis.text.phrasing import duration, first_line, listed, quoted
from crosscause.analysis.text.vocabulary import gist, words
from crosscause.cases.records import Span
from crosscause.cases.taxonomy import FaultType
from crosscause.clipping import clip

_INCIDENTAL_KEY = re.compile(
    r"(http|net|network|url|server|client|user_agent|thread|process|service|peer|next|messaging|cache|code|rpc|otel)\."
)
_INCIDENTAL_TEXT = re.compile(r"[0-9a-f-]{12,}|\*{2}\S*|\b[A-Z]+-?\d{3,}\w*|[\d.]+ ?m?s\b|\d{4}-\d\d-\d\d[T ]\S+")
_MOST_SPANS = 500


def origin_of_failed_span(incident: Incident, exchange: Exchange, trace: Trace, top: Span) -> FaultOrigin:
    """The span under `top` that did not get its failure from a child."""
    first = trace.origin(top)
    origin = _first_failure(incident, trace, first)
    if origin.type == "rate_limit" and (loop := trace.loop_above(first)):
        text = f"{loop.service} brought the refusal about: it made one call again and again in `{clip(loop.name, 80)}`."
        origin = replace(origin, component=incident.owners.of_service(loop.service)).after(link(text, loop.id))
    told = [log.id for log in exchange.backend.logs if log.service == first.service and log.level in ("warn", "error")]
    if origin.decisive:
        origin = replace(origin, decisive=link(origin.decisive.text, *origin.decisive.evidence_ids, *told[:1]))
    relays = [span for span in trace.lineage(first) if went_wrong(span)]
    return origin.after(*_passed_through(incident, relays, origin, "only passed the failure on"))


def _passed_through(incident: Incident, spans: list[Span], origin: FaultOrigin, how: str) -> list[Cited]:
    others = {s.service: s.id for s in reversed(spans) if incident.owners.of_service(s.service) != origin.component}
    names = list(dict.fromkeys(span.service for span in spans if span.service in others))
    return [link(f"{listed(names)} {how}.", *(others[name] for name in names))] if names else []


def _first_failure(incident: Incident, trace: Trace, span: Span) -> FaultOrigin:
    message = error_text(span)
    own = [above for above in reversed(trace.lineage(span)) if above.service == span.service]
    # An inner span has the message, and the server span around it has the status code.
    fault_type = next((found for found in map(type_of_span, own) if found != "availability"), type_of_span(span))
    if span.http_status == 404 and span.service != trace.entry.service and span.kind == "server":
        # Between services, a 404 is a missing record if a handler looked for it, and otherwise a missing route.
        fault_type = "data" if trace.children(span) else "contract"
    waited = (span.duration_ns or 0) >= 1000 * MS and (fault_type == "latency" or TIMED_OUT.search(message))
    if trace.calls_out(span) and waited:
        return origin_of_slow_span(incident, trace, span)
    if trace.calls_out(span) and not trace.children(span):
        return _unanswered_call(incident, trace, span, fault_type)
    serving = next((above for above in own if above.kind == "server"), span)
    told = link(f"In {span.service}, `{clip(span.name, 80)}` {_outcome(span)}.", span.id, serving.id)
    where = clip(span.name if serving.name == span.name else f"{span.name} in {serving.name}")
    return in_backend(
        incident.owners.of_service(span.service), fault_type, told, None if span is trace.entry else where
    )


def _outcome(span: Span) -> str:
    if message := error_text(span):
        return f"failed with {quoted(message, 300)}"
    return f"failed with status {span.http_status}" if span.http_status else "failed"


def _unanswered_call(incident: Incident, trace: Trace, call: Span, fault_type: FaultType) -> FaultOrigin:
    """The peer is at fault, unless the caller has the wrong address or an outside service refused what it sent."""
    owners, wrapper = incident.owners, trace.parent(call)
    peer = owners.peer(call, wrapper.name if wrapper and trace.children(wrapper) == [call] else "")
    name = clip(f"{call.name} {call.http_path}" if call.http_path and call.http_path not in call.name else call.name)
    text, usual = f"{call.service}'s call `{name}` {_outcome(call)}", owners.usual_address(call, incident.runs)
    if usual and usual.partition(":")[0] != address_of(call).partition(":")[0]:
        peer, text = None, f"{text}; it went to {clip(address_of(call))}, and usually goes to {clip(usual)}"
    elif UNKNOWN_HOST.search(error_text(call)) and not owners.named_in(address_of(call)):
        peer = None
    elif fault_type in ("auth", "rate_limit", "contract") and call.http_status and not owners.is_traced(call):
        peer, text = None, f"{text}: {peer or 'a service outside the app'} refused what it sent"
    else:
        text += f", and {peer or 'the other side'} has no span for it"
    return in_backend(peer or owners.of_service(call.service), fault_type, link(f"{text}.", call.id), name)


def origin_of_slow_span(incident: Incident, trace: Trace, top: Span) -> FaultOrigin:
    """The span under `top` with the most time of its own."""
    spot = trace.hotspot(top)
    span, spent = spot.span, duration(spot.own_ns / MS)
    name, service = clip(span.name, 80), span.service
    if spot.repeats:
        text = f"{service} spent {spent} making {spot.repeats} calls of one kind from `{name}`."
    elif is_store_call(span):
        text = f"{service} spent {spent} in its store, on `{name}`."
    elif span.kind == "client":
        called = next((child.service for child in trace.children(span)), None) or incident.owners.peer(span)
        text = f"{service}'s call `{name}` waited {spent} on {called or 'the other side'}, outside any span."
        service = called or service
    else:
        text = f"{service} spent {spent} on its own work in `{name}`, not waiting on any call."
    where = None if span is trace.entry else name
    origin = in_backend(incident.owners.of_service(service), "latency", link(text, span.id), where)
    return origin.after(*_passed_through(incident, trace.lineage(span), origin, "only waited"))


def origin_of_hang(incident: Incident, exchange: Exchange) -> FaultOrigin | None:
    """A span is exported when it ends, so a hung request lacks the spans from the stuck one on."""
    usual = incident.counterpart(exchange)
    if not (exchange.trace and usual and usual.trace):
        return None
    seen = incident.run.evidence.spans.select("trace_id = ?", [exchange.trace.entry.trace_id], limit=5000)
    finished = {(span.service, span.name) for span in seen}
    left = [s for s in usual.trace.spans if (s.service, s.name) not in finished and not usual.trace.children(s)]
    if not (stuck := min(left, key=start_of, default=None)):
        return None
    text = f"Its trace breaks off where the passing run goes on to `{clip(stuck.name)}` in {stuck.service}."
    return in_backend(incident.owners.of_service(stuck.service), "latency", link(text, seen[-1].id), clip(stuck.name))


class _Statement(NamedTuple):
    """One thing that a service recorded while serving a request: a span's attribute, or a log line."""

    time_ns: int
    service: str
    evidence_id: str
    span_name: str | None
    topic: str
    value: Any

    def mentions(self, value: Any) -> bool:
        if isinstance(value, str):
            return len(value) > 2 and value.casefold() in str(self.value).casefold()
        # Small numbers turn up everywhere by chance, and money is often counted in hundredths.
        scale = 100 if type(value) is float else 1
        size = round(scale * abs(value)) if type(value) in (int, float) and abs(value) < 1e18 else 0
        return size > 9 and size in numbers_in(str(self.value))


def _statements(exchange: Exchange) -> list[_Statement]:
    said = [
        _Statement(end_of(span), span.service, span.id, clip(span.name, 80), key, value)
        for span in (exchange.trace.spans[:_MOST_SPANS] if exchange.trace else ())
        for key, value in span.attributes.items()
        if not _INCIDENTAL_KEY.match(key) and not is_volatile(key, value)
    ]
    for log in exchange.remarks:
        line = _INCIDENTAL_TEXT.sub("…", first_line(log.message)[:500])
        said.append(_Statement(log.time_ns or 0, log.service, log.id, None, gist(line), line))
    return sorted(said, key=lambda statement: statement.time_ns)


def origin_of_value(incident: Incident, exchange: Exchange, field: str, value: Any) -> FaultOrigin | None:
    """The first statement that departs from the passing run, or holds the wrong value, or speaks of its field."""
    usual, before = incident.counterpart(exchange), defaultdict(list)
    for old in _statements(usual) if usual else ():
        before[old.service, old.span_name, old.topic].append(old.value)
    speakers, statements = {service for service, _, _ in before}, _statements(exchange)

    def departs(said: _Statement) -> bool:
        twins = before.get((said.service, said.span_name, said.topic))
        return said.value not in twins if twins else said.span_name is None and said.service in speakers

    about = words(field.rpartition(".")[2]) if value is not MISSING else frozenset()
    # Whoever had the right value as well only offered a choice.
    expected = incident.step.expected if incident.step and type(value) is float else None
    right = next(iter(numbers_in(expected or "")), MISSING)
    tests = (
        departs,
        lambda said: said.mentions(value) and not said.mentions(right),
        lambda said: about & words(said.topic),
    )
    first = next((said for test in tests for said in statements if test(said)), None)
    # Where one service did all the work, its chatter says nothing of where the fault began.
    if first is None or (not exchange.trace and len({said.service for said in statements}) < 2):
        return None
    text = f"It starts in {first.service}, which logged {quoted(str(first.value), 200)}"
    if first.span_name:
        text = f"In {first.service}, `{first.span_name}` has {clip(first.topic, 60)} = {show(first.value)}"
    if twins := before.get((first.service, first.span_name, first.topic)):
        text += f", where the passing run has {show(twins[0])}"
    told = link(f"{text}.", first.evidence_id)
    return in_backend(incident.owners.of_service(first.service), "data", told, first.span_name)
