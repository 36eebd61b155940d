"""How code and reports are cut into the same words."""

import math
import re
from functools import lru_cache

import Stemmer

WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))
"""For `bytes.translate`, after which `split` gives identifiers several times faster than a pattern would."""

PIECE = re.compile(rb"[A-Z]?[a-z]+|\n|[A-Z]+(?![a-z])|[\x80-\xff]+")
"""One word of an identifier. It also matches a line break, so that one pass can cut up a whole vocabulary."""

_STEMMER = Stemmer.Stemmer("english", 0)

STOP_WORDS = frozenset(
    b"""a about actual after all also am an and any are as at be because been before behavior behaviour being bug but
    by can could describe description did do does doesn don expect expected following for from get github got had has
    have hello here hi how however i if in into is issue it its just like ll me more my no not now of on one only or
    other our out please problem reproduce s same see seem seems should so some steps such t than thank thanks that
    the their them then there these they think this those to too try up us use used using ve very want was way we were
    what when where which while who why will with work works would you your""".split()
)


def identifiers(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(WORD_BYTES).split()


def stem(piece: bytes) -> bytes:
    """`renew` for Renewed and renews."""
    return bytes(_STEMMER.stemWord(piece.lower())) if piece.isascii() else piece


@lru_cache(maxsize=2**16)
def stems_of(identifier: bytes) -> tuple[bytes, ...]:
    pieces = PIECE.findall(identifier)
    return tuple(stem(piece) for piece in pieces if len(piece) > 1 and piece.lower() not in STOP_WORDS)


def rarity(holders: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def is_compound(identifier: bytes) -> bool:
    """Spelt as only code is: `maxRetries` or `max_retries`."""
    return len(identifier) < 80 and len(PIECE.findall(identifier)) > 1 and not identifier[:1].isdigit()
