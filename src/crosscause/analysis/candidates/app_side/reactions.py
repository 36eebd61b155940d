"""What the page should have done and did not, with no error to show for it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from crosscause.analysis.candidates.app_side.path import app_candidate
from crosscause.analysis.candidates.app_side.scripts import changed_script
from crosscause.analysis.candidates.app_side.shown import worked_out_wrongly
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.chain import Link, link
from crosscause.analysis.incident import Incident
from crosscause.analysis.observations import was_cancelled
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.origin.origin import in_browser, in_page
from crosscause.analysis.step.failed_step import FailedStep
from crosscause.analysis.step.locator import Locator
from crosscause.analysis.text.phrasing import excerpt, plain_selectors, quoted
from crosscause.cases.taxonomy import FaultType


def candidates(incident: Incident) -> Iterator[Candidate]:
    step = incident.step
    if absent := _missing_request(incident):
        before = incident.run.calls_between(incident.start_ns, incident.end_ns)[-1:]
        when = f"After {before[0].label}" if before else "Here"
        text = f"{when}, the passing run sends {absent.label}; this run never does."
        seen = link(text, before[0].id if before else step and step.trigger and step.trigger.id)
        owner = incident.owners.of_sender(absent)
        yield _in_page_code(incident, "request_missing", owner, "contract", seen, f"{absent.label} (never sent)")
    if step:
        yield from _no_reaction(incident, step)
        yield from _scripts_off(incident)


def _in_page_code(
    incident: Incident, kind: str, owner: str, fault_type: FaultType, seen: Link, place: str
) -> Candidate:
    """Of two parts of a page that no longer agree, the one whose script changed is at fault."""
    origin, step = in_page(owner, fault_type), incident.step
    if changed := changed_script(incident):
        file, told = changed
        origin = replace(
            in_page(incident.owners.of_script(file.request.url), fault_type, told), where=excerpt(file.path)
        )
    wrong_number = step and worked_out_wrongly(step)
    return app_candidate(incident, kind, origin, seen, place=place, script_changed=changed, wrong_number=wrong_number)


def _missing_request(incident: Incident) -> Exchange | None:
    """The first request that the passing run makes at this point and this run does not."""
    healthy, run, done = incident.healthy, incident.run, incident.usual_step
    if not healthy or not run.calls or (incident.step and not done):
        return None
    if done:
        acted = (
            step for step in reversed(healthy.steps[: healthy.steps.index(done)]) if step.kind in ("navigate", "action")
        )
        until = (done.time_ns or 0) + (int((done.duration_ms or 0) * MS) if done.kind == "expect" else 0)
        expected = healthy.calls_between(next(acted, done).time_ns or 0, until)
        made = {call.route for call in run.calls_between(incident.start_ns, run.end_ns)}
        # A read that this run made a moment earlier only fell on the other side of the move.
        made |= {
            call.route
            for call in run.calls
            if not call.is_write and len(run.by_route[call.route]) >= len(healthy.by_route.get(call.route, ()))
        }
    else:
        paired = {incident.counterpart(call) for call in run.calls}
        last = max((index for index, call in enumerate(healthy.calls) if call in paired), default=len(healthy.calls))
        expected, made = [call for call in healthy.calls[last + 1 :] if call.role == "api"], set()
    return next((call for call in expected if call.route not in made and not call.is_stream), None)


def _no_reaction(incident: Incident, step: FailedStep) -> Iterator[Candidate]:
    """The user acted, nothing failed, and the page did not follow."""
    trigger, page = step.trigger, incident.page
    if (
        step.covered_by
        or step.obstacle
        or (changed_script(incident) and incident.usual_step and step.subject == "element")
    ):
        seen = link(step.description, step.record.id)
        fault_type: FaultType = (
            "availability" if step.covered_by else "data" if worked_out_wrongly(step) else "contract"
        )
        place = excerpt(step.covered_by or step.locator_code, 100)
        yield _in_page_code(incident, "element_unusable", incident.widget_owner, fault_type, seen, place)
    if not trigger or trigger.kind != "action" or trigger.actor != "page" or step.ambiguous or step.covered_by:
        return
    calls = incident.run.calls_between(incident.start_ns, incident.end_ns)
    if calls and not (calls[-1].is_write and calls[-1].succeeded and calls[-1].role == "api"):
        return
    action = quoted(plain_selectors(trigger.title), 80)
    outcome = f"shows {quoted(step.received, 80)}" if step.received else "does not show the result"
    text = f"{calls[-1].label} succeeded" if calls else f"The step {action} led to no request"
    seen = link(f"{text}, and the page {outcome}.", calls[-1].id if calls else trigger.id)
    # The custom element in which the user acted is the other party to an event that went astray.
    clicked = page.find(Locator(trigger.selector)) if page and trigger.selector else None
    widget = f" from <{excerpt(clicked.custom_element, 60)}>" if clicked and clicked.custom_element else ""
    place = f"the page's reaction to {calls[-1].label if calls else action}{widget}"
    fault_type = "data" if worked_out_wrongly(step) else "contract"
    found = _in_page_code(incident, "no_reaction", incident.widget_owner, fault_type, seen, place)
    found.features |= {"after_a_write"} if calls else set()
    yield found


def _scripts_off(incident: Incident) -> Iterator[Candidate]:
    """A page that names scripts, none of which is even asked for."""
    run, document = incident.run, incident.document
    asked = (
        e
        for e in run.exchanges
        if e.role in ("script", "api") and (e.status or not (was_cancelled(e) or e.request.failure == "csp"))
    )
    if (
        document is None
        or any(asked)
        or len(run.exchanges) < 2
        or document.request.response_header("content-security-policy")
    ):
        return
    if re.search(r"<script[^>]{0,200}\bsrc=", document.request.response_body or "") and not any(
        e.role == "script" and e.request.state == "pending" for e in run.exchanges
    ):
        seen = link(
            f"{document.label} names scripts, and the browser ran none of them: scripts are switched off.", document.id
        )
        yield app_candidate(incident, "state_lost", in_browser("asset"), seen, document, reach="page")
