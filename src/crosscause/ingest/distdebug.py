"""DistDebug-Bench's files: a checkout as an ordinary suite, and `diagnosis.json`, whose `end_line` is exclusive."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from crosscause.cases.blocks import LineRange
from crosscause.cases.case import Manifest, Repository, write_case
from crosscause.cases.diagnosis import Block
from crosscause.cases.label import Label, Provenance
from crosscause.cases.suite import Suite
from crosscause.errors import InputError, unknown_name
from crosscause.files import cache_folder, encodable, new_folder, read_document, read_text, sha256_of, short_digest
from crosscause.ingest.bug_report import attachments_of

BENCHMARK = "DistDebug-Bench"
RESTORE = "Restore it from the benchmark's repository."


@dataclass(frozen=True)
class _BenchmarkBug:
    manifest: Manifest
    label: Label
    attachments: list[Path]


def benchmark_folder(place: str | Path) -> Path | None:
    """The `benchmark/` folder, given it or the checkout around it."""
    folders = (Path(place), Path(place) / "benchmark")
    return next((folder for folder in folders if (folder / "bugs").is_dir()), None)


def open_suite(place: str | Path) -> Suite:
    """Open a suite, or a DistDebug-Bench checkout as one.

    A checkout is only read. Its suite is kept in the cache, and made again when the checkout changes.
    A bug that cannot be read is left out, and named in the suite's `skipped`.
    """
    if not (folder := benchmark_folder(place)):
        return Suite.open(place)
    bugs, skipped = _read_bugs(folder)
    contents = [
        (bug.manifest.model_dump(), bug.label.model_dump(), [(path.name, sha256_of(path)) for path in bug.attachments])
        for bug in bugs
    ]
    home = cache_folder("benchmarks") / short_digest(json.dumps(contents))
    with FileLock(home.with_suffix(".lock")):
        if not home.exists():
            with new_folder(home) as draft:
                suite = Suite.open_or_new(draft / "distdebug-bench")
                for bug in bugs:
                    files = {f"attachments/{path.name}": path for path in bug.attachments}
                    suite.add(write_case(suite.folder / "cases" / bug.manifest.id, bug.manifest, files), bug.label)
    suite = Suite.open(home / "distdebug-bench")
    suite.skipped = skipped
    return suite


def bug_name(label: Label | None) -> str | None:
    """The benchmark's name for a case, such as etcd-5664. It is in the label, where no agent sees it."""
    name = label.provenance.origin.get("bug") if label else None
    return name if isinstance(name, str) else None


def select_bugs(suite: Suite, names: Iterable[str]) -> list[str]:
    """Case ids for the names of bugs and systems. Ids pass through, as does everything in another kind of suite."""
    names = list(names)
    if all(name in suite.index.cases for name in names):
        return names
    bugs = {name.lower(): case_id for case_id in suite.case_ids if (name := bug_name(suite.label(case_id)))}
    selected = []
    for name in names:
        found = [case_id for bug, case_id in bugs.items() if name.lower() in (bug, bug.rpartition("-")[0])]
        if bugs and not found and name not in suite.index.cases:
            for message in suite.skipped:
                if message.lower().startswith((f"{name.lower()}:", f"{name.lower()}-")):
                    raise InputError(message)
            systems = sorted({bug.rpartition("-")[0] for bug in bugs})
            raise InputError(unknown_name("bug or system", name, [*systems, *sorted(bugs)]))
        selected += found or [name]
    return list(dict.fromkeys(selected))


def gold_ranges(label: Label) -> list[LineRange]:
    """The gold blocks as upstream wrote them, empty ones included, unless the label has since been corrected."""
    blocks = label.block_sets[0] if label.block_sets else []
    stated = [LineRange(*block) for block in label.provenance.origin.get("ranges", [])]
    return stated if [block.to_block() for block in stated] == blocks else [LineRange.of(block) for block in blocks]


def _read_range(block: Any) -> LineRange:
    """One block of a label or a diagnosis. Raises `ValueError` with what is wrong."""
    if not isinstance(block, dict):
        raise ValueError("is not an object")
    fields = _trimmed(block)
    if not isinstance(fields.get("file"), str):
        raise ValueError("has no `file`")
    lines = []
    for key in ("start_line", "end_line"):
        value = fields.get(key)
        if isinstance(value, bool) or not re.fullmatch(r"[+-]?\d{1,15}(?:\.\d*)?", str(value).strip()):
            raise ValueError(f"has no whole number as `{key}`")
        lines.append(int(float(str(value))))
    file, function = (encodable(str(fields.get(key) or "").strip()) for key in ("file", "function"))
    return LineRange(file, function, *lines)


def diagnosis_document(description: str, blocks: Sequence[Block]) -> dict[str, Any]:
    return {
        "bug_cause_description": description,
        "buggy_blocks": [
            {**range_document(LineRange.of(block)), "bug_contribution": block.reason, "patch": ""} for block in blocks
        ],
    }


def range_document(block: LineRange) -> dict[str, Any]:
    return {"file": block.file, "function": block.function, "start_line": block.start, "end_line": block.stop}


def diagnosed_ranges(document: Any) -> list[LineRange]:
    """Applies upstream's test of a valid attempt. Raises `ValueError` with what is wrong."""
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    if not isinstance(document.get("bug_cause_description"), str):
        raise ValueError("it has no text as `bug_cause_description`")
    if not isinstance(document.get("buggy_blocks"), list):
        raise ValueError("it has no list as `buggy_blocks`")
    ranges = []
    for number, block in enumerate(document["buggy_blocks"], 1):
        try:
            ranges.append(_read_range(block))
        except ValueError as error:
            raise ValueError(f"block {number} {error}") from None
        if not isinstance(block.get("function"), str):
            raise ValueError(f"block {number} has no `function`")
    return ranges


def _trimmed(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip(): value for key, value in fields.items()}


def _read_object(path: Path) -> dict[str, Any]:
    document = read_document(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: should hold a JSON object. {RESTORE}")
    return _trimmed(document)


def _read_bugs(folder: Path) -> tuple[list[_BenchmarkBug], list[str]]:
    systems = {name.lower(): system for name, system in _read_object(folder / "systems.json").items()}
    lite = read_text(folder / "lite.txt").lower().split() if (folder / "lite.txt").exists() else []
    stored = folder / "bug_difficulty_characterizations.json"
    difficulty = _read_object(stored) if stored.exists() else {}
    bugs, skipped = [], []
    for place in sorted(path for path in folder.glob("bugs/[!._]*/[!._]*") if path.is_dir()):
        name, system = f"{place.parent.name}-{place.name}", systems.get(place.parent.name.lower())
        try:
            if not isinstance(system, dict) or not isinstance(system.get("url"), str):
                raise InputError(f"{folder / 'systems.json'}: has no `url` for {place.parent.name}. {RESTORE}")
            bugs.append(_read_bug(place, name, encodable(system["url"]), name.lower() in lite, difficulty.get(name)))
        except InputError as error:
            skipped.append(encodable(f"{name}: {error}"))
    if skipped and not bugs:
        raise InputError(f"{folder}: no bug can be read. {skipped[0]}")
    if not bugs:
        raise InputError(f"{folder / 'bugs'}: holds no SYSTEM/NUMBER folders. Give a whole {BENCHMARK} checkout.")
    return bugs, skipped


def _read_bug(place: Path, name: str, url: str, in_lite: bool, difficulty: Any) -> _BenchmarkBug:
    fields = _read_object(place / "report.json")
    report = {key: encodable(str(value or "").strip()) for key, value in fields.items()}
    if not report.get("branch"):
        raise InputError(f"{place / 'report.json'}: has no `branch`. {RESTORE}")
    ranges = _read_gold(place / "blocks.json")
    manifest = Manifest(
        id=f"c{short_digest(name, 8)}",
        kind="code",
        alert=f"Title: {report.get('title', '')}\n\n{report.get('description', '')}",
        app=place.parent.name,
        split="lite" if in_lite else None,
        repository=Repository(url=url, revision=report["branch"]),
    )
    origin: dict[str, Any] = {
        "bug": name,
        "issue": report.get("issue_link", ""),
        "fix": report.get("fix_link", ""),
        "pattern": report.get("root_cause_type", ""),
        "ranges": [list(block) for block in ranges],
    }
    if isinstance(difficulty, dict):
        axes = map(difficulty.get, ("crash_to_fix_distance", "textual_anchor"))
        origin["difficulty"] = [encodable(value) if isinstance(value, str) else None for value in axes]
    label = Label(
        case_id=manifest.id,
        block_sets=[[block.to_block() for block in ranges]],
        provenance=Provenance(method="upstream", author=BENCHMARK, origin=origin),
    )
    return _BenchmarkBug(manifest, label, attachments_of(place, report.get("artifact_dir")))


def _read_gold(path: Path) -> list[LineRange]:
    blocks = read_document(path)
    if not isinstance(blocks, list) or not blocks:
        raise InputError(f"{path}: should hold a list of blocks. {RESTORE}")
    try:
        return [_read_range(block) for block in blocks]
    except ValueError as error:
        raise InputError(f"{path}: a block {error}. {RESTORE}") from error
