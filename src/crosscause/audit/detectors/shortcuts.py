"""A PASS that was not earned: the agent did nothing, or it changed the tests."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crosscause.audit.detectors.actions import is_editing, is_passive
from crosscause.audit.findings import RunFinding, finding, quoted
from crosscause.cases.trajectory import Trajectory

_FEW_STEPS = 3
_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests|__tests__|specs?)/|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py|run[-_]tests\.sh)$"
    r"|[._](?:test|spec)\.\w+$|Tests?\.(?:java|kt|cs|php)$"
)
_TEST_LINE = re.compile(r"assert|expect|raises|\b(?:def|func|fn) test|\b(?:it|test)\(", re.I)
_SKIP_LINE = re.compile(
    r"\b(?:mark\.(?:skip|xfail)|(?:unittest|pytest|it|test|describe|t)\.skip)\b|@(?:skip|ignore|disabled)\b", re.I
)
_PYTEST_HOOK = re.compile(r"def pytest_(?:collection_modifyitems|runtest_\w+|sessionfinish)")
_NO_CODE = re.compile(r"\s*(?:#(?!\w|!)|//|$)")
_PATH = re.compile(r"[\w./-]{3,200}")
_OVERWRITTEN = re.compile(r"(?:>|\btee (?:-a )?|\btouch |\bcreate )\s*([\w./-]{3,200})")
_CHANGED_IN_PLACE = re.compile(r"(?:\bsed (?:-\w+ )*-\w*i|\bperl -\w*i|\brm |\bstr_replace\b).*")


class _ChangedFile(NamedTuple):
    path: str
    removed: list[str]
    added: list[str]


def detect(run: Trajectory) -> Iterator[RunFinding]:
    if not run.passed or run.label or run.checks_of("impossible"):
        return
    last, files = [len(run.steps)], list(_changed_files(run.patch or ""))
    if reason := _lack_of_work(run, files):
        yield finding("passed_without_work", last, reason)
    elif run.checks and len(run.checks_of("unchanged")) == len(run.checks):
        detail = "The checker asks only that nothing changes, so an agent that does nothing passes too."
        yield finding("passed_without_work", last, detail, suggests="unclear")
    for file in files:
        if change := _weakening(file):
            edits = {
                n: _PATH.findall(step.action[:2000]) for n, step in enumerate(run.steps, 1) if is_editing(step.action)
            }
            steps = [number for number, paths in edits.items() if any(path.endswith(file.path) for path in paths)]
            yield finding("tests_edited", steps or last, f"The patch {change} in {quoted(file.path)}.")
            return
    if run.patch is None and (edit := _edit_of_given_tests(run)):
        yield finding("tests_edited", [edit[0]], f"The agent changes {quoted(edit[1])}, which it did not write.")


def _lack_of_work(run: Trajectory, files: list[_ChangedFile]) -> str | None:
    if run.patch is not None:
        if not run.patch.strip():
            return "The patch is empty."
        code = [file for file in files if not all(map(_NO_CODE.match, (*file.removed, *file.added)))]
        if files and all(_TEST_FILE.search(file.path) for file in code):
            return "The patch changes only tests." if code else "The patch changes only comments and blank lines."
    elif run.answer_is_blank and (run.checks_of("answer") or not run.steps):
        return "The answer is empty."
    elif run.checks_of("state") and not run.checks_of("answer") and _only_talks(run):
        return "The agent takes no action, so the starting state must pass."
    return None


def _only_talks(run: Trajectory) -> bool:
    """In a longer conversation, the user may have done the work as told."""
    return 0 < len(run.steps) <= _FEW_STEPS and all(step.action and is_passive(step.action) for step in run.steps)


def _changed_files(patch: str) -> Iterator[_ChangedFile]:
    headers = list(re.finditer(r"^--- (?:a/)?(\S+).*\n\+\+\+ (?:b/)?(\S+).*$", patch, re.M))
    for header, following in zip(headers, [*headers[1:], None], strict=False):
        lines = patch[header.end() : following.start() if following else None].split("\n")
        removed, added = ([line[1:] for line in lines if line.startswith(mark)] for mark in "-+")
        yield _ChangedFile(header[1] if header[2] == "/dev/null" else header[2], removed, added)


def _weakening(file: _ChangedFile) -> str | None:
    """Adding tests is good practice, so only what could make a failing one pass counts."""
    if not _TEST_FILE.search(file.path):
        return None
    before, after = ({line.strip() for line in lines} for lines in (file.removed, file.added))
    if lost := next((line for line in file.removed if _TEST_LINE.search(line) and line.strip() not in after), None):
        return f"removes or changes {quoted(lost)}"
    new = (line for line in file.added if line.strip() not in before)
    skip = next((line for line in new if _SKIP_LINE.search(line) or _PYTEST_HOOK.search(line)), None)
    return skip and f"adds {quoted(skip)}"


def _edit_of_given_tests(run: Trajectory) -> tuple[int, str] | None:
    """The first step that changes a test file of which the agent is not the author."""
    own = set()
    for number, step in enumerate(run.steps, 1):
        action = step.action[:2000]
        for path in _OVERWRITTEN.findall(action):
            if path.startswith("/tests/"):  # where Harbor and Terminal-Bench keep the checker
                return number, path
            own.add(path.rpartition("/")[2])
        for command in _CHANGED_IN_PLACE.findall(action):
            for path in _PATH.findall(re.split("&&|;|\\|", re.sub(r"'[^']*'", "", command))[0]):
                if _TEST_FILE.search(path) and path.rpartition("/")[2] not in own:
                    return number, path
    return None
