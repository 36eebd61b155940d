"""A sweep: every agent with every model, from flags or from a job file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from crosscause.agents.providers import ModelSettings
from crosscause.agents.registry import COMMAND, find_agent
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.files import read_model
from crosscause.runs.plan import Evaluation, SharedSettings, as_list
from crosscause.runs.settings import agent_as_shown

MAX_RUNS = 500
_LONGEST_NAME = 80


class AgentEntry(Strict):
    name: str
    title: str | None = None
    toolset: str | None = None
    options: dict[str, Any] = {}
    max_turns: int | None = Field(default=None, ge=1)


class ModelEntry(ModelSettings):
    title: str | None = None


def _as_entries(value: Any) -> Any:
    return [{"name": item} if isinstance(item, str) else item for item in as_list(value)]


class JobFile(SharedSettings):
    format_version: int = 1
    agents: Annotated[list[AgentEntry], BeforeValidator(_as_entries), Field(min_length=1)]
    models: Annotated[list[ModelEntry], BeforeValidator(_as_entries)] = []

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, keys: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in keys.items() if value is not None}

    @classmethod
    def read(cls, path: Path) -> "JobFile":
        """Paths in the file start from the file's folder."""
        job = read_model(path, cls)
        if "suite" in job.model_fields_set and (path.parent / job.suite).exists():
            job.suite = str(path.parent / job.suite)
        job.out = job.out and path.parent / job.out
        return job


def pair_up(shared: Evaluation, agents: Sequence[AgentEntry], models: Sequence[ModelEntry]) -> dict[str, Evaluation]:
    """Each run by the name of its folder. An agent that takes no model runs once."""
    if len(agents) * len(models or [None]) > MAX_RUNS:
        raise InputError(f"A sweep holds at most {MAX_RUNS} runs. Split it into several.")
    # If no agent takes a model they all get one, so that planning refuses it.
    with_model = [agent for agent in agents if models and find_agent(agent.name).takes_model] or list(agents)
    pairs: list[tuple[AgentEntry, ModelEntry | None]] = [(agent, model) for model in models for agent in with_model]
    pairs += [(agent, None) for agent in agents if not models or agent not in with_model]
    runs: dict[str, Evaluation] = {}
    for agent, model in pairs:
        name = _folder_name(agent, model)
        if name in runs:
            raise InputError(
                f"Two runs of this sweep would both be named {name}. "
                "Name each agent and model once, or give each a different `title` in a job file."
            )
        own = {
            "agent": agent.name,
            "agent_title": agent.title,
            "agent_options": agent.options,
            "toolset": agent.toolset,
            "max_turns": agent.max_turns or shared.max_turns,
            "model": model and ModelSettings(**{key: value for key, value in model if key != "title"}),
            "model_title": model and model.title,
        }
        runs[name] = shared.model_copy(update=own)
    return runs


def _folder_name(agent: AgentEntry, model: ModelEntry | None) -> str:
    """It depends on nothing else in the sweep, so that agents and models can be added later."""
    shown = agent_as_shown(agent.name).removeprefix(COMMAND)
    parts = [agent.title or (f"{shown} {agent.toolset}" if agent.toolset else shown)]
    parts += [model.title or model.name] if model else []
    return "--".join(re.sub(r"[^\w.+]+", "-", part.lower()).strip("-.")[-_LONGEST_NAME:] or "run" for part in parts)
