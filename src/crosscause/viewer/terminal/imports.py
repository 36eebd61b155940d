"""What an import read, file by file."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.ingest.report import FileReport, ImportReport
from crosscause.plurals import several
from crosscause.viewer.terminal.console import out, printable, say

_NOUNS = {"console": "console message", "logs": "log entry", "dom_snapshots": "page snapshot"}
_MOST_IGNORED_FILES = 10


def _counted(counts: Mapping[str, int]) -> str:
    nouns = {name: _NOUNS.get(name) or name.replace("_", " ").removesuffix("s") for name in counts}
    return ", ".join(several(count, nouns[name]) for name, count in counts.items() if count)


def show_import(case: Case, report: ImportReport) -> None:
    unusable = [file for file in report.files if not file.usable]
    for file in [*(file for file in report.files if file.usable), *unusable[:_MOST_IGNORED_FILES]]:
        _show_file(file)
    if len(unusable) > _MOST_IGNORED_FILES:
        out.print(f"Not used either: {several(len(unusable) - _MOST_IGNORED_FILES, 'file')}. --json lists all.")
    if report.warnings:
        out.print()
    for warning in report.warnings:
        out.print(warning, style="yellow")
    masked = f" Masked {several(report.secrets, 'secret')}." if report.secrets else ""
    out.print(f"\nCase {case.id} holds {_counted(report.counts) or 'no records'}.{masked}")
    _suggest("diagnose", case.folder)


def show_label(case: Case, label: Label, suite: Path) -> None:
    causes = " and ".join(" or ".join(map(str, cause.accepted)) for cause in label.causes)
    answer = causes or label.verdict or ("healthy" if label.healthy else "source lines only")
    say(f"Case {case.id} is in {suite}, labelled {answer}.")
    if case.evidence.flags:
        say("The case holds a flag file. If a flag was the cause, that file gives the answer away.", "yellow")
    _suggest("eval", suite)


def _suggest(command: str, path: Path) -> None:
    say(f"Next: crosscause {command} {shlex.quote(printable(str(path)))}", "dim")


def _show_file(file: FileReport) -> None:
    line = Text.assemble((printable(file.path), "bold"), "  ")
    if file.usable:
        line.append(f"{file.format}{', healthy run' if file.healthy else ''}: ", "dim")
        line.append(_counted(file.counts) or "empty")
    else:
        line.append("not used", "red")
    out.print(line, soft_wrap=True)
    for warning in file.warnings:
        out.print(Padding(Text(printable(warning), "yellow"), (0, 0, 0, 2), expand=False))
