"""Evidence from git: the lines that changed between a version that worked and the source as it is."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from crosscause.locate.index import SourceIndex
from crosscause.locate.signal import Signal
from crosscause.workspace.git import run_git

_MOST_PARAGRAPHS = 10
_MAX_DIFF_BYTES = 20 * 2**20
_BLAME = re.compile(
    r"(?i)\b(?:regress\w*|bisect\w*|introduc\w+|caused|broke\w*|first bad"
    r"|since|after|revert\w*|upgrad\w+|updat\w+|work(?:ed|s))\b"
)
_COMMIT = re.compile(r"(?<![\w.-])(?=[a-f]*\d)[0-9a-f]{7,40}(?![\w-])")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+(?:\.\d+)?(?!\.?\d)")
_HUNK = re.compile(
    r"^\+\+\+ (?:b/(.*?)\t?|/dev/null)$|^@@ \S+ \+(\d+).*\n((?:[-+ \\].*\n)*?)(?=@@ |diff |\Z)", re.MULTILINE
)


def named_changes(index: SourceIndex, prose: str) -> Signal:
    """What changed in a commit that the report blames, or between two versions that it compares."""
    signal = Signal.empty(index)
    paragraphs = [paragraph for paragraph in re.split(r"\n\s*\n", prose) if _BLAME.search(paragraph)]
    tags = (_git(index, "tag", "--list") or "").split() if paragraphs else []
    tag_of = {re.sub(r"^\D*", "", tag): tag for tag in sorted(tags, key=len, reverse=True)}
    for paragraph in paragraphs[:_MOST_PARAGRAPHS]:
        for commit in _COMMIT.findall(paragraph)[:3]:
            _offer(index, signal, f"changed by {commit[:9]}, which the report names", f"{commit}^", commit)
        versions = {found for found in _VERSION.findall(paragraph) if found in tag_of or f"{found}.0" in tag_of}
        ordered = sorted(versions, key=lambda version: [int(part) for part in version.split(".")])
        for old, new in pairwise(tag_of.get(version) or tag_of[f"{version}.0"] for version in ordered[:3]):
            _offer(index, signal, f"changed between {old} and {new}", f"refs/tags/{old}", f"refs/tags/{new}")
    return signal


def changes_since(index: SourceIndex, time_ns: int | None) -> Signal:
    """What differs from the last commit before a passing run, uncommitted edits included."""
    signal = Signal.empty(index)
    if time_ns and (base := _git(index, "rev-list", "-1", "--first-parent", f"--before=@{time_ns // 10**9}", "HEAD")):
        _offer(index, signal, "changed since the passing run", base.strip())
    return signal


def _git(index: SourceIndex, *arguments: str) -> str | None:
    """None if the source has no history, as in a benchmark's workspace, or if git is missing or fails."""
    if index.root is None or not shutil.which("git"):
        return None
    done = run_git("-C", index.root, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", *arguments)
    return None if done.returncode or len(done.stdout) > _MAX_DIFF_BYTES else done.stdout.decode(errors="replace")


def _offer(index: SourceIndex, signal: Signal, reason: str, *revisions: str) -> None:
    options = ("-U1", "-w", "--relative", "--no-color", "--no-ext-diff", "--no-textconv", "--dst-prefix=b/")
    diff = _git(index, "diff", *options, *revisions, "--") or ""
    changed = {
        unit: line for file, line in _changed_lines(index, diff) if (unit := index.unit_at(file, line)) is not None
    }
    # A change to one function says much, and a change to half of them nearly nothing.
    strength = index.rarity(len(changed))
    for unit, line in changed.items():
        signal.offer(unit, strength, reason, line)


def _changed_lines(index: SourceIndex, diff: str) -> Iterator[tuple[int, int]]:
    """The file and line of each change. Lines are found by their text, since the source may be of a later version."""
    files = {path: file for file, path in enumerate(index.paths)}
    file, places = None, defaultdict[str, list[int]](list)
    for path, start, body in _HUNK.findall(diff):
        if not start:
            file, places = files.get(path), defaultdict(list)
            for number, line in enumerate(index.file_lines(file) if file is not None else (), 1):
                places[line.strip()].append(number)
        elif file is not None:
            kept = [line for line in body.split("\n") if line[:1] in ("+", " ")]
            # Where lines were only deleted, their neighbours stand for them.
            only_deleted = not any(line[0] == "+" for line in kept)
            for number, line in enumerate(kept, int(start)):
                if (line[0] == "+" or only_deleted) and re.search(r"\w", line) and (found := places[line[1:].strip()]):
                    yield file, min((abs(at - number), at) for at in found)[1]
