"""How four well-known agents are started: unattended, on the run's model, with their own network use switched off."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import yaml

from crosscause.agents.command.briefing import STAND_IN_KEY, Briefing
from crosscause.agents.providers import GATEWAY_PROVIDERS, PROVIDERS, ModelSettings, model_url
from crosscause.tools.mcp import SERVER_NAME

# The gateway holds a reply until it is whole, and through an outage.
_PATIENCE_MS = 3_600_000


@dataclass(frozen=True)
class Start:
    arguments: Sequence[str]
    """Those after the program's name."""
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """By their paths in the attempt's folder. `task.md` is the program's standard input."""


@dataclass(frozen=True)
class Preset:
    program: str
    install: str
    providers: Sequence[str]
    start: Callable[[ModelSettings, Briefing], Start]


def _mini_swe_agent(model: ModelSettings, briefing: Briefing) -> Start:
    """Its stock prompt asks for a patch, so the task takes that prompt's place."""
    prefix = {"anthropic": "anthropic", "google": "gemini", "openai-responses": "openai/responses"}
    settings = {
        "run": {"task": briefing.task},
        "agent": {"instance_template": "{{task}}\nRun the commands with the bash tool, at least one in every reply."},
        "environment": {"timeout": 120},
        "model": {"model_kwargs": {"timeout": _PATIENCE_MS // 1000, "max_tokens": model.max_output_tokens}},
    }
    return Start(
        [
            *("--model", f"{prefix.get(model.provider, 'openai')}/{model.model}"),
            *("--config", "mini.yaml", "--config", str(briefing.home / "settings.yaml")),
            *("--yolo", "--exit-immediately", "--cost-limit", "0"),
        ],
        {
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "MSWEA_CONFIGURED": "1",
            "MSWEA_COST_TRACKING": "ignore_errors",
            "MSWEA_SILENT_STARTUP": "1",
        },
        {"settings.yaml": yaml.safe_dump(settings)},
    )


def _claude_code(model: ModelSettings, briefing: Briefing) -> Start:
    return Start(
        [
            *("--print", "--bare", "--no-session-persistence", "--model", model.model),
            *("--strict-mcp-config", "--mcp-config", briefing.placeholders()["mcp_config"]),
            *("--tools", "", "--allowedTools", f"mcp__{SERVER_NAME}", "--permission-mode", "dontAsk"),
        ],
        {
            "API_TIMEOUT_MS": str(_PATIENCE_MS),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(model.max_output_tokens),
        },
        {"task.md": briefing.task_over_mcp},
    )


def _codex(model: ModelSettings, briefing: Briefing) -> Start:
    settings = f"""\
model_provider = "gateway"
web_search = "disabled"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
apps = false
plugins = false
shell_tool = false

[model_providers.gateway]
name = "Crosscause"
base_url = "{model_url(briefing.gateway, model.provider)}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
stream_idle_timeout_ms = {_PATIENCE_MS}

[mcp_servers.{SERVER_NAME}]
url = "{briefing.mcp_url}"
required = true
startup_timeout_sec = 120
tool_timeout_sec = 120
default_tools_approval_mode = "approve"
"""
    return Start(
        ["exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", "--model", model.model, "-"],
        files={".codex/config.toml": settings, "task.md": briefing.task_over_mcp},
    )


def _opencode(model: ModelSettings, briefing: Briefing) -> Start:
    library, version = {
        "anthropic": ("anthropic", "/v1"),
        "google": ("google", "/v1beta"),
        **dict.fromkeys(("compatible", "openrouter", "ollama"), ("openai-compatible", "")),
    }.get(model.provider, ("openai", ""))
    abilities = {
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 0, "output": model.max_output_tokens},
    }
    gateway = {
        "npm": f"@ai-sdk/{library}",
        "options": {
            "baseURL": model_url(briefing.gateway, model.provider) + version,
            "apiKey": STAND_IN_KEY,
            "timeout": _PATIENCE_MS,
        },
        "models": {model.model: abilities},
    }
    settings = {
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["gateway"],
        "provider": {"gateway": gateway},
        "mcp": {SERVER_NAME: {"type": "remote", "url": briefing.mcp_url, "oauth": False, "timeout": 120_000}},
        "permission": {"*": "deny", f"{SERVER_NAME}_*": "allow"},
    }
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "PROJECT_CONFIG")
    return Start(
        ["run", "--pure", "--title", "Diagnosis", "--model", f"gateway/{model.model}"],
        {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)} | {f"OPENCODE_DISABLE_{name}": "1" for name in switches},
        {"task.md": briefing.task_over_mcp},
    )


PRESETS = {
    "mini-swe-agent": Preset("mini", "uv tool install mini-swe-agent", GATEWAY_PROVIDERS, _mini_swe_agent),
    "claude-code": Preset("claude", "npm install -g @anthropic-ai/claude-code", ["anthropic"], _claude_code),
    "codex": Preset(
        "codex",
        "npm install -g @openai/codex",
        [name for name, provider in PROVIDERS.items() if provider.format == "openai"],
        _codex,
    ),
    "opencode": Preset("opencode", "npm install -g opencode-ai", GATEWAY_PROVIDERS, _opencode),
}
