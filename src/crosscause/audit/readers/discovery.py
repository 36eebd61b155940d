"""Finding runs under the given paths, and telling their formats by content."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from crosscause.audit.readers import (
    agent_reward_bench,
    atif,
    browsergym,
    harbor,
    inspect_log,
    mini_swe_agent,
    online_mind2web,
    osworld,
    own_runs,
    records,
    swe_bench,
    tau_bench,
    terminal_bench,
    webarena,
    webarena_verified,
)
from crosscause.audit.readers.joining import joined
from crosscause.audit.readers.loading import chunks_of, head_of, load_json, load_text, open_unpacked
from crosscause.audit.readers.skips import Readings, Skipped, reason_of
from crosscause.audit.readers.tasks import TaskBook
from crosscause.audit.readers.values import verdict_of
from crosscause.cases.suite import INDEX
from crosscause.cases.trajectory import Trajectory
from crosscause.errors import InputError
from crosscause.files import decode_text, encodable
from crosscause.files.json_lines import parse_lines
from crosscause.review.spreadsheet import read_table

AUDIT_FILE, AUDIT_TABLE = "audit.json", "runs.csv"

_NEVER_RUNS = {".png", ".jpg", ".jpeg", ".webp", ".gif", ".mp4", ".webm", ".md", ".py", ".pyc", ".har", ".parquet"}
_NEVER_RUNS |= {".diff", ".patch", ".pred", ".sh", ".cast"}
_NAMED_LIKE_RUNS = re.compile(r".*\.(?:jsonl?|ndjson)(?:\.gz|\.zst)?|render_\w+\.html", re.I)

_FROM_FILE_NAMES = ("source", "benchmark", "agent", "task_id", "attempt")

Formatted = tuple[str, Iterable[Trajectory | Skipped]]

# Formats with one JSON object to a run, in a list or one to a line. The first that knows an object reads them all.
_RECORD_FORMATS: list[tuple[str, Callable[[dict[str, Any]], bool], records.ReadRecord]] = [
    ("tau-bench", tau_bench.is_trial, tau_bench.read_trial),
    ("webjudge", online_mind2web.is_judged, online_mind2web.read),
    ("online-mind2web", online_mind2web.is_result, online_mind2web.read),
    ("terminal-bench", terminal_bench.is_trial, terminal_bench.read_trial),
    # OSWorld's summary, which has `application`, repeats the scores of the runs beside it.
    ("jsonl", lambda record: records.is_record(record) and "application" not in record, records.read_record),
    ("swe-bench predictions", swe_bench.is_prediction, swe_bench.read_prediction),
]


def is_audit(folder: Path) -> bool:
    """Whether the folder's `audit.json` is ours: it has our first key or, if damaged, our table beside it."""
    with suppress(OSError), (folder / AUDIT_FILE).open("rb") as file:
        return b'"format_version"' in file.read(200) or (folder / AUDIT_TABLE).is_file()
    return False


class Sources:
    """Every run under some paths, read one at a time, so that memory does not grow with their screenshots."""

    def __init__(self, paths: Sequence[Path], tasks: Sequence[Path] = (), scorer: str | None = None) -> None:
        for path in (*paths, *tasks):
            if not path.exists():
                raise InputError(f"{path}: no such file or folder. Check the path.")
        self._scorer, self._tasks = scorer, TaskBook()
        self._suite = next((path for path in tasks if (path / INDEX).is_file()), None)
        self._unreadable: list[Skipped] = []
        self.ignored: list[str] = []
        """Files that were looked into, and hold no runs."""
        found = {place.resolve(): place for path in paths for place in self._walk(path)}
        for place in (place for path in tasks for place in self._walk(path)):
            self._takes_tasks_from(place)
        self.places = [place for place in found.values() if not self._takes_tasks_from(place)]

    def __iter__(self) -> Readings:
        yield from self._unreadable
        yield from joined(self.places, self.read)

    def read(self, place: Path) -> Readings:
        try:
            reader = place.is_dir() and self._folder_reader(place, {path.name for path in place.iterdir()})
            found = reader() if reader else self._in_file(place)
            if found is None:
                self.ignored.append(encodable(str(place)))
                return
            for reading in found[1]:
                if isinstance(reading, Trajectory):
                    reading.format, reading.source = found[0], str(place)
                    if reading.passed is None:
                        reading.passed = verdict_of(reading.score)
                    for name in _FROM_FILE_NAMES:
                        setattr(reading, name, (text := getattr(reading, name)) and encodable(text))
                yield reading
        except Exception as error:  # see `attempted`
            yield Skipped(path=str(place), reason=reason_of(error))

    def _walk(self, path: Path) -> Iterator[Path]:
        """The folders that are one run each, and the other files that may hold some."""
        if not path.is_dir():
            yield path.parent if path.name in ("summary_info.json", *webarena_verified.FILES) else path
            return
        visited = set()
        for name, folders, files in os.walk(path, onerror=self._note_unreadable, followlinks=True):
            folder, names = Path(name), {*folders, *files}
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
            if folder.resolve() in visited or is_audit(folder) or {INDEX, "cases"} <= names:
                folders.clear()
            elif self._folder_reader(folder, names):
                folders.clear()
                yield folder
            else:
                candidates = (folder / name for name in sorted(files) if not name.startswith("."))
                yield from (file for file in candidates if _may_hold_runs(file))
            visited.add(folder.resolve())

    def _note_unreadable(self, error: OSError) -> None:
        self._unreadable.append(Skipped(path=str(error.filename), reason=reason_of(error)))

    def _takes_tasks_from(self, place: Path) -> bool:
        with suppress(Exception):  # a damaged file is reported when it is read for runs
            if place.suffix == ".json" and TaskBook.is_task_file(head_of(place)):
                self._tasks.add(place)
                return True
        return False

    def _folder_reader(self, folder: Path, names: set[str]) -> Callable[[], Formatted] | None:
        if own_runs.recognises(folder, names):
            return lambda: ("crosscause", own_runs.read(folder, self._suite))
        if browsergym.recognises(names):
            return lambda: ("browsergym", [browsergym.read(folder)])
        if "traj.jsonl" in names or ("result.txt" in names and any(name.startswith("step_") for name in names)):
            return lambda: ("osworld", [osworld.read(folder / "traj.jsonl", self._tasks)])
        if names.intersection(webarena_verified.FILES):
            return lambda: ("webarena-verified", [webarena_verified.read(folder, self._tasks)])
        if harbor.recognises(folder, names):
            return lambda: ("harbor", [harbor.read(folder, self._scorer)])
        if terminal_bench.is_trial_folder(folder, names):
            return lambda: ("terminal-bench", [terminal_bench.read_folder(folder)])
        if {"results.json", "simulations"} <= names and '"agent_info"' in load_text(folder / "results.json"):
            return lambda: ("tau2-bench", tau_bench.read_tau2(load_json(path := folder / "results.json"), path))
        return None

    def _in_file(self, path: Path) -> Formatted | None:
        if path.suffix == ".eval" or inspect_log.is_archive(path):
            return "inspect", inspect_log.read_archive(path, self._scorer)
        if path.name == swe_bench.LOG:
            has_report = path.with_name(swe_bench.REPORT).exists()
            return "swe-bench", [] if has_report else [swe_bench.read_log_without_report(path)]
        head = head_of(path).lstrip()
        if webarena.recognises(head):
            return "webarena", [webarena.read(path)]
        if re.match(r'\{\s*["}]|\[\s*[{\]]', head) or _NAMED_LIKE_RUNS.fullmatch(path.name):
            return self._in_json(path)
        if read_table(head, records.is_record) is not None:
            text, cut = _text_so_far(path)
            return "csv", [*records.read_rows(text, path), *cut]
        return None

    def _in_json(self, path: Path) -> Formatted | None:
        text, cut = _text_so_far(path)
        if not text.strip():
            raise InputError("empty; it may be half written")
        if re.match(r'\s*\{[^\n]*"step_num"', text[: 2**14]) and '"action_timestamp"' in text[: 2**14]:
            return "osworld", [osworld.read(path, self._tasks)]
        try:
            document = json.loads(text, strict=False)
        except (json.JSONDecodeError, RecursionError):
            # An indented line belongs to a larger document.
            lines = [line for line in text.split("\n", 50)[:50] if line.startswith(("{", " {"))]
            if not (objects := list(parse_lines(lines, partial(json.loads, strict=False)))):
                raise
            if (found := _record_format(objects)) is None:
                return None
            return found[0], chain(records.read_lines(text, path, found[1]), cut)
        return self._in_document(document, path)

    def _in_document(self, document: Any, path: Path) -> Formatted | None:
        if inspect_log.recognises(document):
            return "inspect", inspect_log.read_document(document, path, self._scorer)
        if atif.recognises(document):
            return "atif", [atif.read(document, path)]
        if agent_reward_bench.recognises(document):
            return "agent-reward-bench", [agent_reward_bench.read(document, path)]
        if mini_swe_agent.recognises(document):
            return "mini-swe-agent", [mini_swe_agent.read(document, path)]
        if swe_bench.is_swe_agent(document):
            return "swe-agent", [swe_bench.read_swe_agent(document, path)]
        if swe_bench.is_report(document):
            return "swe-bench", swe_bench.read_reports(document, path)
        if trials := terminal_bench.trials_of_run(document):
            return "terminal-bench summary", records.read_values(trials, path, terminal_bench.read_trial)
        if swe_bench.is_summary(document):
            return "swe-bench summary", swe_bench.read_summary(document, path)
        if tau_bench.is_tau2(document):
            return "tau2-bench", tau_bench.read_tau2(document, path)
        values = document if isinstance(document, list) else swe_bench.predictions_by_id(document) or [document]
        found = _record_format(values[:50])
        return found and (found[0], records.read_values(values, path, found[1]))


def _record_format(values: Sequence[Any]) -> tuple[str, records.ReadRecord] | None:
    objects = [value for value in values if isinstance(value, dict)]
    return next(((name, read) for name, knows, read in _RECORD_FORMATS if any(map(knows, objects))), None)


def _may_hold_runs(path: Path) -> bool:
    is_summary = path.name.startswith(("result_df", "summary_df"))  # AgentLab's tables of the runs beside them
    is_other = is_summary or path.suffix.lower() in _NEVER_RUNS or atif.is_continuation(path)
    return not is_other and (path.is_file() or not path.exists())


def _text_so_far(path: Path) -> tuple[str, list[Skipped]]:
    """The text of a file, or as much as there is of a compressed one that was cut short."""
    chunks: list[bytes] = []
    try:
        with open_unpacked(path) as file:
            chunks.extend(chunks_of(file))
    except EOFError:
        reason = "the compressed file is cut short, so an unknown number of runs is missing"
        return decode_text(b"".join(chunks)), [Skipped(path=str(path), place="its end", reason=reason)]
    return decode_text(b"".join(chunks)), []
