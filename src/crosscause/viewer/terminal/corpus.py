"""A suite's cases, and what checking it found."""

from collections.abc import Sequence

from crosscause.forge.checking.checks import Check
from crosscause.forge.checking.listing import CaseRow
from crosscause.plurals import several
from crosscause.viewer.terminal.console import out, plain_table, printable, say


def print_cases(rows: Sequence[CaseRow]) -> None:
    table = plain_table("case", "journey", "family", "split", "needs", "answer")
    table.collapse_padding = True
    for column in table.columns[:-1]:
        column.no_wrap = True
    for row in sorted(rows, key=lambda row: (row.app or "", row.journey or "", row.group or "", row.id)):
        journey = row.name or " ".join(filter(None, (row.app, row.journey)))
        family = "unreviewed" if row.confirmed is False else row.family
        cells = (row.id, journey, family, row.split, row.needs, _answer(row))
        table.add_row(*(printable(cell or "-") for cell in cells))
    out.print(table)
    out.print(f"\n{several(len(rows), 'case')}")


def _answer(row: CaseRow) -> str | None:
    if row.causes is None:
        return None
    return (
        "\n".join(str(cause).replace("/", " ") for cause in row.causes)
        or "\n".join(sorted({block.file for block in row.blocks or ()}))
        or row.verdict
        or "healthy"
    )


def print_check(check: Check) -> None:
    out.print(f"{several(check.cases, 'case')}, {check.labelled} with a label", style="bold")
    if check.best_constant:
        ceilings = ", ".join(f"{side} {share:.1%}" for side, share in check.ceilings.items())
        answer = " and ".join(check.best_constant.causes) or "healthy"
        out.print(f"Best possible exact score: {ceilings}")
        out.print(f"Best constant answer: {answer}, {check.best_constant.exact:.1%}")
        out.print("Needs: " + ", ".join(f"{side} {count}" for side, count in check.needs.items()))
    for style, found in (("yellow", check.notes), ("red", check.problems)):
        for each in found:
            say(f"{each.name or each.case_id or 'suite'}: {each.message}", style)
    count, notes = len(check.problems), f", {several(len(check.notes), 'note')}" if check.notes else ""
    out.print((several(count, "problem") if count else "No problems") + notes, style="red" if count else "green")
