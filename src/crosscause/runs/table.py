"""Several runs as one table: a row for each model and a column for each agent."""

from collections import Counter
from collections.abc import Callable, Sequence

from more_itertools import map_reduce
from pydantic import BaseModel

from crosscause.cases.attempt import Usage
from crosscause.runs.results import RunResult, Summary
from crosscause.runs.settings import agent_as_shown
from crosscause.runs.store import Run
from crosscause.runs.warnings import how_to_resume, warnings_about

NO_MODEL, OTHER_CASES = "no model", "other cases"


class PlacedSummary(Summary):
    """A run's summary, with its place in the table."""

    name: str
    row: str
    column: str


class ResultsTable(BaseModel):
    """docs/sweeps.md describes each field."""

    citation: str
    headline: str
    rows: list[str]
    columns: list[str]
    runs: list[PlacedSummary]
    usage: Usage
    complete: bool
    warnings: list[str]


def results_table(results: Sequence[RunResult], resume: Callable[[Run], str] = how_to_resume) -> ResultsTable:
    """A run whose cases differ from the main selection is marked, since its mean does not compare with the others."""
    # The table cites the run that got furthest on the selection with the most scored cases.
    weights = map_reduce(results, lambda result: result.selection, lambda result: result.summary.cases, sum)
    main = max(results, key=lambda result: (weights[result.selection], result.summary.cases))
    cells = [
        PlacedSummary(**dict(result.summary), name=result.run.name, row=row, column=column)
        for result, (row, column) in zip(results, _places(results), strict=True)
    ]
    for cell, result in zip(cells, results, strict=True):
        cell.marks = cell.marks + [OTHER_CASES] * (result.selection != main.selection)
    warnings = warnings_about([result.problems for result in results], resume)
    if any(OTHER_CASES in cell.marks for cell in cells):
        warnings.append(f'Runs marked "{OTHER_CASES}" were not given the same cases, so their means do not compare.')
    return ResultsTable(
        citation=main.summary.citation,
        headline=main.summary.headline,
        rows=sorted(dict.fromkeys(cell.row for cell in cells), key=lambda row: row == NO_MODEL),
        columns=list(dict.fromkeys(cell.column for cell in cells)),
        runs=cells,
        usage=sum((cell.cost.usage for cell in cells), Usage()),
        complete=all(cell.complete for cell in cells),
        warnings=warnings,
    )


def _places(results: Sequence[RunResult]) -> list[tuple[str, str]]:
    """Runs that would share a cell get a column each, named by the toolset or else by the run's folder."""
    runs = [result.run for result in results]
    rows = [run.settings.model_title or (run.settings.model.name if run.settings.model else NO_MODEL) for run in runs]
    agents = [run.settings.agent_title or agent_as_shown(run.settings.agent) for run in runs]
    # A column has one toolset, so that it can be stated once.
    toolsets = Counter(agent for agent, _ in {(a, run.settings.toolset) for a, run in zip(agents, runs, strict=True)})
    columns = [f"{a} ({run.settings.toolset})" if toolsets[a] > 1 else a for a, run in zip(agents, runs, strict=True)]
    for name_of in (
        lambda run: run.name,
        lambda run: "/".join(run.folder.resolve().parts[-2:]),
        lambda run: run.folder,
    ):
        taken = Counter(zip(rows, columns, strict=True))
        columns = [
            column if taken[row, column] == 1 else str(name_of(run))
            for row, column, run in zip(rows, columns, runs, strict=True)
        ]
    return list(zip(rows, columns, strict=True))
