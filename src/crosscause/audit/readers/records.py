"""Runs as flat records, in JSON lines, a JSON list or CSV: our minimal form, and BrowserGym summaries in it."""

import json
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from crosscause.audit.readers.browsergym import with_summary
from crosscause.audit.readers.skips import Readings, Skipped, attempted
from crosscause.audit.readers.tasks import webarena_checks
from crosscause.audit.readers.values import (
    cost_of,
    image_of,
    name_of,
    score_of,
    text_of,
    texts_of,
    verdict_of,
)
from crosscause.cases.trajectory import Ending, Requirement, RunStep, Screen, Trajectory
from crosscause.errors import InputError, unknown_name
from crosscause.files import encodable
from crosscause.files.reading import TOTALS_LABEL
from crosscause.review.spreadsheet import column_name, read_table

ReadRecord = Callable[[dict[str, Any], Path], Trajectory]

_OTHER_NAMES = {
    "task_id": ("task", "instance_id", "id"),
    "agent": ("model", "model_name"),
    "goal": ("question", "instruction", "intent"),
    "answer": ("final_answer",),
    "reference": ("references", "target", "expected", "reference_answer"),
    "passed": ("verdict", "success", "resolved", "correct"),
    "score": ("reward", "cum_reward"),
    "patch": ("model_patch",),
    "error": ("err_msg",),
    "cost_usd": ("dollars", "cost"),
}
_OF_A_RUN = {"passed", "score", "answer", "steps"}


def _named(record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {column_name(key): value for key, value in record.items()}
    if "prediction" in fields:  # question-answering files call the reference `answer`
        fields = {"task_id": fields.get("id", fields.get("question")), "reference": fields.get("answer")} | fields
        fields["answer"] = fields["prediction"]
    for name, others in _OTHER_NAMES.items():
        if name not in fields and (other := next((other for other in others if other in fields), None)):
            fields[name] = fields[other]
    return fields


def is_record(keys: Collection[str]) -> bool:
    fields = _named(dict.fromkeys(keys))
    return "task_id" in fields and bool(_OF_A_RUN & fields.keys())


def read_values(values: list[Any], path: Path, read: ReadRecord) -> Readings:
    for number, value in enumerate(values, 1):
        yield attempted(path, f"record {number}", _read_object, value, path, read)


def read_lines(text: str, path: Path, read: ReadRecord) -> Readings:
    def read_line(line: str) -> Trajectory:
        return _read_object(json.loads(line.lstrip("\ufeff"), strict=False), path, read)

    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//", "```")):
            yield attempted(path, f"line {number}", read_line, line)


def _read_object(value: Any, path: Path, read: ReadRecord) -> Trajectory:
    if not isinstance(value, dict):
        raise InputError("not an object with keys and values")
    return read(value, path)


def read_rows(text: str, path: Path) -> Readings:
    rows = [row for row in read_table(text, is_record) or () if list(row.cells.values()) != ["```"]]
    for row in rows:
        if row is rows[-1] and not text.endswith("\n") and 0 < len(row.cells) < len(rows[0].cells):
            yield Skipped(path=str(path), place=f"line {row.line}", reason="cut short; it may be half written")
        elif row is rows[-1] and TOTALS_LABEL.fullmatch(_named(row.cells).get("task_id", "")):
            yield Skipped(path=str(path), place=f"line {row.line}", reason="a row of totals, and no run; remove it")
        elif row.fault:
            yield Skipped(path=str(path), place=f"line {row.line}", reason=row.fault)
        else:
            yield attempted(path, f"line {row.line}", read_record, row.cells, path)


def read_record(record: dict[str, Any], path: Path) -> Trajectory:
    fields = _named(record)
    if not (task_id := name_of(fields.get("task_id"), "")):
        raise InputError("it has no task_id")
    references = texts_of(_listed(fields.get("reference")))
    checks = [Requirement(kind="answer", accepted=references)] if references else webarena_checks(fields.get("eval"))
    if url := text_of(fields.get("reference_url")):
        checks.append(Requirement(kind="url", accepted=url.split(" |OR| ")))
    run = Trajectory(
        benchmark=name_of(fields.get("benchmark"), encodable(path.name.partition(".")[0])),
        agent=name_of(fields.get("agent")),
        task_id=task_id,
        attempt=text_of(fields.get("attempt")),
        goal=text_of(fields.get("goal")),
        checks=[Requirement(kind="impossible")] if references == ["N/A"] else checks,
        steps=[_step(step, path.parent) for step in _listed(fields.get("steps"), separator="\n")],
        grader_reply=text_of(fields.get("grader_reply")),
        checker_output=text_of(fields.get("checker_output")),
    )
    if "cum_reward" in fields:
        run = with_summary(run, fields | {key: score_of(fields.get(key)) for key in ("terminated", "truncated")})
        return replace(run, answer=text_of(fields.get("answer")) or run.answer)
    score, verdict = score_of(fields.get("score")), score_of(fields.get("passed"))
    if verdict is None and score is not None and score > 1:
        raise InputError(f"the score {score:g} is above 1, so its pass mark is unknown; add `passed`")
    return replace(
        run,
        answer=text_of(fields.get("answer")),
        answer_is_blank=isinstance(fields.get("answer"), str) and not fields["answer"].strip(),
        patch=(text_of(fields["patch"]) or "") if isinstance(fields.get("patch"), str) else None,
        ending=_ending(fields),
        error=text_of(fields.get("error")),
        score=score,
        passed=verdict_of(verdict),
        cost_usd=cost_of(fields.get("cost_usd")),
    )


def _listed(value: Any, separator: str | None = None) -> list[Any]:
    """A list, or what stands for one in a cell: a JSON list, or plain text."""
    if isinstance(value, list):
        return value
    if not isinstance(value, str):
        return [] if value is None else [value]
    if value.lstrip().startswith(('["', "[{", "[]")):
        return list(json.loads(value))
    return [part for part in (value.split(separator) if separator else [value]) if part.strip()]


def _step(step: Any, folder: Path) -> RunStep:
    if not isinstance(step, dict):
        return RunStep(action=name_of(step, ""))
    return RunStep(
        action=name_of(step["action"], ""),
        reasoning=text_of(step.get("reasoning")),
        error=text_of(step.get("error")),
        time=text_of(step.get("time")),
        after=Screen(
            url=text_of(step.get("url")),
            text=text_of(step.get("observation")),
            image=image_of(step.get("screenshot"), folder),
        ),
    )


def _ending(fields: Mapping[str, Any]) -> Ending:
    endings: dict[str, Ending] = {ending: ending for ending in get_args(Ending)}
    if stated := column_name(name_of(fields.get("ending"), "")):
        if stated not in endings:
            raise InputError(unknown_name("ending", stated, endings))
        return endings[stated]
    if text_of(fields.get("error")):
        return "error"
    if score_of(fields.get("truncated")):
        return "limit"
    return "finished" if text_of(fields.get("answer")) else "unknown"
