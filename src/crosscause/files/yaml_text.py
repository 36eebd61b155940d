"""YAML as people mean it: `on`, `no`, dates, `12:30` and `01234` stay text, and a repeated key is an error."""

import re
from pathlib import Path
from typing import Any

import yaml

from crosscause.errors import InputError


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen: set[str] = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            problem = f"the value is no {node.tag.rpartition(':')[2]}"  # As in `!!bool maybe`.
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from error


_OCTAL_OR_BASE_60 = r"[-+]?0[0-9_]+$|.*:"
_Loader.yaml_implicit_resolvers = {
    first: [
        (tag, re.compile(f"(?!{_OCTAL_OR_BASE_60}){pattern.pattern}", pattern.flags))
        for tag, pattern in resolvers
        if not tag.endswith((":bool", ":timestamp", ":value"))
    ]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"^(?:true|false)$", re.I), list("tTfF"))

# These would give bytes, sets and tuples, which no format holds and the limits would not see into.
_Loader.yaml_constructors = {
    tag: construct
    for tag, construct in yaml.SafeLoader.yaml_constructors.items()
    if not (tag or "").endswith((":binary", ":omap", ":pairs", ":set", ":timestamp"))
}


def parse_yaml(text: str, path: Path) -> Any:
    """Raise `InputError` for a fault that has a place in the file, and `ValueError` for any other."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML ({error.problem}). Mend that line.") from error
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
