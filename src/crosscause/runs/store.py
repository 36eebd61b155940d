"""A run's folder: `run.json`, a line in `attempts.jsonl` for each finished attempt, and a journal for each begun."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crosscause.agents.journal import Event, parse_events
from crosscause.agents.registry import find_agent
from crosscause.cases.attempt import Attempt
from crosscause.errors import InputError
from crosscause.files import append_line, portable_path, read_model, write_model
from crosscause.files.json_lines import parse_lines
from crosscause.files.outputs import LOCK, RUN, OutputFolder, check_output, hold_folder
from crosscause.redaction.keys import without_keys
from crosscause.runs.agent_version import AgentVersion
from crosscause.runs.settings import FORMAT_VERSION, THIS_RELEASE, RunSettings

SETTINGS = "run.json"
ATTEMPTS = "attempts.jsonl"
_JOURNALS = "journals"
_SEARCH_DEPTH = 3

# A kill may come after a sweep's first run is locked, and before its settings are written.
SWEEP = OutputFolder("a sweep", {f"*/{SETTINGS}": RUN.markers[SETTINGS], f"*/{LOCK}": rb""})


class Run:
    def __init__(self, folder: Path, settings: RunSettings) -> None:
        self.folder, self.settings = folder, settings
        self.damaged_lines = 0
        """Set by `attempts`: lines that could not be read. Their attempts count as unfinished."""

    @classmethod
    def open(cls, folder: Path) -> "Run":
        if not is_run(folder):
            inner = run_folders(folder, depth=1)
            remedy = (
                f"Give one of its runs, such as {inner[0]}" if inner else "Give the --out folder of `crosscause eval`"
            )
            raise InputError(f"{folder}: not a run (it has no {SETTINGS}). {remedy}.")
        settings = read_model(folder / SETTINGS, RunSettings, "Restore it from a copy.")
        if settings.suite.startswith(".."):  # A suite cannot lie within a run, so any relative path starts so.
            settings.suite = str((folder / settings.suite).resolve())
        return cls(folder, settings)

    @classmethod
    @contextmanager
    def start_or_resume(cls, folder: Path, settings: RunSettings, allow_changed_agent: bool = False) -> Iterator["Run"]:
        """Hold the folder against other processes for as long as the block lasts."""
        check_output(folder, RUN)
        with hold_folder(folder):
            if not (folder / SETTINGS).exists():
                cls(folder, settings).save_settings()
            run = cls.open(folder)
            if differences := settings.differences_from(run.settings):
                raise InputError(
                    f"{folder}: cannot be resumed, because {'; '.join(differences)}. "
                    "Give the settings that it began with, or choose another --out."
                )
            run._take_over(settings, allow_changed_agent)
            yield run

    def _take_over(self, now: RunSettings, allow_changed_agent: bool) -> None:
        """Save what a resume may change: the suite's place, the tags and, if allowed, the agent's code."""
        saved = self.settings
        update: dict[str, Any] = {"suite": now.suite, "unbilled": now.unbilled}
        update["tags"] = list(dict.fromkeys([*saved.tags, *now.tags]))
        new, old = now.agent_version, saved.agent_version
        if new and old is None and not find_agent(now.agent).built_in:  # a run from before code was recorded
            old = AgentVersion(files={})
        if new and old and (changed := ", ".join(new.changes_since(old)[:5])):
            begun = (self.folder / ATTEMPTS).exists()
            if begun and not allow_changed_agent:
                why = f"the agent has changed since ({changed})" if old.files else "it does not record the agent's code"
                raise InputError(
                    f"{self.folder}: cannot be resumed, because {why}. "
                    "Choose another --out to measure the new code. If the change cannot affect its answers, "
                    "add --allow-changed-agent."
                )
            earlier = [*saved.earlier_agent_versions, old] if begun else []
            update |= {"agent_version": new, "earlier_agent_versions": earlier}
        self.settings = saved.model_copy(update=update)
        if self.settings != saved:
            self.save_settings()

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def attempts(self) -> Iterator[Attempt]:
        """Each finished attempt once. One that was run again after an infrastructure error appears as it ended last."""
        self.damaged_lines = 0
        settled: set[str] = set()
        failed: dict[str, Attempt] = {}

        def count_damaged(number: int, line: bytes) -> None:
            self.damaged_lines += line.endswith(b"\n")  # Without one, it may be being written.

        for attempt in parse_lines(_lines(self.folder / ATTEMPTS), Attempt.model_validate_json, count_damaged):
            if attempt.key in settled:
                continue
            if attempt.outcome == "infrastructure_error":
                failed[attempt.key] = attempt
            else:
                settled.add(attempt.key)
                failed.pop(attempt.key, None)
                yield attempt
        yield from failed.values()

    def save_settings(self) -> None:
        suite = self.settings.suite
        if Path(suite).is_absolute():
            suite = portable_path(Path(suite), self.folder)
        stored = self.settings.model_copy(update={"suite": suite, "format_version": FORMAT_VERSION})
        write_model(self.folder / SETTINGS, stored)

    def save(self, attempt: Attempt) -> None:
        if THIS_RELEASE not in self.settings.releases:
            self.settings.resumed_with.append(THIS_RELEASE)
            self.save_settings()
        append_line(self.folder / ATTEMPTS, without_keys(attempt.model_dump_json()))

    def discard(self) -> None:
        """Remove a run in which no attempt has a score, and nothing else that the folder holds."""
        shutil.rmtree(self.folder / _JOURNALS, ignore_errors=True)
        for name in (ATTEMPTS, SETTINGS, LOCK):
            (self.folder / name).unlink(missing_ok=True)

    def journal_path(self, key: str) -> Path:
        return self.folder / _JOURNALS / f"{Path(key).name}.jsonl"

    def journal(self, key: str) -> list[Event]:
        """The events of the attempt with this `Attempt.key`."""
        return parse_events(_lines(self.journal_path(key)))

    def begun(self) -> Iterator[str]:
        """The keys of the attempts that have a journal."""
        return (path.stem for path in self.folder.glob(f"{_JOURNALS}/*.jsonl"))


def is_run(folder: Path) -> bool:
    return (folder / SETTINGS).is_file()


def run_folders(folder: Path, depth: int = _SEARCH_DEPTH) -> list[Path]:
    """The folder itself if it is a run, or else the runs below it. Hidden folders are not searched."""
    if is_run(folder):
        return [folder]
    below = sorted(folder.glob("[!.]*/")) if depth else []
    return [found for inner in below if os.access(inner, os.X_OK) for found in run_folders(inner, depth - 1)]


def find_runs(place: Path, tags: Sequence[str] = ()) -> list[Run]:
    """The runs at or below a folder that have all these tags, oldest first."""
    if not (folders := run_folders(place)):
        raise InputError(
            f"{place}: not a run (it has no {SETTINGS}), and holds none. Give the --out folder of `crosscause eval`."
        )
    once_each = {folder.resolve(): folder for folder in sorted(folders, key=Path.is_symlink, reverse=True)}.values()
    runs = [run for run in map(Run.open, once_each) if set(tags) <= set(run.settings.tags)]
    if not runs:
        raise InputError(f"{place}: holds no run tagged {' and '.join(tags)}. Tag runs with `crosscause eval --tag`.")
    return sorted(runs, key=lambda run: run.settings.created.timestamp())


def _lines(path: Path) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb") as file:
            yield from filter(bytes.strip, file)
