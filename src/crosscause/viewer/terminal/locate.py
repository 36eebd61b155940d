"""Source blocks, each under its place and its reasons."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text

from crosscause.cases.diagnosis import Block
from crosscause.locate.index import SourceIndex
from crosscause.locate.locator import Location
from crosscause.money import dollars
from crosscause.redaction import mask_source
from crosscause.viewer.terminal.console import out, printable
from crosscause.workspace.text import read_source, split_lines

if TYPE_CHECKING:
    from crosscause.runs.single import ModelAnswer


def print_location(location: Location, index: SourceIndex) -> None:
    for number, block in enumerate(location.blocks, 1):
        print_block(number, block, index.file_lines(index.paths.index(block.file)))
    out.print(printable(location.advice), style="yellow" if location.hand_over else "green")
    out.print(
        f"Files searched: {len(index.sources()):,}{', with the saved index' if index.reused else ''}.", style="dim"
    )


def print_model_answer(answer: "ModelAnswer", source: Path) -> None:
    for number, block in enumerate(answer.diagnosis.blocks, 1):
        path = (source / block.file.replace("\0", "")).resolve()
        text = read_source(path) if path.is_relative_to(source.resolve()) else None
        print_block(number, block, split_lines(text or ""))
    out.print(printable(answer.diagnosis.explanation))
    if not answer.diagnosis.blocks:
        out.print("The model settled on no lines: hand this incident to a person.", style="yellow")
    usage = answer.usage
    out.print(f"{answer.model}: {usage.tokens:,} tokens, cost {dollars(usage.dollars)}.", style="dim")


def print_block(number: int, block: Block, lines: Sequence[str] = ()) -> None:
    """`lines` are those of the whole file. Without them only the place is shown."""
    place = printable(f"{block.file}:{block.start_line}-{block.end_line}")
    out.print(
        Text.assemble(f"{number}. ", (printable(block.function), "bold"), "  " * bool(block.function), (place, "cyan")),
        soft_wrap=True,
    )
    if block.reason:
        out.print(Padding(Text(printable(block.reason), "dim"), (0, 0, 0, 3), expand=False))
    masked = mask_source("\n".join(lines), block.file).split("\n")
    if code := printable("\n".join(line[:500] for line in masked[block.start_line - 1 : block.end_line])):
        lexer = Syntax.guess_lexer(block.file)
        out.print(
            Syntax(
                code,
                lexer,
                theme="ansi_dark",
                line_numbers=True,
                start_line=block.start_line,
                dedent=True,
                word_wrap=True,
            )
        )
        out.print()
