"""Find out why a user journey failed, and measure how well any agent can.

What this module exports is the public API. It loads lazily, so that the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crosscause.agents.investigation import Investigation as Investigation
    from crosscause.agents.messages import Answer as Answer
    from crosscause.agents.messages import Call as Call
    from crosscause.agents.messages import Prompt as Prompt
    from crosscause.agents.messages import Reply as Reply
    from crosscause.agents.task import SUBMIT as SUBMIT
    from crosscause.analysis.result import Analysis as Analysis
    from crosscause.api import attempts as attempts
    from crosscause.api import diagnose as diagnose
    from crosscause.api import evaluate as evaluate
    from crosscause.api import score as score
    from crosscause.cases.diagnosis import Block as Block
    from crosscause.cases.diagnosis import Diagnosis as Diagnosis
    from crosscause.cases.taxonomy import Cause as Cause
    from crosscause.errors import InputError as InputError
    from crosscause.runs.results import Summary as Summary
    from crosscause.tools.tool import Image as Image
    from crosscause.tools.tool import ToolResult as ToolResult
    from crosscause.tools.tool import ToolSpec as ToolSpec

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
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
