"""What the page should have done and did not, with no error to show for it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.app_side.scripts import changed_script
from crosscause.analysis.candidates.candidate import Candidate, Kind, holding
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import Exchange
from crosscause.analysis.observed_run import MAX_EXAMINED, ObservedRun
from crosscause.analysis.origin.origin import in_browser, in_page
from crosscause.analysis.origin.requests import origin_of_content
from crosscause.analysis.step import FailedStep, Locator
from crosscause.analysis.text.payloads import (
    NO_VALUE,
    differences,
    field_showing,
    lists_in,
    name_of,
    numbers_in,
    parse_json,
    show,
)
from crosscause.analysis.text.phrasing import named, quoted
from crosscause.cases import records
from crosscause.cases.records import Span
from crosscause.cases.taxonomy import FaultType
from crosscause.clipping import clip

_SENDS, _LISTENS = "(?i)dispatch|emit|publish|send", "(?i)listen|subscribe"


def candidates(incident: Incident) -> Iterator[Candidate]:
    yield from _events(incident)
    yield from _scripts_off(incident)
    answered = (call for call in reversed(incident.recent) if call.status < 400 and not incident.run.is_routine(call))
    step, last = incident.step, next(answered, None)
    if absent := _missing_request(incident):
        seen = (
            f"{f'After {last.label}' if last else 'Here'}, the passing run sends {absent.label}; this run never does."
        )
        cited = last.id if last else step and step.trigger and step.trigger.id
        yield _in_page_code(incident, incident.owners.of_sender(absent), seen, cited, f"{absent.label} (never sent)")
    if step and step.subject not in ("code", "navigation", "request") and not step.ambiguous and incident.run.calls:
        yield _no_reaction(incident, step, last)


def _in_page_code(incident: Incident, owner: str, seen: str, cited: object, place: str) -> Candidate:
    """Of two parts of a page that no longer agree, the one whose script changed is at fault."""
    step, changed = incident.step, changed_script(incident)
    origin = in_page(owner, "availability" if step and step.covered_by else _type_of_failure(step))
    if changed:
        file, told = changed
        origin = replace(in_page(incident.owners.of_script(file.request.url), origin.type, told), where=clip(file.path))
    return fault(incident, "no_reaction", origin, seen, None, cited, place=place, telling=changed)


def _type_of_failure(step: FailedStep | None) -> FaultType:
    """Code that shows another value or state ran on the wrong data. Code that shows nothing never got any."""
    other_words = step and step.received and not (numbers_in(step.expected or "") or NO_VALUE.search(step.received))
    other_state = step and (step.got_another_number or step.obstacle == "not enabled")
    return "data" if other_words or other_state else "contract"


def _missing_request(incident: Incident) -> Exchange | None:
    """The first request that the passing run makes at this point and this run does not."""
    healthy, run, done = incident.healthy, incident.run, incident.usual_step
    if not healthy or not run.calls or (incident.step and not done):
        return None
    if done:
        acted = (step for step in reversed(healthy.steps[: healthy.steps.index(done)]) if step.moves_the_page)
        until = records.end_ns(done) if done.kind == "expect" else done.time_ns or 0
        expected = healthy.calls_between(next(acted, done).time_ns or 0, until)
        # A read that this run made a moment earlier only fell on the other side of the move.
        reads = {call.route for call in run.calls if not call.is_write}
        made = {route for route in reads if len(run.by_route[route]) >= len(healthy.by_route.get(route, ()))}
        made |= {call.route for call in run.calls_between(incident.start_ns, run.end_ns)}
    else:
        paired = {incident.counterpart(call) for call in run.calls}
        last = max((index for index, call in enumerate(healthy.calls) if call in paired), default=len(healthy.calls))
        expected, made = [call for call in healthy.calls[last + 1 :] if call.role == "api"], set()
    return next((call for call in expected if call.route not in made and not call.is_stream), None)


def _no_reaction(incident: Incident, step: FailedStep, last: Exchange | None) -> Candidate:
    """The last resort: nothing failed, so if the app is at fault, it is in the code that draws the element."""
    page, action, place = incident.page, step.action, clip(step.covered_by or step.locator_code, 100)
    if action is None or step.covered_by or step.obstacle:
        return _in_page_code(incident, incident.widget_owner, step.description, step.record.id, place)
    outcome = f"shows {quoted(step.received, 80)}" if step.received else "does not show the result"
    sent = last.answer if last else f"The step {named(action)} led to {incident.silence}"
    seen = f"{sent}, and the page {outcome}."
    # The custom element in which the user acted is the other party to an event that went astray.
    clicked = page.find(Locator(action.selector)) if page and action.selector else None
    widget = f" from <{clip(clicked.custom_element, 60)}>" if clicked and clicked.custom_element else ""
    place = f"the page's reaction to {last.label if last else named(action)}{widget}"
    found = _in_page_code(incident, incident.widget_owner, seen, last.id if last else action.id, place)
    found.features |= holding(holds_the_value=NO_VALUE.search(step.received or "") and step.subject != "value")
    if entered := incident.lost_input:
        has_lists = last and any(entries for _, entries in lists_in(last.reply))
        if last and has_lists and not field_showing(last.reply, step.sought, None, step.words):
            seen = f"{last.answer}, but its lists lack {quoted(step.sought or '', 80)}."
            found = fault(incident, "wrong_content", origin_of_content(incident, last), seen, last)
        found.links = [*found.links, entered]
        found.features.add("own_input")
    return found


def _scripts_off(incident: Incident) -> Iterator[Candidate]:
    """A page that names scripts, none of which is even asked for."""
    page, exchanges = incident.document, incident.run.exchanges
    asked = (
        e for e in exchanges if e.role in ("script", "api") and not (e.was_cancelled or e.request.failure == "csp")
    )
    if page is None or any(asked) or len(exchanges) < 2 or page.request.response_header("content-security-policy"):
        return
    if re.search(r"<script[^>]{0,200}\bsrc=", page.request.response_body or ""):
        seen = f"{page.label} names scripts, and the browser ran none of them: scripts are switched off."
        yield fault(incident, "state_lost", in_browser("asset"), seen, page)


def _events(incident: Incident) -> Iterator[Candidate]:
    """DOM events in the page's spans that nobody heard, or that carried the wrong thing."""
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
        yield _event(incident, "wrong_content", event, handler, _type_of_failure(step), text)
