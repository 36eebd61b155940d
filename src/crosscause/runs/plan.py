"""Checks what was asked for and turns it into a run's settings, before anything is written or spent."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from crosscause.agents.budget import Limits, Purse
from crosscause.agents.defaults import DEFAULT_AGENT, DEFAULT_CONCURRENCY, DEFAULT_SECONDS, DEFAULT_TURNS
from crosscause.agents.guided.options import OPENING_ADDONS, GuidedOptions
from crosscause.agents.interruptions import LimitReached
from crosscause.agents.messages import ModelQuery
from crosscause.agents.providers import GATEWAY_PROVIDERS, ModelSettings
from crosscause.agents.registry import Agent, AgentSpec, find_agent
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError, unknown_name
from crosscause.files import encodable, short_digest
from crosscause.files.documents import validated
from crosscause.ingest.distdebug import open_suite, select_bugs
from crosscause.progress import Progress, silent
from crosscause.runs.agent_version import agent_version
from crosscause.runs.settings import RunSettings, place_of
from crosscause.tools.toolset import SOURCE_ADDONS, Toolset
from crosscause.workspace.repositories import name_clones, prepare_sources
from crosscause.workspace.sandbox import NO_SHELL, OPT_OUT, confinement


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple | set) else [value]


_Texts = Annotated[list[str], BeforeValidator(as_list)]


class SharedSettings(Strict):
    """What all the runs of a sweep share. These are the keys at the top of a job file."""

    suite: str | Path = "core"
    out: Path | None = None
    split: str | None = None
    cases: _Texts = []
    limit: PositiveInt | None = None
    repeats: PositiveInt = 1
    top_up: bool = False
    unbilled: _Texts = []
    tags: _Texts = []
    max_turns: PositiveInt | None = None
    max_seconds: PositiveFloat = DEFAULT_SECONDS
    max_tokens: NonNegativeInt | None = None
    max_dollars: NonNegativeFloat | None = None
    max_run_tokens: NonNegativeInt | None = None
    max_run_dollars: NonNegativeFloat | None = None
    concurrency: int = Field(default=DEFAULT_CONCURRENCY, ge=1, le=1024)
    scheduler: str | None = None


class Evaluation(SharedSettings):
    """Everything that `crosscause eval` can be asked, for one run."""

    agent: str | Agent = DEFAULT_AGENT
    agent_options: dict[str, Any] = {}
    model: ModelSettings | None = None
    toolset: str | None = None
    unsandboxed: bool = False
    clones: list[str] = []
    allow_changed_agent: bool = False
    agent_title: str | None = None
    model_title: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Evaluation":
        """From a user's values. Keys that are no field are ignored, and a bad value raises `InputError`."""
        known = {name: value for name, value in given.items() if name in cls.model_fields}
        return validated(cls, known, None, "Correct it and try again.")

    @property
    def limits(self) -> Limits:
        default = GuidedOptions.read(self.agent_options).default_turns if self.agent == "guided" else DEFAULT_TURNS
        turns = self.max_turns or default
        return Limits(turns=turns, seconds=self.max_seconds, tokens=self.max_tokens, dollars=self.max_dollars)


def plan(asked: Evaluation, progress: Progress = silent) -> tuple[Suite, RunSettings]:
    named: Any = asked.agent if hasattr(asked.agent, "__qualname__") else type(asked.agent)
    agent_name = asked.agent if isinstance(asked.agent, str) else f"{named.__module__}:{named.__qualname__}"
    spec = find_agent(agent_name)
    agent = spec.load() if isinstance(asked.agent, str) else asked.agent
    _check_storable(asked)
    _check_options(asked, agent_name, spec)
    price_source = _check_model(asked, agent_name, spec)
    _check_cluster(asked)
    suite = open_suite(asked.suite)
    case_ids = _select(suite, asked)
    suite.verify(case_ids, progress)
    code_only = _check_cases(suite, case_ids, agent_name, spec)
    toolset = _toolset(asked.toolset, spec, code_only)
    if agent_name == "guided" and not GuidedOptions.read(asked.agent_options).uses("analysis"):
        toolset = Toolset(toolset.base, toolset.addons - OPENING_ADDONS)
    isolation = {"agent": "in-process"}
    if spec.command:
        from crosscause.agents.command.agent import check_command

        isolation["agent"] = check_command(spec.command, asked.model, asked.agent_options, asked.unsandboxed)
    if "shell" in toolset.addons:
        isolation["shell"] = confinement("The shell", asked.unsandboxed, NO_SHELL, OPT_OUT)
    if toolset.reads_source:
        name_clones(asked.clones, suite)
        prepare_sources([suite.case(case_id) for case_id in case_ids], progress)
    return suite, RunSettings(
        suite=place_of(asked.suite, suite),
        suite_name=suite.name,
        suite_hash=suite.content_hash,
        case_ids=case_ids,
        repeats=asked.repeats,
        agent=agent_name,
        agent_options=asked.agent_options,
        toolset=str(toolset),
        model=asked.model and asked.model.model_copy(update={"base_url": asked.model.address()}),
        price_source=price_source,
        limits=asked.limits,
        isolation=isolation,
        agent_version=agent_version(spec, agent, asked.agent_options.get("mounts", ()) if spec.command else ()),
        unbilled=sorted(set(asked.unbilled)),
        tags=list(dict.fromkeys(map(encodable, asked.tags))),
        agent_title=asked.agent_title,
        model_title=asked.model_title,
    )


def _check_storable(asked: Evaluation) -> None:
    """A run's settings are kept as JSON, and must read back as they were given."""
    numbers = {
        "--max-seconds": asked.max_seconds,
        "--max-dollars": asked.max_dollars,
        "--max-run-dollars": asked.max_run_dollars,
        "--temperature": asked.model and asked.model.temperature,
    }
    for name, value in (numbers | {f"The option {key}": value for key, value in asked.agent_options.items()}).items():
        try:
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        except (TypeError, ValueError):
            raise InputError(f"{name} cannot be stored. Give a finite number, text, or a list of those.") from None


def _check_options(asked: Evaluation, agent_name: str, spec: AgentSpec) -> None:
    """The user's own agent takes any option."""
    known = {"mounts", "pass_env"} if spec.command else set()
    if agent_name == "guided":
        GuidedOptions.read(asked.agent_options)
    elif spec.built_in and (unread := sorted(asked.agent_options.keys() - known)):
        remedy = "Put it on the command line, or use --pass-env." if spec.command else "Leave it out."
        raise InputError(f"--option {unread[0]}: this agent takes no options. {remedy}")


def _check_model(asked: Evaluation, agent_name: str, spec: AgentSpec) -> str | None:
    """Returns where the model's price comes from."""
    if asked.model is None:
        if spec.needs_model:
            raise InputError(f"The agent {agent_name} needs a model. Pass --model PROVIDER:MODEL.")
        limits = (asked.max_tokens, asked.max_dollars, asked.max_run_tokens, asked.max_run_dollars)
        if spec.takes_model and any(limit is not None for limit in limits):
            raise InputError(
                "A token or dollar limit cannot be kept, because only requests to --model are counted. "
                "Pass --model PROVIDER:MODEL, or leave out the limit."
            )
        return None
    if not spec.takes_model:
        raise InputError(f"The agent {agent_name} uses no model. Leave out --model, or pass --agent full or guided.")
    from crosscause.agents.prices import Prices

    asked.model.address()
    if spec.command and not asked.model.format:
        raise InputError(
            f"An outside program cannot use {asked.model.provider}, since the gateway cannot sign in there. "
            f"Choose from: {', '.join(GATEWAY_PROVIDERS)}."
        )
    prices = Prices(asked.model)
    if prices.source is None and (asked.max_dollars is not None or asked.max_run_dollars is not None):
        raise InputError(
            f"A dollar limit cannot be kept, because {asked.model.name} has no known price. "
            "Give it with --price INPUT,OUTPUT (dollars per million tokens), or limit tokens instead."
        )
    purse = Purse(LimitReached, asked.max_tokens, asked.max_dollars)
    # An outside program chooses the length of its replies itself.
    if not spec.command and purse.shortfall(prices.most_usage(ModelQuery("", [], []))):
        raise InputError(
            f"An attempt's limit is too low for even one reply of {asked.model.max_output_tokens:,} tokens, so every "
            "attempt would score 0. Raise --max-tokens or --max-dollars, or lower --max-output-tokens."
        )
    return prices.source


def _check_cluster(asked: Evaluation) -> None:
    if asked.scheduler is None:
        return
    if not isinstance(asked.agent, str):
        raise InputError("Workers must import the agent themselves. Name it as package.module:object.")
    for unit, for_run in (("tokens", asked.max_run_tokens), ("dollars", asked.max_run_dollars)):
        if for_run is not None and getattr(asked, f"max_{unit}") is None:
            raise InputError(f"On a cluster, --max-run-{unit} is set aside by whole attempts. Add --max-{unit}.")


def _select(suite: Suite, asked: Evaluation) -> list[str]:
    case_ids = sorted(set(select_bugs(suite, asked.cases))) if asked.cases else suite.case_ids
    if asked.split:
        splits = {case_id: suite.case(case_id).manifest.split for case_id in case_ids}
        case_ids = [case_id for case_id, split in splits.items() if split == asked.split]
        if not case_ids:
            raise InputError(unknown_name("split", asked.split, sorted(filter(None, set(splits.values())))))
    if not case_ids:
        raise InputError(f"{suite.folder}: has no cases. Add some with `crosscause capture` or `cases label`.")
    # A limit takes the same scattered sample every time, whatever order the ids have.
    return sorted(sorted(case_ids, key=short_digest)[: asked.limit])


def _check_cases(suite: Suite, case_ids: list[str], agent_name: str, spec: AgentSpec) -> bool:
    """Returns whether all of them are code cases. Labels are read now, so that a bad one costs no run."""
    code_only = True
    for case_id in case_ids:
        is_code = suite.case(case_id).manifest.kind == "code"
        if suite.label(case_id) is None and spec.needs_label:
            raise InputError(f"The oracle needs labels, and {case_id} in {suite.name} has none. Choose another agent.")
        if is_code and not spec.reads_code_cases:
            raise InputError(
                f"The agent {agent_name} needs a journey, and {case_id} is a code case. Try --agent locate."
            )
        code_only &= is_code
    return code_only


def _toolset(text: str | None, spec: AgentSpec, code_only: bool) -> Toolset:
    default = Toolset.parse(spec.toolset)
    asked = Toolset.parse(text or "", default.base)
    if not spec.uses_tools:
        return Toolset(None)
    if code_only:
        return Toolset(None, asked.addons & SOURCE_ADDONS or spec.code_addons)
    return Toolset(asked.base, asked.addons | default.addons)
