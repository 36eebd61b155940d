"""Find out why a user journey failed, and measure how well any agent can.

What this module exports is the public API. It loads lazily, so that the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crosscause.agents.investigation import Investigation
    from crosscause.agents.messages import Answer, Call, Prompt, Reply
    from crosscause.agents.task import SUBMIT
    from crosscause.analysis.result import Analysis
    from crosscause.api import attempts, diagnose, evaluate, score
    from crosscause.cases.diagnosis import Block, Diagnosis
    from crosscause.cases.taxonomy import Cause
    from crosscause.errors import InputError
    from crosscause.runs.results import Summary
    from crosscause.tools.tool import Image, ToolResult, ToolSpec

__all__ = [
    "SUBMIT",
    "Analysis",
    "Answer",
    "Block",
    "Call",
    "Cause",
    "Diagnosis",
    "Image",
    "InputError",
    "Investigation",
    "Prompt",
    "Reply",
    "Summary",
    "ToolResult",
    "ToolSpec",
    "attempts",
    "diagnose",
    "evaluate",
    "score",
]

_HOMES = {
    "agents.investigation": ("Investigation",),
    "agents.messages": ("Answer", "Call", "Prompt", "Reply"),
    "agents.task": ("SUBMIT",),
    "analysis.result": ("Analysis",),
    "api": ("attempts", "diagnose", "evaluate", "score"),
    "cases.diagnosis": ("Block", "Diagnosis"),
    "cases.taxonomy": ("Cause",),
    "errors": ("InputError",),
    "runs.results": ("Summary",),
    "tools.tool": ("Image", "ToolResult", "ToolSpec"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
