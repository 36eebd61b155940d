"""What a tool is: a typed function from a view of one case to a result."""

import inspect
from base64 import b64encode
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from crosscause.cases.case import Case
from crosscause.cases.evidence import Evidence
from crosscause.files import describe_invalid

T = TypeVar("T")

Offset = Annotated[int, Field(ge=0, le=10**9, description="Rows to skip, to reach a later page.")]


class ToolError(Exception):
    """The call cannot be answered as it was made. The message tells the agent what to try instead."""


@dataclass(frozen=True)
class Image:
    data: bytes
    media_type: str

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()


@dataclass(frozen=True)
class ToolResult:
    text: str
    evidence_ids: tuple[str, ...] = ()
    """The evidence that `text` or `image` shows."""
    image: Image | None = None
    data: Any = None
    """The same content as plain JSON data, where a tool offers that to programs."""
    is_error: bool = False


@dataclass(frozen=True)
class ToolSpec:
    """A tool as a model or an MCP client is told of it."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass
class Scope:
    """What tools may see of a case. `evidence` and `healthy` hold only what the toolset allows."""

    case: Case
    evidence: Evidence
    healthy: Evidence | None
    addons: frozenset[str]
    unsandboxed: bool
    """The user accepts a shell that can reach all that they can."""
    cleanup: ExitStack
    _held: dict[str, Any] = field(default_factory=dict)

    def once(self, key: str, make: Callable[[], T]) -> T:
        """Make a value on first use, and keep it. What must be closed goes on `cleanup` as it is made."""
        if key not in self._held:
            self._held[key] = make()
        held: T = self._held[key]
        return held


class Tool:
    """Decorates `function(scope, ...)`. Its docstring and annotations are what agents are told."""

    def __init__(self, function: Callable[..., ToolResult]) -> None:
        self.function = function
        self.name = function.__name__

    def call(self, scope: object, arguments: dict[str, Any]) -> ToolResult:
        """Check the arguments and run it. `scope` is the function's first argument."""
        try:
            checked = self.arguments.model_validate(arguments)
        except ValidationError as error:
            known = ", ".join(self.arguments.model_fields) or "none"
            raise ToolError(f"{describe_invalid(error)}. The arguments of {self.name} are: {known}.") from None
        return self.function(scope, **dict(checked))

    @cached_property
    def arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            parameter.name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
            for parameter in parameters
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        return create_model(self.name, __config__=config, **fields)

    @cached_property
    def spec(self) -> ToolSpec:
        description = " ".join((self.function.__doc__ or "").split())
        return ToolSpec(self.name, description, plain_schema(self.arguments))


def plain_schema(model: type[BaseModel]) -> dict[str, Any]:
    """A JSON Schema with no references, titles or null branches, which every provider accepts."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})
    schema.pop("description", None)

    def simplify(node: dict[str, Any]) -> dict[str, Any]:
        node = {key: value for key, value in node.items() if key != "title" and value is not None}
        branches = [branch for branch in node.get("anyOf", ()) if branch != {"type": "null"}]
        if len(branches) == 1:
            del node["anyOf"]
            return simplify(branches[0] | node)
        if "$ref" in node:
            definition = definitions[node.pop("$ref").rpartition("/")[2]]
            return simplify({key: value for key, value in definition.items() if key != "description"} | node)
        if "items" in node:
            node["items"] = simplify(node["items"])
        if "properties" in node:
            node["properties"] = {name: simplify(child) for name, child in node["properties"].items()}
        return node

    return simplify(schema)
