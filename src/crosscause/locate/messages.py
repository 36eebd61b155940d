"""Evidence from lines of a report that the source printed, or that were copied from it."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from crosscause.locate.code import COMMENT, PLACEHOLDER, strings_in
from crosscause.locate.index import SourceIndex
from crosscause.locate.report import BugReport
from crosscause.locate.signal import Signal
from crosscause.locate.words import identifiers

_CODE = re.compile(r"[=(\[].*[)\];{:]|\w = \w")
_COMMON_WORD_UNITS = 500
_CANDIDATES_PER_LINE = 8
_FEWEST_CANDIDATES = 100
_MIN_CHARACTERS = 12
_FULL_CHARACTERS = 30
_ADDED_MESSAGES = 5

Places = dict[str, list[tuple[int, int]]]
"""The units and lines that hold each text."""


def printed_signals(index: SourceIndex, report: BugReport) -> dict[str, Signal]:
    messages, copies = _matches(index, report)
    return {"prints": _signal(index, messages, "prints"), "quoted": _signal(index, copies, "the report quotes")}


def with_logged_messages(index: SourceIndex, report: BugReport) -> BugReport:
    """Adds to the report's words the few most distinctive messages that this source wrote to the logs."""
    messages, _ = _matches(index, report)
    distinctive = sorted(messages, key=lambda message: -len(message) / len(messages[message]))[:_ADDED_MESSAGES]
    return replace(report, text="\n".join([report.text, *distinctive]))


def _matches(index: SourceIndex, report: BugReport) -> tuple[Places, Places]:
    text = "\n".join(report.lines)
    copied_lines = {_squeezed(re.sub(r"^[-+>E\s\d]*", "", line)) for line in report.lines}
    messages: Places = defaultdict(list)
    copies: Places = defaultdict(list)
    for unit in _candidates(index, report):
        for number, line in index.lines(unit).items():
            if len(line) > 1000 or COMMENT.match(line):
                continue
            if message := max((printed_part(string, text) for string in strings_in(line)), key=len, default=""):
                messages[message].append((unit, number))
            if len(code := _squeezed(line)) >= 20 and code in copied_lines and _CODE.search(line):
                copies[line.strip()].append((unit, number))
    return messages, copies


def _signal(index: SourceIndex, found: Places, verb: str) -> Signal:
    signal = Signal.empty(index)
    for text, places in found.items():
        strength = min(1, len(text) / _FULL_CHARACTERS) / len({unit for unit, _ in places}) ** 0.5
        for unit, line in places:
            signal.offer(unit, strength, f'{verb} "{text[:80]}"', line)
    return signal


def _candidates(index: SourceIndex, report: BugReport) -> list[int]:
    """For each line, the units that hold most of its rarer words. Only those are read."""
    units: dict[int, None] = {}
    for line in report.lines:
        votes: Counter[int] = Counter()
        for word in dict.fromkeys(identifiers(line)):
            if 0 < len(users := index.users(word)) <= _COMMON_WORD_UNITS and not word.isdigit():
                votes.update(
                    dict.fromkeys(users.tolist(), _COMMON_WORD_UNITS.bit_length() + 2 - len(users).bit_length())
                )
        units.update(
            (unit, None)
            for unit, _ in votes.most_common(max(_CANDIDATES_PER_LINE, _FEWEST_CANDIDATES // len(report.lines)))
        )
    return list(units)


def printed_part(string: str, text: str) -> str:
    """The fixed parts of a message's string, if the text has nearly all of them."""
    pieces = [piece.strip() for piece in PLACEHOLDER.split(string) if len(piece.strip()) > 2]
    found = [piece for piece in pieces if piece in text]
    is_message = any(" " in piece or piece.startswith("/") for piece in found)
    is_whole = sum(map(len, found)) >= max(_MIN_CHARACTERS, 0.8 * sum(map(len, pieces)))
    return " … ".join(found) if is_message and is_whole else ""


def _squeezed(line: str) -> str:
    return "".join(line.split())
