"""Finds code that uses another name than the rest of the app does."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from crosscause.locate.code import code_lines
from crosscause.locate.index import SourceIndex

_READS_FIELD = re.compile(
    r"(?i)(?:param(?:eter)?s?|\b_?(?:post|get|request)(?=\[)|\breq(?:uest)?(?:\.|->)(?:body|query|args|form|data|values"
    r"""|json|post|get\w*|input)|_input\w*|(?:form|query)_?value)(?:\.get\w*)?(?:[(\[] ?["':]|\.(?!\w+\())([\w-]+)"""
)
_IN_PATH = re.compile(rb"/(?::|\{|<(?:\w+:)?)(\w+)")
_UNSENT = 0.2


def misread_fields(
    index: SourceIndex, units: Iterable[int], fields: Mapping[str, float], sent: set[str]
) -> Iterator[tuple[int, float, str, int]]:
    """Lines that read a field which no request had, above all if the function leaves a like one of `fields` unread."""
    for unit in units if fields else ():
        reads = [(name, at) for at, line in code_lines(index, unit).items() for name in _READS_FIELD.findall(line)]
        unread = sorted(fields.keys() - dict(reads))
        in_path = b" ".join(_IN_PATH.findall(index.content(unit))).decode().split() if reads else []
        for name, line in reads:
            if name in sent or name in in_path or name.endswith("_"):
                continue
            like = max(
                (field for field in unread if _is_like(name, field, index.content(unit))),
                key=fields.__getitem__,
                default=None,
            )
            worth, seen = (fields[like], f"but the request has {like}") if like else (_UNSENT, "which no request has")
            yield unit, worth, f"reads {name}, {seen}", line


def stray_names(index: SourceIndex, words: Iterable[bytes]) -> set[bytes]:
    """Those that the source has once, and elsewhere in another spelling, as a slip or half a renaming leaves them."""
    spellings = Counter(map(_bare, index.tables.identifiers))
    once = (word for word, times in Counter(words).items() if times == 1 and len(word) > 3 and not word.istitle())
    return {word for word in once if spellings[_bare(word)] > 1 and len(index.users(word)) == 1}


def _bare(name: bytes) -> bytes:
    return name.lower().translate(None, b"_-").removesuffix(b"s")


def _is_like(name: str, field: str, file: bytes) -> bool:
    """As `title` is to `Title`, `titles`, or a `page_title` that the file does not know."""
    is_respelt = _bare(name.encode()) == _bare(field.encode())
    return is_respelt or (name in re.split(r"[_-]", field, maxsplit=1)[1:] and field.encode() not in file)
