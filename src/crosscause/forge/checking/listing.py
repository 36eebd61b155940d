"""One row for each case of a suite."""

from crosscause.cases.case import Case
from crosscause.cases.diagnosis import Block, TestVerdict
from crosscause.cases.evidence import Side
from crosscause.cases.label import Fault, Label
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Family, Strict
from crosscause.forge.checking.lookalikes import Likeness, Needs, compare
from crosscause.ingest.distdebug import bug_name
from crosscause.progress import Progress, silent


class CaseRow(Strict):
    """What only a label can say is None for a case that has none."""

    id: str
    app: str | None
    journey: str | None
    split: str | None
    family: Family | None = None
    mechanisms: list[str] | None = None
    group: str | None = None
    needs: Needs | None = None
    lookalikes: dict[Side, list[str]] | None = None
    verdict: TestVerdict | None = None
    causes: list[Fault] | None = None
    blocks: list[Block] | None = None
    name: str | None = None
    """The case's name in the benchmark that it came from."""
    confirmed: bool | None = None
    """False for a mined candidate that nobody has looked at."""


def list_cases(suite: Suite, progress: Progress = silent) -> list[CaseRow]:
    cases, labels = list(suite), suite.labels()
    likeness = compare(cases, labels, progress)
    return [_row(case, labels.get(case.id), likeness) for case in cases]


def _row(case: Case, label: Label | None, likeness: Likeness) -> CaseRow:
    row = CaseRow(id=case.id, app=case.manifest.app, journey=case.manifest.journey, split=case.manifest.split)
    if label:
        row.family, row.mechanisms, row.group = label.family, label.mechanisms, label.group or case.id
        row.causes, row.blocks = label.causes, label.block_sets[0] if label.block_sets else []
        row.verdict, row.name, row.confirmed = label.verdict, bug_name(label), label.provenance.confirmed
    if case.id in likeness.lookalikes:
        row.needs, row.lookalikes = likeness.needs(case.id), likeness.lookalikes[case.id]
    return row
