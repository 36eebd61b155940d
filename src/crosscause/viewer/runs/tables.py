"""The results table as text: its cells, and Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from crosscause.markdown import escaped, one_line
from crosscause.plurals import several
from crosscause.review.spreadsheet import guarded
from crosscause.runs.results import PROVENANCE
from crosscause.runs.table import PlacedSummary, ResultsTable
from crosscause.scoring.failures import FAILURE_MODES
from crosscause.scoring.intervals import Estimate
from crosscause.scoring.journey import COUNTS

_SHOWN_IF_ANY = ("abstained", "other")
_SMALL_NUMBER = re.compile(r"[1-9][0-9]{0,5}")  # such as a suite's version, which a spreadsheet shows as it is
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


class TextTable(NamedTuple):
    """A cell is a list of parts, which the terminal puts on separate lines."""

    caption: str
    headings: list[str]
    rows: list[list[list[str]]]
    text_columns: int
    """The columns after these hold numbers."""


def _figure(cell: PlacedSummary | None, metric: str) -> list[str]:
    if cell is None:
        return [""]
    value, scale = cell.metrics.get(metric, Estimate()), 1 if metric in COUNTS else 100
    parts = ["-" if value.mean is None else f"{scale * value.mean:.1f}"]
    if value.low is not None and value.high is not None:
        parts.append(f"[{scale * value.low:.1f}, {scale * value.high:.1f}]")
    return parts + [f"({mark})" for mark in cell.marks]


def scores_table(table: ResultsTable, metric: str) -> TextTable:
    toolsets = dict.fromkeys((cell.column, cell.toolset or "none") for cell in table.runs)
    named = ", ".join(f"{column} = {toolset}" for column, toolset in toolsets)
    repeats = " or ".join(map(str, sorted({cell.repeats for cell in table.runs})))
    caption = (
        f"{metric}{'' if metric in COUNTS else ' in %'} with its 95% interval, on {table.citation}. "
        f"Attempts per case: {repeats}. Toolsets: {named}."
    )
    cells = {(cell.row, cell.column): cell for cell in table.runs}
    rows = [[[row], *(_figure(cells.get((row, column)), metric) for column in table.columns)] for row in table.rows]
    return TextTable(caption, ["Model", *table.columns], rows, text_columns=1)


def failures_table(table: ResultsTable) -> TextTable:
    modes = [
        mode
        for mode in FAILURE_MODES
        if mode not in _SHOWN_IF_ANY or any(cell.failure_modes[mode] for cell in table.runs)
    ]

    def line(cell: PlacedSummary) -> list[list[str]]:
        scored = cell.attempts - cell.outcomes["infrastructure_error"]
        failed = f"{sum(cell.failure_modes.values()):,} of {scored:,}"
        agent = [cell.column, *(f"({mark})" for mark in cell.marks)]
        return [[cell.row], agent, [failed], *([f"{cell.failure_modes[mode]:,}"] for mode in modes)]

    headings = ["Model", "Agent", "Failed", *(FAILURE_MODES[mode] for mode in modes)]
    return TextTable("Failed attempts, by failure mode.", headings, list(map(line, _in_order(table))), text_columns=2)


def _in_order(table: ResultsTable) -> list[PlacedSummary]:
    return sorted(table.runs, key=lambda cell: (table.rows.index(cell.row), table.columns.index(cell.column)))


def _lines(text: TextTable, escape: Callable[[str], str]) -> list[list[str]]:
    """The headings and then each row, with every cell on one line. Numbers need no escaping."""
    rows = ([one_line(" ".join(parts)) for parts in row] for row in text.rows)
    escaped_rows = ([*map(escape, row[: text.text_columns]), *row[text.text_columns :]] for row in rows)
    return [[escape(one_line(name)) for name in text.headings], *escaped_rows]


def as_markdown(table: ResultsTable, metric: str) -> str:
    lines = []
    for text in scores_table(table, metric), failures_table(table):
        headings, *rows = _lines(text, escaped)
        rule = ["---"] * text.text_columns + ["---:"] * (len(headings) - text.text_columns)
        lines += [
            escaped(one_line(text.caption)),
            "",
            *(f"| {' | '.join(row)} |" for row in (headings, rule, *rows)),
            "",
        ]
    return "\n".join(lines)


def as_latex(table: ResultsTable, metric: str) -> str:
    def plain(text: str) -> str:
        return one_line(text).translate(str.maketrans(_LATEX))

    lines = [r"% Needs \usepackage{booktabs}"]
    for text in scores_table(table, metric), failures_table(table):
        headings, *rows = (" & ".join(row) + r" \\" for row in _lines(text, plain))
        columns = "l" * text.text_columns + "r" * (len(text.headings) - text.text_columns)
        lines += [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{plain(text.caption)}}}"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", headings, r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def as_csv(table: ResultsTable, metric: str) -> str:
    """A row for each run, with every metric and `metric` first. Scores are shares from 0 to 1."""
    measured = (key for cell in table.runs for key, value in cell.metrics.items() if value.count)
    metrics = list(dict.fromkeys([metric, *measured]))

    def record(cell: PlacedSummary) -> dict[str, str | float | None]:
        return {
            "run": cell.name,
            "row": cell.row,
            "column": cell.column,
            **{name: getattr(cell, name) for name in (*PROVENANCE, "split", "repeats", "cases", "attempts")},
            "marks": "; ".join(cell.marks),
            "tags": "; ".join(cell.tags),
            **{
                key if part == "mean" else f"{key}_{part}": value
                for key in metrics
                for part, value in cell.metrics.get(key, Estimate())
            },
            **cell.failure_modes,
            "tokens": cell.cost.usage.tokens,
            "dollars": cell.cost.usage.dollars,
        }

    return rows_as_csv(list(map(record, _in_order(table))))


def rows_as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Text gets an apostrophe if a spreadsheet would run or convert it. Numbers never do."""

    def cell(value: Any) -> Any:
        return guarded(value) if isinstance(value, str) and not _SMALL_NUMBER.fullmatch(value) else value

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([rows[0], *(map(cell, row.values()) for row in rows)])
    return text.getvalue()


FORMATS: dict[str, Callable[[ResultsTable, str], str]] = {"markdown": as_markdown, "latex": as_latex, "csv": as_csv}


def pack_readme(table: ResultsTable) -> str:
    runs = several(len(table.runs), "run")
    return (
        f"# Crosscause results on {escaped(one_line(table.citation))}\n\n{as_markdown(table, table.headline)}\n"
        f"This folder holds {runs} with every attempt, and the cases and labels that they were scored on. "
        "`scores.json` holds the figures.\n\n"
        "To compute them again, install Crosscause and run `crosscause score .` here. "
        "To read the attempts, run `crosscause view .`\n"
    )
