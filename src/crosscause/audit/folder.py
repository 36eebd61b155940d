"""An audit and the folder that keeps it. Its logs only grow; everything else can be written again from them."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from crosscause.audit.findings import KINDS
from crosscause.audit.labels import AuditLabels
from crosscause.audit.readers.discovery import AUDIT_FILE, AUDIT_TABLE, is_audit
from crosscause.audit.readers.skips import Skipped
from crosscause.audit.results import AuditedRun, Design, Judgement
from crosscause.audit.summary import AuditSummary, summarise
from crosscause.audit.taxonomy import are_known
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.files import encodable, portable_path, read_text, refuse_newer, validated
from crosscause.files.outputs import AUDIT, OutputFolder, check_output
from crosscause.plurals import several
from crosscause.review.labels import ReviewLabel
from crosscause.review.ledger import Entries, Ledger
from crosscause.review.queue import INDEX, Queue

MAX_AUDIT_BYTES = 2**30
QUEUE_TITLE = "Verdict audit"

# A damaged `audit.json` may have been removed, so an audit is also known by its labels.
_OWN_FOLDER = OutputFolder(
    AUDIT.noun,
    {
        **AUDIT.markers,
        "labels.jsonl": rb'\A\{"format_version":\d+,"item_id":"run-',
        "judgements.jsonl": rb'\A\{"format_version":\d+,"run_id":"run-',
        f"queue/{INDEX}": f'"title": "{QUEUE_TITLE}: '.encode(),
    },
)


class AuditInputs(Strict):
    """What was read. A relative path starts at the audit's folder, if it has one."""

    paths: list[str]
    tasks: list[str] = []
    scorer: str | None = None


class Audit(Strict):
    format_version: int = 1
    inputs: AuditInputs
    design: Design
    summary: AuditSummary
    runs: list[AuditedRun]
    skipped: list[Skipped]
    ignored: list[str]
    """Files that hold no runs."""
    warnings: list[str] = []

    def apply(self, labels: AuditLabels, queue: Queue | None = None) -> None:
        """Settle each run's label, and work out the summary again."""
        labels.settle(self.runs)
        for found in (found for run in self.runs for found in run.findings):
            found.stage = KINDS[found.kind].stage  # An earlier release may have stored another.
        reasons = Counter(run.unscored_reason for run in self.runs if run.unscored_reason)
        self.warnings += [f"{several(count, 'run')} left unscored. {reason}" for reason, count in reasons.items()]
        self.summary = summarise(self.runs, len(self.skipped), labels, queue.item_ids if queue else ())


class AuditFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.index = path / AUDIT_FILE
        self.report = path / "report.md"
        self.table = path / AUDIT_TABLE
        self.tasks_to_mend = path / "tasks-to-mend.csv"
        self.sheet = path / "queue.csv"
        self.queue_path = path / "queue"
        self.judgements = Ledger(path / "judgements.jsonl", Judgement)
        self.labels = Ledger(path / "labels.jsonl", ReviewLabel)

    @property
    def queue(self) -> Queue | None:
        return Queue.open(self.queue_path) if (self.queue_path / INDEX).exists() else None

    def check(self, inputs: Sequence[Path]) -> None:
        """Raise `InputError` unless the folder is new, empty or an audit."""
        if not is_audit(self.path):  # A damaged one is left to `load`, which says how to mend it.
            check_output(self.path, _OWN_FOLDER, inputs)

    def recorded(self, path: Path) -> str:
        """How the audit stores a path. A link keeps its own name, since runs are named after their files."""
        if path.is_symlink():
            return encodable(str(Path(portable_path(path.parent, self.path), path.name)))
        return encodable(portable_path(path, self.path))

    def located(self, recorded: str) -> Path:
        return Path(os.path.normpath(self.path.resolve() / recorded))

    def read_judgements(self) -> Entries[Judgement]:
        return self.judgements.read(lambda said: said.answers is None or are_known(said.answers))

    def read_labels(self, audit: Audit) -> AuditLabels:
        """Every judgement and label that is here. Damage and judges' errors are added to the audit's warnings."""
        judgements, damaged = self.read_judgements()
        damage, given = {self.judgements.path: damaged}, []
        for ledger in (self.labels, *([queue.ledger] if (queue := self.queue) else [])):
            records, damage[ledger.path] = ledger.read(lambda label: are_known(label.answers))
            given += records
        for path, lines in damage.items():
            if lines:
                audit.warnings.append(f"{path}: damaged lines were left out ({', '.join(map(str, lines[:10]))}).")
        labels = AuditLabels(audit.design, judgements, given)
        standing = (labels.judgement(*assignment) for assignment in audit.design.assignments(audit.runs))
        errors = {said.judge: said.error for said in standing if said and said.error}
        audit.warnings += [f"{name} did not label every run. Its last error: {error}" for name, error in errors.items()]
        return labels

    def load(self) -> Audit | None:
        """The audit that is here. `None` if the folder is new or empty."""
        if not self.index.is_file():
            return None
        remedy = "Remove that one file, and audit the runs into this folder again; the labels are kept."
        try:
            document = json.loads(read_text(self.index, MAX_AUDIT_BYTES))
            refuse_newer(document["format_version"], Audit, self.index)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{self.index}: not an audit, or damaged. {remedy}") from error
        return validated(Audit, document, self.index, remedy)
