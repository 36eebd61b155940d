"""Other people's text in a terminal, a CI log, a page or Markdown, where it must stay text."""

import re

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
# Wrapping can bring any word, or a part of a very long one, to the start of a line, where a CI runner obeys it.
_CI_COMMAND = (
    r"(?:(?<!\w)|(?<=\S{40})):(?=:(?i:error|warning|notice|debug|echo|(?:end)?group|(?:add|set|save|stop|remove)-\w+)"
    r"(?: |::))|#(?=#(?:vso|teamcity)?\[)"
)
_STEERING = re.compile(f"{_CONTROLS}|{_CI_COMMAND}")
# An underscore inside a word is no emphasis. `@`, `://` and `www.` cannot be escaped, so they are broken up.
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def printable(text: str) -> str:
    """Spell out what could steer a terminal, a CI runner or the direction of text. Line breaks and tabs stay."""
    return _STEERING.sub(lambda found: _spelled_out(ord(found[0])), text)


def one_line(text: str) -> str:
    """`printable`, for a title or a cell."""
    return printable(" ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split()))


def escaped(text: str) -> str:
    """Fit for a Markdown paragraph, heading or table cell, once it is on `one_line`."""
    return _ACTIVE.sub(
        lambda found: found[0] + _ZERO_WIDTH_SPACE if found[0] in "@:." else f"\\{found[0]}", printable(text)
    )


def _spelled_out(code: int) -> str:
    return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"
