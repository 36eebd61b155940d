"""Finding an agent by its short name or its import path."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from typing import Any

from crosscause.agents.investigation import Investigation
from crosscause.errors import InputError, unknown_name
from crosscause.tools.toolset import CODE_ADDONS

Agent = Callable[[Investigation], Any]
"""A function, async or not, that returns a `Diagnosis`, a dictionary in its shape, or `None`."""

COMMAND = "command:"
"""What an outside program's command line starts with."""


@dataclass(frozen=True)
class AgentSpec:
    path: str
    toolset: str = "full"
    """The default. Its add-ons are kept whatever toolset is asked for, since the agent cannot work without them."""
    needs_model: bool = False
    needs_label: bool = False
    uses_tools: bool = True
    reads_code_cases: bool = True
    code_addons: frozenset[str] = CODE_ADDONS
    """The default toolset on code cases."""
    command: str | None = None
    """For an outside program: a preset's name, or `command:` and its command line."""

    @property
    def takes_model(self) -> bool:
        return self.needs_model or not self.built_in or self.command is not None

    @property
    def built_in(self) -> bool:
        return self.path.startswith("crosscause.")

    def load(self) -> Any:
        if self.path == MCP_CLIENT:
            raise InputError("An MCP client makes its attempts through `crosscause mcp CASE --out RUN`, not eval.")
        module, _, name = self.path.partition(":")
        if not self.built_in and os.curdir not in sys.path:
            sys.path.append(os.curdir)  # so that an agent in the current folder needs no installing
        try:
            agent = reduce(getattr, name.split("."), import_module(module))
        except Exception as error:
            raise InputError(
                f"The agent {self.path!r} cannot be loaded ({type(error).__name__}: {error}). "
                "Write it as package.module:object, and run from a folder where Python can import it."
            ) from error
        if not callable(agent):
            raise InputError(f"The agent {self.path!r} cannot be called. Name a function that takes the investigation.")
        return agent


_LOOP = "crosscause.agents.baselines:tool_loop"
_CLOSED_BOOK = "crosscause.agents.closed_book"
_PROGRAM = "crosscause.agents.command.agent:CommandAgent"
_SHORTCUTS = "crosscause.agents.shortcuts"
BUILT_IN = {
    "causal": AgentSpec("crosscause.agents.causal:causal", "full+analysis", reads_code_cases=False),
    "guided": AgentSpec(
        "crosscause.agents.guided:guided",
        "full+analysis",
        needs_model=True,
        code_addons=frozenset({"source", "shell", "locate"}),
    ),
    "retrieval": AgentSpec(
        "crosscause.agents.baselines:retrieval", "full+retrieval", needs_model=True, reads_code_cases=False
    ),
    "browser": AgentSpec(_LOOP, "browser", needs_model=True),
    "backend": AgentSpec(_LOOP, "backend", needs_model=True),
    "full": AgentSpec(_LOOP, "full", needs_model=True),
    "locate": AgentSpec("crosscause.agents.locate:locate", "full+source+locate", code_addons=frozenset({"locate"})),
    "closed-book": AgentSpec(f"{_CLOSED_BOOK}:closed_book", needs_model=True, uses_tools=False),
    "closed-book-id": AgentSpec(
        f"{_CLOSED_BOOK}:closed_book_with_id", needs_model=True, needs_label=True, uses_tools=False
    ),
    "majority": AgentSpec(f"{_SHORTCUTS}:majority", reads_code_cases=False),
    "last-change": AgentSpec(f"{_SHORTCUTS}:last_change", reads_code_cases=False),
    "first-error": AgentSpec(f"{_SHORTCUTS}:first_error", reads_code_cases=False),
    "oracle": AgentSpec("crosscause.agents.controls:oracle", needs_label=True, code_addons=frozenset({"source"})),
    "idle": AgentSpec("crosscause.agents.controls:idle"),
    **{
        preset: AgentSpec(_PROGRAM, needs_model=True, command=preset)
        for preset in ("mini-swe-agent", "claude-code", "codex", "opencode")
    },
}
MCP_CLIENT = "mcp"
"""The agent of a run that `crosscause mcp` recorded."""


def find_agent(name: str) -> AgentSpec:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name.startswith(COMMAND):
        return AgentSpec(_PROGRAM, command=name)
    if name == MCP_CLIENT:
        return AgentSpec(MCP_CLIENT)
    if file := re.fullmatch(r"(?:.*/)?(\w+)\.py(:.+)?", name):
        remedy = f"From its folder, write {file[1]}{file[2] or ':FUNCTION'}."
        raise InputError(f"The agent {name!r} is named by its file. {remedy}")
    if ":" not in name:
        own = " Your own is written package.module:object, or command:PROGRAM."
        raise InputError(unknown_name("agent", name, BUILT_IN) + own)
    return AgentSpec(name)
