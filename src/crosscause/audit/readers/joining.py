"""One run may lie in several files: its steps in one, its patch and its verdict in others. Here they become one run.

Two parts are joined if they name the same task, do not disagree on what they both state, and neither has a nearer
file of the other's format. So the folders of two agents stay apart.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path

from msgspec.structs import fields, replace

from crosscause.audit.readers.skips import Readings, Skipped
from crosscause.cases.trajectory import Screen, Trajectory

PART_FORMATS = ("swe-bench predictions", "swe-bench", "swe-bench summary", "terminal-bench summary", "webjudge")
"""Formats that add to runs read elsewhere, in the order in which they are joined. Tables come last."""
_TABLES = ("csv", "jsonl")
_NO_BENCHMARK = ("mini-swe-agent", "swe-agent", "atif")
_FIELDS = [each.name for each in fields(Trajectory)]
_MOST_CONTRADICTED = 0.05
"""A table that contradicts more of the verdicts than this holds other runs, and is no summary of these."""


@dataclass(eq=False)
class _JoinedRun:
    parts: list[Trajectory]
    """The first is the one that the others add to. Its steps are not kept, unless it is a part itself."""
    place: tuple[Path, int] | None = None
    """Where to read the first part again: a place, and which of its runs."""
    is_out: bool = False
    """It was whole, and has been passed on."""
    takes_tables: bool = True

    @property
    def passed(self) -> bool | None:
        return next((part.passed for part in self.parts if part.passed is not None), None)


@dataclass
class _RunJoiner:
    runs: dict[str, list[_JoinedRun]] = field(default_factory=lambda: defaultdict(list))
    """By task id."""
    folders: dict[str, set[Path]] = field(default_factory=lambda: defaultdict(set))
    """For each kind of file, every folder that has one somewhere below it."""

    def note(self, part: Trajectory) -> None:
        self.folders[_kind(part)].update(_folders_above(part.source))

    def add_parts(self, parts: Sequence[Trajectory]) -> Iterator[Skipped]:
        """Join parts of one format. Those whose agent's name fits go first, since nearness is the weaker sign."""
        rest = []
        for part in parts:
            named = [run for run in self._candidates(part) if _has_agent(run, part)]
            if len(named) == 1:
                named[0].parts.append(part)
            else:
                rest.append(part)
        for part in rest:
            yield from self._add(part, self._candidates(part))

    def add_table(self, rows: Sequence[Trajectory]) -> Iterator[Skipped]:
        verdicts = [(row, [run.passed for run in self._candidates(row)]) for row in rows if row.passed is not None]
        contradicted = [row for row, known in verdicts if known and None not in known and row.passed not in known]
        is_summary = len(contradicted) <= _MOST_CONTRADICTED * sum(bool(known) for _, known in verdicts)
        for row in rows:
            if is_summary and row in contradicted:
                yield _skipped(row, "its verdict differs from the one in the run's own files, which stands")
            else:
                yield from self._add(row, self._candidates(row) if is_summary else [], takes_tables=not verdicts)

    def _add(self, part: Trajectory, candidates: list[_JoinedRun], takes_tables: bool = True) -> Iterator[Skipped]:
        for narrower in (
            lambda run: _has_agent(run, part),
            lambda run: part.passed is not None and run.passed == part.passed,
            lambda run: part.patch and part.patch.strip() in ((other.patch or "").strip() for other in run.parts),
        ):
            candidates = list(filter(narrower, candidates)) or candidates
        if not candidates:
            self.runs[part.task_id].append(_JoinedRun([part], takes_tables=takes_tables))
        elif len(candidates) == 1 or all(run.passed is not None for run in candidates):
            candidates[0].parts.append(part)
        else:
            yield _skipped(
                part, f"it fits {len(candidates)} runs; name its agent and attempt, or audit each folder alone"
            )

    def _candidates(self, part: Trajectory) -> list[_JoinedRun]:
        return [run for run in self.runs.get(part.task_id, ()) if self._fits(part, run)]

    def _fits(self, part: Trajectory, run: _JoinedRun) -> bool:
        first = run.parts[0]
        if part.format in _TABLES:
            if not run.takes_tables or any(other.source == part.source for other in run.parts):
                return False
            if _differ(part.answer, first.answer) or _differ(part.goal, first.goal):
                return False
            if part.agent != "unknown" and first.agent != "unknown":
                return _has_agent(run, part) and _same_attempt_and_benchmark(part, first)
        elif any(other.format == part.format for other in run.parts):
            return False
        return _same_attempt_and_benchmark(part, first) and any(self._are_nearest(part, other) for other in run.parts)

    def _are_nearest(self, one: Trajectory, other: Trajectory) -> bool:
        def reach(part: Trajectory, kind: str) -> Path | None:
            return next((folder for folder in _folders_above(part.source) if folder in self.folders[kind]), None)

        shared = next((f for f in _folders_above(one.source) if f in _folders_above(other.source)), None)
        return shared == reach(one, _kind(other)) == reach(other, _kind(one))


def joined(places: Sequence[Path], read: Callable[[Path], Readings]) -> Readings:
    """Every run at the places, once, in any order.

    A run that awaits its verdict is read twice, so that few are in memory at once.
    """
    joiner = _RunJoiner()
    parts: dict[str, list[Trajectory]] = {name: [] for name in PART_FORMATS}
    tables: list[list[Trajectory]] = []
    positions = count()
    for place in places:
        rows: list[Trajectory] = []
        has_steps = False
        for number, reading in enumerate(read(place)):
            if isinstance(reading, Skipped):
                yield reading
                continue
            reading.position = next(positions)
            joiner.note(reading)
            if reading.format in parts:
                parts[reading.format].append(reading)
            elif reading.format in _TABLES and not reading.steps:
                rows.append(reading)
            else:
                has_steps, is_whole = True, reading.passed is not None
                outline = replace(reading, steps=[], start=Screen(), checker_output=None, label=None)
                joiner.runs[reading.task_id].append(_JoinedRun([outline], (place, number), is_out=is_whole))
                if is_whole:
                    yield reading
        if has_steps:  # Such a file holds runs of its own, even those of its rows that have no step.
            yield from rows
        elif rows:
            tables.append(rows)
    for name, found in parts.items():
        yield from joiner.add_parts(_without_copies(found) if name == "swe-bench predictions" else found)
    for rows in sorted(tables, key=lambda rows: any(row.passed is not None for row in rows)):
        yield from joiner.add_table(rows)
    yield from _completed([run for runs in joiner.runs.values() for run in runs if not run.is_out], read)


def _completed(runs: Sequence[_JoinedRun], read: Callable[[Path], Readings]) -> Iterator[Trajectory]:
    waiting: dict[Path, dict[int, _JoinedRun]] = defaultdict(dict)
    for run in runs:
        if run.place:
            waiting[run.place[0]][run.place[1]] = run
        else:
            yield _merged(*run.parts)
    for place, by_number in waiting.items():
        for number, reading in enumerate(read(place)):
            if number in by_number and isinstance(reading, Trajectory):
                outline, *others = by_number[number].parts
                yield _merged(replace(reading, position=outline.position), *others)


def _merged(run: Trajectory, *parts: Trajectory) -> Trajectory:
    """Each part fills in what the run still lacks."""
    for part in parts:
        lacking = {name for name in _FIELDS if getattr(run, name) in (None, [], "unknown")}
        if run.passed is not None:
            lacking.discard("checker_error")
        if part.patch is not None:  # The checker's copy counts, whatever the agent printed.
            lacking.add("patch")
        if _stated_benchmark(part) and not _stated_benchmark(run):
            lacking.add("benchmark")
        taken = {name: getattr(part, name) for name in lacking}
        run = replace(run, **taken | {"other_sources": [*run.other_sources, part.source]})
    return run


def _without_copies(predictions: Sequence[Trajectory]) -> list[Trajectory]:
    """A folder often has the same predictions as JSON and as JSON lines."""
    return list({(Path(p.source).parent, p.task_id, p.agent, p.patch): p for p in predictions}.values())


def _kind(part: Trajectory) -> str:
    return f"table, {'without' if part.passed is None else 'with'} verdicts" if part.format in _TABLES else part.format


@lru_cache(maxsize=4096)
def _folders_above(source: str) -> tuple[Path, ...]:
    return tuple(Path(os.path.abspath(source)).parents)  # noqa: PTH100 (a link stays where the user put it)


def _same_name(one: str, other: str) -> bool:
    """`gpt-4o` is `openai/gpt-4o` and `bot (gpt-4o)`, but not `gpt-4o-mini`."""
    first, second = (re.sub(r"[\W_]+", " ", f" {name} ".casefold()) for name in (one, other))
    return first.endswith(second) or second.endswith(first)


def _has_agent(run: _JoinedRun, part: Trajectory) -> bool:
    names = (name for other in run.parts for name in (other.agent, other.agent.partition(" (")[0]))
    return part.agent != "unknown" and any(_same_name(name, part.agent) for name in names)


def _stated_benchmark(part: Trajectory) -> str | None:
    """Without one, a reader names a run's benchmark after its format or its file."""
    from_file_name = part.format in _TABLES and part.benchmark == Path(part.source).name.partition(".")[0]
    return (
        None if from_file_name or part.benchmark in _NO_BENCHMARK else re.sub(r"[\W_]", "", part.benchmark.casefold())
    )


def _same_attempt_and_benchmark(one: Trajectory, other: Trajectory) -> bool:
    other_attempt = one.attempt and other.attempt and one.attempt != other.attempt
    return not other_attempt and not _differ(_stated_benchmark(one), _stated_benchmark(other))


def _differ(one: str | None, other: str | None) -> bool:
    """A summary may hold only part of a text."""
    return bool(one and other and one.strip() not in other and other.strip() not in one)


def _skipped(part: Trajectory, reason: str) -> Skipped:
    return Skipped(path=part.source, place=f"task {part.task_id}", reason=reason)
