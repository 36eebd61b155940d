"""How alike two terms are."""

import math
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from enum import IntEnum

from more_itertools import map_reduce

from crosscause.audit.answers.terms import Date, Quantity, Term, Word

_ESTIMATED = ("length", "mass", "volume", "speed")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ies|es|s|ing|ed|e|y)$")


class AnswerLikeness(IntEnum):
    DIFFERENT = 0
    CLOSE = 1
    """It says a telling part of the reference, or rounds it, and contradicts none of its figures."""
    SAME = 2
    """It says all of the reference, perhaps among other things."""


class Bag:
    """Terms filed so that one is compared only with those that could be like it."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._filed = map_reduce(terms, _file_of)

    def __contains__(self, term: Term) -> bool:
        return any(alike(term, other) == AnswerLikeness.SAME for other in self._filed.get(_file_of(term), ()))

    def best(self, term: Term) -> AnswerLikeness:
        """A term that is denied does not count as said."""
        said = (other for other in self._filed.get(_file_of(term), ()) if other.denied <= term.denied)
        return max((alike(term, other) for other in said), default=AnswerLikeness.DIFFERENT)


def _file_of(term: Term) -> str:
    return term.text[:2] if isinstance(term, Word) else ""


def alike(wanted: Term, said: Term) -> AnswerLikeness:
    match wanted, said:
        case Word(), Word():
            return _words_alike(wanted.text, said.text)
        case Quantity(), Quantity():
            return _quantities_alike(wanted.beside(said), said.beside(wanted))
        case Date(), Date():
            return _dates_alike(wanted, said)
        case Quantity(), Date() if wanted.figure == said.year and not wanted.dimension:
            return AnswerLikeness.SAME
        case Date(), Quantity() if said.figure == wanted.year and not said.dimension:
            return AnswerLikeness.CLOSE
    return AnswerLikeness.DIFFERENT


def _words_alike(wanted: str, said: str) -> AnswerLikeness:
    if wanted == said:
        return AnswerLikeness.SAME
    if wanted[:2] != said[:2] or not (wanted + said).isalpha():
        return AnswerLikeness.DIFFERENT
    if _SUFFIX.sub("", wanted) == _SUFFIX.sub("", said):
        return AnswerLikeness.SAME
    shorter, longer = sorted((wanted, said), key=len)
    misspelt = len(shorter) >= 5 and len(longer) <= 40 and SequenceMatcher(None, wanted, said).ratio() >= 0.82
    derived = len(shorter) >= 5 and longer.startswith(_SUFFIX.sub("", shorter)) and len(longer) - len(shorter) <= 4
    return AnswerLikeness.CLOSE if misspelt or derived else AnswerLikeness.DIFFERENT


def _quantities_alike(wanted: Quantity, said: Quantity) -> AnswerLikeness:
    measured = wanted.dimension and said.dimension
    if measured and wanted.dimension != said.dimension:
        return AnswerLikeness.DIFFERENT
    # A bare reference leaves its unit and scale to the question: "in billions", "in centimetres".
    if not wanted.dimension and wanted.scale == 1 and wanted.figure == said.figure:
        return AnswerLikeness.SAME
    in_base_units = measured or ("share" in (wanted.dimension, said.dimension) and wanted.figure != said.figure)
    sizes = [term.scale * (term.factor if in_base_units else 1) for term in (wanted, said)]
    first, second = wanted.figure * sizes[0], said.figure * sizes[1]
    if math.isclose(first, second, rel_tol=1e-15, abs_tol=1e-9):
        return AnswerLikeness.SAME
    rounded = abs(first - second) <= max(wanted.step * sizes[0], said.step * sizes[1]) / 2
    converted = measured and wanted.factor != said.factor
    if rounded and converted and math.isclose(first, second, rel_tol=0.01):
        return AnswerLikeness.SAME
    tolerance = 0.05 if rounded else 0.01 if wanted.dimension in _ESTIMATED else 0
    return AnswerLikeness.CLOSE if math.isclose(first, second, rel_tol=tolerance) else AnswerLikeness.DIFFERENT


def _dates_alike(wanted: Date, said: Date) -> AnswerLikeness:
    best = AnswerLikeness.DIFFERENT
    for reading in wanted.readings:
        for other in said.readings:
            parts = list(zip((wanted.year, *reading), (said.year, *other), strict=True))
            if all(a == b or None in (a, b) for a, b in parts):
                best = max(best, AnswerLikeness.SAME if all(a in (b, None) for a, b in parts) else AnswerLikeness.CLOSE)
    return best
