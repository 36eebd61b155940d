"""A diagnosis in the terminal: the verdict, the chain that leads to it, and what else was considered."""

import re
from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from crosscause.analysis.grouping import DiagnosedTest, Group
from crosscause.analysis.result import Analysis, ChainLink, RankedCause
from crosscause.ingest.report import ImportReport
from crosscause.viewer import diagnosis_wording as wording
from crosscause.viewer.terminal.console import err, out, printable

_COLOURS = {
    "cause_found": "red",
    "healthy": "green",
    "stale_test": "yellow",
    "test_fault": "yellow",
    "setup_fault": "yellow",
    "insufficient_evidence": "yellow",
}
_WIDEST = 110
_MOST_PROBLEMS = 8


def show_groups(groups: list[Group]) -> None:
    """One test's diagnosis, or several under the list of tests that each explains."""
    several = sum(len(group.tests) for group in groups) > 1
    if several:
        _print(Text(wording.overview(groups), style="bold"))
    for group in groups:
        if several:
            _print(Text())
            _print(Rule(style="dim"))
        for part in _parts(group.analysis, wording.titles(group) if several else []):
            _print(part)
        _show_source(group.tests[0])
        for part in _afterword(group.analysis):
            _print(part)


def _show_source(test: DiagnosedTest) -> None:
    """The likeliest block with its code, and the others by their place."""
    if not test.analysis.blocks:
        return
    from crosscause.viewer.terminal.locate import print_block

    out.print("\nIn the source", style="bold")
    for number, block in enumerate(test.analysis.blocks, 1):
        print_block(number, block, test.source_lines.get(block.file, ()) if number == 1 else ())


def show_reading_problems(reports: list[ImportReport]) -> None:
    """On standard error: a file that was left out may be why a cause was missed."""
    problems = [f"{file.path}: {warning}" for report in reports for file in report.files for warning in file.warnings]
    # Nothing is shared here, so the import's warning about screenshots does not apply.
    problems += [warning for report in reports for warning in report.warnings if "Screenshots" not in warning]
    problems = list(dict.fromkeys(problems))
    for problem in problems[:_MOST_PROBLEMS]:
        err.print(printable(problem), style="yellow", soft_wrap=True)
    if len(problems) > _MOST_PROBLEMS:
        err.print(f"{len(problems) - _MOST_PROBLEMS} more notes on the files; --json lists them.", style="yellow")
    if problems:
        err.print()


def _print(part: RenderableType) -> None:
    for line in out.render_lines(part, out.options.update_width(min(out.width, _WIDEST)), pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        out.print(text, soft_wrap=True)


def _parts(analysis: Analysis, tests: list[str]) -> Iterator[RenderableType]:
    colour = _COLOURS[analysis.verdict]
    headline = (wording.HEADLINES[analysis.verdict], f"bold {colour}")
    for number, cause in enumerate(analysis.causes):
        if number:
            yield Text()
        yield Text.assemble(
            ("Second cause" if number == 1 else "Further cause", headline[1]) if number else headline,
            "  ",
            (printable(wording.triple(cause)), "bold"),
            (f"  confidence {cause.confidence:.0%}", "dim"),
        )
        yield _indented(Text(f"at {printable(cause.where)}"))
        yield Text()
        yield _chain(cause.chain, colour)
    if not analysis.causes:
        yield Text.assemble(headline, "  ", printable(analysis.summary))
        if links := [link for link in analysis.chain if link.text != analysis.summary]:
            yield Text()
            yield _chain(links, colour)
    yield from _section("Failed tests", [_prose(title) for title in tests])


def _afterword(analysis: Analysis) -> Iterator[RenderableType]:
    yield from _section(wording.others_heading(analysis), [_alternative(other) for other in analysis.alternatives])
    yield from _section("Collect next", [_prose(advice) for advice in analysis.collect])
    if basis := wording.basis(analysis):
        yield Text()
        yield Text(basis, style="dim")


def _prose(text: str, style: str = "") -> Text:
    """Names that are set in backticks get a colour, and keep them for terminals that have none."""
    prose = Text(printable(text), style=style)
    prose.highlight_regex(re.compile("`[^`]*`"), "cyan")
    return prose


def _cited(text: Text, evidence_ids: list[str]) -> Text:
    return Text.assemble(text, (f" [{', '.join(evidence_ids)}]" if evidence_ids else "", "dim"))


def _chain(links: list[ChainLink], colour: str) -> RenderableType:
    return _list([(f"{n}.", _cited(_prose(link.text), link.evidence_ids)) for n, link in enumerate(links, 1)], colour)


def _alternative(cause: RankedCause) -> Text:
    heading = Text.assemble((printable(wording.triple(cause)), "bold"), (f"  {wording.confidence(cause)}\n", "dim"))
    said = _prose(f"{cause.explanation} {wording.against(cause)}".strip())
    return Text.assemble(heading, _cited(said, cause.evidence_ids[:3]))


def _section(heading: str, items: list[Text]) -> Iterator[RenderableType]:
    if items:
        yield Text()
        yield Text(heading, style="bold")
        yield _list([("-", item) for item in items], "dim")


def _list(items: list[tuple[str, Text]], marker_style: str) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style=marker_style, no_wrap=True)
    grid.add_column(overflow="fold")
    for marker, item in items:
        grid.add_row(marker, item)
    return _indented(grid)


def _indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2))
