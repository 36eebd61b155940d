"""Scores by DistDebug-Bench's rules."""

from collections.abc import Mapping, Sequence

from crosscause.plurals import several
from crosscause.runs.distdebug.aggregation import ATTEMPTS_PER_BUG, HEADLINE, FacetScores
from crosscause.runs.distdebug.difficulty import ANCHORS, DISTANCES
from crosscause.runs.distdebug.results import BenchmarkResults
from crosscause.scoring.intervals import Estimate
from crosscause.viewer.terminal.console import out, print_table, warn
from crosscause.viewer.terminal.scores import interval, number

_COLUMNS = {"file": "file_coverage", "function": "function_coverage", "line": "line_coverage"}
_MORE_COLUMNS = {"sized": "sized_block_coverage", "precision": "block_precision", "blocks": "blocks"}


def _coverage(value: Estimate, sign: str = "") -> tuple[str, str]:
    return number(HEADLINE, value.mean, sign), interval(HEADLINE, value, sign)


def _show(headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    out.print()
    print_table(headings, rows, text_columns, bold=HEADLINE)


def _who(results: BenchmarkResults) -> str:
    return " in ".join(filter(None, (results.model, results.harness))) or results.run


def print_results(results: BenchmarkResults, searches: bool = False) -> None:
    valid = results.outcomes["submitted"]
    out.print(_who(results), style="bold")
    bugs, attempts = several(results.cases, "bug"), several(results.attempts, "attempt")
    out.print(f"{bugs}, {attempts}, {valid} valid. The first three valid ones count.")
    means = [(key, number(key, e.mean), interval(key, e), str(e.count)) for key, e in results.metrics.items()]
    _show(("metric", "mean", "95% interval", "bugs"), means)
    for name, cells in results.tables.items():
        if name == "difficulty":
            _print_difficulty(cells)
        else:
            rows = [
                (value, *_coverage(cell.block_coverage), str(cell.bugs), str(cell.flaky_bugs))
                for value, cell in cells.items()
            ]
            _show((name, HEADLINE, "95% interval", "bugs", "flaky"), rows)
    if searches:
        _print_searches(results)
    out.print(f"\nFlaky bugs: {len(results.flaky_bugs)}.")
    if (recovery := results.recovery).attempts:
        out.print(
            f"Of {several(recovery.attempts, 'attempt')} that read source, "
            f"{number(HEADLINE, recovery.late_recovery)} recovered late "
            f"({number(HEADLINE, recovery.late_recovery_when_right)} of the right ones), and "
            f"{number(HEADLINE, recovery.tunnel_vision)} never left two wrong files."
        )
    _print_warnings(results)


def _print_difficulty(cells: Mapping[str, FacetScores]) -> None:
    def text(cell: FacetScores | None) -> str:
        return f"{number(HEADLINE, cell.block_coverage.mean)} ({cell.bugs}, {cell.flaky_bugs})" if cell else "-"

    rows = [(distance, *(text(cells.get(f"{distance}|{anchor}")) for anchor in ANCHORS)) for distance in DISTANCES]
    _show(("evidence (bugs, flaky)", *ANCHORS), rows)


def _print_searches(results: BenchmarkResults) -> None:
    rows = [
        (
            f"{bug}/{run}" + "\nrecovered late" * search.late_recovery + "\ntunnel vision" * search.tunnel_vision,
            *("\n".join(firsts[:3]) for firsts in (search.first_terms, search.first_folders, search.first_files)),
        )
        for bug, scores in results.per_bug.items()
        for run, search in scores.searches.items()
    ]
    _show(("attempt", "first terms", "first folders", "first files"), rows, text_columns=4)


def _print_warnings(results: BenchmarkResults) -> None:
    short = results.incomplete_bugs
    empty = [name for name, count in short.items() if not count]
    notes = {
        f"Bugs with fewer than {ATTEMPTS_PER_BUG} valid attempts: {len(short)}. `eval --top-up` adds more.": short,
        f"With none, and so only in block_coverage_all_bugs: {', '.join(empty)}.": empty,
        f"Attempts that the leakage guard set aside: {results.flagged_attempts}.": results.flagged_attempts,
        f"Scored, but naming the issue or the fix: {', '.join(results.leakage)}.": results.leakage,
    }
    warn([*(text for text, applies in notes.items() if applies), *results.warnings], out)


def print_leaderboard(everyone: Sequence[BenchmarkResults]) -> None:
    def means(results: BenchmarkResults, columns: Mapping[str, str]) -> list[str]:
        return [number(key, results.metrics.get(key, Estimate()).mean) for key in columns.values()]

    names = [_who(results) for results in everyone]
    coverage, effort = [], []
    for results, name in zip(everyone, names, strict=True):
        who = name if names.count(name) == 1 else f"{name} ({results.run})"
        coverage.append((who, *means(results, _COLUMNS), *_coverage(results.metrics[HEADLINE])))
        difference = "{} ({})".format(*_coverage(results.against_first, "+")) if results.against_first else ""
        more = means(results, _MORE_COLUMNS | {"tokens": "total_tokens"})
        effort.append((who, *more, str(len(results.flaky_bugs)), difference))
    _show(("model and harness", *_COLUMNS, "block", "95% interval"), coverage)
    _show(("model and harness", *_MORE_COLUMNS, "tokens", "flaky", "block, against the first"), effort)
    for results in everyone:
        if results.incomplete_bugs or results.flagged_attempts or results.leakage or results.warnings:
            out.print(f"\n{results.run}:")
            _print_warnings(results)
