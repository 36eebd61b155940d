"""Evidence that takes reading a unit or comparing it with its rivals, and so is for the best candidates only."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from crosscause.locate.code import DECISION, code_lines, strings_in
from crosscause.locate.index import Scores
from crosscause.locate.report import BugReport
from crosscause.locate.signal import Signal, scaled
from crosscause.locate.text_match import TextMatch
from crosscause.locate.words import identifiers, stems_of

_MOST_CHARACTERS = 100_000
_TINY_LINES = 4
_RARE_NAME = 8
"""The rarity of a name that no title holds by chance."""
_CONSTRUCTORS = (b"__init__", b"__construct", b"new", b"initialize", b"constructor")
_THROWN = re.compile(r"\b(?:throw new|raise) (\w+)")


def shortlist_signals(
    report: BugReport, match: TextMatch, units: Sequence[int], frames: Signal, callees: Signal
) -> dict[str, Signal]:
    """`units` has the best candidate first."""
    index, phrases, title = match.index, set(pairwise(_stems(report.text))), b" %b " % b" ".join(_stems(report.title))
    values: dict[str, Scores] = defaultdict(lambda: np.zeros(len(index)))
    seen_in_file, called = Counter[str](), defaultdict[str, list[float]](list)
    for unit in units:
        called[index.path(unit)].append(callees.values[unit])
    for unit in units:
        code, path, name = code_lines(index, unit), index.path(unit), index.method(unit)
        text, commented = ("\n".join(lines.values())[:_MOST_CHARACTERS] for lines in (code, index.lines(unit)))
        titled = match.title_terms & match.terms_in(f"{path} {index.tables.names[unit]} {text}")
        shared = phrases.intersection(pairwise(_stems(commented)))
        homes = (stems_of(index.owner(unit)), stems_of(path.rpartition("/")[2].partition(".")[0].encode()))
        titled_homes = (sum(map(match.rarity_of, home)) for home in homes if b" %b " % b" ".join(home) in title)
        used = match.title_terms & match.terms_in(commented)
        seen_in_file[path] += 1
        found = {
            # Squared, since a unit with all of the title's words is far likelier than one with half of them.
            "title_covered": math.fsum(map(match.rarity.__getitem__, titled)) ** 2,
            "title_names_file": min(_RARE_NAME, max(titled_homes, default=0)),
            # The title names what goes wrong, and most units that spell that name only use it.
            "uses_title_name": math.fsum(match.rarity[term] for term in used if term[1]),
            "phrases": math.fsum(min(map(match.rarity_of, pair)) for pair in shared) ** 0.5,
            "best_in_file": seen_in_file[path] ** -0.5,
            # The best matches often call a function of the faulty file, if not the faulty one.
            "file_called": max(called[path]),
            # A frame that throws the reported exception has only found the fault.
            "throws": frames.values[unit] > 0 and any(thrown in report.text for thrown in _THROWN.findall(text)),
            "branches": math.log1p(min(20, len(DECISION.findall(text)))),
            "tiny": len(code) <= _TINY_LINES,
            # Help texts and lists of options have the report's words, and no logic.
            "share_of_strings": sum(map(len, strings_in(text))) / (len(text) + 100),
            "constructor": bool(name) and name in (*_CONSTRUCTORS, index.owner(unit)),
            "namesakes": math.log1p(len(index.definitions.get(name, []))),
        }
        for key, value in found.items():
            values[key][unit] = value
    return {name: Signal(scaled(each)) for name, each in values.items()}


def _stems(text: str) -> Iterator[bytes]:
    """In order, so that `max retries` matches `maxRetries`."""
    return (stem for word in identifiers(text) for stem in stems_of(word))
