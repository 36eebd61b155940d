"""What capture and the forge admitted, and what they rejected."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from crosscause.cases.case import Case
from crosscause.cases.suite import LABELS, Suite
from crosscause.forge.funnel import LEDGER, Funnel, Verdict
from crosscause.plurals import several
from crosscause.viewer.terminal.console import out, plain_table, print_table, say, warn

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
            answer = " and ".join(map(str, label.causes)) or label.verdict or "healthy"
            out.print(f"Proven: {answer}", style="green")
            print_case(suite.case(verdict.case_id))


def print_case(case: Case) -> None:
    say(f"  {case.folder}")
    warn((f"  {note}" for note in case.manifest.notes), out)


def print_funnel(funnel: Funnel, suite: Suite, count: int, splits: Mapping[str, int]) -> None:
    table = plain_table("stage", numbers=["entered"])
    table.add_column("rejected")
    reviewed = any(label.provenance.review for label in suite.labels().values())
    for stage in (stage for stage in funnel.stages if stage.stage != "review" or stage.rejected or reviewed):
        reasons = ", ".join(f"{number} {reason.replace('_', ' ')}" for reason, number in stage.rejected.items())
        table.add_row(stage.stage, str(stage.entered), reasons or "-")
    out.print(table)
    out.print()
    for verdict in funnel.rejections[-MOST_REJECTIONS_SHOWN:]:
        _print_rejection(verdict)
    if len(funnel.rejections) > MOST_REJECTIONS_SHOWN:
        say(f"All {len(funnel.rejections)} rejections are in {suite.folder / LEDGER}")
    shares = ", ".join(f"{n} in {'no split' if split == 'none' else split}" for split, n in sorted(splits.items()))
    said = f"{suite.folder} has {several(len(suite), 'case')}{shares and f' ({shares})'}."
    say(said, "bold")
    if len(suite) < count:
        say(f"The proposals ran out before {count}. Add faults or journeys, or go on with another seed.", "yellow")


def print_unused_faults(targets: Sequence["Target"]) -> None:
    faults = [fault for target in targets for fault in target.faults.values()]
    needed = {fault.needs for fault in faults}
    if unused := [fault.id for fault in faults if not (fault.journeys or fault.harmless_on or fault.id in needed)]:
        said = f"Never proposed: {', '.join(unused)}. In each fault, list under `journeys` those that it should break."
        out.print(said, style="yellow")


def print_novelty(novelty: "Mapping[Novelty, int]", suite: Suite) -> None:
    if not len(suite):
        return
    if novelty:
        out.print()
        rows = [(_NOVELTY[kind], str(number)) for kind, number in novelty.items()]
        print_table(("compared with the public core suite", "cases"), rows)
    say(f"\nThe answers and the seed are in {suite.folder / LABELS}. Keep it private.")


def print_reproof(reproof: "Reproof") -> None:
    for stale in reproof.stale:
        say(f"{stale.case_id}: {stale.reason}", "red")
    skipped = f" Without an experiment to run: {reproof.without_experiment}." if reproof.without_experiment else ""
    out.print(f"Stale: {len(reproof.stale)} of {several(reproof.cases, 'case')}.{skipped}", style="bold")


def _print_rejection(verdict: Verdict) -> None:
    what = " ".join(filter(None, (verdict.app, verdict.journey, " + ".join(verdict.faults)))) or "a proposal"
    say(f"Rejected {what}: {verdict.detail}", "yellow")
