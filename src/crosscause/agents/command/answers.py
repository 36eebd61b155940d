"""Finds what would give a case's answer away among the files that a sandboxed program is shown."""

import os
import re
import tarfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from crosscause.cases.suite import INDEX, LABELS
from crosscause.files.outputs import PAGE

_FOLDER_MARKS = (
    *({INDEX, LABELS}, {"run.json", "journals"}, {"run.json", "attempts.jsonl"}, {"audit.json"}),
    *({"queue.json", "items"}, {"leakage.json", "runs.jsonl"}),
)
_DOCUMENTS = re.compile(r"(?i)[^.]*|.*\.(?:jsonl?|[ct]sv|html?|md|txt|log|out|bak|orig|parquet)")
_ARCHIVES = re.compile(r"(?i).*\.(?:zip|whl|tar|tgz|tar\.(?:gz|bz2|xz))")
_ANSWER_IN_ARCHIVE = re.compile(rf"(?:^|/)(?:{LABELS}/(?:c[0-9a-f]{{8}}\.json|funnel\.jsonl)|{INDEX}|attempts\.jsonl)$")
_SIGNATURES = [
    # A label, an attempt, or a line of the forge's funnel.
    [rb'"case_id":', rb'"(?:causes|block_sets|decisive_evidence|provenance|diagnosis|proposal|truth)":'],
    [rb'"lookalikes":', rb'"causes":'],  # cases list --json
    [rb"suite_hash", rb"failure_mode"],  # scores as CSV, Parquet or JSON
    [rb'"schema_version": ?"ATIF', rb'"toolset":', rb'"isolation":'],
    [rb"\n## The task that the reviewers got\n"],
    [PAGE.signature or b""],
]
_PROGRAMS = (b"#!", b"\x7fELF")
_SAMPLE_BYTES = 2**15
_LARGEST_TAR_BYTES = 2**28


def answers_within(paths: Iterable[Path]) -> list[Path]:
    """The suites, labels, runs, audits, reports, exports, archives and git histories under these paths."""
    return [found for path in paths for found in _answers_in(path)]


@cache
def _answers_in(top: Path) -> list[Path]:
    found: list[Path] = [top] if _is_answer(top) else []
    for place, names, files in os.walk(top):
        folder = Path(place)
        if folder.name == "crosscause" and "catalogue" in names:
            found += [folder / name for name in ("suites", "catalogue", "apps")]
            names.clear()
        elif folder.name in ("site-packages", "node_modules", "__pycache__"):
            names[:] = [name for name in names if name == "crosscause"]
        elif (folder.name == "benchmark" and "bugs" in names) or any(map({*names, *files}.issuperset, _FOLDER_MARKS)):
            found.append(folder)
            names.clear()
        else:
            answers = [folder / name for name in files if _is_answer(folder / name)]
            if answers and (folder.name == LABELS or (len(answers) == len(files) and not names and folder != top)):
                answers = [folder]
                names.clear()
            found += answers
            if ".git" in names:
                found.append(folder / ".git")
                names.remove(".git")
    return found


def _is_answer(path: Path) -> bool:
    with suppress(OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        if _ARCHIVES.fullmatch(path.name) and path.is_file():
            return any(map(_ANSWER_IN_ARCHIVE.search, _names_in(path)))
        # A program may well spell out a label's keys.
        if _DOCUMENTS.fullmatch(path.name) and path.is_file() and not (sample := _sample(path)).startswith(_PROGRAMS):
            return any(all(re.search(part, sample) for part in parts) for parts in _SIGNATURES)
    return False


def _names_in(archive: Path) -> list[str]:
    if archive.suffix.lower() in (".zip", ".whl"):
        with zipfile.ZipFile(archive) as zipped:
            return zipped.namelist()
    if archive.stat().st_size > _LARGEST_TAR_BYTES:
        return []
    with tarfile.open(archive) as tarred:
        return tarred.getnames()


def _sample(path: Path) -> bytes:
    """The start and the end, where Parquet names its columns."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        file.seek(max(len(start), path.stat().st_size - _SAMPLE_BYTES))
        return start + file.read(_SAMPLE_BYTES)
