"""Evidence from what a report points at: stack frames, places, and functions by name."""

import math
import re
from itertools import chain

import numpy as np

from crosscause.locate.frames import StackFrame
from crosscause.locate.index import SourceIndex
from crosscause.locate.languages import is_test_support
from crosscause.locate.report import BugReport
from crosscause.locate.signal import Signal

_MAX_NAMESAKES = 30
_VERSION = re.compile(r"(?:/v\d+)?@v\d[^/]*|-\d+\.\d+\.\d+[^/]*(?=/)")
_FOREIGN = frozenset(
    {"site-packages", "dist-packages", "node_modules", "registry", "mod", "lib", "gems", "vendor", "rustc"}
)
REPORTS_FAILURE = re.compile(
    r"(?i)(?:set_|_)?(?:\w*_hook|(?:log|panic|fatal|abort|assert|crash|die|warn|error|critical)f?|do_?log|\w*assert\w*"
    r"|\w*panic\w*|(?:print|dump|log|get)_?(?:stack|back)_?trace\w*|sig\w*handler|throw\w*|raise\w*|check_?(?:argument|state|not_?null)"
    r"|(?:handle|log|report|trigger)_?(?:error|exception))"
)
"""Functions at the top of a trace that only announce a failure which their caller found."""


def frame_signals(index: SourceIndex, report: BugReport) -> dict[str, Signal]:
    stack, innermost, place, file_named = (Signal.empty(index) for _ in range(4))
    named_files: list[list[int]] = []
    for trace in report.traces:
        depth = 0
        for frame in trace:
            files = files_of(index, frame.path)
            if not depth and REPORTS_FAILURE.fullmatch(frame.function):
                continue
            if units := [unit for unit in _units_of(index, frame, files) if not is_test_support(index.path(unit))]:
                depth += 1
                named_files.append(files)
                reason = f"frame {depth} of the project's own in a stack trace"
                _offer(index, stack, units, depth**-0.5, reason, frame.line)
                if depth == 1:
                    _offer(index, innermost, units, 1, reason, frame.line)
    for frame in report.places:
        files = files_of(index, frame.path)
        named_files.append(files)
        _offer(index, place, _units_of(index, frame, files), 1, f"the report points at line {frame.line}", frame.line)
    for file, namesakes in {(file, len(files)) for files in named_files for file in files}:
        for unit in index.units_of(file):
            file_named.offer(unit, 1 / namesakes, "its file is named")
    unit_files = index.tables.unit_file
    innermost_file = Signal(np.isin(unit_files, unit_files[innermost.values > 0]).astype(float))
    return {
        "stack_frame": stack,
        "innermost_frame": innermost,
        "innermost_file": innermost_file,
        "place_named": place,
        "file_named": file_named,
    }


def name_signals(index: SourceIndex, report: BugReport) -> dict[str, Signal]:
    named, qualified = Signal.empty(index), Signal.empty(index)
    for name, repeats in report.names.items():
        units = index.definitions.get(name, [])
        for unit in units:
            # A name that many functions bear or use, such as `get`, says little about any of them.
            strength = (len(units) * max(1, len(index.users(name)) / 20)) ** -0.5
            reason = f"the report names {name.decode()}"
            named.offer(unit, strength * min(1, 0.6 + 0.2 * math.log2(repeats)), reason)
            owner = index.owner(unit) or index.path(unit).split("/")[-1].split(".")[0].encode()
            if (owner.lower(), name) in report.qualified:
                qualified.offer(unit, 1, reason)
    return {"named": named, "named_with_owner": qualified}


def unread_file_named(index: SourceIndex, report: BugReport) -> str | None:
    """A file of the project that the report points at, if it is not searched."""
    # Reports name a shell script to say how the program was started.
    places = (each for each in chain(report.places, *report.traces) if each.line or not each.path.endswith(".sh"))
    named, searched = (index.paths[file] for each in places for file in files_of(index, each.path)), index.sources()
    return next((path for path in named if path not in searched), None)


def _offer(index: SourceIndex, signal: Signal, units: list[int], strength: float, reason: str, line: int) -> None:
    for unit in units:
        signal.offer(unit, strength / len(units), reason, line if line in index.span(unit) else 0)


def files_of(index: SourceIndex, path: str) -> list[int]:
    """The files whose paths end most like this one."""
    parts = _VERSION.sub("", path.replace("\\", "/")).split("/")[::-1]
    likeness = {}
    for file in index.files_named.get(parts[0], []):
        ours = index.paths[file].split("/")[::-1]
        differences = (depth for depth, (a, b) in enumerate(zip(parts, ours, strict=False)) if a != b)
        likeness[file] = next(differences, min(len(parts), len(ours)) + 0.5)
    best = max(likeness.values(), default=0)
    foreign = best == 1 and not _FOREIGN.isdisjoint(parts)
    return [] if foreign else [file for file, value in likeness.items() if value == best]


def _units_of(index: SourceIndex, frame: StackFrame, files: list[int]) -> list[int]:
    """A report is often from another version than the source, so a function's name counts for more than its line."""
    namesakes = _namesakes(index, frame)
    if not frame.path:
        owned = [unit for unit in namesakes if _is_in(index, unit, frame.owner)]
        return owned if len(owned) <= _MAX_NAMESAKES else []
    if named := [unit for unit in namesakes if index.tables.unit_file[unit] in files]:
        on_line = [unit for unit in named if frame.line in index.span(unit)]
        return on_line or [unit for unit in named if _is_in(index, unit, frame.owner)] or named
    at_line = [unit for file in files if (unit := index.unit_at(file, frame.line)) is not None]
    # A function that the unit does not even mention is in another project's file of the same name.
    name = frame.function.encode()
    anonymous = not frame.function.isidentifier() or frame.path.endswith(".js")
    return [unit for unit in at_line if anonymous or unit in index.users(name)]


def _namesakes(index: SourceIndex, frame: StackFrame) -> list[int]:
    """The index files constructors and destructors alike under their class's name."""
    name = frame.owner if frame.function == "<init>" else frame.function
    units = index.definitions.get(name.removeprefix("~").encode(), [])
    return [unit for unit in units if ("~" in index.tables.names[unit]) == name.startswith("~")]


def _is_in(index: SourceIndex, unit: int, owner: str) -> bool:
    """Whether a function is in that class, namespace or module. A library's `Thread::run` is not our `Job::run`."""
    if its_class := index.owner(unit):
        return bool(its_class == owner.encode())
    if not owner or owner in re.split(r"[/.]", index.path(unit).replace("-", "_")):
        return True
    return bool(re.search(rb"\bnamespace\s+(?:\w+::)*%b\b" % re.escape(owner.encode()), index.content(unit)))
