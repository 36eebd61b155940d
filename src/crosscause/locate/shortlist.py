"""Evidence that takes reading a unit or comparing it with its rivals, and so is for the best candidates only."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from crosscause.locate.code import CALL, DECISION, code_lines, strings_in
from crosscause.locate.index import Scores, SourceIndex
from crosscause.locate.report import BugReport
from crosscause.locate.signal import Signal, scaled
from crosscause.locate.text_match import TextMatch
from crosscause.locate.words import identifiers, stems_of

_MOST_CHARACTERS = 100_000
_MOST_SENTENCES = 80
_TINY_LINES = 4
_CONSTRUCTORS = (b"__init__", b"__construct", b"new", b"initialize", b"constructor")
_THROWN = re.compile(r"\b(?:throw new|raise) (\w+)")


def shortlist_signals(match: TextMatch, units: Sequence[int], signals: Mapping[str, Signal]) -> dict[str, Signal]:
    """`units` has the best candidate first."""
    index = match.index
    code = {unit: "\n".join(code_lines(index, unit).values())[:_MOST_CHARACTERS] for unit in units}
    values: dict[str, Scores] = defaultdict(lambda: np.zeros(len(index)))
    for rows in (_words(match, code), _shapes(index, code), _standings(index, match.report, code, signals)):
        for unit, row in zip(units, rows, strict=True):
            for name, value in row.items():
                values[name][unit] = value
    return {name: Signal(scaled(each)) for name, each in values.items()}


def _words(match: TextMatch, code: Mapping[int, str]) -> Iterator[dict[str, float]]:
    index, report = match.index, match.report
    sentences = [match.terms_in(each) for each in re.split(r"[.!?]\s|\n", report.text)[:_MOST_SENTENCES]]
    written, terms = set(identifiers(report.prose.lower())), {unit: match.terms_in(code[unit]) for unit in code}
    rivals = Counter(map(index.path, code))
    holders = Counter((index.path(unit), term) for unit in code for term in terms[unit])
    for unit, text in code.items():
        path, name, words = index.path(unit), index.method(unit), set(identifiers(text))
        folder, _, file = path.rpartition(".")[0].rpartition("/")
        in_name, in_folder = match.terms_in(f"{file} {index.tables.names[unit]}"), match.terms_in(folder)
        homes = {index.owner(unit).lower(), file.lower().encode()}
        own = (match.importance(term) * math.log((rivals[path] + 1) / holders[path, term]) for term in terms[unit])
        yield {
            "name_words": math.fsum(map(match.importance, in_name)),
            "folder_words": math.fsum(map(match.importance, in_folder)),
            "name_covered": sum(map(bool, map(match.rarity_of, said := stems_of(name)))) / (len(said) or 1),
            # "Datanode toString() fails" names DataNode.toString.
            "named_apart": name.lower() in written and name.lower() not in homes and not homes.isdisjoint(written),
            # Squared, since a unit with all of the title's words is far likelier than one with half of them.
            "title_covered": match.rarity_of_all(match.title_terms & (terms[unit] | in_name | in_folder)) ** 2,
            "sentence_covered": max(
                match.rarity_of_all(each & (terms[unit] | in_name)) / (3 + len(each)) ** 0.5 for each in sentences
            ),
            "phrases": match.shared_phrases("\n".join(index.lines(unit).values())[:_MOST_CHARACTERS]) ** 0.5,
            "uses_quoted_name": math.fsum(index.rarity(len(index.users(word))) ** 2 for word in words & report.quoted),
            # The words that the whole file has do not tell its functions apart.
            "words_of_its_own": math.fsum(own) / (30 + len(words)) ** 0.5,
        }


def _shapes(index: SourceIndex, code: Mapping[int, str]) -> Iterator[dict[str, float]]:
    for unit, text in code.items():
        name = index.method(unit)
        yield {
            "branches": math.log1p(min(20, len(DECISION.findall(text)))),
            "calls": math.log1p(len(set(CALL.findall(text)))),
            # It has the report's words by chance.
            "wordy": math.log1p(len(set(identifiers(text)))),
            "tiny": len(code_lines(index, unit)) <= _TINY_LINES,
            # Help texts and lists of options have the report's words, and no logic.
            "share_of_strings": sum(map(len, strings_in(text))) / (len(text) + 100),
            "constructor": bool(name) and name in (*_CONSTRUCTORS, index.owner(unit)),
            "namesakes": math.log1p(len(index.definitions.get(name, []))),
        }


def _standings(
    index: SourceIndex, report: BugReport, code: Mapping[int, str], signals: Mapping[str, Signal]
) -> Iterator[dict[str, float]]:
    seen_in_file, called = Counter[str](), defaultdict[str, list[float]](list)
    for unit in code:
        called[index.path(unit)].append(signals["callee"].values[unit])
    for unit, text in code.items():
        path, frame = index.path(unit), signals["stack_frame"].values[unit]
        seen_in_file[path] += 1
        throws = frame > 0 and any(thrown in report.text for thrown in _THROWN.findall(text))
        yield {
            "best_in_file": seen_in_file[path] ** -0.5,
            # The best matches often call a function of the faulty file, if not the faulty one.
            "file_called": max(called[path]),
            # A frame that throws the reported exception, or words its message, has only found the fault.
            "throws": frame * max(throws, signals["prints"].values[unit]),
        }
