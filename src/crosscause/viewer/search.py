"""The one rule of search: a record matches if its text holds every word, in any case.

A record's text is each text that it holds, its HTTP status, and the names and values of its attributes.
`incident/bulk.py` applies the rule in SQL, and `web/js/search.js` applies it to a report's rows.
"""

from collections.abc import Iterator, Mapping
from typing import Any

SEARCH_TEXT = "search_text"
"""The key under which a row carries its whole text, where it shows only a part of it."""


def folded(text: str) -> str:
    """Lower case, letter by letter. Python, DuckDB and JavaScript disagree on just these two letters."""
    return text.replace("İ", "i").lower().replace("ς", "σ")  # noqa: RUF001


def text_of(row: Mapping[str, Any]) -> str:
    statuses = [str(row[name]) for name in ("status", "http_status") if row.get(name)]
    return row.get(SEARCH_TEXT) or " ".join([*statuses, *_texts(row)])


def _texts(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from [key] if name == "attributes" else ()
            yield from _texts(inner, key)


def distinct_words(text: str) -> str:
    """A shorter text that every search matches alike."""
    return " ".join(dict.fromkeys(folded(text).split()))
