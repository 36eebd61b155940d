"""tau-bench and tau2-bench: conversations with a simulated user, in several trials of each task."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crosscause.audit.readers.atif import agent_name
from crosscause.audit.readers.chat import chat_steps
from crosscause.audit.readers.loading import load_json
from crosscause.audit.readers.skips import Readings, attempted
from crosscause.audit.readers.values import call_text, cost_of, name_of, score_of, text_of, texts_of
from crosscause.cases.trajectory import Ending, Requirement, Trajectory

_ONLY_READS = re.compile(r"(?:get|list|search|find)_|calculate$|think$|transfer_to_human")
_DOMAIN = re.compile(r"# (\w+) agent policy", re.I)
_TAU2_ENDINGS: dict[str, Ending] = {
    "user_stop": "finished",
    "agent_stop": "finished",
    "agent_error": "stopped",  # It broke the rules of the conversation, which is no fault of the harness.
    "max_steps": "limit",
    "timeout": "limit",
    "too_many_errors": "limit",
    "context_window_exceeded": "limit",
}


def is_trial(record: dict[str, Any]) -> bool:
    return {"task_id", "reward", "traj"} <= record.keys()


def read_trial(record: dict[str, Any], path: Path) -> Trajectory:
    """One trial of the first tau-bench. Only the file's name tells the agent."""
    info, messages = record.get("info") or {}, record["traj"]
    task, error, score = info.get("task") or {}, text_of(info.get("error")), score_of(record["reward"])
    policy = _DOMAIN.match(name_of(messages[0].get("content"), "")) if messages else None
    domain = policy[1].lower() if policy else next((name for name in ("airline", "retail") if name in path.name), "")
    # The environment works out a reward only when the conversation ends.
    ending: Ending = "error" if error else "finished" if info.get("reward_info") or not task else "limit"
    if ending == "limit" and messages and "###STOP###" in str(messages[-1].get("content")):
        ending = "finished"
    return Trajectory(
        benchmark=f"tau-bench {domain}".strip(),
        agent=re.sub(r"-(?:airline|retail)$|_range_.*", "", path.name.removesuffix(".gz").removesuffix(".json")),
        task_id=name_of(record["task_id"]),
        attempt=text_of(record.get("trial")),
        goal=text_of(task.get("instruction")),
        checks=_requirements(task["actions"], texts_of(task.get("outputs"))) if "actions" in task else [],
        steps=chat_steps(messages, path.parent),
        answer=_last_reply(messages),
        ending=ending,
        error=error,
        score=score,
        checker_output=text_of((info.get("reward_info") or {}).get("info")),
    )


def is_tau2(document: Any) -> bool:
    return isinstance(document, dict) and "tasks" in document and "agent_info" in (document.get("info") or ())


def read_tau2(document: dict[str, Any], path: Path) -> Readings:
    """The simulations are in the file, or each in its own under `simulations/` beside it."""
    tasks = {str(task["id"]): task for task in document["tasks"]}

    def read(simulation: dict[str, Any] | Path) -> Trajectory:
        record = load_json(simulation) if isinstance(simulation, Path) else simulation
        return _simulation(record, tasks.get(str(record["task_id"]), {}), document["info"], path.parent)

    simulations = document.get("simulations") or sorted(path.parent.glob("simulations/*.json"))
    for number, simulation in enumerate(simulations, 1):
        yield attempted(path, f"simulation {number}", read, simulation)


def _simulation(record: dict[str, Any], task: dict[str, Any], info: dict[str, Any], folder: Path) -> Trajectory:
    reward, reason = record.get("reward_info") or {}, name_of(record.get("termination_reason"))
    agent, messages, score = info["agent_info"], record.get("messages") or [], score_of(reward.get("reward"))
    instructions = (task.get("user_scenario") or {}).get("instructions")
    if isinstance(instructions, dict):
        instructions = "\n".join(texts_of([value for key, value in instructions.items() if key != "domain"]))
    ending = _TAU2_ENDINGS.get(reason, "error")
    return Trajectory(
        benchmark=f"tau2-bench {name_of((info.get('environment_info') or {}).get('domain_name'), '')}".strip(),
        agent=agent_name(agent.get("implementation"), agent.get("llm")),
        task_id=name_of(record["task_id"]),
        attempt=text_of(record.get("trial")),
        goal=text_of(instructions),
        checks=_tau2_requirements(task["evaluation_criteria"]) if task.get("evaluation_criteria") else [],
        steps=chat_steps(messages, folder),
        answer=_last_reply(messages),
        ending=ending,
        error=None if ending == "finished" else reason,
        score=score,
        checker_output=text_of({key: value for key, value in reward.items() if value is not None} or None),
        cost_usd=cost_of(record.get("agent_cost")),
    )


def _tau2_requirements(criteria: dict[str, Any]) -> list[Requirement]:
    """Only the criteria in `reward_basis` count. The others are notes."""
    basis = criteria.get("reward_basis") or ["DB", "COMMUNICATE"]
    parts = {
        "COMMUNICATE": "communicate_info",
        "ENV_ASSERTION": "env_assertions",
        "NL_ASSERTION": "nl_assertions",
        "ACTION": "actions",
    }
    others = [text for name, key in parts.items() if name in basis for text in texts_of(criteria.get(key))]
    return _requirements((criteria.get("actions") or []) if "DB" in basis else [], others)


def _requirements(actions: Iterable[dict[str, Any]], others: list[str]) -> list[Requirement]:
    """What must be said may be said at any turn, so it is not held against the last reply."""
    changes = [
        call_text(action["name"], action.get("kwargs", action.get("arguments")))
        for action in actions
        if not _ONLY_READS.match(action["name"])
    ]
    return [Requirement(kind="state", accepted=[text]) for text in (*changes, *others)] or [
        Requirement(kind="unchanged")
    ]


def _last_reply(messages: list[dict[str, Any]]) -> str | None:
    replies = (
        message for message in reversed(messages) if message["role"] == "assistant" and not message.get("tool_calls")
    )
    return text_of(next((reply.get("content") for reply in replies), None))
