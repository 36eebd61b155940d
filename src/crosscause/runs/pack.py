"""A pack: runs with the cases and labels that score them, in a folder that can be published."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from crosscause.cases.suite import INDEX, Suite
from crosscause.files import new_folder, write_model
from crosscause.progress import Progress, silent
from crosscause.runs.leakage import FLAGGED
from crosscause.runs.results import RunResult, score_runs
from crosscause.runs.store import SETTINGS, Run
from crosscause.runs.suite_hash import OMITTED, Omitted, case_hashes
from crosscause.runs.table import ResultsTable, results_table

SCORES = "scores.json"
_RUN_FILES = (SETTINGS, "attempts.jsonl", "journals/*.jsonl", f"{FLAGGED}/*.json")


def write_pack(
    results: Sequence[RunResult], out: Path, readme: Callable[[ResultsTable], str], progress: Progress = silent
) -> ResultsTable:
    """Write a pack and return its figures. Cases that were not selected stay out, and so stay private."""
    with new_folder(out) as draft:
        copies = []
        for result in results:
            digest = result.summary.suite_hash
            if not (suite := draft / "suites" / digest).exists():
                alike = (other.run.settings.case_ids for other in results if other.summary.suite_hash == digest)
                _copy_suite(result.suite, {case_id for case_ids in alike for case_id in case_ids}, suite, progress)
            copies.append(_copy_run(result.run, _unused(draft / "runs" / result.run.name), f"../../suites/{digest}"))
        table = results_table(score_runs(copies), resume=lambda run: "")
        for cell in table.runs:
            cell.run, cell.warnings = f"runs/{cell.name}", []
        write_model(draft / SCORES, table)
        (draft / "README.md").write_text(readme(table), encoding="utf-8")
    return table


def _copy_suite(suite: Suite, case_ids: set[str], folder: Path, progress: Progress) -> None:
    kept = sorted(case_ids & suite.index.cases.keys())
    suite.verify(kept, progress)
    copy = Suite.open_or_new(folder)
    write_model(folder / INDEX, copy.index.model_copy(update={"name": suite.name, "version": suite.index.version}))
    for done, case_id in enumerate(kept):
        progress("Packing cases", done, len(kept))
        copy.add(suite.case(case_id), suite.label(case_id))
    copy.pack()
    omitted = {case_id: digest for case_id, digest in case_hashes(suite).items() if case_id not in kept}
    write_model(folder / OMITTED, Omitted(cases=omitted))


def _copy_run(run: Run, folder: Path, suite_place: str) -> Run:
    """The home folder, which tracebacks and mounts name, becomes `~`."""
    home = re.compile(re.escape(json.dumps(str(Path.home()), ensure_ascii=False)[1:-1].encode()) + rb"(?=[/\\])")
    folder.mkdir(parents=True)
    for path in (path for pattern in _RUN_FILES for path in run.folder.glob(pattern)):
        target = folder / path.relative_to(run.folder)
        target.parent.mkdir(exist_ok=True)
        content = path.read_bytes()
        target.write_bytes(home.sub(b"~", content) if len(Path.home().parts) > 1 else content)
    copy = Run.open(folder)
    copy.settings.suite = suite_place
    copy.save_settings()
    return Run.open(folder)


def _unused(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}~{number}") for number in range(2, 10**6))
    return next(name for name in names if not name.exists()) if folder.exists() else folder
