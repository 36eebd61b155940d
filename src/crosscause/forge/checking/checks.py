"""`cases check`: whether a suite is whole, fair and free of leaks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from more_itertools import map_reduce

from crosscause.cases.case import Case
from crosscause.cases.label import Fault, Label
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict, resolve_component
from crosscause.errors import InputError
from crosscause.forge.checking import fingerprints
from crosscause.forge.checking.block_checks import check_blocks
from crosscause.forge.checking.leaks import LeakFinder, telltales
from crosscause.forge.checking.lookalikes import Likeness, best_answer, compare
from crosscause.forge.proving.injection import Injection
from crosscause.ingest.distdebug import bug_name
from crosscause.lab.targets.scenario import MAX_GROUP
from crosscause.plurals import several
from crosscause.progress import Progress, silent
from crosscause.tools.reference_path import unreached

MOST_WITH_ALTERNATIVES = 0.15
FEWEST_CAUSES_FOR_A_SHARE = 20


class Problem(Strict):
    case_id: str | None
    """None for a problem of the whole suite."""
    name: str | None = None
    """The case's name in the benchmark that it came from."""
    message: str


class Constant(Strict):
    causes: list[str]
    """Empty for the verdict `healthy`."""
    exact: float


class Check(Strict):
    cases: int
    labelled: int
    problems: list[Problem]
    notes: list[Problem]
    """Oddities that fail no check, and comparisons that could not be made."""
    ceilings: dict[str, float | None]
    needs: dict[str, int]
    best_constant: Constant | None


def check_suite(suite: Suite, progress: Progress = silent) -> Check:
    cases, labels, problems = _read(suite, progress)
    injections = {case_id: found for case_id, label in labels.items() if (found := Injection.of(label))}
    leak_finder = LeakFinder(telltales(fault for injection in injections.values() for fault in injection.faults))
    problems += [Problem(case_id=None, message=f"Skipped {message}") for message in suite.skipped]
    notes = []
    for done, case in enumerate(cases):
        progress("Checking cases", done, len(cases))
        label = labels.get(case.id)
        messages, remarks = check_blocks(case, label, progress) if label else ([], [])
        messages += _label_problems(case, label) if label else ()
        if case.id in injections:
            leaks = leak_finder.leaks(case, on_site=injections[case.id].on_site)
            messages += [f"It gives the lab away: {leak}." for leak in leaks]
        name = bug_name(label)
        notes += [Problem(case_id=case.id, name=name, message=message) for message in remarks]
        problems += [Problem(case_id=case.id, name=name, message=message) for message in messages]
    likeness = compare(cases, labels, progress, afresh=True)
    if compare(cases, labels) != likeness:
        problems.append(Problem(case_id=None, message=f"Its {fingerprints.FILE} is out of date. Delete that file."))
    problems += _twins(likeness)
    problems += _duplicates(injections)
    problems += _group_problems(cases, labels)
    problems += _too_lenient([fault for label in labels.values() for fault in label.causes])
    journeys = [labels[case_id] for case_id in likeness.lookalikes]
    answer, right = best_answer(journeys) if journeys else ((), 0)
    return Check(
        cases=len(suite),
        labelled=len(labels),
        problems=problems,
        notes=notes,
        ceilings=likeness.ceilings,
        needs=dict(Counter(map(likeness.needs, likeness.lookalikes)).most_common()),
        best_constant=Constant(causes=list(answer), exact=right / len(journeys)) if journeys else None,
    )


def _read(suite: Suite, progress: Progress) -> tuple[list[Case], dict[str, Label], list[Problem]]:
    """The cases that are whole. A suite may have no labels at all, but not only some."""
    cases, labels, problems = [], {}, []
    verified: set[Path] = set()
    for done, case_id in enumerate(suite.case_ids):
        progress("Verifying files", done, len(suite))
        try:
            case = suite.case(case_id)
            case.verify(verified)
            if label := suite.label(case_id):
                Injection.of(label)  # Raises if it is damaged.
                labels[case_id] = label
            cases.append(case)
        except InputError as error:
            problems.append(Problem(case_id=case_id, message=str(error)))
    message = "It has no label, though others have. Add one with `crosscause cases label`."
    problems += [Problem(case_id=case.id, message=message) for case in cases if labels and case.id not in labels]
    return cases, labels, problems


def _label_problems(case: Case, label: Label) -> Iterator[str]:
    if case.manifest.kind != "journey":
        return
    names = {component.name for component in case.components}
    for cause in (cause for fault in (*label.causes, *label.masked, *label.decoys) for cause in fault.accepted):
        if case.manifest.components and resolve_component(cause.component, case.components) not in names:
            yield f"Its label names the component {cause.component!r}, which its app does not have."
    journey = case.evidence.journey
    injection = Injection.of(label)
    # A journey that passes may still leave the app's stores wrong.
    silent = injection and any(failure.startswith("afterwards") for failure in injection.recorded.failures)
    passed = journey and journey.status == "passed" and not silent
    if label.provenance.method == "experiment" and journey and passed != label.healthy:
        yield f"Its journey {journey.status}, but its label has {several(len(label.causes), 'cause')}."
    if label.provenance.method == "experiment" and label.causes and not label.decisive_evidence:
        yield "Its label has no decisive evidence."
    wanted = {item for group in label.decisive_evidence for item in group}
    if absent := sorted(item for item in wanted if case.evidence.find(item) is None):
        yield f"Its label cites {', '.join(absent)}, which the evidence does not hold."
    elif label.reference_path and (missed := unreached(case, label)):
        yield f"Its reference path does not reach {', '.join(missed[0])}."


def _twins(likeness: Likeness) -> Iterator[Problem]:
    for case_id, twins in likeness.twins.items():
        if twins:
            yield Problem(case_id=case_id, message=f"No tool can tell it from {twins[0]}, which has another answer.")


def _duplicates(injections: Mapping[str, Injection]) -> Iterator[Problem]:
    first: dict[str, str] = {}
    for case_id, injection in injections.items():
        if (other := first.setdefault(injection.identity, case_id)) != case_id:
            yield Problem(case_id=case_id, message=f"It is a duplicate of {other}.")


def _group_problems(cases: Sequence[Case], labels: Mapping[str, Label]) -> Iterator[Problem]:
    grouped = (case for case in cases if case.id in labels and labels[case.id].group)
    for group, members in map_reduce(grouped, lambda case: labels[case.id].group).items():
        if len(members) > MAX_GROUP:
            yield Problem(case_id=None, message=f"Group {group} has {len(members)} cases. The most is {MAX_GROUP}.")
        if len({case.manifest.split for case in members}) > 1:
            yield Problem(case_id=None, message=f"Group {group} lies in more than one split.")


def _too_lenient(causes: Sequence[Fault]) -> Iterator[Problem]:
    """Proxy faults and broken contracts may have another component, and any cause another type or layer."""
    lenient = sum(
        any(other.component != cause.component for other in cause.alternatives)
        for cause in causes
        if cause.layer != "infrastructure" and cause.type != "contract"
    )
    if len(causes) >= FEWEST_CAUSES_FOR_A_SHARE and lenient > MOST_WITH_ALTERNATIVES * len(causes):
        message = (
            f"{lenient} of {len(causes)} causes have alternatives by no rule. The most is {MOST_WITH_ALTERNATIVES:.0%}."
        )
        yield Problem(case_id=None, message=message)
