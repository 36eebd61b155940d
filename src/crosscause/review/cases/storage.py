"""Where reviewed labels go: back into the suite, or with their case among the rejected."""

import shutil
from pathlib import Path

from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.cases.suite import LABELS, Suite
from crosscause.errors import InputError
from crosscause.files import read_model, write_model
from crosscause.review.cases.record import ReviewRecord

REJECTED = Path(LABELS, "rejected")
"""A rejected label names the faults of its lookalikes, which may still be in the suite."""


def label_of(suite: Suite, case_id: str) -> Label:
    if (label := suite.label(suite.case(case_id).id)) is None:
        raise InputError(f"Case {case_id} has no label to review. Give it one with `crosscause cases label`.")
    return label


def store(suite: Suite, label: Label) -> None:
    ruling = ReviewRecord.of(label).ruling
    if ruling and ruling.decision.decision == "reject":
        keep_rejected(suite, suite.case(label.case_id), label)
        suite.remove(label.case_id)
        suite.pack()
    else:
        suite.save_label(label)


def keep_rejected(suite: Suite, case: Case, label: Label) -> None:
    kept = suite.folder / REJECTED / case.id
    shutil.rmtree(kept, ignore_errors=True)  # An earlier capture of it, or a rejection that was cut short.
    case.export(kept)
    write_model(kept.with_name(f"{case.id}.json"), label)


def rejected_cases(suite: Suite) -> list[tuple[Case, Label]]:
    """Less those of which the suite has another capture."""
    paths = sorted(path for path in (suite.folder / REJECTED).glob("*.json") if path.stem not in suite.index.cases)
    return [(Case.open(path.with_suffix("")), read_model(path, Label)) for path in paths]
