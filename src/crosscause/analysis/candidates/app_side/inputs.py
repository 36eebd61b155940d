"""What the user typed or chose, set against what the page then sent."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from crosscause.analysis.candidates.app_side.path import fault
from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.incident import Incident
from crosscause.analysis.observed.exchange import MS, Exchange
from crosscause.analysis.origin.origin import in_page
from crosscause.analysis.page.elements import squashed
from crosscause.analysis.step import Locator
from crosscause.analysis.step.script import entered
from crosscause.analysis.text.payloads import leaves, name_of, show
from crosscause.analysis.text.phrasing import named, quoted
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.records import Step

_CHOICE = re.compile(r"""\[value=["']?([^]"']+)""")
_UNDOES = re.compile(r"(?i)\b(clear|reset|cancel|uncheck|backspace|escape)")
_MOST_STEPS = 20


def candidates(incident: Incident) -> Iterator[Candidate]:
    steps = incident.step.before if incident.step else []
    # Only the last use of a control counts, and only if the test has not undone it.
    used: dict[str, Step] = {}
    for step in (each for each in steps[-_MOST_STEPS:] if each.kind == "action" and each.time_ns):
        used = {} if _UNDOES.search(step.title) else used | {_CHOICE.sub("", step.selector or ""): step}
    for step in used.values():
        yield from islice(_not_sent(incident, step), 1)
    yield from _sent_twice(incident)


def _sent_twice(incident: Incident) -> Iterator[Candidate]:
    """One action made the same write twice, and the page has another number than it should."""
    step, run = incident.step, incident.run
    writes = [call for call in run.calls_between(0, incident.end_ns)[-100:] if run.is_users_write(call)]
    is_single = all(each.method != "dblclick" for each in run.steps)
    for first, second in pairwise(writes) if step and is_single and step.got_another_number else ():
        is_same = (first.request.url, first.request.request_body) == (second.request.url, second.request.request_body)
        # The journey may have got past one that had no effect the second time.
        counts = first in incident.recent or first.request.response_body != second.request.response_body
        is_one_move = not run.moves_between(first.start_ns, second.start_ns)
        if first.request.request_body and first.succeeded and is_same and is_one_move and counts:
            seen = f"One action made the page send {first.label} twice."
            origin = in_page(incident.owners.of_sender(first), "data")
            yield fault(incident, "state_lost", origin, seen, first, second.id, telling=True, holds_the_value=True)


def _not_sent(incident: Incident, step: Step) -> Iterator[Candidate]:
    """A request has a field that is named like the control, and that is blank, as before, or another choice."""
    chosen, names = _CHOICE.search(step.selector or ""), words(_CHOICE.sub("", step.selector or ""))
    value, at = chosen[1] if chosen else entered(step), step.time_ns or 0
    # Not every journey records what was typed, but the field may still hold it.
    boxes = (each for each in (incident.page.visible if incident.page else ()) if each.role == "textbox")
    if not value and (box := next((e for e in boxes if e.get("value") and words(e.name) & words(step.title)), None)):
        value, names = box.get("value"), names | words(box.name)
    calls = [call for call in incident.run.calls_between(at, incident.end_ns)[:100] if call.request.sent_by != "test"]
    fields = [(call, path, held) for call in calls for path, held in leaves(call.input)]
    if value and squashed(value) in squashed(" ".join(f"{call.path} {held}" for call, _, held in fields)):
        return
    for call, path, held in (field for field in fields if words(field[1]) & names):
        if chosen or (value and held in ("", None)) or _is_as_before(incident, step, calls, path):
            gave = f"The user gave {quoted(value, 60)}" if value else f"The user did {named(step)}"
            seen = f"{gave}, but {call.label} then sent {name_of(path)} = {show(held)}."
            origin = in_page(incident.owners.of_sender(call), "data")
            yield fault(incident, "state_lost", origin, seen, call, step.id, telling=True, holds_the_value=True)


def _is_as_before(incident: Incident, step: Step, later: list[Exchange], path: str) -> bool:
    """Whether the control has the field's very name, and using it has not changed what the field holds."""
    if step.method in ("click", "check") or [path] != Locator(step.selector or "").hooks[-1:]:
        return False
    page = incident.run.document_at(at := (step.time_ns or 0) - 10 * MS)
    earlier = incident.run.calls_between(page.start_ns if page else 0, at)[-100:]
    held = [value for call in earlier for key, value in leaves(call.input) if key == path][-1:]
    return all([value] == held for call in later for key, value in leaves(call.input) if key == path)
