"""A diagnosis in the terminal: the cause in one sentence, the chain that leads to it, the page, and the next step."""

import re
from collections.abc import Iterable, Iterator

from rich.console import Group as Stacked
from rich.console import RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from crosscause.analysis.result import Analysis, ChainLink, RankedCause
from crosscause.markdown import one_line
from crosscause.plurals import several
from crosscause.triage import sentences
from crosscause.triage.grouping import DiagnosedRun, Group
from crosscause.viewer.terminal.console import err, out, printable, warn

_COLOURS = {"cause_found": "red", "healthy": "green"}
_WIDEST = 110
_MOST_WARNINGS = 8


def show_run(run: DiagnosedRun) -> None:
    """One test's diagnosis, or the run's headline and then each cause under the tests that it explains."""
    if run.is_single:
        _show_diagnosis(run.groups[0])
        return
    _print(Text(sentences.headline(run), style="bold" if run.counts["failed"] else "bold green"))
    if others := sentences.other_tests(run):
        _print(Text(others, style="dim"))
    for number, group in enumerate(run.groups, 1):
        facts = [sentences.KINDS[group.kind], several(len(group.tests), "test"), sentences.history(group)]
        _print(Text())
        _print(Rule(Text(f"{number}. {' · '.join(filter(None, facts))}", style="bold"), style="dim", align="left"))
        _print(_list(("", Text(one_line(sentences.test_name(test)), "cyan")) for test in group.tests))
        _print(Text())
        if group.kind == "unknown":
            _print(_prose(sentences.UNKNOWN_OUTCOME))
        else:
            _show_diagnosis(group, with_name=False)


def show_warnings(run: DiagnosedRun) -> None:
    warnings = sentences.warnings(run)
    warn(map(one_line, warnings[:_MOST_WARNINGS]))
    if len(warnings) > _MOST_WARNINGS:
        err.print(f"{len(warnings) - _MOST_WARNINGS} more notes on the files; --json lists them.", style="yellow")
    if warnings:
        err.print()


def _show_diagnosis(group: Group, *, with_name: bool = True) -> None:
    test = group.tests[0]
    _print(*_answer(group, with_name))
    if blocks := test.analysis.blocks:
        from crosscause.viewer.terminal.locate import print_block

        out.print("\nIn the source", style="bold")
        for number, block in enumerate(blocks, 1):  # Only the likeliest is shown with its code.
            print_block(number, block, test.source_lines.get(block.file, ()) if number == 1 else ())
    _print(*_afterword(test.analysis))


def _print(*parts: RenderableType) -> None:
    """Wrapped at a width that is easy to read, and with no spaces at the ends of lines."""
    for line in out.render_lines(Stacked(*parts), out.options.update_width(min(out.width, _WIDEST)), pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        out.print(text, soft_wrap=True)


def _answer(group: Group, with_name: bool) -> Iterator[RenderableType]:
    test, analysis = group.tests[0], group.analysis
    colour = _COLOURS.get(analysis.verdict, "yellow")
    yield Text.assemble(
        (sentences.HEADLINES[analysis.verdict], f"bold {colour}"), "  ", _prose(analysis.summary, "bold")
    )
    facts = [
        *map(sentences.triple, analysis.causes[:1]),
        sentences.sureness(analysis),
        with_name * sentences.history(group),
    ]
    name = with_name and (test.file or analysis.test) and sentences.test_name(test)
    lines = [" · ".join(filter(None, facts)), *(f"at {cause.where}" for cause in analysis.causes[:1])]
    lines += [f"test {name}" if name else "", f"failed at {place}" if (place := sentences.failed_at(test)) else ""]
    yield from (Padding.indent(Text(one_line(line), "dim"), 2) for line in lines if line)
    if links := sentences.chain(analysis):
        yield Text()
        yield _chain(links, colour)
    for cause in analysis.causes[1:]:
        yield Text()
        yield Text.assemble(("Further cause", f"bold {colour}"), "  ", (printable(sentences.triple(cause)), "bold"))
        yield Padding.indent(Text(f"at {printable(cause.where)} · confidence {sentences.confidence(cause)}", "dim"), 2)
        yield _chain(cause.chain, colour)
    yield from _section("What differed on the retry", list(map(_link, test.differences)))
    yield from _section("The page", list(map(_prose, sentences.page(analysis))))
    yield from _section("Next step", [_prose(analysis.next_step)] if analysis.next_step else [])
    yield from _section("In the source", list(map(_prose, sentences.no_source_lines(test))))


def _afterword(analysis: Analysis) -> Iterator[RenderableType]:
    yield from _section(sentences.others_heading(analysis), [_alternative(other) for other in analysis.alternatives])
    yield from _section("Collect next", list(map(_prose, sentences.to_collect(analysis))))
    if basis := sentences.basis(analysis):
        yield Text()
        yield Text(printable(basis), style="dim")


def _prose(text: str, style: str = "") -> Text:
    """Names that are set in backticks get a colour, and keep them for terminals that have none."""
    prose = Text(printable(text), style=style)
    prose.highlight_regex(re.compile("`[^`]*`"), "cyan")
    return prose


def _cited(text: Text, evidence_ids: list[str]) -> Text:
    return Text.assemble(text, (f" [{', '.join(evidence_ids)}]" if evidence_ids else "", "dim"))


def _link(link: ChainLink) -> Text:
    return _cited(_prose(link.text), link.evidence_ids)


def _chain(links: list[ChainLink], colour: str) -> RenderableType:
    return _list([(f"{number}.", _link(link)) for number, link in enumerate(links, 1)], colour)


def _alternative(cause: RankedCause) -> Text:
    heading = Text.assemble((printable(sentences.triple(cause)), "bold"), (f"  {sentences.confidence(cause)}\n", "dim"))
    said = _prose(f"{cause.explanation} {sentences.against(cause)}".strip())
    return Text.assemble(heading, _cited(said, cause.evidence_ids[:3]))


def _section(heading: str, items: list[Text]) -> Iterator[RenderableType]:
    if items:
        yield Text()
        yield Text(heading, style="bold")
        yield _list(("-" if len(items) > 1 else "", item) for item in items)


def _list(items: Iterable[tuple[str, Text]], marker_style: str = "dim") -> RenderableType:
    grid = Table.grid()
    grid.add_column(style=marker_style, no_wrap=True)
    grid.add_column(overflow="fold")
    for marker, item in items:
        grid.add_row(f"  {marker} " if marker else "  ", item)
    return grid
