"""What capture and the forge admitted, and what they rejected."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from crosscause.cases.case import Case
from crosscause.cases.suite import LABELS, Suite
from crosscause.forge.funnel import LEDGER, Funnel, Verdict
from crosscause.plurals import several
from crosscause.viewer.terminal.console import out, plain_table, printable

if TYPE_CHECKING:
    from crosscause.forge.novelty import Novelty
    from crosscause.forge.proving.reprove import Reproof
    from crosscause.lab.targets.target import Target

MOST_REJECTIONS_SHOWN = 10

_NOVELTY = {
    "new_mechanism": "a mechanism that core lacks",
    "new_fault": "a new fault, of a mechanism that core has",
    "new_combination": "core's faults, on another journey or in a new pair",
    "repeats_core": "the same journey and faults as a case of core",
    "healthy": "healthy",
}


def print_captured(verdicts: Sequence[Verdict], suite: Suite) -> None:
    for verdict in verdicts:
        if verdict.reason:
            _print_rejection(verdict)
        elif label := suite.label(verdict.case_id):
            answer = " and ".join(map(str, label.causes)) or "healthy"
            out.print(printable(f"Proven: {answer}"), style="green")
            print_case(suite.case(verdict.case_id))


def print_case(case: Case) -> None:
    out.print(printable(f"  {case.folder}"), soft_wrap=True)
    for note in case.manifest.notes:
        out.print(printable(f"  {note}"), style="yellow", soft_wrap=True)


def print_funnel(funnel: Funnel, suite: Suite, count: int, splits: Mapping[str, int]) -> None:
    table = plain_table("stage", numbers=["entered"])
    table.add_column("rejected")
    for stage in funnel.stages:
        reasons = ", ".join(f"{number} {reason.replace('_', ' ')}" for reason, number in stage.rejected.items())
        table.add_row(stage.stage, str(stage.entered), reasons or "-")
    out.print(table)
    out.print()
    for verdict in funnel.rejections[-MOST_REJECTIONS_SHOWN:]:
        _print_rejection(verdict)
    if len(funnel.rejections) > MOST_REJECTIONS_SHOWN:
        out.print(printable(f"All {len(funnel.rejections)} rejections are in {suite.folder / LEDGER}"), soft_wrap=True)
    shares = ", ".join(f"{number} {split}" for split, number in sorted(splits.items()))
    said = f"{suite.folder} has {several(len(suite), 'case')}{shares and f' ({shares})'}."
    out.print(printable(said), style="bold", soft_wrap=True)
    if len(suite) < count:
        out.print(
            f"The proposals ran out before {count}. Add faults or journeys, or go on with another seed.", style="yellow"
        )


def print_unused_faults(targets: Sequence["Target"]) -> None:
    faults = (fault for target in targets for fault in target.faults.values())
    if unused := [fault.id for fault in faults if not (fault.journeys or fault.harmless_on)]:
        said = f"Never proposed: {', '.join(unused)}. In each fault, list under `journeys` those that it should break."
        out.print(printable(said), style="yellow")


def print_novelty(novelty: "Mapping[Novelty, int]", suite: Suite) -> None:
    if not len(suite):
        return
    if novelty:
        table = plain_table("compared with the public core suite", numbers=["cases"])
        for kind, number in novelty.items():
            table.add_row(_NOVELTY[kind], str(number))
        out.print()
        out.print(table)
    out.print(printable(f"\nThe answers and the seed are in {suite.folder / LABELS}. Keep it private."), soft_wrap=True)


def print_reproof(reproof: "Reproof") -> None:
    for stale in reproof.stale:
        out.print(printable(f"{stale.case_id}: {stale.reason}"), style="red", soft_wrap=True)
    skipped = f" Without an experiment to run: {reproof.without_experiment}." if reproof.without_experiment else ""
    out.print(f"Stale: {len(reproof.stale)} of {several(reproof.cases, 'case')}.{skipped}", style="bold")


def _print_rejection(verdict: Verdict) -> None:
    what = " ".join(filter(None, (verdict.app, verdict.journey, " + ".join(verdict.faults)))) or "a proposal"
    out.print(printable(f"Rejected {what}: {verdict.detail}"), style="yellow", soft_wrap=True)
