"""The documents of all the runs together."""

import threading
from collections.abc import Mapping, Sequence
from itertools import permutations

from more_itertools import map_reduce

from crosscause.cases.suite import Suite
from crosscause.errors import NotFound
from crosscause.forge.checking.lookalikes import compare
from crosscause.progress import Progress, silent
from crosscause.runs.comparison import difference
from crosscause.runs.store import Run
from crosscause.runs.table import results_table
from crosscause.scoring.summary import BREAKDOWN_METRICS, estimates
from crosscause.viewer.listing import Document, Query, page_of
from crosscause.viewer.runs.ranks import Entrant, standings
from crosscause.viewer.runs.scored import ScoredRun, saved_bytes

_HOW_TO_RESUME = "If it has stopped, the same command with the same `--out` resumes it."


class Board:
    def __init__(self) -> None:
        self.runs: dict[str, tuple[Run, Suite, Mapping[str, str]]] = {}
        """Each run, with its suite and the viewer's key of each of its cases."""
        self._scored: dict[str, ScoredRun] = {}
        self._needs: dict[str, dict[str, str]] = {}
        self._scoring, self._comparing = threading.Lock(), threading.Lock()

    @property
    def scored(self) -> list[ScoredRun]:
        return list(map(self._run, self.runs))

    def leaderboards(self) -> Document:
        return {"suites": [self._leaderboard(runs) for runs in self._by_suite()]}

    def scores_by_needs(self) -> Document:
        self.find_needs()
        runs = {}
        for run in self.scored:
            needs = self._needs[run.suite.content_hash]
            parts = map_reduce(filter(needs.get, run.tally.cases), needs.__getitem__, run.tally.cases.__getitem__)
            runs[run.key] = {value: estimates(cases, BREAKDOWN_METRICS) for value, cases in sorted(parts.items())}
        return {"runs": runs}

    def attempts(self, query: Query) -> Document:
        if "needs" in query.filters:
            self.find_needs()
        return page_of([row for run in self.scored for row in run.rows], query)

    def attempt(self, run_key: str, key: str) -> Document:
        if key not in (run := self._run(run_key)).attempts:
            raise NotFound(f"There is no attempt {key!r} in a run named {run_key!r}.")
        return run.attempt(key)

    def comparison(self, baseline_key: str, run_key: str) -> Document:
        baseline, run = self._run(baseline_key), self._run(run_key)
        found = difference(baseline.result, run.result).model_dump()
        for case in (*found["fixed"], *found["broken"]):
            row = run.attempts[case["after"]["attempt"]][1]
            case |= {"truth": row["truth"], "failure": row["failure"]}
        return found | {"run": run_key, "baseline": baseline_key}

    def comparable_pairs(self) -> list[tuple[str, str]]:
        """Each baseline and run with cases in common. First come the pairs that share their agent or their model."""
        pairs = [
            (first, second)
            for runs in self._by_suite()
            for first, second in permutations(runs, 2)
            if not first.tally.cases.keys().isdisjoint(second.tally.cases)
        ]
        pairs.sort(key=lambda pair: sum(len({getattr(run.summary, key) for run in pair}) for key in ("agent", "model")))
        return [(first.key, second.key) for first, second in pairs]

    def find_needs(self, progress: Progress = silent) -> None:
        """Which side of the evidence each case needs. The first time, that takes reading every case of the suite."""
        with self._comparing:
            for run in self.scored:
                suite = run.suite
                if suite.content_hash not in self._needs:
                    likeness = compare(list(suite), suite.labels(), progress)
                    self._needs[suite.content_hash] = {name: likeness.needs(name) for name in likeness.lookalikes}
                for row in run.rows:
                    row["needs"] = self._needs[suite.content_hash].get(row["case"])

    def _run(self, key: str) -> ScoredRun:
        """A run that is still going is scored again when it has grown."""
        if key not in self.runs:
            raise NotFound(f"There is no run named {key!r}.")
        run, suite, case_keys = self.runs[key]
        with self._scoring:
            if key not in self._scored or self._scored[key].size != saved_bytes(run):
                self._scored[key] = ScoredRun(key, run, suite, case_keys)
            return self._scored[key]

    def _by_suite(self) -> list[list[ScoredRun]]:
        suites = map_reduce(self.scored, lambda run: run.summary.suite_hash)
        return [sorted(runs, key=lambda run: run.run.settings.created.timestamp()) for runs in suites.values()]

    def _leaderboard(self, runs: Sequence[ScoredRun]) -> Document:
        table = results_table([run.result for run in runs], resume=lambda run: _HOW_TO_RESUME)
        documents = {run.key: run.document(cell) for run, cell in zip(runs, table.runs, strict=True)}
        places = standings([Entrant(run.key, run.tally, cell) for run, cell in zip(runs, table.runs, strict=True)])
        return {
            "name": runs[0].suite.name,
            "cases": runs[0].summary.suite_cases,
            **table.model_dump(include={"citation", "rows", "columns", "warnings"}),
            "order": list(documents),
            "runs": [documents[key] | {"standing": standing} for key, standing in places.items()],
        }
