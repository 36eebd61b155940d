"""Reading a set of files, folders and archives into one recording, and saying why when none is usable."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from crosscause.cases.recording import Recording
from crosscause.errors import InputError
from crosscause.ingest.formats.playwright.trace import read_trace
from crosscause.ingest.local_time import LocalTimes
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import FileReport
from crosscause.ingest.sources import Source
from crosscause.ingest.walk import Found, reporting_problems, walk
from crosscause.progress import Progress
from crosscause.redaction.redactor import Redactor

_MOST_LISTED = 10


def read_files(
    recording: Recording,
    paths: Iterable[Path | Source],
    options: ImportOptions,
    redactor: Redactor,
    progress: Progress,
    tests: Sequence[Recording] = (),
) -> list[FileReport]:
    """Read each file by its content. `tests` are the runs that share these files, and tell what time it was."""
    with ExitStack() as cleanup:
        everything = list(walk(paths, cleanup))
        _refuse_several_attempts(everything)
        side_files: set[str] = set()
        local_times = LocalTimes(recording, [recording, *tests])
        # Traces and HARs come first, since a file beside one may be a part of it, or a copy of a part.
        in_order = sorted(everything, key=lambda f: (not f.source.trace, not f.source.name.lower().endswith(".har")))
        for done, found in enumerate(in_order):
            if found.source.name in side_files:
                continue
            progress(f"Reading {found.source.file_name}", done, len(everything))
            reading = Reading(found.source, recording, found.report, options, progress, local_times, side_files)
            if found.source.cut_short:
                found.report.warn("The compressed file is damaged or cut short. Only its start was read.")
            with reporting_problems(found.report):
                if found.source.trace:
                    read_trace(found.source.trace, reading)
                elif not found.report.problem:
                    from crosscause.ingest.detect import read_file  # A trace alone needs no other reader.

                    read_file(reading)
            for password in reading.typed_passwords:
                redactor.add_typed(password)
    local_times.settle()
    recording.frontend_spans[:] = {(span.trace_id, span.span_id): span for span in recording.frontend_spans}.values()
    return [found.report for found in everything if found.source.name not in side_files or found.report.read]


def _refuse_several_attempts(everything: list[Found]) -> None:
    """Refuse several traces, which are usually tests and retries, unless the user named each one."""
    traces = [found for found in everything if found.source.trace]
    if len(traces) > 1 and not all(found.named for found in traces):
        raise InputError(
            f"Found {len(traces)} Playwright traces, but a case is one attempt of one test. "
            "Give one of these, or let `crosscause diagnose` go through them all:"
            + _listed([found.source.name for found in traces])
        )


def refuse_unusable(files: list[FileReport], paths: Sequence[Path | Source], redactor: Redactor) -> None:
    if any(file.usable for file in files):
        return
    reasons = [f"{file.path}: {redactor.text(' '.join(file.warnings))}" for file in files]
    if len(reasons) == 1:
        raise InputError(reasons[0])
    place = ", ".join(map(str, paths[:_MOST_LISTED]))
    raise InputError(f"{place}: no usable evidence.{_listed(reasons) or ' There are no files. Check the path.'}")


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    return "".join(f"\n  {line}" for line in [*lines[:_MOST_LISTED], *more])
