"""How well units, their paths and their lines match the words of one part of a browser failure's evidence."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import Term, terms_of

_MOST_TERMS = 150
_USUAL_SIZE = 80
_FAIR_MATCH = 0.3


class Topic:
    def __init__(self, index: SourceIndex, texts: Iterable[tuple[str, float]]) -> None:
        """`texts` each have a worth."""
        self._index, self._units, self.terms = index, np.zeros(len(index)), dict[Term, float]()
        for text, worth in sorted(texts, key=lambda each: -each[1]):
            for term in terms_of(text):
                is_known = term[0] in (index.identifier_ids if term[1] else index.stem_ids)
                if is_known and term not in self.terms and len(self.terms) < _MOST_TERMS:
                    holders = np.flatnonzero(counts := index.counts(*term))
                    self.terms[term] = worth * index.rarity(len(holders))
                    damping = 0.4 + 0.6 * index.tables.unit_size[holders] / _USUAL_SIZE  # as in BM25
                    self._units[holders] += self.terms[term] * counts[holders] / (counts[holders] + damping)

    def signals(self, name: str) -> dict[str, Signal]:
        paths = np.array(
            [self.worth_of(terms) / len(terms or [0]) ** 0.25 for terms in map(_path_terms, self._index.paths)]
        )
        return {f"{name}_words": _damped(self._units), f"{name}_in_path": _damped(paths[self._index.tables.unit_file])}

    def worth_of(self, terms: Iterable[Term]) -> float:
        return math.fsum(self.terms.get(term, 0) for term in terms)


@lru_cache(maxsize=2**15)
def _path_terms(path: str) -> list[Term]:
    return list(terms_of("/".join(path.rpartition(".")[0].split("/")[-2:])))


def _damped(scores: Scores) -> Signal:
    """Up to 1, which only a good match comes near."""
    return Signal(scores / (scores.max(initial=0) + _FAIR_MATCH))
