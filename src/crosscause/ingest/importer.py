"""Makes cases from a team's files: read, mask, freeze. Files that several tests share are read once."""

import gc
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from crosscause.cases.case import Case, Manifest, new_case, new_case_id
from crosscause.cases.evidence import KINDS, Evidence
from crosscause.cases.recording import Recording
from crosscause.cases.tables import Spool
from crosscause.cases.taxonomy import Component
from crosscause.errors import InputError
from crosscause.files import sha256_of
from crosscause.files.outputs import NEW_FOLDER, check_output
from crosscause.files.scratch import scratch_folder
from crosscause.ingest.components import with_seen_services
from crosscause.ingest.file_sets import read_files, refuse_unusable
from crosscause.ingest.options import DEFAULT_OPTIONS, ImportOptions
from crosscause.ingest.report import COUNTED, FileReport, ImportReport
from crosscause.ingest.snapshot import copy_source
from crosscause.plurals import several
from crosscause.progress import Progress, silent
from crosscause.redaction.redactor import Redactor

_MOST_NOTES = 30


@dataclass(frozen=True)
class CaseInputs:
    """One test's own files, and the folder for its case."""

    paths: Sequence[Path]
    out: Path
    healthy: Sequence[Path] = ()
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
    shared: Sequence[Path] = (),
    source: Path | None = None,
    options: ImportOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
    *,
    shared_healthy: Sequence[Path] = (),
) -> list[tuple[Case, ImportReport]]:
    """Make a case for each test, from its own files and the `shared` ones, such as the servers' logs."""
    if source and not source.is_dir():
        raise InputError(f"{source}: not a folder. Give --source the folder that holds the app's code.")
    manifests = [_new_manifest(options) for _ in tests]
    for test in tests:
        check_output(test.out, NEW_FOLDER)
    with ExitStack() as cleanup, _without_cycle_collection():
        work = _Import(options, progress, cleanup)
        failing = work.read_runs([test.paths for test in tests], shared, [test.amend for test in tests])
        passing = work.read_healthy_runs(tests, shared_healthy)
        work.redactor.redact(*work.recordings, progress=progress)
        cases = []
        for done, (test, manifest, run, healthy) in enumerate(zip(tests, manifests, failing, passing, strict=True)):
            progress("Writing the case", done, len(tests) if len(tests) > 1 else None)
            report = work.write(test.out, manifest, run, healthy, source)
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
    return _report(files, _counts(recording), recording, redactor)


@dataclass(eq=False)
class _Run:
    """What was read from one set of files."""

    recording: Recording
    files: list[FileReport]
    shared: "_Run | None" = None
    frozen: Evidence | None = None
    """For shared files, once the first case has needed them."""
    components: list[Component] = field(default_factory=list)

    @property
    def all_files(self) -> list[FileReport]:
        return [*self.files, *(self.shared.files if self.shared else ())]


@dataclass
class _Import:
    options: ImportOptions
    progress: Progress
    cleanup: ExitStack
    recordings: list[Recording] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.redactor = _new_redactor(self.options)
        self._scratch = self.cleanup.enter_context(scratch_folder())
        self._folders = (self._scratch / str(number) for number in count())
        self._digests: dict[Path, str] = {}
        self._source_counts: tuple[int, int] | None = None

    def read_runs(
        self,
        own: Sequence[Sequence[Path]],
        shared: Sequence[Path],
        amendments: Sequence[Callable[[Recording], None] | None],
    ) -> list[_Run]:
        runs: list[_Run] = []
        for paths, amend in zip(own, amendments, strict=True):
            if len(own) > 1:
                self.progress("Reading tests", len(runs), len(own))
            runs.append(self._read(paths, silent if len(own) > 1 else self.progress))
            if amend:
                amend(runs[-1].recording)
        common = self._read(shared, self.progress, [run.recording for run in runs]) if shared and runs else None
        for run, paths, amend in zip(runs, own, amendments, strict=True):
            run.shared = common
            if not amend:
                refuse_unusable(run.all_files, [*paths, *shared], self.redactor)
        return runs

    def read_healthy_runs(self, tests: Sequence[CaseInputs], shared: Sequence[Path]) -> list[_Run | None]:
        runs: list[_Run | None] = [None] * len(tests)
        for shares in (True, False):
            places = [place for place, test in enumerate(tests) if test.healthy and test.shared_healthy == shares]
            paths = [tests[place].healthy for place in places]
            for place, run in zip(
                places, self.read_runs(paths, shared if shares else (), [None] * len(paths)), strict=True
            ):
                runs[place] = run
                for file in run.all_files:
                    file.healthy = True
        return runs

    def write(
        self, out: Path, manifest: Manifest, run: _Run, healthy: _Run | None, source: Path | None
    ) -> ImportReport:
        digests: dict[Path, str] = {}
        with new_case(out, manifest, digests) as draft:
            evidence, linked = self._freeze(run, draft / "evidence", digests)
            counts = _counts(run.recording)
            if run.shared:
                counts |= {COUNTED[kind]: len(getattr(run.shared.recording, kind)) for kind in linked}
            files = [replace(file) for file in [*run.all_files, *(healthy.all_files if healthy else ())]]
            report = _report(files, counts, run.recording, self.redactor)
            journey = self._freeze(healthy, draft / "healthy", digests)[0].journey if healthy else None
            if journey and journey.status == "failed":
                report.warnings.append("The run given as healthy failed too, so the comparison may hide the cause.")
            if source:
                report.counts["source_files"], left_out = self._place_source(source, draft / "source", digests)
                if left_out:
                    report.warnings.append(f"Left out of the source: {several(left_out, 'binary, large or key file')}.")
            listed = run.shared.components if run.shared else manifest.components
            manifest.components = with_seen_services(listed, evidence)
            _describe(manifest, evidence, report, self.redactor)
        return report

    def _read(self, paths: Sequence[Path], progress: Progress, tests: Sequence[Recording] = ()) -> _Run:
        recording = self.cleanup.enter_context(Recording(next(self._folders)))
        self.recordings.append(recording)
        return _Run(recording, read_files(recording, paths, self.options, self.redactor, progress, tests))

    def _freeze(self, run: _Run, folder: Path, digests: dict[Path, str]) -> tuple[Evidence, dict[str, Path]]:
        """Write a run with what it shares. Return what was written, and the shared tables that were only linked."""
        linked = {}
        if shared := run.shared:
            if not shared.frozen:
                shared.frozen = shared.recording.freeze(next(self._folders))
                shared.components = with_seen_services([*self.options.components], shared.frozen)
            linked = _add_shared(run.recording, shared.recording, shared.frozen)
        evidence = run.recording.freeze(folder)
        for path in linked.values():
            self._link(path, folder / path.name, digests)
        return evidence, linked

    def _place_source(self, source: Path, target: Path, digests: dict[Path, str]) -> tuple[int, int]:
        masked = self._scratch / "source"
        self._source_counts = self._source_counts or copy_source(source, masked, self.redactor)
        for path in masked.rglob("*"):
            if path.is_file():
                self._link(path, target / path.relative_to(masked), digests)
        return self._source_counts

    def _link(self, path: Path, target: Path, digests: dict[Path, str]) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(path, target)
        except OSError:  # The case is on another disk.
            shutil.copyfile(path, target)
        digests[target] = self._digests[path] = self._digests.get(path) or sha256_of(path)


def _add_shared(own: Recording, shared: Recording, frozen: Evidence) -> dict[str, Path]:
    """Add shared records to a test's own, except for the tables to which it adds nothing. Return those."""
    own.journey = own.journey or shared.journey
    for screenshot in frozen.screenshots:
        own.add_screenshot(screenshot, frozen.image(screenshot))
    whole = {}
    for kind in filter(frozen.has, KINDS.keys() - {"journey", "screenshots"}):
        records = getattr(own, kind)
        if isinstance(records, Spool) and not records:
            records.supplied, whole[kind] = False, frozen.files[KINDS[kind].file]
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
    """Parsed JSON has no cycles, and searching a large document for them again and again takes most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _counts(recording: Recording) -> dict[str, int]:
    steps = recording.journey.steps if recording.journey else []
    return {name: len(steps if kind == "journey" else getattr(recording, kind)) for kind, name in COUNTED.items()}


def _report(files: list[FileReport], counts: dict[str, int], recording: Recording, redactor: Redactor) -> ImportReport:
    for file in files:
        file.reword(redactor.text)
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
