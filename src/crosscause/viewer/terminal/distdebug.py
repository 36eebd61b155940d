"""Scores by DistDebug-Bench's rules."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.table import Table

from crosscause.plurals import several
from crosscause.runs.distdebug.aggregation import ATTEMPTS_PER_BUG, EFFORT, HEADLINE, Cell
from crosscause.runs.distdebug.difficulty import ANCHORS, DISTANCES
from crosscause.runs.distdebug.results import Results
from crosscause.scoring.intervals import Estimate
from crosscause.viewer.terminal.console import out, printable

_COLUMNS = {"file": "file_coverage", "function": "function_coverage", "line": "line_coverage"}
_MORE_COLUMNS = {"sized": "sized_block_coverage", "precision": "block_precision", "blocks": "blocks"}


def _number(value: float | None, key: str = "", sign: str = "") -> str:
    if value is None:
        return "-"
    if key in EFFORT:
        return f"${value:,.3f}" if key == "cost" else f"{value:,.{int(value < 100)}f}"
    return f"{value:{sign}.1%}"


def _interval(value: Estimate, key: str = "", sign: str = "") -> str:
    return "-" if value.low is None else f"{_number(value.low, key, sign)} to {_number(value.high, key, sign)}"


def _show(headings: Sequence[str], rows: Sequence[Sequence[str]], justify_right: bool = True) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place and justify_right else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row), style="bold" if row[0] == HEADLINE else None)
    out.print()
    out.print(table)


def _who(results: Results) -> str:
    return " in ".join(filter(None, (results.model, results.harness))) or results.run


def print_results(results: Results, searches: bool = False) -> None:
    valid = results.outcomes["submitted"]
    out.print(printable(_who(results)), style="bold")
    bugs, attempts = several(results.cases, "bug"), several(results.attempts, "attempt")
    out.print(f"{bugs}, {attempts}, {valid} valid. The first three valid ones count.")
    rows = [(key, _number(e.mean, key), _interval(e, key), str(e.count)) for key, e in results.metrics.items()]
    _show(("metric", "mean", "95% interval", "bugs"), rows)
    for name, cells in results.tables.items():
        if name == "difficulty":
            _print_difficulty(cells)
        else:
            _print_cells(name, cells)
    if searches:
        _print_searches(results)
    out.print(f"\nFlaky bugs: {len(results.flaky_bugs)}.")
    if (recovery := results.recovery).attempts:
        out.print(
            f"Of {several(recovery.attempts, 'attempt')} that read source, "
            f"{_number(recovery.late_recovery)} recovered late "
            f"({_number(recovery.late_recovery_when_right)} of the right ones), and "
            f"{_number(recovery.tunnel_vision)} never left two wrong files."
        )
    _print_warnings(results)


def _print_cells(name: str, cells: Mapping[str, Cell]) -> None:
    rows = [
        (value, _number(cell.block_coverage.mean), _interval(cell.block_coverage), str(cell.bugs), str(cell.flaky_bugs))
        for value, cell in cells.items()
    ]
    _show((name, HEADLINE, "95% interval", "bugs", "flaky"), rows)


def _print_difficulty(cells: Mapping[str, Cell]) -> None:
    def text(cell: Cell | None) -> str:
        return f"{_number(cell.block_coverage.mean)} ({cell.bugs}, {cell.flaky_bugs})" if cell else "-"

    rows = [(distance, *(text(cells.get(f"{distance}|{anchor}")) for anchor in ANCHORS)) for distance in DISTANCES]
    _show(("evidence (bugs, flaky)", *ANCHORS), rows)


def _print_searches(results: Results) -> None:
    rows = [
        (
            f"{bug}/{run}" + "\nrecovered late" * search.late_recovery + "\ntunnel vision" * search.tunnel_vision,
            *("\n".join(firsts[:3]) for firsts in (search.first_terms, search.first_folders, search.first_files)),
        )
        for bug, scores in results.per_bug.items()
        for run, search in scores.searches.items()
    ]
    _show(("attempt", "first terms", "first folders", "first files"), rows, justify_right=False)


def _print_warnings(results: Results) -> None:
    short = results.incomplete_bugs
    empty = [name for name, count in short.items() if not count]
    notes = {
        f"Bugs with fewer than {ATTEMPTS_PER_BUG} valid attempts: {len(short)}. `eval --top-up` adds more.": short,
        f"With none, and so only in block_coverage_all_bugs: {', '.join(empty)}.": empty,
        f"Attempts that the leakage guard set aside: {results.flagged_attempts}.": results.flagged_attempts,
        f"Scored, but naming the issue or the fix: {', '.join(results.leakage)}.": results.leakage,
    }
    for note in (*(text for text, applies in notes.items() if applies), *results.warnings):
        out.print(printable(note), style="yellow")


def print_leaderboard(everyone: Sequence[Results]) -> None:
    def means(results: Results, columns: Mapping[str, str]) -> list[str]:
        return [_number(results.metrics.get(key, Estimate()).mean, key) for key in columns.values()]

    names = [_who(results) for results in everyone]
    coverage, effort = [], []
    for results, name in zip(everyone, names, strict=True):
        who = name if names.count(name) == 1 else f"{name} ({results.run})"
        block, gap = results.metrics[HEADLINE], results.against_first
        coverage.append((who, *means(results, _COLUMNS), _number(block.mean), _interval(block)))
        difference = f"{_number(gap.mean, sign='+')} ({_interval(gap, sign='+')})" if gap else ""
        more = means(results, _MORE_COLUMNS | {"tokens": "total_tokens"})
        effort.append((who, *more, str(len(results.flaky_bugs)), difference))
    _show(("model and harness", *_COLUMNS, "block", "95% interval"), coverage)
    _show(("model and harness", *_MORE_COLUMNS, "tokens", "flaky", "block, against the first"), effort)
    for results in everyone:
        if results.incomplete_bugs or results.flagged_attempts or results.leakage or results.warnings:
            out.print(printable(f"\n{results.run}:"))
            _print_warnings(results)
