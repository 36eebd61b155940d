"""Makes cases from a team's files: read, mask, freeze. Files that several tests share are read once."""

import gc
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from crosscause.cases.case import Case, Manifest, new_case, new_case_id
from crosscause.cases.evidence import KINDS, Evidence
from crosscause.cases.recording import Recording
from crosscause.cases.tables import Spool
from crosscause.errors import InputError
from crosscause.files import sha256_of
from crosscause.files.outputs import NEW_FOLDER, check_output
from crosscause.files.scratch import scratch_folder
from crosscause.ingest.components import with_seen_services
from crosscause.ingest.file_sets import read_files, refuse_unusable
from crosscause.ingest.options import DEFAULT_OPTIONS, ImportOptions
from crosscause.ingest.report import COUNTED, FileReport, ImportReport
from crosscause.ingest.snapshot import copy_source
from crosscause.ingest.sources import Source
from crosscause.plurals import several
from crosscause.progress import Progress, silent
from crosscause.redaction.redactor import Redactor

Files = Sequence[Path | Source]

_MOST_NOTES = 30


@dataclass(frozen=True)
class CaseInputs:
    """One test's own files, and the folder for its case."""

    paths: Files
    out: Path
    healthy: Files = ()
    shared_healthy: bool = False
    """Whether its healthy run also gets the files that the healthy runs share."""
    amend: Callable[[Recording], None] | None = None
    """Adds to what was read, before it is masked. With it, the case is made even if no file is usable."""


def import_case(
    paths: Sequence[Path],
    out: Path,
    healthy: Sequence[Path] = (),
    source: Path | None = None,
    options: ImportOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
) -> tuple[Case, ImportReport]:
    """Make a case in `out`. `healthy` are the files of a passing run, and `source` is the app's code."""
    return import_cases([CaseInputs(paths, out, healthy)], (), source, options, progress)[0]


def import_cases(
    tests: Sequence[CaseInputs],
    shared: Files = (),
    source: Path | None = None,
    options: ImportOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
    *,
    shared_healthy: Files = (),
) -> list[tuple[Case, ImportReport]]:
    """Make a case for each test, from its own files and the `shared` ones, such as the servers' logs."""
    if source and not source.is_dir():
        raise InputError(f"{source}: not a folder. Give --source the folder that holds the app's code.")
    manifests = [_new_manifest(options) for _ in tests]
    for test in tests:
        check_output(test.out, NEW_FOLDER)
    with ExitStack() as cleanup, _without_cycle_collection():
        work = _Importer(options, progress, cleanup)
        failing = work.read_runs(dict(enumerate(tests)), shared)
        healthy = {n: CaseInputs(test.healthy, test.out) for n, test in enumerate(tests) if test.healthy}
        passing = work.read_runs({n: run for n, run in healthy.items() if tests[n].shared_healthy}, shared_healthy)
        passing |= work.read_runs({n: run for n, run in healthy.items() if n not in passing}, ())
        work.redactor.redact(*work.recordings, progress=progress)
        cases = []
        for number, test in enumerate(tests):
            progress("Writing the case", number, len(tests) if len(tests) > 1 else None)
            report = work.write(test.out, manifests[number], failing[number], passing.get(number), source)
            cases.append((Case.open(test.out), report))
    return cases


def read_into(
    recording: Recording,
    paths: Iterable[Path],
    options: ImportOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
    redactor: Redactor | None = None,
) -> ImportReport:
    """Read files, folders and archives by their content, then redact all that the recording holds."""
    redactor = redactor or _new_redactor(options)
    with _without_cycle_collection():
        files = read_files(recording, paths, options, redactor, progress)
        redactor.redact(recording, progress=progress)
    return _report(files, [recording], redactor)


@dataclass(eq=False)
class _FilesRead:
    """What was read from one set of files."""

    recording: Recording
    files: list[FileReport]
    shared: "_FilesRead | None" = None
    frozen: Evidence | None = None
    """For shared files, once the first case has needed them."""

    @property
    def all_files(self) -> list[FileReport]:
        return [*self.files, *(self.shared.files if self.shared else ())]


class _Importer:
    def __init__(self, options: ImportOptions, progress: Progress, cleanup: ExitStack) -> None:
        self._options, self._progress, self._cleanup = options, progress, cleanup
        self.redactor = _new_redactor(options)
        self.recordings: list[Recording] = []
        self._digests: dict[Path, str] = {}
        """Of the files that several cases link to, so that each is hashed once."""
        self._source: tuple[Path, int, int] | None = None

    def read_runs(self, tests: dict[int, CaseInputs], shared: Files) -> dict[int, _FilesRead]:
        """Read each test's own files, and then those that they share."""
        runs: dict[int, _FilesRead] = {}
        for number, test in tests.items():
            if len(tests) > 1:
                self._progress("Reading tests", len(runs), len(tests))
            runs[number] = self._read(test.paths, silent if len(tests) > 1 else self._progress)
            if test.amend:
                test.amend(runs[number].recording)
        recordings = [run.recording for run in runs.values()]
        common = self._read(shared, self._progress, recordings) if shared and runs else None
        for number, run in runs.items():
            run.shared = common
            if not tests[number].amend:
                refuse_unusable(run.all_files, [*tests[number].paths, *shared], self.redactor)
        return runs

    def write(
        self, out: Path, manifest: Manifest, run: _FilesRead, healthy: _FilesRead | None, source: Path | None
    ) -> ImportReport:
        files = [replace(file) for file in run.all_files]
        files += [replace(file, healthy=True) for file in (healthy.all_files if healthy else ())]
        with new_case(out, manifest, self._digests) as draft:
            evidence = self._freeze(run, draft / "evidence")
            report = _report(files, [part.recording for part in (run, run.shared) if part], self.redactor)
            journey = self._freeze(healthy, draft / "healthy").journey if healthy else None
            if journey and journey.status == "failed":
                report.warnings.append("The run given as healthy failed too, so the comparison may hide the cause.")
            if source:
                self._add_source(source, draft / "source", report)
            for part in filter(None, [run.shared.frozen if run.shared else None, evidence]):
                manifest.components = with_seen_services(manifest.components, part)
            _describe(manifest, evidence, report, self.redactor)
        return report

    def _read(self, paths: Files, progress: Progress, tests: Sequence[Recording] = ()) -> _FilesRead:
        self.recordings.append(recording := self._cleanup.enter_context(Recording()))
        return _FilesRead(recording, read_files(recording, paths, self._options, self.redactor, progress, tests))

    def _freeze(self, run: _FilesRead, folder: Path) -> Evidence:
        """Write a run with what it shares. Return what was written, without the shared tables that are only linked."""
        linked = []
        if shared := run.shared:
            if not shared.frozen:
                shared.frozen = shared.recording.freeze(self._cleanup.enter_context(scratch_folder()))
            linked = _add_shared(run.recording, shared.recording, shared.frozen)
        evidence = run.recording.freeze(folder)
        for path in linked:
            self._link(path, folder / path.name)
        return evidence

    def _add_source(self, source: Path, target: Path, report: ImportReport) -> None:
        if not self._source:
            masked = self._cleanup.enter_context(scratch_folder())
            self._source = masked, *copy_source(source, masked, self.redactor)
        masked, report.counts["source_files"], left_out = self._source
        for path in filter(Path.is_file, masked.rglob("*")):
            self._link(path, target / path.relative_to(masked))
        if left_out:
            report.warnings.append(f"Left out of the source: {several(left_out, 'binary, large or key file')}.")

    def _link(self, path: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(path, target)
        except OSError:  # The case is on another disk.
            shutil.copyfile(path, target)
        self._digests[target] = self._digests[path] = self._digests.get(path) or sha256_of(path)


def _add_shared(own: Recording, shared: Recording, frozen: Evidence) -> list[Path]:
    """Add shared records to a test's own, except for the tables to which it adds nothing. Return those."""
    own.journey = own.journey or shared.journey
    for screenshot in frozen.screenshots:
        own.add_screenshot(screenshot, frozen.image(screenshot))
    whole = []
    for kind in filter(frozen.has, KINDS.keys() - {"journey", "screenshots"}):
        records = getattr(own, kind)
        if isinstance(records, Spool) and not records:
            records.supplied = False
            whole.append(frozen.files[KINDS[kind].file])
        else:
            records.extend(getattr(shared, kind))
    return whole


def _new_redactor(options: ImportOptions) -> Redactor:
    return Redactor(options.secret_names, options.public_cookies, options.keep_screenshots)


def _new_manifest(options: ImportOptions) -> Manifest:
    try:
        return Manifest(
            id=options.case_id or new_case_id(), alert=(options.alert or "").strip(), components=[*options.components]
        )
    except ValidationError:
        raise InputError(f"{options.case_id!r} cannot be a case's id. Use letters, digits, `.`, `-` and `_`.") from None


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Pause the garbage collector, which would spend most of the time searching parsed JSON for cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _count(recording: Recording, kind: str) -> int:
    return len(getattr(recording, kind) if kind != "journey" else recording.journey.steps if recording.journey else ())


def _report(files: list[FileReport], recordings: list[Recording], redactor: Redactor) -> ImportReport:
    """`recordings` are the failing run's own, and then the shared one, which has the tables that are only linked."""
    for file in files:
        file.reword(redactor.text)
    recording = recordings[0]
    counts = {name: _count(recording, kind) or _count(recordings[-1], kind) for kind, name in COUNTED.items()}
    report = ImportReport(files, counts, secrets=redactor.count)
    if repeated := max(0, sum(file.counts["spans"] for file in files if not file.healthy) - counts["spans"]):
        report.warnings.append(f"Spans that came more than once were kept once. Copies dropped: {repeated:,}.")
    of_browser = Counter(file.path for file in files if file.counts["requests"])
    if in_both := [path for path, times in of_browser.items() if times > 1]:
        report.warnings.append(f"{in_both[0]} was read as both the failing and the healthy run. Keep the two apart.")
    if covered := redactor.covered_screenshots:
        report.warnings.append(
            f"Covered {several(covered, 'screenshot')} where the page showed a secret. --keep-screenshots keeps them."
        )
    elif recording.screenshots and not recording.dom:
        report.warnings.append(
            "No page snapshot tells what the screenshots show, so none was covered. "
            "Look at them before you share the case."
        )
    return report


def _describe(manifest: Manifest, evidence: Evidence, report: ImportReport, redactor: Redactor) -> None:
    """Fill in what the evidence tells: the symptom, and what an investigator should know."""
    journey = evidence.journey
    manifest.alert = redactor.text(manifest.alert) or _symptom(evidence)
    manifest.journey = journey.name if journey else None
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
