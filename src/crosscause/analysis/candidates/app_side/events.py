"""DOM events that nobody heard or that carried the wrong thing: from the page's spans, or from its scripts' text."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.app_side.shown import worked_out_wrongly
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.observed_run import MAX_EXAMINED, ObservedRun
from crosscause.analysis.origin.origin import in_page
from crosscause.analysis.text.payloads import MAX_BODY_CHARACTERS, differences, name_of, parse_json, show
from crosscause.analysis.text.phrasing import excerpt
from crosscause.analysis.text.shown_values import field_showing
from crosscause.cases.records import Span
from crosscause.cases.taxonomy import FaultType

_SENDS, _LISTENS = "(?i)dispatch|emit|publish|send", "(?i)listen|subscribe"
# The browser's own events have no punctuation in their names.
_NAME = r"""["'`](\w{1,40}[:._-][\w:.-]{1,60})["'`]"""
_SENT_IN_CODE = re.compile(rf"new (?:Custom)?Event\({_NAME}")
# A name with a team's prefix may be kept in a constant, and be listened for through that.
_AWAITED_IN_CODE = re.compile(rf"(?:addEventListener\(|=\s?(?=.[a-z]{{1,40}}:)){_NAME}")
_MOST_SCRIPTS = 50
_ALIKE = 0.7


def candidates(incident: Incident) -> Iterator[Candidate]:
    yield from _in_scripts(incident)
    handlers = {span.parent_id: span for span in incident.run.evidence.frontend_spans}
    sent, usual = _events(incident.run, _SENDS), _events(incident.healthy, _SENDS)
    heard = {_name(span) for span in sent if span.span_id in handlers}
    listeners = {_name(span): span for span in _events(incident.run, _LISTENS)}
    for place, event in enumerate(sent):
        twin = usual[place] if place < len(usual) and _name(usual[place]) == _name(event) else None
        if handler := handlers.get(event.span_id):
            yield from _carried(incident, event, twin, handler)
        else:
            close = get_close_matches(_name(event), listeners.keys() - (heard - {_name(event)}), 1, _ALIKE)
            yield _unheard(incident, event, listeners[close[0]] if close else None, _name(event) in map(_name, usual))


def _events(run: ObservedRun | None, verb: str) -> list[Span]:
    spans = run.evidence.frontend_spans if run else []
    return [span for span in spans if "event.name" in span.attributes and re.match(verb, span.name)][-MAX_EXAMINED:]


def _name(span: Span) -> str:
    return excerpt(str(span.attributes["event.name"]), 100)


def _detail(span: Span) -> Any:
    return parse_json(str(span.attributes.get("event.detail", "")))


def _event(incident: Incident, kind: str, event: Span, culprit: Span, fault_type: FaultType, text: str) -> Candidate:
    origin = in_page(incident.owners.of_service(culprit.service), fault_type)
    seen, place = (
        link(f"{event.service} sent the event `{_name(event)}`{text}.", event.id, culprit.id),
        f"the event {_name(event)}",
    )
    return app_candidate(incident, kind, origin, seen, time_ns=event.time_ns or 0, place=place, reach="page")


def _unheard(incident: Incident, event: Span, listener: Span | None, name_is_usual: bool) -> Candidate:
    if listener is None:
        return _event(incident, "event_value", event, event, "contract", ", and nothing listens for it")
    target, late = listener.attributes.get("event.target"), (listener.time_ns or 0) > (event.time_ns or 0)
    if _name(listener) != _name(event):
        text, culprit = f"; {listener.service} listens for `{_name(listener)}`", listener if name_is_usual else event
    elif any(str(event.attributes.get(f"event.{key}")).lower() == "false" for key in ("bubbles", "composed")):
        text, culprit = f" so that it cannot travel to where {listener.service} listens", event
    else:
        text = f"; {listener.service} listens for it {'too late' if late else f'on {show(target)}, out of its way'}"
        culprit = event if target in ("document", "window") and not late else listener
    return _event(incident, "event_unheard", event, culprit, "contract", text)


def _carried(incident: Incident, event: Span, twin: Span | None, handler: Span) -> Iterator[Candidate]:
    """What the event held says whether its sender or its handler made the page wrong."""
    step, change = incident.step, next(differences(_detail(twin), _detail(event)), None) if twin else None
    if change and change.kind in ("renamed", "removed", "retyped"):
        yield _event(incident, "event_unheard", event, event, "contract", f", which {change}")
    if not step or step.received is None or not incident.start_ns <= (event.time_ns or 0) <= incident.end_ns:
        return
    if field := field_showing(_detail(event), step.received, step.expected, step.words):
        text = f" with the wrong value: {name_of(field.path)} is {show(field.value)}"
        yield _event(incident, "event_value", event, event, "data", text)
    elif field := field_showing(_detail(event), step.expected, step.received, step.words):
        text = f" with the expected {show(field.value)} in {name_of(field.path)}; {handler.service} did not show it"
        yield _event(incident, "event_value", event, handler, "data" if worked_out_wrongly(step) else "contract", text)


def _in_scripts(incident: Incident) -> Iterator[Candidate]:
    """One script sends an event under a name that is close to the one that another listens for."""
    sent = _names(incident.run, _SENT_IN_CODE)
    awaited = _names(incident.run, _AWAITED_IN_CODE) if sent else {}
    usually_sent = _names(incident.healthy, _SENT_IN_CODE) if incident.healthy and sent else {}
    for name in sorted(sent.keys() - awaited.keys()):
        for other in get_close_matches(name, sorted(awaited.keys() - sent.keys()), 1, _ALIKE):
            sender, listener = sent[name], awaited[other]
            if sender is listener:
                continue  # A library's bundle has many such names, for its users to send and hear.
            culprit = listener if name in usually_sent else sender
            text = (
                f"{excerpt(sender.path)} sends the event `{name}`, and {excerpt(listener.path)} listens for `{other}`."
            )
            origin, seen = (
                in_page(incident.owners.of_script(culprit.request.url), "contract"),
                link(text, sender.id, listener.id),
            )
            place = f"the events {name} and {other}"
            found = app_candidate(incident, "event_value", origin, seen, time_ns=0, place=place, reach="session")
            if incident.healthy and name in usually_sent and other in _names(incident.healthy, _AWAITED_IN_CODE):
                found.background = "the passing run has it too"
            yield found


def _names(run: ObservedRun, use: re.Pattern[str]) -> dict[str, Exchange]:
    scripts = {e.request.url: e for e in run.examined if e.role == "script" and e.request.response_body}
    bodies = {e: (e.request.response_body or "")[:MAX_BODY_CHARACTERS] for e in list(scripts.values())[-_MOST_SCRIPTS:]}
    return {name: script for script, body in bodies.items() for name in use.findall(body)}
