"""WebArena and VisualWebArena: one HTML page per task, with the verdicts in a log elsewhere."""

import ast
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from crosscause.audit.readers.loading import load_if_there, load_text
from crosscause.audit.readers.tasks import webarena_checks
from crosscause.audit.readers.values import image_of, name_of, text_of
from crosscause.cases.trajectory import Ending, RunStep, Screen, Trajectory
from crosscause.errors import InputError

_NEW_PAGE = "<h2>New Page</h2>"
_LOG_LINE = re.compile(r"\[(Config file|Result|Unhandled Error|OpenAI Error)\]:? *(?:\((PASS|FAIL)\) *)?(.*)")


class _Outcome(NamedTuple):
    passed: bool | None = None
    error: str | None = None


def recognises(head: str) -> bool:
    return (
        head.lstrip().startswith("<")
        and bool(re.search(r"^(?:\s*<pre>)?(?:intent|task_id): ", head, re.M))
        and "<pre>" in head
    )


def read(path: Path) -> Trajectory:
    page = load_text(path)
    if "</html>" not in page[-200:]:
        raise InputError("the page has no end; it is half written")
    # The writer escapes nothing and leaves tags open, so an HTML parser would lose text.
    head, *pages = page.split(_NEW_PAGE)
    task = dict(re.findall(r"^(\w+): (.*)$", _between(head, "<pre>", "</pre>") or "", re.M))
    screens = [*(_screen(text, path.parent) for text in pages), Screen()]
    steps = [_step(text, after) for text, after in zip(pages, screens[1:], strict=True)]
    logged_as = re.fullmatch(r"render_(\w+)", path.stem)
    outcome = _outcomes(path.parent).get(logged_as[1] if logged_as else task["task_id"], _Outcome())
    answer, ending, stop_reason = _end(steps)
    if stop_reason:
        steps.pop()
    return Trajectory(
        benchmark="visualwebarena" if task.keys() & {"image", "visual_difficulty"} else "webarena",
        agent=name_of(load_if_there(path.parent / "config.json").get("model"), path.resolve().parent.name),
        task_id=task["task_id"],
        goal=task.get("intent"),
        checks=webarena_checks(ast.literal_eval(task["eval"])) if "eval" in task else [],
        start=screens[0],
        steps=steps,
        answer=answer,
        ending="error" if outcome.error and ending != "limit" else ending,
        error=outcome.error or stop_reason,
        checker_error=outcome.error if ending == "limit" else None,  # Only the checker runs after an early stop.
        passed=outcome.passed,
        score=None if outcome.passed is None else float(outcome.passed),
    )


def _between(text: str, start: str, end: str) -> str | None:
    return text_of(text.partition(start)[2].partition(end)[0])


def _block(page: str, name: str) -> str | None:
    return _between(page.partition(f"<div class='{name}'")[2], "<pre>", "</pre>")


def _screen(page: str, folder: Path) -> Screen:
    return Screen(
        url=_between(page, ">URL: ", "</a>"),
        text=_block(page, "state_obv"),
        image=image_of(_between(page, "<img src='", "'"), folder),
    )


def _step(page: str, after: Screen) -> RunStep:
    action = (_block(page, "parsed_action") or "none").strip()
    return RunStep(
        action=action,
        reasoning=_block(page, "raw_parsed_prediction"),
        error="The reply could not be parsed as an action." if action == "none" else None,
        after=after,
    )


def _end(steps: list[RunStep]) -> tuple[str | None, Ending, str | None]:
    """The answer, the ending, and the harness's reason if it was the harness that wrote `stop`."""
    stop = re.fullmatch(r"stop \[(.*)\]", steps[-1].action, re.S) if steps else None
    if not stop:
        return None, "unknown", None
    if stop[1].startswith("Early stop"):
        return None, "limit", stop[1]
    if stop[1].startswith("ERROR:"):
        return None, "error", stop[1]
    return stop[1] or None, "gave_up" if stop[1].strip().upper() == "N/A" else "finished", None


def _outcomes(folder: Path) -> dict[str, _Outcome]:
    """By task id. `error.txt` keeps the crashes of earlier tries too, so the logs come later and win."""
    listing = folder / "log_files.txt"
    named = [Path(line.strip()) for line in load_text(listing).split("\n") if line.strip()] if listing.is_file() else []
    logs = [folder / "error.txt", *sorted(folder.glob("*.log"))]
    for name in named:  # relative to wherever the harness ran
        places = [folder / name.name, *(parent / name for parent in (folder, *folder.resolve().parents))]
        logs += [place for place in places if place.is_file()][:1]
    logs += sorted(folder.glob("merge*log*.txt"))
    outcomes: dict[str, _Outcome] = {}
    for log in logs:
        if log.is_file():
            outcomes |= _logged(log.resolve(), log.stat().st_mtime_ns)
    return outcomes


@lru_cache(maxsize=256)
def _logged(log: Path, version: int) -> dict[str, _Outcome]:
    outcomes, task_id = {}, ""
    for marker, result, rest in _LOG_LINE.findall(load_text(log)):
        if marker.endswith("Error"):
            outcomes[task_id] = _Outcome(error=f"{marker}: {rest}")
            continue
        task_id = Path(rest.strip().replace("\\", "/")).stem
        outcomes[task_id] = _Outcome(result == "PASS" if result else None)
    return outcomes
