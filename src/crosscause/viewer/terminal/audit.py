"""An audit in the terminal."""

import shlex

from rich import box
from rich.table import Table
from rich.text import Text

from crosscause.audit import tables
from crosscause.audit.folder import Audit, AuditFolder
from crosscause.audit.taxonomy import STAGES
from crosscause.plurals import several
from crosscause.viewer.terminal.console import err, out, printable

_SUSPECTS = 10
_SKIPPED_SHOWN = 10


def show_audit(audit: Audit, folder: AuditFolder | None) -> None:
    summary = audit.summary
    _show(tables.suspect_table(audit.runs, _SUSPECTS))
    for stage in summary.stages:
        if stage.findings:
            _show(tables.finding_table(stage)._replace(title=STAGES[stage.stage].title), end="")
            out.print(f"Remedy: {stage.remedy}\n", style="dim")
    _show(tables.verdict_table("Verdicts by benchmark", summary.by_benchmark))
    _show(tables.verdict_table("Verdicts by agent", summary.by_agent))
    _show(tables.failure_table(summary))
    called_wrong = tables.called_wrong_table(audit.runs)
    if len(called_wrong.rows) > _SUSPECTS:
        title = f"{called_wrong.title} (the first {_SUSPECTS} of {len(called_wrong.rows):,})"
        called_wrong = called_wrong._replace(title=title, rows=called_wrong.rows[:_SUSPECTS])
    _show(called_wrong)
    for table in tables.agreement_tables(summary.agreement):
        _show(table)
    if summary.missing_evidence:
        missing = ", ".join(f"{name.replace('_', ' ')} ({count:,})" for name, count in summary.missing_evidence.items())
        out.print(f"Runs that lack evidence: {missing}.\n")
    for line in tables.headlines(summary):
        out.print(line, style="bold")
    if folder is None:
        out.print(
            "Add --out DIR for the full report and every finding, and --sample N to have people check.", style="dim"
        )
        return
    out.print(printable(f"Report: {folder.report}"), soft_wrap=True)
    place = shlex.quote(str(folder.path))
    out.print(printable(f"See it in the browser: crosscause view {place}"), soft_wrap=True)
    if summary.review.awaiting_people:
        advice = (
            f"That also prints the address for reviewers. When they are done, run `crosscause audit {place}`.\n"
            f"Or let them fill in a copy of {folder.sheet}, and add --labels FILE --author NAME to that command."
        )
        out.print(printable(advice), soft_wrap=True)


def show_problems(audit: Audit) -> None:
    lines = [f"skipped: {skipped}" for skipped in audit.skipped[:_SKIPPED_SHOWN]]
    if len(audit.skipped) > _SKIPPED_SHOWN:
        lines.append(f"skipped: {len(audit.skipped) - _SKIPPED_SHOWN:,} more, which --json and the report list")
    lines += [f"warning: {warning}" for warning in audit.warnings]
    if unanswered := audit.summary.review.unanswered:
        lines.append(
            f"incomplete: {several(unanswered, 'judgement')} owed. Run the command again with its --judge options."
        )
    for line in lines:
        err.print(printable(line), style="yellow", soft_wrap=True)


def _show(table: tables.Table, end: str = "\n") -> None:
    if not table.rows:
        return
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for column in table.columns:
        shown.add_column(column, overflow="fold", justify="right" if column == "Runs" else "left")
    for row in table.rows:
        shown.add_row(*(Text(printable(cell)) for cell in row))
    out.print(table.title, style="bold cyan")
    out.print(shown)
    out.print(end=end)
