"""A run's scores, and the differences between runs."""

import shlex
from collections.abc import Mapping

from rich.text import Text

from crosscause.money import dollars
from crosscause.plurals import several
from crosscause.runs.results import Comparison, Summary
from crosscause.scoring.intervals import Estimate
from crosscause.scoring.summary import Cost
from crosscause.viewer.terminal.console import out, plain_table, printable

_BAR_CELLS = 20
_FEW_CASES = 30
_COUNTS = ("extra_calls",)


def _number(key: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    return f"{value:{sign}.1f}" if key in _COUNTS else f"{value:{sign}.1%}"


def _interval(key: str, value: Estimate, sign: str = "") -> str:
    return "-" if value.low is None else f"{_number(key, value.low, sign)} to {_number(key, value.high, sign)}"


def _bar(key: str, value: Estimate) -> Text:
    """The interval on a scale from 0 to 100%, with a dot at the mean."""
    if key in _COUNTS or value.mean is None or out.options.ascii_only:
        return Text()
    low, mean, high = (
        round((value.mean if at is None else at) * _BAR_CELLS) for at in (value.low, value.mean, value.high)
    )
    spread = "━" * (mean - low) + "●" + "━" * (high - mean)
    return Text.assemble(("·" * low, "dim"), (spread, "cyan"), ("·" * (_BAR_CELLS - high), "dim"))


def _print_estimates(heading: str, rows: Mapping[str, tuple[str, Estimate]], column: str, bold: str = "") -> None:
    table = plain_table(heading, numbers=(column, "95% interval", "", "cases"))
    for name, (key, value) in rows.items():
        if value.count:
            cells = (_number(key, value.mean), _interval(key, value), _bar(key, value), str(value.count))
            table.add_row(printable(name), *cells, style="bold" if name == bold else None)
    if table.rows:
        out.print()
        out.print(table)


def _note_false_certainty(headline: Estimate | None) -> None:
    """A bootstrap of equal scores has no spread, which would read as certainty."""
    if headline and headline.low is not None and headline.low == headline.high and headline.count < _FEW_CASES:
        out.print("An interval with no width means only that these few cases all scored alike.", style="yellow")


def _who(summary: Summary) -> str:
    model = f" with {summary.model}" if summary.model else ""
    return printable(f"{summary.agent}{model}, toolset {summary.toolset or 'none'}")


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
    out.print(_who(summary), style="bold")
    out.print(f"{several(summary.cases, 'case')} of {summary.suite}, {several(summary.attempts, 'attempt')}: {endings}")
    _print_estimates("metric", {key: (key, value) for key, value in summary.metrics.items()}, "mean", headline)
    for facet, parts in summary.breakdowns.items():
        if len(parts) > 1:
            _print_estimates(facet, {name: (headline, metrics[headline]) for name, metrics in parts.items()}, headline)
    out.print()
    if repeats := summary.repeatability:
        always = repeats.solved_every_time
        out.print(
            f"Solved every time: {_number('', always.mean)} ({_interval('', always)}) "
            f"of {several(always.count, 'case')}. Flaky cases: {len(repeats.flaky_cases)}."
        )
    if summary.cost.usage.requests or summary.cost.usage.dollars is None:
        out.print(_cost_line(summary.cost))
    _note_false_certainty(summary.metrics.get(headline))
    _print_warnings(summary.warnings)
    if headline == "block_coverage":
        out.print(f"For DistDebug-Bench's tables: crosscause distdebug {shlex.quote(summary.run)}", soft_wrap=True)
    out.print(printable(f"Saved in {summary.run}"), soft_wrap=True, style="dim")


def _print_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        out.print(printable(warning), style="yellow", soft_wrap=True)  # A path in it must stay whole.


def print_comparison(comparison: Comparison) -> None:
    baseline = comparison.runs[0]
    out.print(f"Baseline {baseline.run}: {_who(baseline)}", style="bold")
    _print_warnings(baseline.warnings)
    for summary, difference in zip(comparison.runs[1:], comparison.differences, strict=True):
        out.print(f"\n{summary.run}: {_who(summary)}", style="bold")
        _print_warnings(summary.warnings)
        table = plain_table("metric", numbers=("difference", "95% interval", "cases", ""))
        for key, value in difference.metrics.items():
            if value.count:
                clear = value.low is not None and value.high is not None and (value.low > 0 or value.high < 0)
                verdict = ("higher" if (value.mean or 0) > 0 else "lower") if clear else "unclear"
                cells = (_number(key, value.mean, "+"), _interval(key, value, "+"), str(value.count), verdict)
                table.add_row(key, *cells, style=None if clear else "dim")
        out.print(table)
        _note_false_certainty(difference.metrics.get(summary.headline))
