"""The written report, stage by stage, and the tables of runs and of tasks to mend."""

import re
from collections.abc import Iterator, Sequence

from crosscause.audit import tables
from crosscause.audit.folder import Audit, AuditFolder
from crosscause.audit.mending import at_step, tasks_to_mend
from crosscause.audit.results import AuditedRun, by_suspicion
from crosscause.audit.taxonomy import STAGES
from crosscause.files import write_atomically
from crosscause.markdown import escaped, one_line
from crosscause.review.spreadsheet import Cell, write_table

EXAMPLES = 3
SUSPECTS = 25

_RUN_COLUMNS = (
    *("id", "benchmark", "agent", "task_id", "attempt", "passed", "suspicion", "suggested", "suggested_category"),
    *("findings", "label", "category", "labelled_by", "answer", "source", "maintainer_label", "notes"),
)
_TASK_COLUMNS = ("benchmark", "task_id", "status", "problems", "evidence", "goal", "runs", "sources")


def write_report(audit: Audit, folder: AuditFolder) -> None:
    write_atomically(folder.report, "\n\n".join(filter(None, _blocks(audit))) + "\n")
    runs = ([_run_cell(run, name) for name in _RUN_COLUMNS] for run in by_suspicion(audit.runs))
    write_table(folder.table, _RUN_COLUMNS, runs)
    tasks = ([_cell(getattr(task, name)) for name in _TASK_COLUMNS] for task in tasks_to_mend(audit.runs))
    write_table(folder.tasks_to_mend, _TASK_COLUMNS, tasks)


def _run_cell(run: AuditedRun, name: str) -> Cell:
    match name:
        case "attempt" if run.attempt and re.fullmatch(r"0|[1-9][0-9]{0,14}", run.attempt):
            return int(run.attempt)
        case "findings":
            return _cell([f"{found.kind}{at_step(found.step)}: {found.detail}" for found in run.findings])
        case "notes":
            return _cell([f"{person.author}: {person.note}" for person in run.people if person.note])
    return _cell(getattr(run, name))


def _cell(value: Cell | list[str]) -> Cell:
    return "\n".join(value) if isinstance(value, list) else value


def _blocks(audit: Audit) -> Iterator[str]:
    summary = audit.summary
    yield "# Verdict audit"
    yield "\n".join(f"- {_escaped(line)}" for line in (*tables.headlines(summary), *audit.warnings))
    yield "Parentheses hold 95% intervals. A finding changes no verdict. Examples follow; `runs.csv` has every one."
    yield _markdown(tables.suspect_table(audit.runs, SUSPECTS))
    yield _markdown(tables.called_wrong_table(audit.runs))
    evidence = tables.stage_tables(summary)
    evidence["scoring"] += tables.agreement_tables(summary.agreement)
    evidence["agent"] += tables.tier_tables(summary)
    for stage in summary.stages:
        yield f"## {STAGES[stage.stage].title}"
        yield _markdown(tables.finding_table(stage)) or "No findings."
        yield f"**Remedy.** {stage.remedy}"
        yield "\n".join(line for kind in stage.findings for line in _examples(audit.runs, kind))
        yield from map(_markdown, evidence[stage.stage])
    if audit.skipped:
        yield "## Skipped"
        yield "\n".join(f"- {_escaped(str(skipped))}" for skipped in audit.skipped)


def _examples(runs: Sequence[AuditedRun], kind: str) -> list[str]:
    found = [(run, finding) for run in runs for finding in run.findings if finding.kind == kind]
    by_task = {run.task_id: (run, finding) for run, finding in found}
    return [
        f"- `{kind}`: " + _escaped(f"{run.task_id}, {run.agent}{at_step(finding.step)}. {finding.detail}")
        for run, finding in sorted(by_task.values(), key=lambda pair: -pair[0].suspicion)[:EXAMPLES]
    ]


def _markdown(table: tables.ReportTable) -> str:
    if not table.rows:
        return ""
    rows = [table.columns, ["---"] * len(table.columns), *(list(map(_escaped, row)) for row in table.rows)]
    heading = f"### {table.title}\n\n" if table.title else ""
    return heading + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    return escaped(one_line(text))
