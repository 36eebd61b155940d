"""Turns the paths that a user gave into things to read: single files, and the sets of files that make a trace."""

import errno
import io
import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from crosscause.cases.case import MANIFEST
from crosscause.errors import InputError
from crosscause.ingest.archives import DAMAGE, OverLimit, Unpacker, archive_kind
from crosscause.ingest.limits import MAX_ARCHIVE_DEPTH, MAX_FILES
from crosscause.ingest.report import FileReport, Unusable
from crosscause.ingest.sources import Source, member_within

_NEVER_EVIDENCE = {"__MACOSX", "node_modules", "__pycache__"}
_TRACE_FOLDERS = {"resources", "screencast", "attachments", "src", "screenshots", "aria"}


@dataclass
class Found:
    source: Source
    report: FileReport
    archive: Source | None = None
    """The zip that is this trace."""
    named: bool = False
    """Whether the user named this very file, rather than a folder or archive that holds it."""


@contextmanager
def reporting_problems(report: FileReport) -> Iterator[None]:
    """Catch what a bad file raises and put it in `report`, so that the import goes on. A full disk is raised."""
    try:
        yield
    except Unusable as problem:
        report.problem = f"{str(problem)[:1].upper()}{str(problem)[1:].rstrip('.')}."
    except DAMAGE:
        report.problem = "The archive is damaged or cut short. Download or copy it again."
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        report.problem = f"Cannot be read ({error.strerror or error}). Check the file and its permissions."


def walk(paths: Iterable[Path | Source], cleanup: ExitStack) -> Iterator[Found]:
    """Everything under `paths`, in a fixed order and once each. It stays readable until `cleanup` closes."""
    seen: set[Path] = set()
    for path in paths:
        if isinstance(path, Source):
            yield from _named(path.name, _outermost(path, cleanup))
        elif _is_case(path):
            raise InputError(f"{path}: is a case already. Give the files that were recorded.")
        elif path.is_dir():
            files = {name: file for name, file in _files_under(path) if file.resolve() not in seen}
            seen.update(file.resolve() for file in files.values())
            sources = {name: Source.on_disk(file) for name, file in files.items()}
            yield from _named(str(path), _in_folder(str(path), sources, cleanup))
        elif not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
        elif not path.is_file():
            raise InputError(f"{path}: is not a regular file. Save its content to a file, and import that.")
        elif path.resolve() not in seen:
            seen.add(path.resolve())
            yield from walk([Source.on_disk(path)], cleanup)


def _named(name: str, everything: Iterable[Found]) -> Iterator[Found]:
    return (replace(found, named=found.source.name == name) for found in everything)


def _is_case(path: Path) -> bool:
    return all(os.path.lexists(path / name) for name in (MANIFEST, "evidence"))


def _hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in _NEVER_EVIDENCE


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be listed ({error.strerror}). Check its permissions.")


def _files_under(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each file with its relative name. Links to files are followed, as Kubernetes needs, but not those to folders."""
    count = 0
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not _hidden(name) and not _is_case(Path(parent, name))]
        count += len(names)
        if count > MAX_FILES:
            raise InputError(f"{folder}: holds more than the limit of {MAX_FILES:,} files. Give a smaller folder.")
        paths = (Path(parent, name) for name in names if not _hidden(name))
        yield from ((path.relative_to(folder).as_posix(), path) for path in paths if path.is_file())


def _in_folder(
    name: str, files: Mapping[str, Source], cleanup: ExitStack, unpacker: Unpacker | None = None, depth: int = 0
) -> Iterator[Found]:
    """The content of a folder or an archive. A trace may have been unpacked anywhere in it."""
    by_folder: dict[str, dict[str, Source]] = {}
    for inner, source in files.items():
        by_folder.setdefault(posixpath.dirname(inner), {})[posixpath.basename(inner)] = source
    traces = {folder for folder, own in by_folder.items() if _holds_trace(own)}
    for folder in sorted(traces):
        place, inside = posixpath.join(name, folder).rstrip("/"), partial(member_within, files, folder)
        yield Found(Source(place, 0, io.BytesIO, inside, trace=by_folder[folder]), FileReport(place))
    for inner, source in sorted(files.items()):
        if not any(map(_hidden, inner.split("/"))) and not _part_of_trace(inner, traces):
            yield from _opened(source, unpacker, depth) if unpacker else _outermost(source, cleanup)


def _holds_trace(files: Mapping[str, Source]) -> bool:
    with reporting_problems(FileReport("")):
        return any(name.endswith(".trace") and b'"type"' in source.head for name, source in files.items())
    return False


def _part_of_trace(name: str, traces: set[str]) -> bool:
    parts = name.split("/")
    if "/".join(parts[:-1]) in traces and name.endswith((".trace", ".network", ".stacks")):
        return True
    inside = ("/".join(parts[:index]) for index, part in enumerate(parts[:-1]) if part in _TRACE_FOLDERS)
    return any(folder in traces for folder in inside)


def _outermost(source: Source, cleanup: ExitStack) -> list[Found]:
    try:
        return _opened(source, Unpacker(source, cleanup), 0)
    except OverLimit as refusal:
        return [Found(source, FileReport(source.name, "archive", problem=str(refusal)))]


def _opened(source: Source, unpacker: Unpacker, depth: int) -> list[Found]:
    report = FileReport(source.name)
    with reporting_problems(report):
        if not (kind := archive_kind(source)):
            return [Found(source, report)]
        report.format = kind
        if depth >= MAX_ARCHIVE_DEPTH:
            raise Unusable(f"Archives are nested more than {MAX_ARCHIVE_DEPTH} deep. Unpack the outer ones.")
        if kind in ("zip", "tar"):
            members = unpacker.members(source, kind)
            if found := list(_in_folder(source.name, members, unpacker.cleanup, unpacker, depth + 1)):
                return [replace(one, archive=source) if one.source.name == source.name else one for one in found]
            raise Unusable("The archive holds no files.")
        found = _opened(content := unpacker.decompressed(source, kind), unpacker, depth + 1)
        found[0].source.cut_short |= content.cut_short
        return found
    return [Found(source, report)]
