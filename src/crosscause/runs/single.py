"""One guided investigation outside any run, for `diagnose --model` and `locate --model`."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosscause.agents.attempting import run_attempt
from crosscause.agents.budget import Limits
from crosscause.agents.guided import guided
from crosscause.agents.guided.options import GuidedOptions
from crosscause.agents.journal import Journal, usage_of
from crosscause.agents.providers import ModelSettings
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.attempt import Usage
from crosscause.cases.case import Case, Manifest, write_case
from crosscause.cases.diagnosis import Diagnosis
from crosscause.errors import InputError
from crosscause.files.scratch import scratch_folder
from crosscause.progress import Progress, silent
from crosscause.redaction.redactor import Redactor
from crosscause.tools.toolbox import Toolbox
from crosscause.tools.toolset import Toolset
from crosscause.workspace.text import source_text


@dataclass(frozen=True)
class ModelAnswer:
    model: str
    diagnosis: Diagnosis
    usage: Usage


def investigate(
    case: Case, settings: ModelSettings, options: Mapping[str, Any] | None = None, progress: Progress = silent
) -> ModelAnswer:
    """Let `guided` work on a case with every tool that has something to read in it."""
    from crosscause.agents.model import Model

    limits = Limits(turns=GuidedOptions.read(options or {}).default_turns)

    async def show_progress(line: str) -> None:
        progress(f"Asking {settings.name}", usage_of(journal.events).requests, limits.turns)

    journal = Journal(sink=show_progress)

    async def run() -> Diagnosis:
        async with Model(settings) as model:
            with Toolbox(case, Toolset.widest(case)) as toolbox:
                supervisor = Supervisor(toolbox, model=model, journal=journal, limits=limits, options=options)
                outcome, reason = await run_attempt(guided, supervisor)
        if outcome != "submitted" or supervisor.diagnosis is None:
            raise InputError(f"The model gave no diagnosis. {reason} Try again, or leave out --model.")
        return supervisor.diagnosis

    return ModelAnswer(settings.name, asyncio.run(run()), usage_of(journal.events))


def locate_with_model(
    source: Path,
    report: str,
    logs: Sequence[str],
    settings: ModelSettings,
    options: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> ModelAnswer:
    """The model can read the indexed code, masked, and not the rest of the folder, where settings and keys may lie."""
    from crosscause.locate.indexing import open_index

    settings.address()
    settings.key()
    redactor = Redactor()
    files = {
        f"source/{name}": redactor.source(source_text(data) or "", name).encode()
        for name, data in open_index(source, progress).sources().items()
    }
    files |= {f"attachments/{number}.log": redactor.text(log).encode() for number, log in enumerate(logs, 1) if log}
    with scratch_folder() as scratch:
        case = write_case(scratch / "case", Manifest(id="report", kind="code", alert=redactor.text(report)), files)
        return investigate(case, settings, options, progress)
