"""Comparing names and messages, without knowing any app's vocabulary."""

import re
from functools import lru_cache

from Stemmer import Stemmer

from crosscause.analysis.text.phrasing import first_line

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_TOKEN = re.compile(r"(?<![^\W_])(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{8,}")
_PLUMBING = """
    api app assets button call cdn class click client com contain content count css data delete div document element
    error expect expected failed false fill first found get goto grpc has have href html http https index input internal
    json link locator log main name not nth page patch post put received role rpc server service span static step svc
    test testid text the timeout true value visible waiting with www and for
"""


def _stem(word: str) -> str:
    # A stemmer holds state, so threads cannot share one.
    return str(Stemmer("english", 0).stemWord(word))


_PLUMBING_STEMS = frozenset(map(_stem, _PLUMBING.split()))


@lru_cache(maxsize=4096)
def words(text: str) -> frozenset[str]:
    """The words that carry meaning, whether written `inCamelCase`, `with-dashes` or as a path."""
    found = (word.lower() for word in _WORD.findall(text[:2000]))
    return frozenset(_stem(word) for word in found if len(word) > 2) - _PLUMBING_STEMS


def gist(text: str) -> str:
    """A message without its numbers, ids and masked secrets, so that two occurrences of it are equal."""
    return re.sub(r"(?:[0-9a-f-]{8,}|[\d*#])+", "#", without_tokens(first_line(text)[:200]).lower())


def without_tokens(text: str) -> str:
    """Without the runs of letters and digits that look random."""
    return _TOKEN.sub("#", text)
