"""One run, scored once and kept until it gains an attempt."""

from collections import Counter
from collections.abc import Mapping
from math import fsum
from operator import itemgetter

from more_itertools import map_reduce

from crosscause.agents.registry import find_agent
from crosscause.cases.suite import Suite
from crosscause.runs.results import RunResult, ScoredAttempt
from crosscause.runs.store import ATTEMPTS, Run
from crosscause.runs.table import PlacedSummary
from crosscause.viewer.listing import Document
from crosscause.viewer.runs.attempt import attempt_document
from crosscause.viewer.runs.rows import attempt_row, confusion_cells

MAX_REPEATS_SHOWN = 30


def _dot(row: Document) -> Document:
    return {"key": row["key"], "result": row["result"]}


def saved_bytes(run: Run) -> int:
    return (run.folder / ATTEMPTS).stat().st_size if (run.folder / ATTEMPTS).exists() else 0


class ScoredRun:
    def __init__(self, key: str, run: Run, suite: Suite, case_keys: Mapping[str, str]) -> None:
        self.key, self.run, self.suite, self.case_keys = key, run, suite, case_keys
        self.agent = find_agent(run.settings.agent)
        self.size = saved_bytes(run)
        self.attempts: dict[str, tuple[ScoredAttempt, Document]] = {}
        self._cells: dict[tuple[str, str, str], list[str]] = {}
        self.result = RunResult(run, suite, self._keep)
        self.tally, self.summary = self.result.tally, self.result.summary
        self.rows = sorted((row for _, row in self.attempts.values()), key=lambda row: (row["case"], row["repeat"]))
        flaky = set(self.summary.repeatability.flaky_cases if self.summary.repeatability else ())
        for row in self.rows:
            row["marks"] = self.summary.marks
            if row["case"] in flaky:
                row["flaky"] = "yes"
            elif row["result"] == "correct" and self.tally.cases[row["case"]].extremes[0] == 1:
                row["always"] = "yes"

    def _keep(self, scored: ScoredAttempt) -> None:
        row = attempt_row(scored)
        # Repeats of a case mostly give one of a few answers.
        if (answer := (row["case"], row["answer"], row["result"])) not in self._cells:
            self._cells[answer] = confusion_cells(scored)
        row["confusion"] = self._cells[answer]
        row |= {"run": self.key, "case_key": self.case_keys.get(scored.case.id, scored.case.id)}
        self.attempts[scored.attempt.key] = scored, row

    def attempt(self, key: str) -> Document:
        scored, row = self.attempts[key]
        return {
            **row,
            **self.summary.model_dump(include={"agent", "model", "toolset"}),
            **attempt_document(scored, self.run.journal(key)),
            "model_free": not self.agent.takes_model,
            "repeats": [_dot(other) for other in self.rows if other["case"] == row["case"]][:MAX_REPEATS_SHOWN],
        }

    def document(self, summary: PlacedSummary) -> Document:
        rows = self.rows
        flaky = map_reduce((row for row in rows if "flaky" in row), itemgetter("case"), _dot)
        return {
            # A report is passed on, and a folder's path is nobody's business.
            **summary.model_dump(exclude={"run", "warnings"}),
            "key": self.key,
            "headline": summary.headline,
            "model_free": not self.agent.takes_model,
            "results": Counter(row["result"] for row in rows),
            "stages": Counter(stage for row in rows for stage in row["stages"]),
            "confusion": Counter(cell for row in rows for cell in row["confusion"]),
            "flaky": [{"case": case, "attempts": attempts[:MAX_REPEATS_SHOWN]} for case, attempts in flaky.items()],
            "per_attempt": {
                "dollars": summary.cost.dollars_per_attempt,
                "tokens": summary.cost.usage.tokens / (len(rows) or 1),
                **{name: fsum(row[name] for row in rows) / (len(rows) or 1) for name in ("calls", "seconds")},
            },
        }
