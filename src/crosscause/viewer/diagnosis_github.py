"""A diagnosis inside a GitHub Actions job: the job's summary, an annotation on each test, and the step's outputs."""

import os
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from more_itertools import interleave_longest, take

from crosscause.errors import InputError
from crosscause.markdown import one_line
from crosscause.triage import sentences
from crosscause.triage.grouping import FAILED_KINDS, DiagnosedRun, DiagnosedTest, Group
from crosscause.viewer.diagnosis_markdown import MAX_BYTES, as_markdown

_MOST_ANNOTATIONS = 10
"""GitHub shows no more of each level for one step."""
_LONGEST_LINE = 600


def summary_file() -> Path:
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        raise InputError("--github needs GITHUB_STEP_SUMMARY, which GitHub Actions sets. Elsewhere, use --markdown.")
    return Path(path)


def write_summary(run: DiagnosedRun) -> None:
    """Add to the job's summary, and set the step's outputs."""
    with summary_file().open("a", encoding="utf-8") as summary:
        summary.write(as_markdown(run, MAX_BYTES - summary.tell()))
    if outputs := os.environ.get("GITHUB_OUTPUT"):
        values = {"headline": sentences.headline(run), **run.counts}
        with Path(outputs).open("a", encoding="utf-8") as file:
            file.writelines(f"{name}={value}\n" for name, value in values.items())


def annotations(run: DiagnosedRun) -> Iterator[str]:
    """Workflow commands. Every cause gets one before any gets a second."""
    for level, kinds in (("error", FAILED_KINDS), ("warning", ("flaky",))):
        groups = [group for group in run.groups if group.kind in kinds]
        in_turn = interleave_longest(*([(group, test) for test in group.tests] for group in groups))
        for group, test in take(_MOST_ANNOTATIONS, in_turn):
            yield _annotation(level, group, test)


def _annotation(level: str, group: Group, test: DiagnosedTest) -> str:
    analysis = test.analysis
    title = ": ".join([sentences.KINDS[group.kind], one_line(sentences.test_name(test))[:200]])
    properties = {**_place(test), "title": title}
    lines = [analysis.summary, *(f"{n}. {link.text}" for n, link in enumerate(sentences.chain(analysis)[:5], 1))]
    lines += [f"Next step: {analysis.next_step}"] if analysis.next_step else []
    message = _data("\n".join(one_line(line)[:_LONGEST_LINE] for line in lines))
    return f"::{level} {','.join(f'{name}={_property(value)}' for name, value in properties.items())}::{message}"


def _place(test: DiagnosedTest) -> dict[str, str]:
    """The line that failed if it is in the test's own file, and otherwise the line that declares the test."""
    failed = test.analysis.test
    called_in = failed.file.replace("\\", "/") if failed and failed.file and failed.line else None
    own = test.file.replace("\\", "/") if test.file else None
    if failed and called_in and (not own or f"/{called_in}".endswith(f"/{own}")):
        return {"file": _in_repository(called_in), "line": str(failed.line)}
    return {"file": _in_repository(own), "line": str(test.line or 1)} if own else {}


def _in_repository(path: str) -> str:
    """Reports give a path from the folder of the tests, or from the root of another machine."""
    workspace = os.environ.get("GITHUB_WORKSPACE", ".").replace("\\", "/")
    tracked = [file for file in _tracked_files(workspace) if file.rpartition("/")[2] == path.rpartition("/")[2]]
    if within := [file for file in tracked if f"/{path}".endswith(f"/{file}")]:
        return max(within, key=len)
    if len(below := [file for file in tracked if file.endswith(f"/{path}")]) == 1:
        return below[0]
    # With no checkout: every job has the same workspace, though its home folder's name is masked by now.
    return path.rpartition("/".join(workspace.split("/")[-2:]) + "/")[2] if "/" in workspace else path


@cache
def _tracked_files(workspace: str) -> list[str]:
    try:
        listed = subprocess.run(["git", "-C", workspace, "ls-files", "-z"], capture_output=True, check=False)
    except OSError:
        return []
    return listed.stdout.decode(errors="replace").split("\0")


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
