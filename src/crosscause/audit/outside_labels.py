"""Labels that people gave elsewhere, such as AgentRewardBench's, joined to the runs that they are about."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from more_itertools import map_reduce

from crosscause.audit.readers.values import name_of, score_of, verdict_of
from crosscause.audit.results import AuditedRun
from crosscause.audit.review_items import questions_for
from crosscause.errors import InputError
from crosscause.files import read_text
from crosscause.review.items import Answers, checked_answers
from crosscause.review.labels import UNCLEAR, ReviewLabel, checked_author
from crosscause.review.queue_sheet import MAX_SHEET_BYTES
from crosscause.review.spreadsheet import read_table

_OTHER_NAMES = {"model_name": "agent", "annotator_name": "author", "trajectory_success": "success"}
_KEYS = ("benchmark", "agent", "attempt")


def _is_header(columns: Collection[str]) -> bool:
    return "task_id" in columns and bool({"verdict", "success", "trajectory_success"} & set(columns))


def read_outside_labels(path: Path, runs: Sequence[AuditedRun], author: str | None) -> tuple[list[ReviewLabel], int]:
    """The labels, and the number of rows about runs that are not in this audit or have no verdict."""
    rows = read_table(read_text(path, MAX_SHEET_BYTES), _is_header)
    if rows is None:
        raise InputError(
            f"{path}: is neither a queue's sheet (it has no column `item`) nor a table of labels "
            "(`task_id`, with `verdict` or `success`). Rename its columns, and save it as CSV."
        )
    by_task = map_reduce((run for run in runs if run.passed is not None), lambda run: run.task_id)
    labels, unmatched, place = [], 0, str(path)
    try:
        for row in rows:
            place = f"{path}, line {row.line}"
            if row.fault:
                raise InputError(f"{row.fault}. Mend that row.")
            cells = {_OTHER_NAMES.get(name, name): name_of(cell) for name, cell in row.cells.items() if cell}
            if not cells.keys() & {"verdict", "success"}:
                continue
            task_id = cells.get("task_id", "")  # a data frame writes 17 as 17.0
            if about := _run_of(cells, by_task.get(task_id) or by_task.get(task_id.removesuffix(".0"), [])):
                name = checked_author(cells.get("author") or author or path.stem)
                labels.append(ReviewLabel(item_id=about.id, author=name, answers=_answers(cells, bool(about.passed))))
            else:
                unmatched += 1
    except InputError as error:
        raise InputError(f"{place}: {str(error).rstrip('.')}. No label of this file was saved.") from error
    if not labels and not unmatched:
        raise InputError(f"{path}: no row has a `verdict` or a `success`. Fill them in, and save it as CSV.")
    return labels, unmatched


def _run_of(cells: Mapping[str, str], candidates: Sequence[AuditedRun]) -> AuditedRun | None:
    matches = [run for run in candidates if all(getattr(run, key) == cells[key] for key in _KEYS if key in cells)]
    if len(matches) > 1:
        raise InputError(f"The row fits {len(matches)} runs. Add the columns {', '.join(_KEYS)} to tell them apart.")
    return matches[0] if matches else None


def _answers(cells: Mapping[str, str], passed: bool) -> Answers:
    questions = [question.model_copy(update={"required": False}) for question in questions_for(passed)]
    given = {question.name: cells.get(question.name, "") for question in questions}
    given["verdict"] = given["verdict"] or _label_for(cells["success"], passed)
    return checked_answers(questions, given)


def _label_for(success: str, passed: bool) -> str:
    succeeded = None if success.casefold() in ("unsure", UNCLEAR) else verdict_of(score_of(success))
    if succeeded is None:
        return UNCLEAR
    if passed:
        return "genuine_success" if succeeded else "false_pass"
    return "false_negative" if succeeded else "genuine_failure"
