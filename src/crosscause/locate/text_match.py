"""Evidence from words: how well a unit, its name and its file match what the report says."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.report import BugReport
from crosscause.locate.signal import Signal, scaled
from crosscause.locate.words import identifiers, is_compound, rarity, stems_of

MAX_TERMS = 1000
_SATURATION, _LENGTH_PENALTY = 1.2, 0.75

Term = tuple[bytes, bool]
"""A word, and whether it is a whole identifier rather than a stem."""


def terms_of(text: str) -> Counter[Term]:
    words = identifiers(text)
    terms = Counter((stem, False) for word in words for stem in stems_of(word))
    terms.update((word, True) for word in words if is_compound(word))
    return terms


class TextMatch:
    def __init__(self, index: SourceIndex, report: BugReport) -> None:
        self.index, self.report = index, report
        self.rarity: dict[Term, float] = {}
        self._queries = {name: terms_of(getattr(report, name)) for name in ("title", "prose", "text")}
        self._unit_scores = {name: np.zeros(len(index)) for name in self._queries}
        self._file_scores = {name: np.zeros(len(index.paths)) for name in self._queries}
        words = reversed(dict.fromkeys(word.decode(errors="replace") for word in identifiers(report.text)))
        self._spellings = {tuple(terms_of(word)): word for word in words}
        self.title_terms = set(self._queries["title"])
        self._phrases = _phrases_of(report.text)
        self._search()
        self._terms_of_word = cache(self._find_terms)
        self._importance = {
            term: worth * sum(term in query for query in self._queries.values()) for term, worth in self.rarity.items()
        }

    def importance(self, term: Term) -> float:
        """How much it says about a line of code that it holds this term."""
        return self._importance.get(term, 0)

    def rarity_of(self, stem: bytes) -> float:
        """0 for a stem that is not in both the report and the source."""
        return self.rarity.get((stem, False), 0)

    def rarity_of_all(self, terms: Iterable[Term]) -> float:
        return math.fsum(map(self.rarity.__getitem__, terms))

    def shared_phrases(self, code: str) -> float:
        """How rare the pairs of words are that both the report and this code have."""
        return math.fsum(min(map(self.rarity_of, pair)) for pair in self._phrases & _phrases_of(code))

    def terms_in(self, code: str) -> set[Term]:
        """The report's terms that this code has."""
        return set().union(*map(self._terms_of_word, set(identifiers(code))))

    def _find_terms(self, word: bytes) -> set[Term]:
        return self.rarity.keys() & {(word, True), *((stem, False) for stem in stems_of(word))}

    def shared_words(self, code: str, most: int = 4) -> list[str]:
        """The report's most telling words that are also in this code, spelt as in the report."""
        present, weights = terms_of(code), {}
        for terms, word in self._spellings.items():
            if terms and all(term in present for term in terms):
                weights[word] = max(map(self.importance, terms))
        return sorted(weights, key=lambda word: -weights[word])[:most]

    def signals(self) -> dict[str, Signal]:
        tables, title = self.index.tables, self._queries["title"]
        values = {
            "prose_words": self._unit_scores["prose"],
            "text_words": self._unit_scores["text"],
            "title_in_file": self._file_scores["title"][tables.unit_file],
            "prose_in_file": self._file_scores["prose"][tables.unit_file],
            "title_in_method": self._name_scores(title)[tables.unit_method],
            "title_in_path": self._path_scores(title)[tables.unit_file],
        }
        return {name: Signal(scaled(scores)) for name, scores in values.items()}

    def _search(self) -> None:
        """BM25 over units and over files, with repeats in the report damped: a pasted log repeats itself."""
        index, tables = self.index, self.index.tables
        unit_damping = _damping(tables.unit_size.astype(float))
        file_damping = _damping(np.bincount(tables.unit_file, tables.unit_size, len(index.paths)).astype(float))
        terms = dict.fromkeys(term for query in self._queries.values() for term in query)
        known = [(word, whole) for word, whole in terms if word in (index.identifier_ids if whole else index.stem_ids)]
        for term in known[:MAX_TERMS]:
            counts = index.counts(*term)
            in_files = np.bincount(tables.unit_file, counts, len(index.paths))
            self.rarity[term] = rarity(int(np.count_nonzero(counts)), len(index))
            by_unit = self.rarity[term] * counts / (counts + unit_damping)
            by_file = rarity(int(np.count_nonzero(in_files)), len(in_files)) * in_files / (in_files + file_damping)
            for name, query in self._queries.items():
                if term in query:
                    self._unit_scores[name] += (1 + math.log(query[term])) * by_unit
                    self._file_scores[name] += (1 + math.log(query[term])) * by_file

    def _weight(self, stem: bytes, query: Counter[Term]) -> float:
        repeats = query[stem, False]
        return self.rarity_of(stem) * (1 + math.log(repeats) / 2) if repeats else 0

    def _name_scores(self, query: Counter[Term]) -> Scores:
        """For each identifier, the weight of its words that the query has, less so if it has other words too."""
        tables = self.index.tables
        weights = np.zeros(len(tables.stems))
        for stem, whole in query:
            if not whole and stem in self.index.stem_ids:
                weights[self.index.stem_ids[stem]] = self._weight(stem, query)
        matched = np.bincount(tables.piece_identifier, weights[tables.piece_stem], len(tables.identifiers))
        lengths = np.bincount(tables.piece_identifier, minlength=len(tables.identifiers))
        return np.asarray(matched / np.sqrt(np.maximum(lengths, 1)))

    @cached_property
    def _path_stems(self) -> list[set[bytes]]:
        return [
            {stem for word in identifiers("/".join(path.rpartition(".")[0].split("/")[-3:])) for stem in stems_of(word)}
            for path in self.index.paths
        ]

    def _path_scores(self, query: Counter[Term]) -> Scores:
        paths = self._path_stems
        spread = Counter(stem for stems in paths for stem in stems)
        weights = {
            stem: rarity(files, len(paths)) * (1 + math.log(query[stem, False]) / 2)
            for stem, files in spread.items()
            if query[stem, False]
        }
        return np.array([math.fsum(weights.get(stem, 0) for stem in stems) for stems in paths])


def _phrases_of(text: str) -> set[tuple[bytes, bytes]]:
    """Of stems, so that `max retries` matches `maxRetries`."""
    return set(pairwise(stem for word in identifiers(text) for stem in stems_of(word)))


def _damping(sizes: Scores) -> Scores:
    return np.asarray(_SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * sizes / max(sizes.mean(), 1)))
