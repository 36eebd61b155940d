"""A queue as a spreadsheet: handed out blank, and read back filled in."""

import os
from collections.abc import Iterator
from pathlib import Path

from crosscause.errors import InputError
from crosscause.files import read_text
from crosscause.review.items import Item, Question
from crosscause.review.labels import ReviewLabel, unrecorded
from crosscause.review.queue import Queue
from crosscause.review.spreadsheet import SheetRow, column_name, read_table, write_table

MAX_SHEET_BYTES = 256 * 2**20
_MAX_FRAME_TEXT = 400


def export_sheet(queue: Queue, path: Path) -> None:
    """One row per item with blank answers, so that one copy can go to every reviewer."""
    items = list(queue)
    names = list(dict.fromkeys(question.name for item in items for question in item.questions))
    folder = Path(os.path.relpath(queue.folder / "images", path.parent))

    def row(item: Item) -> list[str]:
        steps = (f"{frame.title}\n{_lines(frame.sections, _MAX_FRAME_TEXT)}".strip() for frame in item.frames)
        images = (f"{frame.title}: {folder / name}" for frame in item.frames for name in frame.images)
        shown = _lines(item.sections), "\n\n".join(steps), "\n".join(images), "\n".join(map(_describe, item.questions))
        return [item.id, "", *[""] * len(names), item.title, *shown]

    columns = ["item", "author", *names, "title", "details", "steps", "screenshots", "questions"]
    write_table(path, columns, map(row, items))


def _lines(sections: dict[str, str], most: int | None = None) -> str:
    return "\n".join(f"{heading}: {text[:most]}" for heading, text in sections.items())


def _describe(question: Question) -> str:
    condition = "".join(f" (if {name} is {value})" for name, value in question.only_if.items())
    choices = ", ".join(choice.value for choice in question.choices)
    return f"{question.name}{condition}: {question.prompt} {choices}".strip()


def _rows(path: Path) -> Iterator[SheetRow] | None:
    return read_table(read_text(path, MAX_SHEET_BYTES), lambda columns: "item" in columns)


def is_sheet(path: Path) -> bool:
    return _rows(path) is not None


def has_answers(queue: Queue, path: Path) -> bool:
    """Whether exporting over this file could lose someone's work."""
    try:
        return any(_label(queue, row, "anyone") for row in _rows(path) or ()) or not is_sheet(path)
    except InputError:
        return True


def import_sheet(queue: Queue, path: Path, author: str | None = None) -> list[ReviewLabel]:
    """Save the filled rows, all or none, and return the labels that are new. `author` serves where a row names none."""
    rows = _rows(path)
    if rows is None:
        raise InputError(
            f"{path}: has no column named `item`. Fill in the sheet that was exported, and save it as CSV."
        )
    labels, place = [], str(path)
    try:
        for row in rows:
            # A cell can span lines, so in a spreadsheet only the item's id finds the row.
            item_id = row.cells.get("item", "")
            place = f"{path}, line {row.line}" + (f" (item {item_id})" if item_id in queue else "")
            if label := _label(queue, row, author):
                labels.append(label)
    except InputError as error:
        raise InputError(f"{place}: {error} No label of this sheet was saved.") from error
    if not labels:
        raise InputError(f"{path}: no row has an answer. Fill in the sheet, save it as CSV, and give that file.")
    new = unrecorded(labels, queue.ledger.read().records)
    queue.ledger.append(new)
    return new


def _label(queue: Queue, row: SheetRow, author: str | None) -> ReviewLabel | None:
    if row.fault:
        raise InputError(f"{row.fault}. Mend that row.")
    item = queue.item(row.cells.get("item", ""))
    answers = {question.name: row.cells.get(column_name(question.name), "") for question in item.questions}
    if not any(answers.values()):
        return None
    name = row.cells.get("author") or author
    if not name:
        raise InputError("The row has no author. Fill in that column, or give --author.")
    return queue.draft(item.id, name, answers)
