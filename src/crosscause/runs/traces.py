"""What an agent did, said and was shown, from our journals or from the traces in DistDebug-Bench's results."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crosscause.agents.journal import Event, NoteEvent, ReplyEvent, ToolEvent
from crosscause.files import read_text
from crosscause.files.documents import MAX_DOCUMENT_DEPTH
from crosscause.ingest.values import json_or_none, mappings
from crosscause.scoring.searches import Step

TRACE_FILES = ("trajectory.json", "codex_exec.log", "opencode_cli.log")
MAX_TRACE_BYTES = 256 * 2**20

_SPOKEN = frozenset({"content", "text", "reasoning", "reasoning_content", "thinking", "summary"})
_SHOWN = frozenset({"output", "aggregated_output", "raw_output", "stdout", "stderr"})
_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)


@dataclass
class AgentTrace:
    """What an agent said, ran and was shown, without prompts, ids and signatures."""

    steps: list[Step] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)


def trace_of(events: Iterable[Event]) -> AgentTrace:
    trace = AgentTrace()
    for event in events:
        if isinstance(event, ToolEvent):
            trace.steps.append((event.tool, event.arguments))
            trace.shown.append(event.text)
        elif isinstance(event, ReplyEvent):
            trace.said.append(event.reply.text)
            _gather(event.reply.provider_state, trace, trace.said, steps=False)
        elif isinstance(event, NoteEvent) and event.kind not in ("failed_request", "crash"):
            trace.shown.append(event.text)
    return trace


def read_trace(folder: Path) -> AgentTrace | None:
    """Mini-SWE-Agent's trajectory, or the JSON lines that Codex CLI and OpenCode print. None if there is no trace."""
    path = next((folder / name for name in TRACE_FILES if (folder / name).is_file()), None)
    if path is None:
        return None
    text, trace = read_text(path, MAX_TRACE_BYTES), AgentTrace()
    document = json_or_none(text)
    messages = document.get("messages") if isinstance(document, dict) else document
    if not isinstance(messages, list):
        for line in text.split("\n"):
            event = json_or_none(line)
            _gather(event if isinstance(event, dict) else {"output": line}, trace, trace.said)
        return trace
    past_prompt = False
    for message in mappings(messages):
        from_agent = message.get("role") not in ("system", "user", "tool")
        if past_prompt := past_prompt or from_agent:
            _gather(message, trace, trace.said if from_agent else trace.shown)
        if from_agent and isinstance(message.get("content"), str):
            trace.steps += [("bash", {"command": command}) for command in fenced(_COMMAND, message["content"])]
    return trace


def fenced(block: re.Pattern[str], text: str) -> list[str]:
    """Looks no further than the last closing fence, past which each opening one would search to the end."""
    return block.findall(text, 0, text.rfind("\n```") + 4)


def _gather(node: Any, trace: AgentTrace, texts: list[str], steps: bool = True, depth: int = 0) -> None:
    """Harnesses nest the same few keys in different ways, and change that between versions."""
    if depth > MAX_DOCUMENT_DEPTH or not isinstance(node, dict | list):
        return
    for key, value in node.items() if isinstance(node, dict) else (("", item) for item in node):
        arguments = json_or_none(value) if key == "arguments" and isinstance(value, str) else value
        if key in ("arguments", "input", "args") and isinstance(arguments, dict):
            if steps and isinstance(node, dict):
                trace.steps.append((str(node.get("name") or node.get("tool") or "tool"), arguments))
        elif not isinstance(value, str):
            _gather(value, trace, texts, steps, depth + 1)
        elif key == "command" and steps:
            trace.steps.append(("bash", {"command": value}))
        elif key in _SPOKEN or key in _SHOWN:
            (trace.shown if key in _SHOWN else texts).append(value)
