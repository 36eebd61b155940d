"""A Harbor trial: a folder with an ATIF trajectory, the verifier's reward and what it printed."""

import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from crosscause.audit.readers import atif
from crosscause.audit.readers.loading import head_of, load_if_there, load_json, tail_of
from crosscause.audit.readers.values import name_of, score_of, text_of
from crosscause.cases.trajectory import Trajectory
from crosscause.errors import InputError, unknown_name


def recognises(folder: Path, names: Collection[str]) -> bool:
    """Whether this is one trial's folder. A whole job's has a `result.json` too."""
    if "agent" in names and (folder / "agent").is_dir() and {"verifier", "result.json", "trial.log"} & set(names):
        return True
    if "result.json" not in names:
        return False
    head = head_of(folder / "result.json")
    return bool(re.search(r'"task_checksum"|"verifier_result"', head)) and '"n_total_trials"' not in head


def read(folder: Path, scorer: str | None) -> Trajectory:
    result = load_if_there(folder / "result.json")
    order = {step.get("step_name"): number for number, step in enumerate(result.get("step_results") or [])}
    paths = list(folder.glob("agent/trajectory.json"))
    paths += sorted(folder.glob("steps/*/agent/trajectory.json"), key=lambda p: (order.get(p.parts[-3], math.inf), p))
    parts = [atif.read(load_json(path), path) for path in paths]
    run = parts[-1] if parts else Trajectory(benchmark="", agent="unknown", task_id="")
    agent = result.get("agent_info") or {}
    exceptions = (part.get("exception_info") for part in (result, *(result.get("step_results") or [])))
    exception: dict[str, Any] = next(filter(None, exceptions), {})
    error = ": ".join(filter(None, (text_of(exception.get(f"exception_{part}")) for part in ("type", "message"))))
    error = error or tail_of(folder / "exception.txt") or ""
    score = _reward(folder, result, scorer)
    return replace(
        run,
        benchmark=name_of(result.get("source"), "harbor"),
        agent=atif.agent_name(agent["name"], (agent.get("model_info") or {}).get("name")) if agent else run.agent,
        task_id=name_of(result.get("task_name"), folder.resolve().name.partition("__")[0]),
        attempt=name_of(result.get("trial_name"), folder.resolve().name),
        goal=parts[0].goal if parts else None,
        steps=[step for part in parts for step in part.steps],
        ending=run.ending if not error else "limit" if "AgentTimeoutError" in error else "error",
        error=error or None,
        score=score,
        checker_output=tail_of(folder / "verifier" / "test-stdout.txt"),
    )


def _reward(folder: Path, result: dict[str, Any], scorer: str | None) -> float | None:
    rewards = (result.get("verifier_result") or {}).get("rewards") or load_if_there(folder / "verifier" / "reward.json")
    if not rewards:
        return score_of(tail_of(folder / "verifier" / "reward.txt"))
    if scorer and scorer not in rewards:
        raise InputError(unknown_name("scorer", scorer, rewards))
    return score_of(rewards.get(scorer or "reward", next(iter(rewards.values()))))
