"""mini-swe-agent: a list of chat messages, bare or with facts about the run. It holds no verdict."""

import re
from pathlib import Path
from typing import Any

from crosscause.audit.readers.chat import chat_steps
from crosscause.audit.readers.swe_bench import submitted_patch
from crosscause.audit.readers.values import content_of, cost_of, name_of, text_of
from crosscause.cases.trajectory import Ending, RunStep, Screen, Trajectory
from crosscause.runs.traces import fenced

_COMMAND = re.compile(r"```(?:mswea_bash_command|bash|sh)[ \t]*\n(.*?)\n```", re.S)
_SUBMIT = re.compile("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_ENDINGS: dict[str, Ending] = {
    "Submitted": "finished",
    "LimitsExceeded": "limit",
    "TimeExceeded": "limit",
    "RepeatedFormatError": "limit",
}


def recognises(document: Any) -> bool:
    if isinstance(document, dict):
        return str(document.get("trajectory_format")).startswith("mini-swe-agent")
    return (
        isinstance(document, list)
        and bool(document)
        and isinstance(document[0], dict)
        and {"role", "content"} <= document[0].keys()
    )


def read(document: Any, path: Path) -> Trajectory:
    facts = document if isinstance(document, dict) else {"messages": document}
    info, messages = facts.get("info") or {}, facts["messages"]
    calls_tools = not isinstance(document, dict) and any(message.get("tool_calls") for message in messages)
    steps = (chat_steps if calls_tools else _steps)(messages, path.parent)
    submitted = bool(steps and _SUBMIT.search(steps[-1].action))
    status = text_of(info.get("exit_status")) or ("Submitted" if submitted else None)
    asked = (message.get("content") for message in messages if message.get("role") == "user")
    model = ((info.get("config") or {}).get("model") or {}).get("model_name")
    return Trajectory(
        benchmark="mini-swe-agent",
        agent=name_of(model, "mini-swe-agent"),
        task_id=name_of(facts.get("instance_id"), path.stem.removesuffix(".traj")),
        goal=content_of(next(asked, None), path.parent)[0],
        steps=steps,
        answer=text_of(info.get("submission")) or (steps[-1].after.text if submitted else None),
        patch=submitted_patch(info),
        ending=_ENDINGS.get(status, "error") if status else "unknown",
        error=None if status == "Submitted" else status,
        cost_usd=cost_of((info.get("model_stats") or {}).get("instance_cost")),
    )


def _steps(messages: list[dict[str, Any]], folder: Path) -> list[RunStep]:
    steps: list[RunStep] = []
    waiting: list[RunStep] = []
    for message in messages:
        extra = message.get("extra") or {}
        text, image = content_of(message.get("content"), folder)
        if message.get("role") == "assistant" or "actions" in extra:
            waiting = _moves(text, extra)
            steps += waiting
        elif extra.get("interrupt_type") == "FormatError":  # the reply that caused it is not kept as a message
            steps.append(
                RunStep(action="", reasoning=text_of(extra.get("model_response")), error=f"Format error: {text}")
            )
        elif waiting and message.get("role") != "exit":
            waiting.pop(0).after = Screen(text=text_of(extra.get("raw_output")) or text, image=image)
    return steps


def _moves(text: str | None, extra: dict[str, Any]) -> list[RunStep]:
    if actions := extra.get("actions"):
        return [RunStep(action=name_of(action.get("command"), ""), reasoning=text) for action in actions]
    commands = fenced(_COMMAND, text or "")
    if len(commands) != 1:
        return [RunStep(action="", reasoning=text, error=f"Format error: {len(commands)} commands in one reply.")]
    return [RunStep(action=commands[0].strip(), reasoning=_COMMAND.sub("", text or "", count=1).strip() or None)]
