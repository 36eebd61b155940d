"""An audit in the terminal."""

import shlex

from crosscause.audit import tables
from crosscause.audit.folder import Audit, AuditFolder
from crosscause.audit.taxonomy import STAGES
from crosscause.plurals import several
from crosscause.viewer.terminal.console import out, print_table, say, warn

_SUSPECTS = 10
_SKIPPED_SHOWN = 10


def show_audit(audit: Audit, folder: AuditFolder | None) -> None:
    summary = audit.summary
    _show(tables.suspect_table(audit.runs, _SUSPECTS))
    for stage in summary.stages:
        if stage.findings:
            _show(tables.finding_table(stage, STAGES[stage.stage].title), end="")
            out.print(f"Remedy: {stage.remedy}\n", style="dim")
    by_stage = tables.stage_tables(summary)
    for table in (*by_stage["scoring"], *by_stage["agent"]):
        _show(table)
    called_wrong = tables.called_wrong_table(audit.runs)
    if len(called_wrong.rows) > _SUSPECTS:
        title = f"{called_wrong.title} (the first {_SUSPECTS} of {len(called_wrong.rows):,})"
        called_wrong = called_wrong._replace(title=title, rows=called_wrong.rows[:_SUSPECTS])
    for table in (called_wrong, *tables.agreement_tables(summary.agreement)):
        _show(table)
    if summary.missing_evidence:
        missing = ", ".join(f"{name.replace('_', ' ')} ({count:,})" for name, count in summary.missing_evidence.items())
        out.print(f"Runs that lack evidence: {missing}.\n")
    for line in tables.headlines(summary):
        out.print(line, style="bold")
    if folder is None:
        say("Add --out DIR for the full report and every finding, and --sample N to have people check.", "dim")
        return
    place = shlex.quote(str(folder.path))
    say(f"Report: {folder.report}")
    say(f"See it in the browser: crosscause view {place}")
    if summary.review.awaiting_people:
        say(f"That also prints the address for reviewers. When they are done, run `crosscause audit {place}`.")
        say(f"Or let them fill in a copy of {folder.sheet}, and add --labels FILE --author NAME to that command.")


def show_problems(audit: Audit) -> None:
    lines = [f"skipped: {skipped}" for skipped in audit.skipped[:_SKIPPED_SHOWN]]
    if len(audit.skipped) > _SKIPPED_SHOWN:
        lines.append(f"skipped: {len(audit.skipped) - _SKIPPED_SHOWN:,} more, which --json and the report list")
    lines += [f"warning: {warning}" for warning in audit.warnings]
    if unanswered := audit.summary.review.unanswered:
        owed = several(unanswered, "judgement")
        lines.append(f"incomplete: {owed} owed. Run the command again with its --judge options.")
    warn(lines)


def _show(table: tables.ReportTable, end: str = "\n") -> None:
    if table.rows:
        out.print(table.title, style="bold cyan")
        print_table(table.columns, table.rows, text_columns=len(table.columns))
        out.print(end=end)
