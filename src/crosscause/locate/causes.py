"""Leads from the place where a symptom shows to the places that may have caused it."""

import re
from collections.abc import Iterable, Iterator

from crosscause.locate.code import CALL, DECISION, RAISE, code_lines
from crosscause.locate.index import SourceIndex
from crosscause.locate.signal import Signal

_MAX_USERS = 60
_MOST_SITES = 8
_GUARD_WITHIN = 4
_CONSTANT = re.compile(r"""\b([A-Z]\w{3,}|err[A-Z]\w+)\b[^="'`(]*(?:=[^=]|\(["'])""")
_VARIANT = re.compile(r"\s*([A-Z]\w+)\s*[,({]")
_VALUE = re.compile(r"(?:\.|->|@)([A-Za-z_]\w{2,})\b(?!\s*\()|\bget_?(\w{3,})\(\)|(?<![.\w])([a-z]\w{2,})\b(?!\s*\()")
_CHANGES = r"add\w*|put\w*|set|remove\w*|clear|append|push\w*|pop\w*|insert|update|store|take|close|delete"

Site = tuple[float, int, int]
"""Where a failure showed: how sure that is, the unit and the line."""


def failure_sites(signals: Iterable[Signal]) -> list[Site]:
    pointed = [(each.values[unit], unit, at[0]) for each in signals for unit, at in each.lines.items()]
    return sorted(pointed, reverse=True)[:_MOST_SITES]


def raised_signal(index: SourceIndex, prints: Signal) -> Signal:
    """Units that return or throw the error constant whose message the report has."""
    signal = Signal.empty(index)
    for unit, lines in prints.lines.items():
        name = _constant_at(index, unit, lines[0])
        users = [user for user in index.users(name.encode()).tolist() if user != unit] if name else []
        if len(users) > _MAX_USERS:
            continue
        uses = {user: at for user in users if index.tables.names[user] and (at := _raised_at(index, user, name))}
        for user, at in uses.items():
            reason = f"raises {name}, whose message the report has"
            signal.offer(user, min(1, 2 * prints.values[unit]) / len(uses) ** 0.5, reason, at)
    return signal


def _constant_at(index: SourceIndex, unit: int, line: int) -> str:
    """The name that a message is declared under, outside any function."""
    lines = index.file_lines(int(index.tables.unit_file[unit]))
    above, here, below = (lines[at][:500] if 0 <= at < len(lines) else "" for at in range(line - 2, line + 1))
    if here.lstrip().startswith("#["):  # Rust puts the message above the variant.
        found = _VARIANT.match(below)
    else:
        found = None if index.tables.names[unit] else _CONSTANT.search(here) or _CONSTANT.search(f"{above} ")
    return found[1] if found else ""


def _raised_at(index: SourceIndex, unit: int, name: str) -> int:
    """The first line that uses the constant and does not merely compare with it, or 0."""
    use, comparison = re.compile(rf"\b{name}\b"), re.compile(rf"(?:[=!]=|\bcase\b|\.Is\().*\b{name}\b|\b{name}\b.*=>")
    uses = [
        (at, line) for at, line in code_lines(index, unit).items() if use.search(line) and not comparison.search(line)
    ]
    return min(uses, key=lambda use: not RAISE.search(use[1]))[0] if uses else 0


def written_signal(index: SourceIndex, sites: Iterable[Site]) -> Signal:
    """Units that write a field which the failing line, or the check that guards it, reads."""
    signal = Signal.empty(index)
    for strength, unit, line in sites:
        for field, is_bare in dict(_fields_read(index, unit, line)).items():
            writes = dict(_writes(index, field, unit, is_bare))
            for writer, at in writes.items():
                reason = f"writes {field}, which {index.title(unit)} reads where it fails"
                signal.offer(writer, strength / len(writes) ** 0.5, reason, at)
    return signal


def called_signal(index: SourceIndex, sites: Iterable[Site]) -> Signal:
    """Functions whose results the failing line, or the lines just before it, work with."""
    signal = Signal.empty(index)
    for strength, unit, line in sites:
        code = code_lines(index, unit)
        for name in CALL.findall(" ".join(code.get(at, "") for at in range(line - _GUARD_WITHIN, line + 1))):
            targets = [target for target in index.definitions.get(name.encode(), []) if target != unit]
            for target in targets[:_MAX_USERS]:
                signal.offer(target, strength / len(targets) ** 0.5, f"called where {index.title(unit)} fails")
    return signal


def _fields_read(index: SourceIndex, unit: int, line: int) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it stands bare, as a field of the same class does in Java and C++."""
    code = code_lines(index, unit)
    guards = [code[at] for at in range(line - _GUARD_WITHIN, line) if DECISION.search(code.get(at, ""))]
    text = re.sub(r'"[^"]*"', "", " ".join([*guards[-1:], code.get(line, "")]))
    for member, got, bare in _VALUE.findall(text):
        yield member or bare or got[0].lower() + got[1:], bool(bare)


def _writes(index: SourceIndex, field: str, reader: int, is_bare: bool) -> Iterator[tuple[int, int]]:
    files, users = index.tables.unit_file, index.users(field.encode())
    if is_bare or len(users) > _MAX_USERS:
        users = users[files[users] == files[reader]]
    start = r"(?:^\s*|this(?:\.|->))" if is_bare else r"(?:\.|->|@)"
    write = re.compile(rf"{start}{field}(?:\[[^\]]*\])?\s*(?:[-+|&]?=(?!=)|\+\+|--|\.(?:{_CHANGES})\()")
    for unit in users[:_MAX_USERS].tolist():
        # In these languages a bare name is a local variable.
        if unit != reader and not (is_bare and index.path(unit).endswith((".py", ".go", ".rs", ".js", ".ts", ".rb"))):
            lines = index.lines(unit).items()
            if at := next((at for at, line in lines if field in line and write.search(line[:500])), 0):
                yield unit, at
