"""CSV as spreadsheets and log tools save it: a change list, or exported log entries."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from more_itertools import chunked

from crosscause.cases.taxonomy import canonical
from crosscause.files import decode_text
from crosscause.files.reading import TOTALS_LABEL
from crosscause.ingest.formats import changes, opensearch
from crosscause.ingest.formats.log_fields import meanings
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.values import Json

_MOST_TITLE_LINES = 20
_COLUMN_NAME = re.compile(r"[^\d\W][\w .@()/#%-]{0,60}|[@#][\w.]*|")
_TIME = re.compile(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d|\d{10}")
_BATCH = 5_000


class ColumnRow(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    of_changes: bool


def find_header(reading: Reading) -> ColumnRow | None:
    """The row of column names, which may stand under a title."""
    for number, line in enumerate(reading.source.text_head.splitlines()[:_MOST_TITLE_LINES], 1):
        delimiter = max(",;\t|", key=line.count)
        names = [name.strip().strip('"').strip() for name in line.split(delimiter)]
        if sum(map(bool, names)) > 1 and all(map(_COLUMN_NAME.fullmatch, names)):
            of_changes = changes.is_change(names, reading.source.file_name)
            if of_changes or {"time", "message"} <= meanings(dict.fromkeys(names, "-"), reading).keys():
                return ColumnRow(number, delimiter, names, of_changes)
    return None


def read_table(header: ColumnRow, reading: Reading) -> None:
    reading.report.format = "changes" if header.of_changes else "csv-log"
    lines = io.StringIO(decode_text(reading.source.document()).replace("\0", "")).readlines()[header.line :]
    # Learn the order of day and month for all rows, from any date that can be read only one way.
    cell = re.compile(rf'(?:^|{re.escape(header.delimiter)})[" ]*(\d\d?)[-/](\d\d?)[-/]\d{{4}}')
    for found in (found for line in lines for found in cell.finditer(line)):
        reading.times.learn_order(int(found[1]), int(found[2]))
    rows = _rows(lines, header, reading)
    if header.of_changes:
        changes.read_changes(rows, reading)
    else:
        for batch in chunked(rows, _BATCH):
            opensearch.read_documents(batch, reading, reading.name_from_file)


def _rows(lines: list[str], header: ColumnRow, reading: Reading) -> Iterator[Json]:
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    names = [canonical(name) for name in header.names]
    try:
        for row in reader:
            reading.line = header.line + reader.line_num
            cells = [cell.strip() for cell in row]
            if not any(cell.strip("-:` ") for cell in cells) or list(map(canonical, cells)) == names:
                continue
            if any(cells[len(names) :]):
                reading.skip("a row with more cells than the header has names; put quotes around text with commas")
            elif sum(map(bool, cells)) < 2:
                reading.skip("a row with only one cell")
            elif TOTALS_LABEL.fullmatch(next(filter(None, cells))) and not any(map(_TIME.search, cells)):
                reading.skip("a row of totals")
            else:
                yield {name: cell for name, cell in zip(header.names, cells, strict=False) if name}
    except csv.Error as error:
        raise Unusable(f"Line {header.line + reader.line_num} is not valid CSV ({error}). Mend its quotes.") from None
    reading.line = None
