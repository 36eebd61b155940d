"""OSWorld: a folder with `traj.jsonl`, `result.txt` and a screenshot after each action."""

import json
from pathlib import Path
from typing import Any

from crosscause.audit.readers.loading import load_text
from crosscause.audit.readers.tasks import Task, TaskBook
from crosscause.audit.readers.values import image_of, score_of, text_of
from crosscause.cases.trajectory import Ending, RunStep, Screen, Trajectory

_OBSERVATION_TYPES = ("screenshot", "a11y_tree", "screenshot_a11y_tree", "som")
_ENDINGS: dict[str, Ending] = {"DONE": "finished", "FAIL": "gave_up"}


def read(path: Path, tasks: TaskBook) -> Trajectory:
    folder = path.resolve().parent
    lines = [json.loads(line) for line in load_text(path).split("\n") if line.strip()] if path.exists() else []
    error = next((text_of(line["Error"]) for line in lines if "Error" in line), None)
    steps = [_step(line, folder) for line in lines if "Error" not in line]
    result = folder / "result.txt"
    score = score_of(load_text(result)) if result.is_file() else None
    task = tasks.find("osworld", folder.name) or _task_beside(folder, tasks)
    ran_out: Ending = "unknown" if score is None or not steps else "stopped" if lines[-1].get("done") else "limit"
    return Trajectory(
        benchmark="osworld",
        agent=_model(folder),
        task_id=folder.name,
        goal=task.goal,
        checks=list(task.checks),
        start=Screen(image=next(folder.glob("step_0*.png"), None)),
        steps=steps,
        ending="error" if error else _ENDINGS.get(steps[-1].action if steps else "", ran_out),
        error=error,
        score=score,
    )


def _step(line: dict[str, Any], folder: Path) -> RunStep:
    action = line["action"]
    if isinstance(action, dict) and action.get("action_type") in (*_ENDINGS, "WAIT"):
        action = action["action_type"]
    return RunStep(
        action=(text_of(action) or "").strip(),
        reasoning=text_of(line.get("response")),
        time=text_of(line.get("action_timestamp")),
        after=Screen(image=image_of(line.get("screenshot_file"), folder)),
    )


def _model(folder: Path) -> str:
    """Runs lie at `<observation type>/<model>/<domain>/<task>`, and a model's name may hold a slash."""
    above = folder.parts[1:-2]
    marks = [index for index, name in enumerate(above[:-1]) if name in _OBSERVATION_TYPES]
    return "/".join(above[marks[-1] + 1 :] if marks else above[-1:]) or "unknown"


def _task_beside(folder: Path, tasks: TaskBook) -> Task:
    """Results usually lie inside the OSWorld checkout that holds the tasks."""
    for parent in folder.parents:
        path = parent / "evaluation_examples" / "examples" / folder.parent.name / f"{folder.name}.json"
        if path.is_file():
            tasks.add(path)
            break
    return tasks.find("osworld", folder.name) or Task()
