"""The two consoles, and the progress bar. Markup is off, so that users' text stays text."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table

from crosscause.markdown import printable as printable
from crosscause.progress import Progress

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_SECONDS_BETWEEN_LINES = 10


def plain_table(*headings: str, numbers: Sequence[str] = ()) -> Table:
    """A table in the house style. The columns named in `numbers` come last and align right."""
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on standard error: a bar in a terminal, and now and then a line in a log."""
    if not err.is_terminal:
        yield _progress_lines()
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


def _progress_lines() -> Progress:
    last_line = time.monotonic()

    def report(activity: str, done: int, total: int | None) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            err.print(f"{activity}: {done:,}" + (f" of {total:,}" if total else ""))

    return report
