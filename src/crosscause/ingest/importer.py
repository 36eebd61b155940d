"""Reading a team's files into a recording, and freezing that as a case."""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import ValidationError

from crosscause.cases.case import Case, Manifest, new_case, new_case_id
from crosscause.cases.evidence import Evidence
from crosscause.cases.recording import Recording
from crosscause.errors import InputError
from crosscause.ingest.components import with_seen_services
from crosscause.ingest.detect import read_file
from crosscause.ingest.formats.playwright.trace import read_trace
from crosscause.ingest.local_time import LocalTimes
from crosscause.ingest.options import DEFAULT_OPTIONS, ImportOptions
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import COUNTED, FileReport, ImportReport
from crosscause.ingest.snapshot import copy_source
from crosscause.ingest.walk import Found, reporting_problems, walk
from crosscause.plurals import several
from crosscause.progress import Progress, silent
from crosscause.redaction.redactor import Redactor

_MOST_LISTED = 10
_MOST_NOTES = 30


def read_into(
    recording: Recording,
    paths: Iterable[Path],
    options: ImportOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
    redactor: Redactor | None = None,
) -> ImportReport:
    """Read files, folders and archives by their content, then redact all that the recording holds."""
    redactor = redactor or Redactor(options.secret_names, options.public_cookies)
    with _without_cycle_collection():
        files = _read(recording, paths, options, redactor, progress)
        redactor.redact(recording, progress=progress)
    return _report(files, recording, redactor)


def import_case(
    paths: Sequence[Path],
    out: Path,
    healthy: Sequence[Path] = (),
    source: Path | None = None,
    options: ImportOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
) -> tuple[Case, ImportReport]:
    """Make a case in `out`. `healthy` are the files of a passing run, and `source` is the app's code."""
    if source and not source.is_dir():
        raise InputError(f"{source}: not a folder. Give --source the folder that holds the app's code.")
    manifest, redactor = _new_manifest(options), Redactor(options.secret_names, options.public_cookies)
    with new_case(out, manifest) as draft, Recording() as failing, Recording() as passing, _without_cycle_collection():
        files = _usable(_read(failing, paths, options, redactor, progress), paths, redactor)
        for file in _usable(_read(passing, healthy, options, redactor, progress), healthy, redactor) if healthy else ():
            file.healthy = True
            files.append(file)
        redactor.redact(failing, passing, progress=progress)
        report = _report(files, failing, redactor)
        progress("Writing the case", 0, None)
        evidence = failing.freeze(draft / "evidence")
        if healthy and (journey := passing.freeze(draft / "healthy").journey) and journey.status == "failed":
            report.warnings.append("The run given as healthy failed too, so the comparison may hide the cause.")
        if source:
            report.counts["source_files"], left_out = copy_source(source, draft / "source", redactor)
            if left_out:
                report.warnings.append(f"Left out of the source: {several(left_out, 'binary, large or key file')}.")
        _describe(manifest, evidence, report, redactor)
    return Case.open(out), report


def _new_manifest(options: ImportOptions) -> Manifest:
    try:
        return Manifest(
            id=options.case_id or new_case_id(), alert=(options.alert or "").strip(), components=[*options.components]
        )
    except ValidationError:
        raise InputError(f"{options.case_id!r} cannot be a case's id. Use letters, digits, `.`, `-` and `_`.") from None


def _read(
    recording: Recording, paths: Iterable[Path], options: ImportOptions, redactor: Redactor, progress: Progress
) -> list[FileReport]:
    with ExitStack() as cleanup:
        everything = list(walk(paths, cleanup))
        _refuse_several_attempts(everything)
        side_files: set[str] = set()
        local_times = LocalTimes(recording, [recording])
        for done, found in enumerate(sorted(everything, key=_reading_order)):
            if found.source.name in side_files:
                continue
            progress(f"Reading {found.source.file_name}", done, len(everything))
            reading = Reading(
                found.source, recording, found.report, options, progress, side_files=side_files, local_times=local_times
            )
            with reporting_problems(found.report):
                if found.trace:
                    found.report.format = "playwright"
                    read_trace(found.trace, reading)
                elif not found.report.problem:
                    read_file(reading)
            for password in reading.typed_passwords:
                redactor.add_typed(password)
    local_times.settle()
    recording.frontend_spans[:] = {(span.trace_id, span.span_id): span for span in recording.frontend_spans}.values()
    return [found.report for found in everything if found.source.name not in side_files or found.report.read]


def _reading_order(found: Found) -> tuple[bool, bool]:
    """Traces and HARs first: a file beside one may be a part of it, or a copy of a part."""
    return not found.trace, not found.source.name.lower().endswith(".har")


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Parsed JSON has no cycles, and searching a large document for them again and again takes most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _refuse_several_attempts(everything: list[Found]) -> None:
    """Traces that the user names one by one are one run. Those in a folder are usually tests and their retries."""
    traces = [found for found in everything if found.trace]
    if len(traces) > 1 and not all(found.named for found in traces):
        raise InputError(
            f"Found {len(traces)} Playwright traces, but a case is one attempt of one test. "
            "Give one of these, or let `crosscause diagnose` go through them all:"
            + _listed([found.source.name for found in traces])
        )


def _usable(files: list[FileReport], paths: Sequence[Path], redactor: Redactor) -> list[FileReport]:
    if any(file.usable for file in files):
        return files
    reasons = [f"{file.path}: {redactor.text(' '.join(file.warnings))}" for file in files]
    if len(reasons) == 1:
        raise InputError(reasons[0])
    place = ", ".join(map(str, paths[:_MOST_LISTED]))
    raise InputError(f"{place}: no usable evidence.{_listed(reasons) or ' There are no files. Check the path.'}")


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    return "".join(f"\n  {line}" for line in [*lines[:_MOST_LISTED], *more])


def _report(files: list[FileReport], recording: Recording, redactor: Redactor) -> ImportReport:
    for file in files:
        file.reword(redactor.text)
    steps = recording.journey.steps if recording.journey else []
    counts = {name: len(steps if kind == "journey" else getattr(recording, kind)) for kind, name in COUNTED.items()}
    report = ImportReport(files, counts, secrets=redactor.count)
    if repeated := max(0, sum(file.counts["spans"] for file in files if not file.healthy) - counts["spans"]):
        report.warnings.append(f"Spans that came more than once were kept once. Copies dropped: {repeated:,}.")
    of_browser = Counter(file.path for file in files if file.counts["requests"])
    if in_both := [path for path, times in of_browser.items() if times > 1]:
        report.warnings.append(f"{in_both[0]} was read as both the failing and the healthy run. Keep the two apart.")
    if recording.screenshots:
        report.warnings.append("Screenshots are not redacted. Look at them before you share the case.")
    return report


def _describe(manifest: Manifest, evidence: Evidence, report: ImportReport, redactor: Redactor) -> None:
    """Fill in what the evidence tells: the symptom, the services, and what an investigator should know."""
    journey = evidence.journey
    manifest.alert = redactor.text(manifest.alert) or _symptom(evidence)
    manifest.journey = journey.name if journey else None
    manifest.components = with_seen_services(manifest.components, evidence)
    manifest.notes = [
        f"{redactor.text(Path(file.path).name)}: {warning}"
        for file in report.files
        if not file.healthy and file.format != "unknown"
        for warning in file.warnings
    ][:_MOST_NOTES]


def _symptom(evidence: Evidence) -> str:
    journey = evidence.journey
    if journey is None or journey.status != "failed":
        return "A user journey is reported to have failed."
    step = journey.failed_step
    return f"The journey failed at this step: {step.title}" if step else "The journey failed."
