"""Walks outward from the best matches, since the code that shows a symptom is often not the code that causes it.

Edges come from names alone: a unit calls the functions whose names it holds. That needs no build, and a name that
many functions bear passes on little.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from crosscause.locate.code import CALL, code_lines, strings_in
from crosscause.locate.index import Mask, Scores, SourceIndex
from crosscause.locate.languages import is_template
from crosscause.locate.signal import Signal
from crosscause.locate.words import is_compound, stems_of

SEEDS = 20
_DEEPEST_CALL = 3
_AROUND = 2
_PER_CALL = 0.8
_LONG_FUNCTION = 150
_MAX_NAMESAKES = 12
_MAX_QUALIFIED_NAMESAKES = 40
_MEMBER = re.compile(r"\.([A-Za-z_]\w{3,})\b(?!\s*\()")
_QUALIFIED = re.compile(r"\b(?=(\w{3,})(?:\.|->|::)(\w{3,}))")
_FIELD = re.compile(r"(?:\.|->)([A-Za-z_]\w{2,})\b(?!\s*\()|\b([a-z]+[A-Z_]\w+)\b(?!\s*\()")

_PASSED = re.compile(r"""[(,:] ?['"]?(?:\w+\.)*(\w{4,})['"]?(?=[,)])""")

Edge = tuple[int, float]


def callee_signal(index: SourceIndex, scores: Scores, matched: Mask) -> Signal:
    """Starts only from `matched` units: in a small project, others are among the best by their length alone."""
    callee, pull = Signal.empty(index), np.exp((scores - scores.max()) / 2) * matched
    for seed in _best(pull):
        for unit, share in _callees(index, seed, "\n".join(code_lines(index, seed).values())):
            callee.offer(unit, pull[seed] * share, f"called by {index.title(seed)}")
    return callee


def reached_signal(index: SourceIndex, starts: Signal) -> Signal:
    """Functions and templates that the starts call or name, directly or through others.

    In a template or a long function, only the calls at the lines pointed at count.
    """
    reached, frontier = Signal.empty(index), starts
    for _ in range(_DEEPEST_CALL):
        step = Signal.empty(index)
        for caller in _best(frontier.values):
            lines = None
            if caller in frontier.lines and not (index.method(caller) and len(index.span(caller)) < _LONG_FUNCTION):
                lines = range(frontier.lines[caller].start - _AROUND, frontier.lines[caller].stop + 2 * _AROUND)
            text = "\n".join(line for at, line in code_lines(index, caller).items() if not lines or at in lines)
            for unit, share in chain(_callees(index, caller, text), _named(index, caller, text)):
                strength = _PER_CALL * frontier.values[caller] * share
                if strength > reached.values[unit]:
                    for signal in (reached, step):
                        signal.offer(unit, strength, f"used by {index.title(caller)}")
        frontier = step
    return reached


def _best(values: Scores) -> list[int]:
    return [int(unit) for unit in np.argsort(-values, kind="stable")[:SEEDS] if values[unit] > 0]


def _callees(index: SourceIndex, unit: int, text: str) -> Iterator[Edge]:
    files, path = index.tables.unit_file, index.path(unit)
    # Properties, Ruby's methods and the values in a template are called without brackets.
    bare = _MEMBER.findall(text) if path.endswith((".py", ".rb")) else []
    bare += map("".join, _FIELD.findall(text) if is_template(path) else ())
    for name, times in Counter([*CALL.findall(text), *bare]).items():
        namesakes = index.definitions.get(name.encode(), [])
        if unit in namesakes:  # once is its own signature
            namesakes = [other for other in namesakes if other != unit and times > 1]
        yield from _edges(index, name, [other for other in namesakes if files[other] == files[unit]] or namesakes)
    # However common a name is, `gitParser.parse` means the one in git-parser.js or in the class GitParser.
    for receiver, name in dict.fromkeys(_QUALIFIED.findall(text)):
        said, namesakes = set(stems_of(receiver.encode())), index.definitions.get(name.encode(), [])
        if said and len(namesakes) <= _MAX_QUALIFIED_NAMESAKES:
            targets = [each for each in namesakes if each != unit and any(said <= home for home in _homes(index, each))]
            yield from ((target, len(targets) ** -0.5) for target in targets)


def _named(index: SourceIndex, unit: int, text: str) -> Iterator[Edge]:
    """What a framework runs for the unit: its templates, and the functions that it passes on."""
    controller = re.sub(r"(?i)_?controller\..*", "", index.path(unit).rpartition("/")[2])
    for name in dict.fromkeys([*strings_in(text), f"{controller}/{index.method(unit).decode()}"]):
        files = index.templates_named.get(name.lower().lstrip("./"), [])
        yield from ((each, len(files) ** -0.25) for file in files for each in index.units_of(file))
    for name in dict.fromkeys(_PASSED.findall(text)):
        if is_compound(name.encode()):
            yield from _edges(index, name, [each for each in index.definitions.get(name.encode(), []) if each != unit])


def _edges(index: SourceIndex, name: str, targets: list[int]) -> Iterator[Edge]:
    if 0 < len(targets) <= _MAX_NAMESAKES:
        fame = max(1, len(index.users(name.encode())) / 10)  # What everything calls, such as a logger, is no lead.
        yield from ((target, (len(targets) * fame) ** -0.5) for target in targets)


def _homes(index: SourceIndex, unit: int) -> Iterator[set[bytes]]:
    for name in (index.owner(unit), index.path(unit).rpartition("/")[2].partition(".")[0].encode()):
        yield set(stems_of(name))
