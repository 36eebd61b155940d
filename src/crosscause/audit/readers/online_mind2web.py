"""Online-Mind2Web: a `result.json` with screenshots for each task, and WebJudge's lines, which add the verdicts."""

import re
from itertools import zip_longest
from pathlib import Path
from typing import Any

from crosscause.audit.readers.values import image_of, name_of, score_of, text_of
from crosscause.cases.trajectory import RunStep, Screen, Trajectory


def is_result(record: dict[str, Any]) -> bool:
    return "task_id" in record and bool({"final_result_response", "action_history"} & record.keys())


def is_judged(record: dict[str, Any]) -> bool:
    return "task_id" in record and "predicted_label" in record


def read(record: dict[str, Any], path: Path) -> Trajectory:
    # Some teams publish their own judge's verdict in the result, as a score out of 100.
    judge = record["judge"] if isinstance(record.get("judge"), dict) else {}
    score = score_of(f"{judge['score']}%" if judge.get("score") is not None else record.get("predicted_label"))
    actions, thoughts = record.get("action_history") or [], record.get("thoughts") or []
    start, *after = [Screen(image=image) for image in _screenshots(path.parent)] or [Screen()]
    answer = text_of(record.get("final_result_response"))
    return Trajectory(
        benchmark="online-mind2web",
        agent=_agent(path.resolve()),
        task_id=name_of(record["task_id"]),
        goal=text_of(record.get("task") or record.get("confirmed_task")),
        start=start,
        steps=[
            RunStep(action=name_of(action, ""), reasoning=text_of(thought), after=screen or Screen())
            for action, thought, screen in list(zip_longest(actions, thoughts, after))[: len(actions)]
        ],
        answer=answer,
        ending="finished" if answer else "unknown",
        score=score,
        grader_reply=text_of((record.get("evaluation_details") or {}).get("response")),
        checker_output=text_of(judge.get("reasoning")),
    )


def _screenshots(folder: Path) -> list[Path | bytes]:
    """In the order of their numbers. The first shows the page before any action."""
    numbered = {int(found[0]): path for path in folder.glob("trajectory/*") if (found := re.search(r"\d+", path.name))}
    images = (image_of(f"trajectory/{numbered[number].name}", folder) for number in sorted(numbered))
    return [image for image in images if image]


def _agent(path: Path) -> str:
    """Results lie in `AGENT/TASK/result.json`. WebJudge's file is named for the judge, unless someone renamed it."""
    if path.name == "result.json":
        return name_of(path.parent.parent.name)
    return name_of(path.parent.name if path.name.startswith("WebJudge") else path.stem.removesuffix("_results"))
