"""The summary as tables of text, shared by the terminal and the written report."""

from collections.abc import Sequence
from typing import NamedTuple

from crosscause.audit.agreement import Agreement, Pair
from crosscause.audit.findings import KINDS
from crosscause.audit.rates import Rates
from crosscause.audit.results import AuditedRun
from crosscause.audit.summary import StageSummary, Summary
from crosscause.audit.taxonomy import CATEGORIES, TIERS, WRONG_LABELS, Stage
from crosscause.money import dollars
from crosscause.plurals import several
from crosscause.scoring.proportions import Corrected, Share


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def _table(title: str, rows: Sequence[dict[str, object]]) -> Table:
    """Columns that are empty throughout are left out."""
    columns = [name for name in (rows[0] if rows else {}) if any(row[name] not in (None, "") for row in rows)]
    return Table(title, columns, [["" if row[name] is None else str(row[name]) for name in columns] for row in rows])


def interval(share: Share | Corrected | None) -> str:
    if share is None or share.share is None:
        return ""
    return f"{share.share:.1%} ({100 * share.low:.1f} to {100 * share.high:.1f})"


def counted(share: Share) -> str:
    return f"{share.count}/{share.total} {interval(share)}" if share.total else ""


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _dollars(value: float | None) -> str:
    return dollars(value) if value else ""


def headlines(summary: Summary) -> list[str]:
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
    return lines + _review_lines(summary)


def _review_lines(summary: Summary) -> list[str]:
    review, lines = summary.review, []
    if review.judged or review.unreadable or review.unanswered:
        cost = f" They cost {_dollars(review.judge_dollars)}." if review.judge_dollars else ""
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


def _names(group: Rates) -> dict[str, object]:
    return {"Benchmark": group.benchmark, "Agent": group.agent}


def verdict_table(title: str, groups: Sequence[Rates]) -> Table:
    """The labelled rates where there are labels, and otherwise the detectors' flags."""
    labelled = any(group.labels for group in groups)
    if not labelled and not any(group.flagged_fails.count or group.flagged_passes.count for group in groups):
        return Table(title, [], [])
    return _table(
        title,
        [
            _names(group)
            | (
                {"Wrong FAILs": counted(group.wrong_fails), "Wrong PASSes": counted(group.wrong_passes)}
                if labelled
                else {"Flagged FAILs": counted(group.flagged_fails), "Flagged PASSes": counted(group.flagged_passes)}
            )
            for group in groups
            if group.success.total
        ],
    )


def success_table(title: str, groups: Sequence[Rates]) -> Table:
    return _table(
        title,
        [
            _names(group)
            | {
                "Runs": group.runs,
                "Unscored": group.unscored or None,
                "Success": interval(group.success),
                "Corrected": interval(group.corrected),
                "Per attempt": _dollars(group.dollars_per_attempt),
                "Per success": _dollars(group.dollars_per_success),
            }
            for group in groups
        ],
    )


def finding_table(stage: StageSummary) -> Table:
    return _table(
        "", [{"Finding": kind, "Runs": count, "Meaning": KINDS[kind].meaning} for kind, count in stage.findings.items()]
    )


def failure_table(summary: Summary) -> Table:
    breakdowns = {"By the detectors": summary.detected_failures, "By the labels": summary.labelled_failures}
    known = {name: breakdown for name, breakdown in breakdowns.items() if breakdown.failures}
    rows: list[dict[str, object]] = []
    for tier in (*TIERS, None) if known else ():
        if tier:
            rows.append(
                {"Reason": f"Tier {tier}: {TIERS[tier]}"} | {name: counted(b.tiers[tier]) for name, b in known.items()}
            )
        for category in (name for name, category in CATEGORIES.items() if category.tier == tier):
            if any(breakdown.categories[category].count for breakdown in known.values()):
                reason = f"- {category}" if tier else category
                rows.append({"Reason": reason} | {name: counted(b.categories[category]) for name, b in known.items()})
    return _table("Why the genuine failures failed", rows)


def tier_tables(summary: Summary) -> list[Table]:
    sources = {"the detectors": summary.detected_failures_by_agent, "the labels": summary.labelled_failures_by_agent}
    return [
        _table(
            f"Tiers by agent, from {source}",
            [
                {"Agent": agent, "Failures": breakdown.failures}
                | {f"{tier}: {name}": interval(breakdown.tiers[tier]) for tier, name in TIERS.items()}
                for agent, breakdown in by_agent.items()
            ],
        )
        for source, by_agent in sources.items()
        if len(by_agent) > 1
    ]


def called_wrong_table(runs: Sequence[AuditedRun]) -> Table:
    """Each person's label that calls a verdict wrong or unclear, with their reason."""
    return _table(
        "Verdicts that people called wrong or unclear",
        [
            {
                "Task": _task_name(run),
                "Agent": run.agent,
                "Label": person.verdict,
                "By": person.author if person.blind else f"{person.author} (not blind)",
                "Reason": person.note,
            }
            for run in runs
            for person in run.people
            if person.verdict in (*WRONG_LABELS, "unclear")
        ],
    )


def _task_name(run: AuditedRun) -> str:
    return run.task_id if run.task_id.startswith(run.benchmark) else f"{run.benchmark} {run.task_id}"


def stage_tables(summary: Summary) -> dict[Stage, list[Table]]:
    """The figures that belong to each stage, beside its findings."""
    return {
        "task_construction": [],
        "environment": [missing_table(summary)],
        "scoring": [
            verdict_table("Verdicts by benchmark", summary.by_benchmark),
            verdict_table("Verdicts by agent", summary.by_agent),
        ],
        "reporting": [failure_table(summary), success_table("Success and cost", summary.by_benchmark_and_agent)],
    }


def missing_table(summary: Summary) -> Table:
    rows = summary.missing_evidence.items()
    return _table(
        "Evidence that was missing", [{"Missing": name.replace("_", " "), "Runs": count} for name, count in rows]
    )


def suspect_table(runs: Sequence[AuditedRun], most: int) -> Table:
    ranked = sorted((run for run in runs if run.passed is not None), key=lambda run: -run.suspicion)[:most]
    return _table(
        "The most suspicious verdicts",
        [
            {
                "Suspicion": f"{run.suspicion:.2f}",
                "Verdict": "PASS" if run.passed else "FAIL",
                "Task": _task_name(run),
                "Agent": run.agent,
                "Why": ", ".join([found.kind for found in run.findings if found.suggests] or run.signals),
                "Label": run.maintainer_label or run.label,
            }
            for run in ranked
            if run.suspicion >= 0.2
        ],
    )


def agreement_tables(agreement: Agreement) -> list[Table]:
    def pairs(title: str, rated: Sequence[Pair]) -> Table:
        return _table(
            title,
            [
                {
                    "Raters": " and ".join(p.raters),
                    "On": p.question,
                    "Runs": p.runs,
                    "Raw": _figure(p.raw),
                    "Kappa": _figure(p.kappa),
                }
                for p in rated
            ],
        )

    panels: list[dict[str, object]] = [
        {"Raters": panel.raters, "On": panel.question, "Runs": panel.runs, "Kappa": _figure(panel.kappa)}
        for panel in agreement.panels
    ]
    calibration: list[dict[str, object]] = [
        {"Rater": row.rater, "Runs": row.runs}
        | {name.title(): _figure(getattr(row, name)) for name in ("raw", "kappa", "precision", "recall")}
        for row in agreement.calibration
    ]
    bands: list[dict[str, object]] = [
        {"Suspicion": "{:g} to {:g}".format(*band.suspicion), "Wrong": counted(band.wrong)}
        for band in agreement.suspicion
    ]
    ablation: list[dict[str, object]] = [
        {
            "Judge": row.judge,
            "Runs": row.runs,
            "Labels changed": row.changed,
            "False negatives with": row.false_negatives_with,
            "Without": row.false_negatives_without,
        }
        for row in agreement.ablation
    ]
    return [
        pairs("Cohen's kappa", agreement.pairs),
        _table("Fleiss' kappa", panels),
        _table("Against the people's labels", calibration),
        _table("Suspicion against the people's labels", bands),
        _table("Without screenshots", ablation),
        pairs("Cohen's kappa without screenshots", agreement.pairs_without_screenshots),
    ]
