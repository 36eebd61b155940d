"""What became of a team's own tests: the diagnosis of each failure, and where its case lies."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from crosscause.cases.case import Case
from crosscause.cases.suite import Suite
from crosscause.progress import silent
from crosscause.triage.diagnoser import Diagnoser
from crosscause.triage.grouping import DiagnosedRun, DiagnosedTest, group_by_cause
from crosscause.triage.inputs import Subject
from crosscause.viewer.terminal.console import err, out, say, warn
from crosscause.viewer.terminal.diagnosis import show_run
from crosscause.viewer.terminal.forge import print_captured, print_case

if TYPE_CHECKING:
    from crosscause.forge.own_tests import CapturedTests


def diagnosed(case: Case) -> DiagnosedTest:
    return Diagnoser(silent).diagnose(Subject(case.manifest.journey or case.id, case, case.healthy))


def print_failures(cases: Sequence[Case]) -> None:
    show_run(DiagnosedRun(group_by_cause(map(diagnosed, cases))))
    out.print()
    for case in cases:
        say(f"Kept {case.manifest.journey}")
        print_case(case)


def print_stage(activity: str, number: int, total: int | None) -> None:
    """A `Progress` in lines, since a bar would fight with the output of the tests."""
    say(f"{activity} ({number} of {total})", "bold", err)


def print_captured_tests(captured: "CapturedTests", suite: Suite) -> None:
    out.print()
    labels = [suite.label(case.id) for case in captured.cases]
    for case, label in zip(captured.cases, labels, strict=True):
        if label:
            proven = f"Proven: {label.causes[0]} fails {case.manifest.journey}"
            say(proven, "green")
            print_case(case)
    print_captured(captured.rejections, suite)
    if captured.cases and not any(labels):
        print_failures(captured.cases)
    elif not (captured.cases or captured.rejections or captured.skipped or captured.status):
        out.print("No test failed, so there is no case.")
    print_skipped(captured.skipped)
    warn(captured.warnings)


def print_skipped(reasons: Mapping[str, str]) -> None:
    for name, why in reasons.items():
        say(f"Skipped {name}: {why}", "dim", err)
