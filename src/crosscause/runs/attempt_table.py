"""One row for each attempt, with all its scores."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crosscause.cases.attempt import Usage
from crosscause.files.scratch import scratch_folder
from crosscause.runs.results import PROVENANCE, RunResult, ScoredAttempt, suite_of
from crosscause.runs.store import Run
from crosscause.scoring.journey import METRICS, answer_of

Row = dict[str, Any]

_TEXT = (
    *("run", *PROVENANCE, "tags", "marks", "case", "group", "split", "app", "family"),
    *("outcome", "result", "failure_mode", "reason", "verdict", "answer", "label"),
)
_WHOLE = ("repeat", "tool_calls", *(name for name, field in Usage.model_fields.items() if field.annotation is int))


def attempt_rows(runs: Sequence[Run], suite_place: str | Path | None = None) -> list[Row]:
    """One row for each attempt, all with the same keys. What does not apply or is unknown is `None`."""
    rows: list[Row] = []
    for run in runs:
        own: list[Row] = []
        summary = RunResult(run, suite_of(run, suite_place), lambda scored: own.append(_row(scored))).summary  # noqa: B023
        about = {"run": run.name, **{name: getattr(summary, name) for name in PROVENANCE}}
        about |= {"tags": "; ".join(summary.tags) or None, "marks": "; ".join(summary.marks) or None}
        rows += (about | row for row in sorted(own, key=lambda row: (row["case"], row["repeat"])))
    columns = dict.fromkeys(column for row in rows for column in row)
    return [columns | row for row in rows]


def _row(scored: ScoredAttempt) -> Row:
    attempt, diagnosis = scored.attempt, scored.attempt.diagnosis
    return {
        "case": attempt.case_id,
        "repeat": attempt.repeat,
        "group": scored.group,
        **{facet: scored.facets.get(facet) for facet in ("split", "app", "family")},
        "outcome": attempt.outcome,
        "result": scored.result,
        "failure_mode": scored.failure_mode,
        "reason": attempt.reason,
        "verdict": diagnosis and diagnosis.verdict,
        "answer": answer_of(attempt) or None,
        "label": scored.truth or None,
        "confidence": diagnosis and diagnosis.confidence,
        "tool_calls": len(attempt.tools_called),
        "seconds": attempt.seconds,
        **attempt.usage.model_dump(),
        **dict.fromkeys(METRICS),
        **scored.scores,
    }


def as_parquet(rows: Sequence[Row]) -> bytes:
    """The rows as Parquet. Column types are fixed, so that an empty column keeps its type."""
    import duckdb

    types = {name: "VARCHAR" if name in _TEXT else "BIGINT" if name in _WHOLE else "DOUBLE" for name in rows[0]}
    with scratch_folder() as folder, duckdb.connect() as database:
        lines, parquet = folder / "rows.jsonl", folder / "rows.parquet"
        lines.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        database.read_json(str(lines), columns=types, format="newline_delimited").write_parquet(str(parquet))
        return parquet.read_bytes()
