"""Long lists reach the page filtered, sorted and in pages. `web/js/data.js` does the same to a report's lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, Self

from crosscause.errors import InputError
from crosscause.viewer.search import SEARCH_TEXT, folded, text_of

PAGE_ROWS = 100
MAX_PAGE_ROWS = 20_000
MAX_WORDS = 20

Document = dict[str, Any]


@dataclass(frozen=True)
class Query:
    offset: int = 0
    limit: int = PAGE_ROWS
    words: Sequence[str] = ()
    """Folded, as in `search.py`. A row must hold them all."""
    filters: Mapping[str, str] = field(default_factory=dict)
    """A row's field must be this text, or have it among its items or keys."""
    sort: str = ""
    """The field to order by."""
    descending: bool = False
    for_report: bool = False
    """A report keeps the rows that matter most, and the text by which they are searched."""

    @classmethod
    def parse(cls, parameters: Mapping[str, str]) -> Self:
        filters = dict(parameters)
        offset, limit = filters.pop("offset", "0"), filters.pop("limit", str(PAGE_ROWS))
        if not all(number.isdecimal() and len(number) < 10 for number in (offset, limit)):
            raise InputError("offset and limit must be whole numbers of at most nine digits.")
        words = folded(filters.pop("q", "")).split()[:MAX_WORDS]
        sort = filters.pop("sort", "")
        return cls(int(offset), min(int(limit), MAX_PAGE_ROWS), words, filters, sort.lstrip("-"), sort.startswith("-"))

    def matches(self, row: Document) -> bool:
        for name, wanted in self.filters.items():
            value = row.get(name)
            if not (wanted in value if isinstance(value, list | dict) else wanted == value):
                return False
        text = folded(text_of(row)) if self.words else ""
        return all(word in text for word in self.words)


EVERYTHING = Query(limit=MAX_PAGE_ROWS)


def in_order(rows: Sequence[Document], query: Query) -> Sequence[Document]:
    """Rows that lack the field come last in both directions."""
    if not query.sort:
        return rows
    having = [row for row in rows if row.get(query.sort) is not None]
    if not all(isinstance(row[query.sort], int | float | str) for row in having):
        raise InputError(f"This list cannot be sorted by {query.sort!r}. Name a field that holds a number or text.")
    having.sort(key=itemgetter(query.sort), reverse=query.descending)
    return having + [row for row in rows if row.get(query.sort) is None]


def page_of(rows: Sequence[Document], query: Query) -> Document:
    matching = list(filter(query.matches, rows)) if query.filters or query.words else rows
    page = in_order(matching, query)[query.offset : query.offset + query.limit]
    if not query.for_report:
        page = [{name: value for name, value in row.items() if name != SEARCH_TEXT} for row in page]
    return {"rows": page, "total": len(matching)}
