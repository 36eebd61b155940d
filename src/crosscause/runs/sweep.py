"""A sweep: every agent with every model, from flags or from a job file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from crosscause.agents.providers import ModelSettings
from crosscause.agents.registry import COMMAND, find_agent
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.files import read_model
from crosscause.runs.plan import Evaluation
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

    def settings(self) -> ModelSettings:
        return ModelSettings(**{key: value for key, value in self if key != "title"})


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_entries(value: Any) -> Any:
    return [{"name": item} if isinstance(item, str) else item for item in _as_list(value)]


_Texts = Annotated[list[str], BeforeValidator(_as_list)]


class JobFile(Strict):
    """Each key but `agents` and `models` is a field of `Evaluation`, and has that default."""

    format_version: int = 1
    agents: Annotated[list[AgentEntry], BeforeValidator(_as_entries), Field(min_length=1)]
    models: Annotated[list[ModelEntry], BeforeValidator(_as_entries)] = []
    suite: str | None = None
    out: Path | None = None
    split: str | None = None
    cases: _Texts | None = None
    limit: int | None = Field(default=None, ge=1)
    repeats: int | None = Field(default=None, ge=1)
    top_up: bool | None = None
    unbilled: _Texts | None = None
    tags: _Texts | None = None
    max_turns: int | None = Field(default=None, ge=1)
    max_seconds: float | None = Field(default=None, gt=0)
    max_tokens: int | None = Field(default=None, ge=0)
    max_dollars: float | None = Field(default=None, ge=0)
    max_run_tokens: int | None = Field(default=None, ge=0)
    max_run_dollars: float | None = Field(default=None, ge=0)
    concurrency: int | None = Field(default=None, ge=1, le=1024)
    scheduler: str | None = None

    @classmethod
    def read(cls, path: Path) -> "JobFile":
        """Paths in the file start from the file's folder."""
        job = read_model(path, cls)
        if job.suite and (path.parent / job.suite).exists():
            job.suite = str(path.parent / job.suite)
        job.out = job.out and path.parent / job.out
        return job

    def shared_settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"format_version", "agents", "models"}, exclude_none=True)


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
        runs[name] = replace(
            shared,
            agent=agent.name,
            agent_title=agent.title,
            agent_options=agent.options,
            toolset=agent.toolset,
            max_turns=agent.max_turns or shared.max_turns,
            model=model.settings() if model else None,
            model_title=model.title if model else None,
        )
    return runs


def _folder_name(agent: AgentEntry, model: ModelEntry | None) -> str:
    """It depends on nothing else in the sweep, so that agents and models can be added later."""
    shown = agent_as_shown(agent.name).removeprefix(COMMAND)
    parts = [agent.title or (f"{shown} {agent.toolset}" if agent.toolset else shown)]
    parts += [model.title or model.name] if model else []
    return "--".join(re.sub(r"[^\w.+]+", "-", part.lower()).strip("-.")[-_LONGEST_NAME:] or "run" for part in parts)
