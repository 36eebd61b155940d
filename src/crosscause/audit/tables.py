"""The summary as tables of text, shared by the terminal and the written report."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from crosscause.audit.agreement import CohenKappa, RaterAgreement
from crosscause.audit.findings import KINDS
from crosscause.audit.rates import Rates
from crosscause.audit.results import AuditedRun, by_suspicion
from crosscause.audit.summary import AuditSummary, StageSummary
from crosscause.audit.taxonomy import CATEGORIES, TIERS, WRONG_LABELS, Stage
from crosscause.money import dollars
from crosscause.plurals import several
from crosscause.scoring.proportions import Corrected, Share

_LEAST_SUSPICION = 0.2


class ReportTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> ReportTable:
    """Columns that are empty throughout are left out."""
    texts = [["" if cell is None else str(cell) for cell in row] for row in rows]
    kept = [place for place in range(len(columns)) if any(row[place] for row in texts)]
    return ReportTable(title, [columns[place] for place in kept], [[row[place] for place in kept] for row in texts])


def interval(share: Share | Corrected | None) -> str:
    if share is None or share.share is None:
        return ""
    return f"{share.share:.1%} ({100 * share.low:.1f} to {100 * share.high:.1f})"


def counted(share: Share) -> str:
    return f"{share.count}/{share.total} {interval(share)}" if share.total else ""


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def headlines(summary: AuditSummary) -> list[str]:
    lines = [
        f"{several(summary.runs, 'run')}: {summary.passed:,} passed, {summary.failed:,} failed, "
        f"{summary.unscored:,} unscored. {summary.skipped:,} skipped."
    ]
    if summary.success.total:
        lines.append(f"Success by the verdicts: {interval(summary.success)}.")
        if summary.unscored or summary.skipped:
            lines.append(f"With the unscored and skipped as failures: {interval(summary.success_of_all)}.")
        fails, passes = summary.flagged_fails, summary.flagged_passes
        lines.append(
            f"The detectors flag {fails.count:,} of {several(fails.total, 'FAIL')} "
            f"and {passes.count:,} of {passes.total:,} {'PASS' if passes.total == 1 else 'PASSes'}."
        )
    for name, wrong in (("FAILs", summary.wrong_fails), ("PASSes", summary.wrong_passes)):
        if wrong.total:
            lines.append(f"Wrong among the labelled {name}: {counted(wrong)}.")
    if corrected := summary.corrected:
        basis = "people" if summary.corrected_by == "people" else "judges alone, whom nobody has checked"
        reviewed = several(corrected.reviewed, "run")
        lines.append(f"Corrected success: {interval(corrected)}, from {reviewed} labelled by {basis}.")
    if informed := summary.maintainer_labels:
        called_wrong = sum(informed.get(label, 0) for label in WRONG_LABELS)
        lines.append(
            f"Labelled on the audit's screen: {several(sum(informed.values()), 'run')}, {called_wrong:,} called wrong. "
            "These labels are not blind, and no rate uses them."
        )
    review = summary.review
    if review.judged or review.unreadable or review.unanswered:
        cost = f" They cost {dollars(review.judge_dollars)}." if review.judge_dollars else ""
        lines.append(
            f"Judges: {several(review.judged, 'label')}, {several(review.unreadable, 'unreadable reply')}, "
            f"{review.unanswered:,} unanswered.{cost}"
        )
    if review.sampled:
        lines.append(
            f"{several(review.sampled, 'run')} sampled, {review.queued:,} queued for people, "
            f"{review.awaiting_people:,} still waiting."
        )
    return lines


def _verdict_table(title: str, groups: Sequence[Rates]) -> ReportTable:
    """The labelled rates where there are labels, and otherwise the detectors' flags, if there are any."""
    labelled = any(group.labels for group in groups)
    flagged = any(group.flagged_fails.count or group.flagged_passes.count for group in groups)
    shares = attrgetter("wrong_fails", "wrong_passes") if labelled else attrgetter("flagged_fails", "flagged_passes")
    rows = [
        (group.benchmark, group.agent, *map(counted, shares(group)))
        for group in groups
        if group.success.total and (labelled or flagged)
    ]
    word = "Wrong" if labelled else "Flagged"
    return _table(title, ["Benchmark", "Agent", f"{word} FAILs", f"{word} PASSes"], rows)


def _success_table(groups: Sequence[Rates]) -> ReportTable:
    def row(group: Rates) -> list[object]:
        rates = interval(group.success), interval(group.corrected)
        costs = (dollars(cost) if cost else "" for cost in (group.dollars_per_attempt, group.dollars_per_success))
        return [group.benchmark, group.agent, group.runs, group.unscored or None, *rates, *costs]

    columns = ["Benchmark", "Agent", "Runs", "Unscored", "Success", "Corrected", "Per attempt", "Per success"]
    return _table("Success and cost", columns, map(row, groups))


def finding_table(stage: StageSummary, title: str = "") -> ReportTable:
    rows = [(kind, count, KINDS[kind].meaning) for kind, count in stage.findings.items()]
    return _table(title, ["Finding", "Runs", "Meaning"], rows)


def _failure_table(summary: AuditSummary) -> ReportTable:
    breakdowns = {"By the detectors": summary.detected_failures, "By the labels": summary.labelled_failures}
    known = {name: breakdown for name, breakdown in breakdowns.items() if breakdown.failures}
    rows = []
    for tier in (*TIERS, None) if known else ():
        if tier:
            rows.append([f"Tier {tier}: {TIERS[tier]}", *(counted(each.tiers[tier]) for each in known.values())])
        for name, category in CATEGORIES.items():
            shares = [each.categories[name] for each in known.values()]
            if category.tier == tier and any(share.count for share in shares):
                rows.append([f"- {name}" if tier else name, *map(counted, shares)])
    return _table("Why the genuine failures failed", ["Reason", *known], rows)


def tier_tables(summary: AuditSummary) -> Iterator[ReportTable]:
    sources = {"the detectors": summary.detected_failures_by_agent, "the labels": summary.labelled_failures_by_agent}
    columns = ["Agent", "Failures", *(f"{tier}: {name}" for tier, name in TIERS.items())]
    for source, by_agent in sources.items():
        rows = [(agent, each.failures, *map(interval, each.tiers.values())) for agent, each in by_agent.items()]
        if len(rows) > 1:
            yield _table(f"Tiers by agent, from {source}", columns, rows)


def called_wrong_table(runs: Sequence[AuditedRun]) -> ReportTable:
    """Each person's label that calls a verdict wrong or unclear, with their reason."""
    rows = [
        (_task_name(run), run.agent, said.verdict, said.author + ("" if said.blind else " (not blind)"), said.note)
        for run in runs
        for said in run.people
        if said.verdict in (*WRONG_LABELS, "unclear")
    ]
    return _table("Verdicts that people called wrong or unclear", ["Task", "Agent", "Label", "By", "Reason"], rows)


def _task_name(run: AuditedRun) -> str:
    return run.task_id if run.task_id.startswith(run.benchmark) else f"{run.benchmark} {run.task_id}"


def stage_tables(summary: AuditSummary) -> dict[Stage, list[ReportTable]]:
    """The figures that belong to each stage, beside its findings."""
    missing = [(name.replace("_", " "), count) for name, count in summary.missing_evidence.items()]
    return {
        "task_construction": [],
        "environment": [_table("Evidence that was missing", ["Missing", "Runs"], missing)],
        "scoring": [
            _verdict_table("Verdicts by benchmark", summary.by_benchmark),
            _verdict_table("Verdicts by agent", summary.by_agent),
        ],
        "reporting": [_success_table(summary.by_benchmark_and_agent)],
        "agent": [_failure_table(summary)],
    }


def suspect_table(runs: Sequence[AuditedRun], most: int) -> ReportTable:
    def row(run: AuditedRun) -> list[object]:
        why = ", ".join([found.kind for found in run.findings if found.suggests] or run.signals)
        verdict, label = "PASS" if run.passed else "FAIL", run.maintainer_label or run.label
        return [f"{run.suspicion:.2f}", verdict, _task_name(run), run.agent, why, label]

    ranked = by_suspicion(run for run in runs if run.suspicion >= _LEAST_SUSPICION)
    columns = ["Suspicion", "Verdict", "Task", "Agent", "Why", "Label"]
    return _table("The most suspicious verdicts", columns, map(row, ranked[:most]))


def agreement_tables(agreement: RaterAgreement) -> Iterator[ReportTable]:
    def pairs(title: str, rated: Sequence[CohenKappa]) -> ReportTable:
        rows = [(" and ".join(p.raters), p.question, p.runs, _figure(p.raw), _figure(p.kappa)) for p in rated]
        return _table(title, ["Raters", "On", "Runs", "Raw", "Kappa"], rows)

    yield pairs("Cohen's kappa", agreement.pairs)
    panels = [(each.raters, each.question, each.runs, _figure(each.kappa)) for each in agreement.panels]
    yield _table("Fleiss' kappa", ["Raters", "On", "Runs", "Kappa"], panels)
    raters = [(r.rater, r.runs, *map(_figure, (r.raw, r.kappa, r.precision, r.recall))) for r in agreement.calibration]
    yield _table("Against the people's labels", ["Rater", "Runs", "Raw", "Kappa", "Precision", "Recall"], raters)
    bands = [("{:g} to {:g}".format(*band.suspicion), counted(band.wrong)) for band in agreement.suspicion]
    yield _table("Suspicion against the people's labels", ["Suspicion", "Wrong"], bands)
    changes = [
        (a.judge, a.runs, a.changed, a.false_negatives_with, a.false_negatives_without) for a in agreement.ablation
    ]
    yield _table("Without screenshots", ["Judge", "Runs", "Labels changed", "False negatives with", "Without"], changes)
    yield pairs("Cohen's kappa without screenshots", agreement.pairs_without_screenshots)
