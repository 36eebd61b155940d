"""The one door: every agent, in or out of process, reaches a case's evidence through a toolbox."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from pydantic import ValidationError

from crosscause.cases.case import Case
from crosscause.errors import InputError, unknown_name
from crosscause.files import describe_invalid
from crosscause.files.documents import ModelT, check_extent
from crosscause.tools.tool import Scope, ToolError, ToolResult, ToolSpec
from crosscause.tools.toolset import Toolset


def parse_arguments(arguments: Mapping[str, Any] | str | None) -> dict[str, Any]:
    """Arguments as a model wrote them. Models send null and "" for filters that they mean to leave out."""
    try:
        parsed = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}
        check_extent(parsed, "The arguments")
        json.dumps(parsed, ensure_ascii=False, default=str).encode()  # refuses half a surrogate pair
    except InputError as error:
        raise ToolError(str(error)) from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Send one JSON object.") from None
    if not isinstance(parsed, Mapping):
        raise ToolError("The arguments must be one JSON object of names and values.")
    return {str(name): value for name, value in parsed.items() if value not in (None, "")}


def read_arguments(model: type[ModelT], arguments: Mapping[str, Any] | str) -> ModelT:
    """Arguments as a model wrote them, validated. Raises `ToolError` with what is wrong."""
    try:
        return model.model_validate(parse_arguments(arguments))
    except ValidationError as error:
        raise ToolError(f"{describe_invalid(error)}.") from None


class Toolbox(ExitStack):
    """Close it, or use it as a context manager, to remove any workspace that its tools opened."""

    def __init__(self, case: Case, toolset: Toolset | str = "full", *, unsandboxed: bool = False) -> None:
        super().__init__()
        self.case = case
        self.toolset = Toolset.parse(toolset) if isinstance(toolset, str) else toolset
        sides, addons = self.toolset.sides, self.toolset.addons
        healthy = case.healthy.only(sides) if "healthy" in addons and case.healthy else None
        self._scope = Scope(case, case.evidence.only(sides), healthy, addons, unsandboxed, self)
        self._tools = {tool.name: tool for tool in self.toolset.tools()}

    @property
    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in self._tools.values()]

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> ToolResult:
        """A call that was made wrongly gives a result with `is_error`; only our own faults raise."""
        try:
            if name not in self._tools:
                raise ToolError(unknown_name("tool", name, self._tools))
            return self._tools[name].call(self._scope, parse_arguments(arguments))
        except ToolError as error:
            return ToolResult(str(error)[:2000], is_error=True)
