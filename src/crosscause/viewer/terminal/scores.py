"""The scores of a run, and the table of several."""

import os
import shlex
from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from crosscause.money import dollars
from crosscause.plurals import several
from crosscause.runs.results import Summary
from crosscause.runs.table import ResultsTable
from crosscause.scoring.blocks import EFFORT
from crosscause.scoring.failures import FAILURE_MODES
from crosscause.scoring.intervals import Estimate
from crosscause.scoring.journey import COUNTS
from crosscause.scoring.summary import Cost
from crosscause.viewer.runs.tables import TextTable, failures_table, scores_table
from crosscause.viewer.terminal.console import out, plain_table, print_table, printable, say, warn

_BAR_CELLS = 20
_OTHER_COLUMNS = 40
_FEW_CASES = 30


def number(key: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    if key == "cost":
        return dollars(value)
    return f"{value:{sign},.{int(abs(value) < 100)}f}" if key in (*COUNTS, *EFFORT) else f"{value:{sign}.1%}"


def interval(key: str, value: Estimate, sign: str = "") -> str:
    return "-" if value.low is None else f"{number(key, value.low, sign)} to {number(key, value.high, sign)}"


def _bar(key: str, value: Estimate, width: int) -> Text:
    """The interval on a scale from 0 to 100%, with a dot at the mean."""
    if key in COUNTS or value.mean is None or out.options.ascii_only:
        return Text()
    low, mean, high = (round((value.mean if at is None else at) * width) for at in (value.low, value.mean, value.high))
    spread = "━" * (mean - low) + "●" + "━" * (high - mean)
    return Text.assemble(("·" * low, "dim"), (spread, "cyan"), ("·" * (width - high), "dim"))


def _print_estimates(heading: str, rows: Mapping[str, tuple[str, Estimate]], column: str, bold: str = "") -> None:
    known = [(name, key, value) for name, (key, value) in rows.items() if value.count]
    room = out.width - _OTHER_COLUMNS - max((len(name) for name, _, _ in known), default=0)
    width = max(_BAR_CELLS // 2, min(_BAR_CELLS, room))  # A long name takes its room from the bar.
    cells = [(name, number(key, e.mean), interval(key, e), _bar(key, e, width), str(e.count)) for name, key, e in known]
    if cells:
        out.print()
        print_table((heading, column, "95% interval", "", "cases"), cells, bold=bold)


def note_false_certainty(headline: Estimate | None) -> None:
    """A bootstrap of equal scores has no spread, which would read as certainty."""
    if headline and headline.low is not None and headline.low == headline.high and headline.count < _FEW_CASES:
        out.print("An interval with no width means only that these few cases all scored alike.", style="yellow")


def who(summary: Summary) -> str:
    model = f" with {summary.model}" if summary.model else ""
    parts = [
        f"{summary.agent}{model}",
        f"toolset {summary.toolset or 'none'}",
        summary.agent_revision and f"revision {summary.agent_revision}",
        summary.tags and f"tagged {' '.join(summary.tags)}",
    ]
    return printable(", ".join(part for part in parts if part) + "".join(f" ({mark})" for mark in summary.marks))


def _cost_line(cost: Cost) -> str:
    usage = cost.usage
    replies = several(usage.requests, "model reply")
    tokens = f"{replies}, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out. "
    if usage.dollars is None:
        return (tokens if usage.requests else "") + "Cost unknown."
    correct = cost.dollars_per_correct_answer
    per_correct = "" if correct is None else f", {dollars(correct)} a correct answer"
    return f"{tokens}Cost {dollars(usage.dollars)}: {dollars(cost.dollars_per_attempt)} an attempt{per_correct}."


def print_summary(summary: Summary) -> None:
    headline = summary.headline
    outcomes = [f"{count} {name.replace('_', ' ')}" for name, count in summary.outcomes.items() if count]
    endings = (", ".join(outcomes) or "none") + (f" ({summary.abstentions} abstained)" if summary.abstentions else "")
    out.print(who(summary), style="bold")
    out.print(summary.citation)
    out.print(f"{several(summary.attempts, 'attempt')}: {endings}")
    _print_estimates("metric", {key: (key, value) for key, value in summary.metrics.items()}, "mean", headline)
    for facet, parts in summary.breakdowns.items():
        if len(parts) > 1:
            _print_estimates(facet, {name: (headline, metrics[headline]) for name, metrics in parts.items()}, headline)
    out.print()
    if failures := [f"{n:,} {FAILURE_MODES[mode].lower()}" for mode, n in summary.failure_modes.items() if n]:
        out.print(f"Failed attempts: {', '.join(failures)}.")
    if repeats := summary.repeatability:
        always = repeats.solved_every_time
        out.print(
            f"Solved every time: {number('', always.mean)} ({interval('', always)}) "
            f"of {several(always.count, 'case')}. Flaky cases: {len(repeats.flaky_cases)}."
        )
    if summary.cost.usage.requests or summary.cost.usage.dollars is None:
        out.print(_cost_line(summary.cost))
    note_false_certainty(summary.metrics.get(headline))
    warn(summary.warnings, out)
    if headline == "block_coverage":
        say(f"For DistDebug-Bench's tables: crosscause distdebug {shlex.quote(summary.run)}")
    out.print(f"Saved in {summary.run}", soft_wrap=True, style="dim")


def print_sweep(table: ResultsTable, metric: str) -> None:
    _print_scores(scores_table(table, metric))
    _print_failures(failures_table(table))
    usage = table.usage
    if usage.requests or usage.dollars is None:
        out.print(f"{several(usage.requests, 'model reply')}, {usage.tokens:,} tokens, cost {dollars(usage.dollars)}.")
    warn(table.warnings, out)
    folder = os.path.commonpath([cell.run for cell in table.runs]) or os.curdir
    out.print(f"Saved in {folder}", soft_wrap=True, style="dim")


def _print_scores(text: TextTable) -> None:
    """Columns that do not fit the terminal go on in another table below, since a cut number would mislead."""
    out.print(text.caption, style="bold")
    widths = [
        2 + max(len(part) for part in (heading, *(part for row in text.rows for part in row[place])))
        for place, heading in enumerate(text.headings)
    ]
    pages: list[list[int]] = [[]]
    for place in range(1, len(widths)):
        if pages[-1] and sum(widths[n] + 1 for n in (0, *pages[-1], place)) > out.width:
            pages.append([])
        pages[-1].append(place)
    for page in pages:
        table = plain_table(text.headings[0], numbers=[printable(text.headings[place]) for place in page])
        for row in text.rows:
            figures = (Text.assemble(row[n][0], *((f"\n{part}", "dim") for part in row[n][1:])) for n in page)
            table.add_row(printable(row[0][0]), *figures)
        out.print()
        out.print(table)
    out.print()


def _print_failures(text: TextTable) -> None:
    """Each model's name has a line to itself above its agents, and headings take two lines, to fit 80 columns."""
    headings = [heading.lower().replace("misat", "misat- ").rpartition(" ")[::2] for heading in text.headings[2:]]
    above, below = (["", *line] for line in zip(*headings, strict=True))
    rows = [[printable(f"  {' '.join(agent)}"), *(n for (n,) in numbers)] for _, agent, *numbers in text.rows]
    widths = [max(map(cell_len, column)) for column in zip(above, below, *rows, strict=True)]

    def show(cells: Sequence[str], style: str | None = None) -> None:
        numbers = (
            (cell.rjust(width + 2), "dim" * (cell == "0")) for cell, width in zip(cells[1:], widths[1:], strict=True)
        )
        out.print(Text.assemble(set_cell_size(cells[0], widths[0]), *numbers), style=style, soft_wrap=True)

    out.print(text.caption, style="bold")
    show(above, "bold")
    show(below, "bold")
    for place, row in enumerate(rows):
        if place == 0 or text.rows[place][0] != text.rows[place - 1][0]:
            say(text.rows[place][0][0], "bold")
        show(row)
    out.print()
