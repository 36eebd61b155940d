"""The differences between runs, and the cases that were fixed or broken."""

from collections.abc import Sequence

from rich.console import Console

from crosscause.plurals import several
from crosscause.runs.comparison import Comparison, RunDifference
from crosscause.runs.results import Summary
from crosscause.scoring.regressions import ChangedCase
from crosscause.viewer.terminal.console import err, out, plain_table, printable, say, warn
from crosscause.viewer.terminal.scores import interval, note_false_certainty, number, who

MOST_CASES_LISTED = 20


def print_comparison(comparison: Comparison) -> None:
    summaries, last_baseline = {summary.run: summary for summary in comparison.runs}, None
    for difference in comparison.differences:
        if difference.baseline != last_baseline:
            _print_run("Baseline ", summaries[last_baseline := difference.baseline])
        _print_run("", summaries[difference.run])
        table = plain_table("metric", numbers=("difference", "95% interval", "cases", ""))
        for key, value in difference.metrics.items():
            if value.count:
                clear = value.low is not None and value.high is not None and (value.low > 0 or value.high < 0)
                verdict = ("higher" if (value.mean or 0) > 0 else "lower") if clear else "unclear"
                cells = (number(key, value.mean, "+"), interval(key, value, "+"), str(value.count), verdict)
                table.add_row(key, *cells, style=None if clear else "dim")
        out.print(table)
        note_false_certainty(difference.metrics.get(summaries[difference.run].headline))
        out.print()
        _print_cases(out, "broken", difference.broken, "red")
        _print_cases(out, "fixed", difference.fixed, "green")
        out.print(_conclusion(difference), style="bold red" if difference.worse else "bold")
        out.print()
    warn(comparison.warnings, out)


def print_gate(difference: RunDifference) -> None:
    """Name the broken cases, whether or not they fail the gate."""
    line = f"{difference.run} against {difference.baseline}: {_conclusion(difference)}"
    say(line, "red" if difference.worse else None, err)
    _print_cases(err, "broken", difference.broken, "red")


def _print_run(prefix: str, summary: Summary) -> None:
    say(f"{prefix}{printable(summary.run)}: {who(summary)}", "bold")
    out.print(summary.citation, style="dim")
    out.print()


def _conclusion(difference: RunDifference) -> str:
    if difference.p_worse is None:
        return "No case has a score in both runs."
    counts = f"{len(difference.broken)} broken and {len(difference.fixed)} fixed of {several(difference.cases, 'case')}"
    if difference.unpaired_cases:
        counts += f" ({difference.unpaired_cases:,} more were in one run only)"
    p_value = "p < 0.001" if difference.p_worse < 0.001 else f"p = {difference.p_worse:.3f}"
    return f"{counts}. {'Worse' if difference.worse else 'Not shown to be worse'} by the paired test ({p_value})."


def _print_cases(console: Console, word: str, cases: Sequence[ChangedCase], style: str) -> None:
    for case in cases[:MOST_CASES_LISTED]:
        before, after = case.before, case.after
        console.print(f"{word:6} {case.case}  {before.score:.0%} -> {after.score:.0%}", style=style, end="")
        console.print(f"  was {before.answer}, now {after.answer}", soft_wrap=True)
    if len(cases) > MOST_CASES_LISTED:
        say(f"and {len(cases) - MOST_CASES_LISTED:,} more {word}: `compare --json` lists them all", "dim", console)
