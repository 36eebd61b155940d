"""Turns a run into frozen evidence, by the same readers and redaction that imported incidents go through."""

import copy
import shutil
from collections.abc import Sequence
from pathlib import Path

from crosscause.cases.evidence import Evidence
from crosscause.cases.recording import Recording
from crosscause.cases.records import Change, Dependency
from crosscause.files.scratch import scratch_folder
from crosscause.ingest.importer import read_into
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.report import ImportReport
from crosscause.lab.browser.visit import Visit
from crosscause.lab.journey_run import JourneyRun
from crosscause.lab.proxy.access_log import ProxiedExchange
from crosscause.lab.running.local_app import VISITOR_COOKIE
from crosscause.lab.targets.target import Target
from crosscause.lab.telemetry.collected import Collected
from crosscause.lab.telemetry.otlp_receiver import save_batches
from crosscause.redaction.concealing import Concealer
from crosscause.redaction.redactor import Redactor


class Freezer:
    """Read the browsers first, so that a secret which one of them sent is known when it turns up in a log."""

    def __init__(self, target: Target | None, concealer: Concealer | None = None) -> None:
        self._concealer = concealer or Concealer()
        self._local = bool(target and target.settings.app)
        self._topology = target.settings.topology if target else []
        public = target.settings.public_cookies if target else []
        self._options = ImportOptions(public_cookies=[VISITOR_COOKIE, *public] if self._local else public)
        # An app that the lab starts itself shows only made-up data.
        keep_screenshots = self._local or bool(target and target.settings.keep_screenshots)
        self._redactor = Redactor(self._options.secret_names, self._options.public_cookies, keep_screenshots)
        for secret in self._concealer.secrets:
            self._redactor.add_typed(secret)

    def read(self, recording: Recording, paths: Sequence[Path]) -> ImportReport:
        report = read_into(recording, paths, self._options, redactor=self._redactor)
        self._concealer.conceal(recording)
        return report

    def text(self, text: str) -> str:
        return self._concealer.text(self._redactor.text(text, where="page"))

    def freeze_backend(
        self, collected: Collected, exchanges: Sequence[ProxiedExchange], changes: Sequence[Change], folder: Path
    ) -> None:
        """What cannot be read is added to `collected.notes`."""
        with Recording() as recording, scratch_folder() as scratch:
            if exchanges:
                recording.logs.extend(exchange.as_log() for exchange in exchanges)
            # We know only what the target says, and an empty list would claim that there are none.
            if changes:
                recording.changes.extend(changes)
            if self._topology:
                recording.topology.extend(Dependency(**link.model_dump()) for link in self._topology)
            for file in self.read(recording, collected.save(scratch)).files:
                if not self._local and (file.problem or file.skipped):
                    collected.partial(f"{Path(file.path).name}: {file.warnings[0].rstrip('.')}")
            collected.notes[:] = map(self.text, collected.notes)
            collected.trim(recording)
            recording.freeze(folder)


def freeze(run: JourneyRun, changes: Sequence[Change], folders: Sequence[Path]) -> list[Evidence]:
    """Fill one folder for each visit. The backend is frozen once, so that all visitors have the same bytes of it."""
    freezer = Freezer(run.target, run.concealer)
    with scratch_folder() as scratch:
        for visit, folder in zip(run.visits, folders, strict=True):
            _freeze_browser(visit, freezer, scratch / visit.visitor, folder, own_spans=bool(run.target.settings.app))
        freezer.freeze_backend(run.telemetry, run.exchanges, changes, scratch / "backend")
        for folder in folders:
            shutil.copytree(scratch / "backend", folder, dirs_exist_ok=True)
    return [Evidence.in_folder(folder) for folder in folders]


def notes_on(run: JourneyRun) -> list[str]:
    """What an investigator should know about a frozen run."""
    refused = [f"The recording did not let pages reach {', '.join(sorted(run.refused))}."] if run.refused else []
    return [*run.target.settings.notes, *run.telemetry.notes, *refused]


def mask_errors(run: JourneyRun) -> None:
    """A step's error quotes the page, and reaches labels and messages. It must hide all that the evidence would."""
    freezer = Freezer(run.target, run.concealer)
    for visit in run.visits:
        journey = visit.journey
        if not (journey.error and visit.har):
            continue
        with Recording() as recording:
            recording.storage.extend(copy.deepcopy(visit.page_evidence.storage))  # Reading masks in place.
            freezer.read(recording, [visit.har])
        journey.error = freezer.text(journey.error)
        for step in journey.steps:
            step.error = step.error and freezer.text(step.error)


def _freeze_browser(visit: Visit, freezer: Freezer, scratch: Path, folder: Path, *, own_spans: bool) -> None:
    assert visit.har, "this run kept no evidence"
    with Recording() as recording:
        recording.journey = visit.journey
        for screenshot, image in visit.page_evidence.screenshots:
            recording.add_screenshot(screenshot, image)
        recording.console.extend(visit.page_evidence.console)
        recording.dom.extend(visit.page_evidence.dom)
        recording.storage.extend(visit.page_evidence.storage)
        if own_spans:
            recording.frontend_spans.extend(())
        freezer.read(recording, [visit.har, *save_batches(visit.page_telemetry, scratch)])
        recording.freeze(folder)
