"""DOM events in the page's spans that nobody heard, or that carried the wrong thing."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from crosscause.analysis.candidates.app_side.path import fault, type_of_failure
from crosscause.analysis.candidates.candidate import Candidate, Kind
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed_run import MAX_EXAMINED, ObservedRun
from crosscause.analysis.origin.origin import in_page
from crosscause.analysis.text.payloads import differences, field_showing, name_of, parse_json, show
from crosscause.cases.records import Span
from crosscause.cases.taxonomy import FaultType
from crosscause.clipping import clip

_SENDS, _LISTENS = "(?i)dispatch|emit|publish|send", "(?i)listen|subscribe"


def candidates(incident: Incident) -> Iterator[Candidate]:
    handlers = {span.parent_id: span for span in incident.run.evidence.frontend_spans}
    sent, usual = _traced(incident.run, _SENDS), _traced(incident.healthy, _SENDS)
    heard = {_name(span) for span in sent if span.span_id in handlers}
    listeners = {_name(span): span for span in _traced(incident.run, _LISTENS)}
    for place, event in enumerate(sent):
        twin = usual[place] if place < len(usual) and _name(usual[place]) == _name(event) else None
        if handler := handlers.get(event.span_id):
            yield from _carried(incident, event, twin, handler)
        elif close := get_close_matches(_name(event), listeners.keys() - (heard - {_name(event)}), 1, 0.7):
            yield _unheard(incident, event, listeners[close[0]], _name(event) in map(_name, usual))
        else:
            yield _event(incident, "wrong_content", event, event, "contract", ", and nothing listens for it")


def _traced(run: ObservedRun | None, verb: str) -> list[Span]:
    spans = run.evidence.frontend_spans if run else []
    return [span for span in spans if "event.name" in span.attributes and re.match(verb, span.name)][-MAX_EXAMINED:]


def _name(span: Span) -> str:
    return clip(str(span.attributes["event.name"]), 100)


def _detail(span: Span) -> Any:
    return parse_json(str(span.attributes.get("event.detail", "")))


def _event(incident: Incident, kind: Kind, event: Span, culprit: Span, fault_type: FaultType, text: str) -> Candidate:
    origin, place = in_page(incident.owners.of_service(culprit.service), fault_type), f"the event {_name(event)}"
    seen, at = f"{event.service} sent the event `{_name(event)}`{text}.", event.time_ns or 0
    return fault(
        incident, kind, origin, seen, None, event.id, culprit.id, time_ns=at, place=place, holds_the_value=True
    )


def _unheard(incident: Incident, event: Span, listener: Span, name_is_usual: bool) -> Candidate:
    target, late = listener.attributes.get("event.target"), (listener.time_ns or 0) > (event.time_ns or 0)
    if _name(listener) != _name(event):
        text, culprit = f"; {listener.service} listens for `{_name(listener)}`", listener if name_is_usual else event
    elif any(str(event.attributes.get(f"event.{key}")).lower() == "false" for key in ("bubbles", "composed")):
        text, culprit = f" so that it cannot travel to where {listener.service} listens", event
    else:
        text = f"; {listener.service} listens for it {'too late' if late else f'on {show(target)}, out of its way'}"
        culprit = event if target in ("document", "window") and not late else listener
    return _event(incident, "state_lost", event, culprit, "contract", text)


def _carried(incident: Incident, event: Span, twin: Span | None, handler: Span) -> Iterator[Candidate]:
    """What the event held says whether its sender or its handler made the page wrong."""
    step, change = incident.step, next(differences(_detail(twin), _detail(event)), None) if twin else None
    if change and change.kind in ("renamed", "removed", "retyped"):
        yield _event(incident, "state_lost", event, event, "contract", f", which {change}")
    if not step or step.received is None or not incident.start_ns <= (event.time_ns or 0) <= incident.end_ns:
        return
    if field := field_showing(_detail(event), step.received, step.expected, step.words):
        text = f" with the wrong value: {name_of(field.path)} is {show(field.value)}"
        yield _event(incident, "wrong_content", event, event, "data", text)
    elif field := field_showing(_detail(event), step.expected, step.received, step.words):
        text = f" with the expected {show(field.value)} in {name_of(field.path)}; {handler.service} did not show it"
        yield _event(incident, "wrong_content", event, handler, type_of_failure(step), text)
