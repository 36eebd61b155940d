"""What the page should have done and did not, with no error to show for it."""

from collections.abc import Iterator
from dataclasses import replace

from crosscause.analysis.candidates.app_side.path import fault, type_of_failure
from crosscause.analysis.candidates.app_side.scripts import changed_script
from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import Exchange, place_of
from crosscause.analysis.origin.origin import in_page
from crosscause.analysis.origin.requests import origin_of_content
from crosscause.analysis.step import FailedStep, Locator
from crosscause.analysis.text.payloads import (
    NO_VALUE,
    field_showing,
    lists_in,
)
from crosscause.analysis.text.phrasing import named, quoted
from crosscause.cases import records
from crosscause.cases.taxonomy import FaultType
from crosscause.clipping import clip


def candidates(incident: Incident) -> Iterator[Candidate]:
    own = (call for call in reversed(incident.recent) if incident.is_own(call.request.url))
    answered = (call for call in own if call.status < 400 and not incident.run.is_routine(call))
    step, last = incident.step, next(answered, None)
    if absent := _missing_request(incident):
        seen = (
            f"{f'After {last.label}' if last else 'Here'}, the passing run sends {absent.label}; this run never does."
        )
        cited = last.id if last else step and step.trigger and step.trigger.id
        owner, place = incident.owners.of_sender(absent), f"{absent.label} (never sent)"
        yield _in_page_code(incident, owner, type_of_failure(step), seen, cited, place)
    if step and step.trigger and incident.was_signed_out and incident.page:
        seen = f"The test had signed in, but {named(step.trigger)} led back to {place_of(incident.page.url)}."
        origin = in_page(incident.widget_owner, "auth")
        yield fault(incident, "state_lost", origin, seen, None, incident.page.id, place="its session", telling=True)
    if step and step.subject not in ("code", "navigation", "request") and not step.ambiguous and incident.run.calls:
        yield from [_no_reaction(incident, step, last)] if step.action or step.subject != "value" else ()


def _in_page_code(
    incident: Incident, owner: str, fault_type: FaultType, seen: str, cited: object, place: str
) -> Candidate:
    """Of two parts of a page that no longer agree, the one whose script changed is at fault."""
    step, changed = incident.step, changed_script(incident)
    origin = in_page(owner, "availability" if step and step.covered_by else fault_type)
    if changed:
        file, told = changed
        origin = replace(in_page(incident.owners.of_script(file.request.url), origin.type, told), where=clip(file.path))
    return fault(incident, "no_reaction", origin, seen, None, cited, place=place, telling=changed)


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
    page, action, place = incident.page, step.action, clip(step.covered_by or step.locator_code, 100) or "the page"
    # It takes two sides to disagree: the page and a reply, or two of its parts, of which one has changed.
    fault_type = type_of_failure(step) if (last and step.found_nothing) or incident.healthy else "data"
    if action is None or step.covered_by or step.obstacle:
        return _in_page_code(incident, incident.widget_owner, fault_type, step.description, step.record.id, place)
    is_text = step.received and step.subject == "element" and not step.counts
    outcome = f"shows {quoted(step.received or '', 80)}" if is_text else "does not show the result"
    sent = last.answer if last else f"The step {named(action)} led to {incident.silence}"
    seen = f"{sent}, and the page {outcome}."
    # The custom element in which the user acted is the other party to an event that went astray.
    clicked = page.find(Locator(action.selector)) if page and action.selector else None
    widget = f" from <{clip(clicked.custom_element, 60)}>" if clicked and clicked.custom_element else ""
    place = f"the page's reaction to {last.label if last else named(action)}{widget}"
    found = _in_page_code(incident, incident.widget_owner, fault_type, seen, last.id if last else action.id, place)
    found.features |= holding(holds_the_value=NO_VALUE.search(step.received or "") and step.subject != "value")
    if entered := incident.lost_input:
        has_lists = last and any(entries for _, entries in lists_in(last.reply))
        if last and has_lists and not field_showing(last.reply, step.sought, None, step.words):
            seen = f"{last.answer}, but its lists lack {quoted(step.sought or '', 80)}."
            found = fault(incident, "wrong_content", origin_of_content(incident, last), seen, last)
        found.links = [*found.links, entered]
        found.features.add("own_input")
    return found
