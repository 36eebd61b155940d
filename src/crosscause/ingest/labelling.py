"""Gives an imported case the answer that its team states, and adds it to a suite."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crosscause.cases.case import Case
from crosscause.cases.diagnosis import Block
from crosscause.cases.label import Fault, Label, Provenance
from crosscause.cases.suite import BUNDLED, Suite, find_case
from crosscause.cases.taxonomy import EDGE, Cause, Component, canonical, resolve_component, with_standard_components
from crosscause.errors import InputError, unknown_name
from crosscause.files import validated
from crosscause.files.scratch import scratch_folder
from crosscause.plurals import several


@dataclass(frozen=True)
class TypedLabel:
    """As typed. Commas separate the other accepted forms of one cause, and evidence of which any one serves."""

    causes: Sequence[str] = ()
    healthy: bool = False
    decoys: Sequence[str] = ()
    evidence: Sequence[str] = ()
    blocks: Sequence[str] = ()
    description: str = ""
    author: str | None = None
    group: str | None = None


def label_case(
    place: str, folder: Path, answer: TypedLabel, components: Sequence[Component] = (), replace: bool = False
) -> tuple[Case, Label]:
    """`place` is a case's folder, or the id of a case already in the suite. `components` are added to the case's."""
    if folder.resolve().is_relative_to(BUNDLED.resolve()):
        raise InputError(f"{folder}: is a bundled suite. Give a folder of your own.")
    suite = Suite.open_or_new(folder)
    case = suite.case(place) if place in suite.case_ids else find_case(place)
    names = {component.name for component in components}
    others = [each for each in case.manifest.components if resolve_component(each.name, components) not in names]
    manifest = case.manifest.model_copy(update={"components": [*components, *others]})
    label = _label(case, answer, with_standard_components(manifest.components))
    if case.id in suite.case_ids:
        stored = suite.case(case.id)
        if stored.manifest.files != manifest.files:
            raise InputError(f"{folder}: already has another case {case.id}. Import this one again with --id.")
        if suite.label(case.id) and not replace:
            raise InputError(f"{folder}: case {case.id} already has a label. To change it, add --replace.")
        if components and stored.manifest.components != manifest.components:
            raise InputError(f"{folder}: case {case.id} is frozen with its components. Import it again to change them.")
        suite.save_label(label)
        return stored, label
    with scratch_folder() as scratch:
        return suite.add(case.export(scratch / "case", manifest) if components else case, label), label


def _label(case: Case, answer: TypedLabel, components: list[Component]) -> Label:
    if answer.healthy == bool(answer.causes or answer.blocks):
        raise InputError("Give either --cause COMPONENT/LAYER/TYPE or --healthy, which says that nothing was broken.")
    causes = [_fault(cause, components, answer.description) for cause in answer.causes]
    decoys = [_fault(decoy, components, "") for decoy in answer.decoys]
    for stated, times in Counter(str(fault.accepted[0]) for fault in [*causes, *decoys]).items():
        if times > 1:
            raise InputError(f"{stated} is given more than once. Keep one --cause or --decoy for it.")
    return Label(
        case_id=case.id,
        group=answer.group,
        causes=causes,
        decoys=decoys,
        decisive_evidence=[[_existing(item, case) for item in _parts(group)] for group in answer.evidence],
        block_sets=[[_block(block, case) for block in answer.blocks]] if answer.blocks else [],
        provenance=Provenance(method="stated", author=answer.author),
    )


def _parts(listed: str) -> list[str]:
    return [part.strip() for part in listed.split(",") if part.strip()] or [listed]


def _fault(spelled: str, components: list[Component], description: str) -> Fault:
    first, *others = (_cause(part, components) for part in _parts(spelled))
    at_edge = first.model_copy(update={"component": EDGE.name})
    if first.layer == "infrastructure" and at_edge not in (first, *others):
        others.append(at_edge)
    return Fault(**first.model_dump(), alternatives=others, description=description)


def _cause(spelled: str, components: list[Component]) -> Cause:
    form = "Write COMPONENT/LAYER/TYPE, such as cart/backend/availability."
    if spelled.count("/") < 2:
        raise InputError(f"{spelled!r} is not a cause. {form}")
    name, layer, kind = (part.strip() for part in spelled.rsplit("/", 2))
    names = [component.name for component in components]
    component = resolve_component(name, components)
    if canonical(component) not in map(canonical, names):
        # Adding only this one would tell agents the answer.
        raise InputError(f"{unknown_name('component', name, names)} To add the app's other parts, give --components.")
    parts = {"component": component, "layer": layer, "type": kind}
    return validated(Cause, parts, f"{spelled!r} is not a cause", form)


def _existing(evidence_id: str, case: Case) -> str:
    if case.evidence.find(evidence_id.lower()) is None:
        raise InputError(f"Case {case.id} has no evidence {evidence_id!r}. `crosscause diagnose` and `tool` print ids.")
    return evidence_id.lower()


def _block(spelled: str, case: Case) -> Block:
    found = re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", spelled)
    if not found:
        raise InputError(f"{spelled!r} is not a block. Write FILE:START-END, such as src/cart.py:10-14.")
    name, start, end = found[1].removeprefix("./"), int(found[2]), int(found[3] or found[2])
    if not (path := case.files("source").get(name)):
        raise InputError(f"Case {case.id} has no source file {name!r}. Check the name, or import it with --source.")
    if not 1 <= start <= end <= (lines := len(path.read_bytes().splitlines())):
        raise InputError(f"{spelled!r} does not lie within the file's {several(lines, 'line')}. Correct the numbers.")
    return Block(file=name, start_line=start, end_line=end)
