"""Walks outward from the best matches, since the code that shows a symptom is often not the code that causes it.

Edges come from names alone: a unit calls the functions whose names it holds. That needs no build, and a name that
many functions bear passes on little.
"""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from crosscause.locate.code import CALL, code_lines
from crosscause.locate.index import Index, Scores
from crosscause.locate.languages import is_template
from crosscause.locate.signal import Signal

SEEDS = 20
EDGES = ("callee", "delegate", "second_callee", "shared_field")
_MAX_NAMESAKES = 12
_MAX_USERS = 40
_MEMBER = re.compile(r"\.([A-Za-z_]\w{3,})\b(?!\s*\()")
_FIELD = re.compile(r"(?:\.|->)([A-Za-z_]\w{2,})\b(?!\s*\()|\b([a-z]+[A-Z_]\w+)\b(?!\s*\()")

Edge = tuple[int, float]


def walk_signals(index: Index, scores: Scores) -> dict[str, Signal]:
    callee, delegate, field, onward = (Signal.empty(index) for _ in range(4))
    pull = np.exp((scores - scores.max()) / 2)
    came_from = {}
    for seed in _best(pull):
        name, callees = index.title(seed), list(_callees(index, seed))
        for unit, share in callees:
            if pull[seed] * share > callee.values[unit]:
                came_from[unit] = seed
            callee.offer(unit, pull[seed] * share, f"called by {name}")
            # A function that makes few calls hands its work on, and its faults with it.
            delegate.offer(unit, pull[seed] * share / max(1, sum(each for _, each in callees)), f"called by {name}")
        for shared, unit, share in _field_sharers(index, seed):
            field.offer(unit, pull[seed] * share, f"shares {shared} with {name}")
    for step in _best(callee.values):
        for unit, share in _callees(index, step):
            if unit != came_from[step]:
                reason = f"called by {index.title(step)}, which is {callee.reasons[step]}"
                onward.offer(unit, callee.values[step] * share, reason)
    return dict(zip(EDGES, (callee, delegate, onward, field), strict=True))


def _best(values: Scores) -> list[int]:
    return [int(unit) for unit in np.argsort(-values, kind="stable")[:SEEDS] if values[unit] > 0]


def _text(index: Index, unit: int) -> str:
    return "\n".join(code_lines(index, unit).values())


def _callees(index: Index, unit: int) -> Iterator[Edge]:
    files = index.tables.unit_file
    path, text = index.path(unit), _text(index, unit)
    # Properties, Ruby's methods and the values in a template are called without brackets.
    bare = _MEMBER.findall(text) if path.endswith((".py", ".rb")) or is_template(path) else []
    for name, times in Counter([*CALL.findall(text), *bare]).items():
        namesakes = index.definitions.get(name.encode(), [])
        if unit in namesakes:  # once is its own signature
            namesakes = [other for other in namesakes if other != unit and times > 1]
        targets = [other for other in namesakes if files[other] == files[unit]] or namesakes
        if len(targets) <= _MAX_NAMESAKES:
            # What everything calls, such as a logger, is no lead.
            fame = max(1, len(index.users(name.encode())) / 10)
            yield from ((target, (len(targets) * fame) ** -0.5) for target in targets)


def _field_sharers(index: Index, unit: int) -> Iterator[tuple[str, int, float]]:
    methods = index.tables.unit_method
    for name in dict.fromkeys(member or bare for member, bare in _FIELD.findall(_text(index, unit))):
        if len(index.users(name.encode())) <= _MAX_USERS and name.encode() not in index.definitions:
            users = [user for user in index.users(name.encode()).tolist() if methods[user] != methods[unit]]
            yield from ((name, user, len(users) ** -0.5) for user in users)
