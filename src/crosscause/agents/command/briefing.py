"""What a program is handed: the task, an MCP configuration, the tools as commands, and where its model is."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crosscause.agents.providers import ModelSettings, model_url
from crosscause.agents.task import SUBMIT
from crosscause.plurals import several
from crosscause.tools.mcp import SERVER_NAME
from crosscause.tools.shell_face import USAGE, describe
from crosscause.tools.tool import ToolSpec

STAND_IN_KEY = "held-by-the-gateway"

_ENDING = f"Investigate with the tools, then call {SUBMIT.name}. Ending without a submission counts as wrong."


@dataclass(frozen=True)
class Briefing:
    problem: str
    specs: Sequence[ToolSpec]
    turns: int
    home: Path
    """The attempt's own folder, as the program sees it."""
    gateway: str
    model: ModelSettings | None

    @property
    def task_over_mcp(self) -> str:
        turns = f" You have {several(self.turns, 'turn')}." if self.model else ""
        return f"{self.problem}\n\n{_ENDING}{turns}"

    @property
    def task(self) -> str:
        commands = "\n".join(map(describe, self.specs))
        return f"{self.task_over_mcp}\n\nEach tool is also a shell command. {USAGE}\n\n{commands}\n"

    @property
    def task_file(self) -> Path:
        return self.home / "task.md"

    @property
    def mcp_url(self) -> str:
        return f"{self.gateway}/mcp"

    def placeholders(self) -> dict[str, str]:
        values = {"task_file": self.task_file, "mcp_config": self.home / "mcp.json", "mcp_url": self.mcp_url}
        model = (
            {"model": self.model.model, "model_url": model_url(self.gateway, self.model.provider)} if self.model else {}
        )
        return {name: str(value) for name, value in values.items()} | model

    def files(self) -> dict[str, str]:
        servers = {"mcpServers": {SERVER_NAME: {"type": "http", "url": self.mcp_url}}}
        return {self.task_file.name: self.task, "mcp.json": json.dumps(servers, indent=1)}

    def environment(self) -> dict[str, str]:
        variables = {f"CROSSCAUSE_{name.upper()}": value for name, value in self.placeholders().items()}
        if not self.model:
            return variables
        match self.model.provider:
            case "anthropic":
                addresses, keys = ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"], ["ANTHROPIC_API_KEY"]
            case "google":
                addresses, keys = ["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"], ["GEMINI_API_KEY", "GOOGLE_API_KEY"]
            case _:
                addresses, keys = ["OPENAI_BASE_URL", "OPENAI_API_BASE"], ["OPENAI_API_KEY"]
        return (
            variables | dict.fromkeys(addresses, variables["CROSSCAUSE_MODEL_URL"]) | dict.fromkeys(keys, STAND_IN_KEY)
        )
