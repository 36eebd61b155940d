"""What a run was asked to do. A resume must ask for the same."""

import secrets
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import Field, field_serializer

from crosscause.agents.budget import Limits
from crosscause.agents.providers import ModelSettings
from crosscause.agents.registry import COMMAND
from crosscause.cases.suite import BUNDLED, Suite
from crosscause.cases.taxonomy import Strict
from crosscause.ingest.distdebug import benchmark_folder
from crosscause.redaction.keys import masked, masked_command
from crosscause.runs.agent_version import AgentVersion

THIS_RELEASE = version("crosscause")
FORMAT_VERSION = 2


class RunSettings(Strict):
    """Every setting is stored, defaults too, so that a later default changes no earlier run.

    Its `format_version` is also that of the attempts and journals beside it.
    """

    # A new field raises the version, and defaults to what runs did before there was such a setting.
    format_version: int = FORMAT_VERSION
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    crosscause_version: str = Field(default_factory=lambda: THIS_RELEASE)
    resumed_with: list[str] = []
    """Other releases that have finished some of its attempts."""
    suite: str
    """A bundled suite's name, or a folder. A relative one starts from the run's folder."""
    suite_name: str
    suite_hash: str
    case_ids: list[str]
    repeats: int = 1
    agent: str
    agent_options: dict[str, Any] = {}
    toolset: str
    model: ModelSettings | None = None
    price_source: str | None = None
    limits: Limits = Limits()
    isolation: dict[str, str] = {"agent": "in-process"}
    """How the agent, and its shell if it has one, were kept from the labels."""
    replay_of: str | None = None
    agent_version: AgentVersion | None = None
    earlier_agent_versions: list[AgentVersion] = []
    """Those that it had before a resume with --allow-changed-agent."""
    unbilled: list[str] = []
    """The hosts and programs that the agent may reach at no cost."""
    tags: list[str] = []
    in_sweep: bool = False
    """Whether the run's folder lies in a sweep's, which is then the --out that resumes it."""
    agent_title: str | None = None
    model_title: str | None = None
    """The headings of its column and its row in a table."""

    # The agent gets its command line and its options whole. What is stored and compared holds no secret.
    @field_serializer("agent")
    def _masked_agent(self, agent: str) -> str:
        return agent_as_shown(agent)

    @field_serializer("agent_options")
    def _masked_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return dict(masked(options))

    @property
    def planned_attempts(self) -> int:
        return len(self.case_ids) * self.repeats

    @property
    def releases(self) -> list[str]:
        return [self.crosscause_version, *self.resumed_with]

    def differences_from(self, saved: "RunSettings") -> list[str]:
        if self.suite_hash != saved.suite_hash:
            return [f"the suite's cases have changed since the run began on {saved.suite_name}"]
        before, now = saved._as_given(), self._as_given()
        changed = [name for name in before | now if before.get(name) != now.get(name)]
        # Another agent or model brings other settings with it, which need no mention.
        changed = [name for name in changed if name in ("--agent", "--model")] or changed
        differences = [f"{name} was {_said(before.get(name))} and is now {_said(now.get(name))}" for name in changed]
        if self.case_ids != saved.case_ids:
            differences.append(f"other cases are selected ({len(saved.case_ids)} then, {len(self.case_ids)} now)")
        return differences

    def _as_given(self) -> dict[str, Any]:
        """By the flags that set them, so that a difference says what to type."""
        stored = self.model_dump(mode="json", exclude={"case_ids"})
        model = stored["model"] or {}
        return {
            **{f"--{name}": stored[name] for name in ("agent", "toolset", "repeats")},
            "--model": model.pop("name", None),
            "--header": model.pop("headers", None),
            **{f"--{name.replace('_', '-')}": value for name, value in model.items()},
            **{f"--max-{name}": value for name, value in stored["limits"].items()},
            **{f"the agent's option {name}": value for name, value in stored["agent_options"].items()},
            **{f"the {part}'s isolation": how for part, how in self.isolation.items()},
            "the run replayed": self.replay_of,
        }


def agent_as_shown(agent: str) -> str:
    """Without the secrets that a command line may hold."""
    return COMMAND + masked_command(agent.removeprefix(COMMAND)) if agent.startswith(COMMAND) else agent


def place_of(given: str | Path, suite: Suite) -> str:
    """How a run finds its suite again. A bundled one goes by name, and DistDebug-Bench's by its checkout."""
    folder = (benchmark_folder(given) or suite.folder).resolve()
    return folder.name if folder.parent == BUNDLED.resolve() else str(folder)


def _said(value: Any) -> str:
    return "not given" if value is None else repr(value)
