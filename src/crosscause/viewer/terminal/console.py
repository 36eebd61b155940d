"""The two consoles, the house style of tables, and the progress bar."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from crosscause.markdown import printable as printable
from crosscause.progress import Progress


class _PlainConsole(Console):
    """Users' text stays text: it is no markup, and every string is made `printable`. A `Text` is taken as it is."""

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)


out = _PlainConsole(markup=False, highlight=False, emoji=False)
err = _PlainConsole(markup=False, highlight=False, emoji=False, stderr=True)

_SECONDS_BETWEEN_LINES = 10


def say(line: str, style: str | None = None, console: Console = out) -> None:
    """Print a line without wrapping it, so that a path or a command in it can be copied whole."""
    console.print(line, style=style, soft_wrap=True)


def warn(lines: Iterable[str], console: Console = err) -> None:
    for line in lines:
        say(line, "yellow", console)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str | Text]], text_columns: int = 1, bold: str | None = None
) -> None:
    """The columns after the first `text_columns` hold numbers. `bold` is the first cell of a row to stress."""
    table = plain_table(*headings[:text_columns], numbers=headings[text_columns:])
    for row in rows:
        table.add_row(*row, style="bold" if row[0] == bold else None)
    out.print(table)


def plain_table(*headings: str, numbers: Sequence[str] = ()) -> Table:
    """A table in the house style. The columns named in `numbers` come last and align right."""
    table = Table(
        *(Column(heading, overflow="fold") for heading in headings),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on standard error: a bar in a terminal, and now and then a line in a log."""
    last_line = time.monotonic()

    def print_line(activity: str, done: int, total: int | None) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            err.print(f"{activity}: {done:,}" + (f" of {total:,}" if total else ""))

    if not err.is_terminal:
        yield print_line
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=err, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda activity, done, total: bar.update(task, description=activity, completed=done, total=total)
