"""`locate --model`: a report and a folder of source become a case for one guided investigation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crosscause.agents.providers import ModelSettings
from crosscause.cases.case import Case, Manifest, new_case
from crosscause.files.scratch import scratch_folder
from crosscause.locate.indexing import open_index
from crosscause.progress import Progress, silent
from crosscause.redaction.redactor import Redactor
from crosscause.runs.single import ModelAnswer, investigate
from crosscause.workspace.text import source_text


def locate_with_model(
    source: Path,
    report: str,
    logs: Sequence[str],
    settings: ModelSettings,
    options: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> ModelAnswer:
    """The model can read the indexed code, masked, and not the rest of the folder, where settings and keys may lie."""
    settings.address()
    settings.key()
    redactor = Redactor()
    files = {
        f"source/{name}": redactor.source(source_text(data) or "", name).encode()
        for name, data in open_index(source, progress).sources().items()
    }
    files |= {f"attachments/{number}.log": redactor.text(log).encode() for number, log in enumerate(logs, 1) if log}
    with scratch_folder() as scratch:
        folder = scratch / "case"
        with new_case(folder, Manifest(id="report", kind="code", alert=redactor.text(report))) as draft:
            for name, data in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(data)
        return investigate(Case.open(folder), settings, options, progress)
