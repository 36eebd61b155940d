"""Evidence that takes reading a unit's code, and so is gathered for the best candidates only."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from crosscause.locate.code import DECISION, code_lines, strings_in
from crosscause.locate.index import Index, Scores
from crosscause.locate.report import BugReport
from crosscause.locate.signal import Signal, scaled
from crosscause.locate.text_match import TextMatch
from crosscause.locate.words import identifiers, stems_of

_PASSAGE_LINES = 5
_MOST_LINES = 2000
_CONSTRUCTORS = (b"__init__", b"__construct", b"new", b"initialize", b"constructor")


def shortlist_signals(index: Index, report: BugReport, match: TextMatch, units: Iterable[int]) -> dict[str, Signal]:
    values: dict[str, Scores] = defaultdict(lambda: np.zeros(len(index)))
    tables, phrases = index.tables, set(_phrases(report.text))
    for unit in units:
        code = list(code_lines(index, unit).values())[:_MOST_LINES]
        text, lines = "\n".join(code), [match.terms_in(line) for line in code]
        present = match.terms_in(f"{index.path(unit)} {tables.names[unit]}").union(*lines)
        passages = (line.union(*lines[at : at + _PASSAGE_LINES]) for at, line in enumerate(lines))
        shared = phrases.intersection(_phrases("\n".join(index.lines(unit).values())[:20_000]))
        name, owner = (tables.identifiers[column[unit]] for column in (tables.unit_method, tables.unit_owner))
        decisions = len(DECISION.findall(text))
        found = {
            # Squared, since a unit with all of the title's words is far likelier than one with half of them.
            "title_covered": math.fsum(match.rarity[term] for term in match.title_terms & present) ** 2,
            "best_passage": max((math.fsum(map(match.importance, terms)) for terms in passages), default=0),
            "phrases": math.fsum(min(match.rarity.get((stem, False), 0) for stem in pair) for pair in shared) ** 0.5,
            "branches": math.log1p(min(20, decisions)),
            "branches_per_line": decisions / (len(code) + 10),
            # Help texts and lists of options have the report's words, and no logic.
            "share_of_strings": sum(map(len, strings_in(text))) / (len(text) + 100),
            "constructor": bool(name) and name in (*_CONSTRUCTORS, owner),
        }
        for key, value in found.items():
            values[key][unit] = value
    return {name: Signal(scaled(each)) for name, each in values.items()}


def _phrases(text: str) -> Iterator[tuple[bytes, bytes]]:
    """Neighbouring words, so that `max retries` matches `maxRetries`."""
    return pairwise(stem for word in identifiers(text) for stem in stems_of(word))
