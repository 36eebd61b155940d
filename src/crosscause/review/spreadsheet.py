"""CSV that a spreadsheet opens as text, and CSV as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from crosscause.errors import InputError
from crosscause.files import write_atomically

MAX_CELL_LENGTH = 32_000
"""Excel splits a cell of more than 32,767 characters over several rows."""
MAX_TITLE_ROWS = 20

Cell = str | int | float | bool | None

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMULA = r"['\s]*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]"
_NUMBER_OR_DATE = rf"(?=.*\d)(?:[\d\s.,:/%$€£()+\-etz]|{_MONTH}|[ap]m){{1,40}}$|(?:true|false)$"
_NOT_LEFT_AS_TEXT = re.compile(rf"{_FORMULA}|'*+(?:{_NUMBER_OR_DATE})", re.I)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula, or turn into a number or a date."""
    return f"'{text}" if _NOT_LEFT_AS_TEXT.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _NOT_LEFT_AS_TEXT.match(text[1:]) else text


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_written(cell) for cell in row] for row in (columns, *rows))
    write_atomically(path, buffer.getvalue().encode("utf-8-sig"))  # without the mark, Excel guesses the encoding


def _written(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    text = cell if len(cell) <= MAX_CELL_LENGTH else f"{cell[:MAX_CELL_LENGTH]} [cut]"
    return guarded(_CONTROL.sub("\ufffd", text))


class SheetRow(NamedTuple):
    line: int
    cells: dict[str, str]
    """By `column_name`."""
    fault: str | None = None
    """Why the cells cannot be trusted."""


def column_name(heading: str) -> str:
    """A heading in snake case: `Task ID` and `task-id` both give `task_id`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def read_table(text: str, is_header: Callable[[Collection[str]], bool]) -> Iterator[SheetRow] | None:
    """The rows below the first line that `is_header` accepts, whatever the delimiter. `None` if no line is one."""
    lines = text.split("\n", MAX_TITLE_ROWS)
    for index, line in enumerate(lines[:MAX_TITLE_ROWS]):
        for delimiter in ",;\t|":
            columns = [column_name(heading) for heading in line[:10_000].split(delimiter)]
            if is_header(columns):
                columns = [column_name(heading) for heading in next(csv.reader([line[:10_000]], delimiter=delimiter))]
                return _rows("\n".join(lines[index + 1 :]), columns, delimiter, index + 1)
    return None


def _rows(body: str, columns: list[str], delimiter: str, lines_before: int) -> Iterator[SheetRow]:
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"the column {repeated[0]!r} is there twice. Rename or remove one.")
    csv.field_size_limit(max(csv.field_size_limit(), len(body)))
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = lines_before + reader.line_num + 1
        try:
            cells = [unguarded(cell).strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            last = lines_before + reader.line_num
            yield SheetRow(line, {}, f"a quotation mark is out of place between here and line {last} ({error})")
            continue
        if any(cells[len(columns) :]):
            yield SheetRow(
                line, {}, f"{len(cells)} cells under {len(columns)} headings; quote text that holds {delimiter!r}"
            )
        elif any(cells) and list(map(column_name, cells)) != columns:
            yield SheetRow(line, {name: cell for name, cell in zip(columns, cells, strict=False) if name})
