"""The changes that are deployed to an app before a journey: the faults' own, among routine ones."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from typing import Literal

from crosscause.lab.running.source import Source, edited
from crosscause.lab.targets.faults import ChangeNote, FaultSpec
from crosscause.lab.targets.target import Target

ROUTINE_SHARE = 0.5

Routine = Literal["none", "some", "all"]
"""How many of the catalogue's routine changes a run gets: a rehearsal none, a case some, and the control all."""


@dataclass(frozen=True)
class Release:
    change: ChangeNote
    version: str
    files: dict[str, bytes]
    """Those that the change touched, as they now are."""
    diff: str


def changes_for(target: Target, faults: Sequence[FaultSpec], seed: int, routine: Routine) -> list[ChangeNote]:
    """In the order of their deploys. A fault's change takes the place of the routine one with its summary."""
    chance = random.Random(f"rollout {seed}")
    guilty = [
        fault.change.model_copy(update={"edits": fault.edits}) for fault in faults if fault.change and fault.edits
    ]
    share = {"none": 0, "some": ROUTINE_SHARE, "all": 1}[routine]
    taken = {change.summary for change in guilty}
    changes = [change for change in target.changes if chance.random() < share and change.summary not in taken]
    chance.shuffle(changes)
    for number, change in enumerate(guilty):
        # Several keep their order and stay apart, since one may need the other to have taken effect.
        place = (2 * number + chance.random()) / (2 * len(guilty) - 1)
        changes.insert(round(place * len(changes)), change)
    for canary in [change for change in changes if change.canary]:
        # A later deploy of its service would carry it to the other replica.
        last = max(place for place, change in enumerate(changes) if change.service == canary.service)
        changes.remove(canary)
        changes.insert(last, canary)
    return changes


def releases(source: Source, changes: Sequence[ChangeNote], seed: int) -> Iterator[Release]:
    chance = random.Random(f"versions {seed}")
    for change in changes:
        before, source, version = source, edited(source, change.edits), f"{chance.getrandbits(28):07x}"
        names = sorted({edit.file for edit in change.edits})
        diff = "".join(line for name in names for line in _diff(name, before[name], source[name]))
        yield Release(change, version, {name: _stamped(name, source[name], version) for name in names}, diff)


def _diff(name: str, before: bytes, after: bytes) -> Iterator[str]:
    old, new = (text.decode().splitlines(keepends=True) for text in (before, after))
    return unified_diff(old, new, f"a/{name}", f"b/{name}")


def _stamped(name: str, content: bytes, version: str) -> bytes:
    """No two cases then share a deployed file, so the guilty one does not stand out as the only unshared one."""
    return content + f"{'//' if name.endswith('.js') else '#'} Release {version}\n".encode()
