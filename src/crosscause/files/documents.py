"""JSON and YAML documents, read into models within stated limits."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from crosscause.errors import InputError
from crosscause.files.reading import read_text

MAX_DOCUMENT_DEPTH = 64
MAX_DOCUMENT_VALUES = 1_000_000

ModelT = TypeVar("ModelT", bound=BaseModel)

_MOST_OBJECTS = 200
_ESCAPED_SURROGATE = re.compile(r"\\(?:u|U0000)[dD][89a-fA-F]")


def read_document(path: Path) -> Any:
    """Parse a JSON file, or a YAML file if its name does not end in `.json`."""
    return parse_document(read_text(path), path)


def parse_document(text: str, path: Path) -> Any:
    """As `read_document`, given the file's text."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{path}: the key {repeated!r} is repeated. Keep one of them.")
        return mapping

    try:
        if path.suffix.lower() == ".json":
            document = json.loads(text, object_pairs_hook=without_repeats)
        else:
            from crosscause.files.yaml_text import parse_yaml  # Most commands start without it.

            document = parse_yaml(text, path)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend the file or restore it from a copy."
        ) from error
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path}: not readable ({str(error).splitlines()[0]}). Save it as plain text.") from error
    except RecursionError as error:
        raise _too_deep(path) from error
    check_extent(document, path)
    if _ESCAPED_SURROGATE.search(text):  # YAML does not join a surrogate pair, and no file can hold half of one.
        return json.loads(
            json.dumps(document, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )
    return document


def objects_with(key: str, text: str) -> Iterator[dict[str, Any]]:
    """The JSON objects inside free text, such as a model's reply, that have `key`. The last comes first."""
    decoder = json.JSONDecoder(strict=False)
    for start in reversed(list(re.finditer(r'\{\s*"', text))[-_MOST_OBJECTS:]):
        with suppress(ValueError, RecursionError):
            if key in (found := decoder.raw_decode(text, start.start())[0]):
                yield found


def _too_deep(path: Path | str) -> InputError:
    return InputError(f"{path}: nested more than {MAX_DOCUMENT_DEPTH} levels deep. Flatten it.")


def check_extent(document: Any, path: Path | str) -> None:
    """Refuse a document past the limits. Values are counted after YAML aliases are expanded."""
    level, values = [document], 0
    for _ in range(MAX_DOCUMENT_DEPTH + 1):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list | tuple)
        ]
        values += sum(map(len, containers))
        if values > MAX_DOCUMENT_VALUES:
            raise InputError(f"{path}: expands to more than {MAX_DOCUMENT_VALUES:,} values. Split it.")
        level = [child for container in containers for child in container]
        if not level:
            return
    raise _too_deep(path)


def describe_invalid(error: ValidationError) -> str:
    """The first few faults that pydantic found, on one line."""
    faults, most = [], 3
    for fault in error.errors()[:most]:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
        text = "not a known key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {text}" if place else text)
    more = f" (and {error.error_count() - most} more)" if error.error_count() > most else ""
    return "; ".join(faults).rstrip(".") + more


def refuse_newer(version: object, model: type[BaseModel], place: Path | str) -> None:
    """Raise `InputError` if `version`, a number or its text, is above the model's default `format_version`."""
    field = model.model_fields.get("format_version")
    if field and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", str(version)) and float(str(version)) > field.default:
        raise InputError(
            f"{place}: written in format {version}, but this Crosscause reads up to {field.default}. "
            "Upgrade Crosscause."
        )


def read_model(path: Path, model: type[ModelT], remedy: str = "Correct the file and try again.") -> ModelT:
    """Read a JSON or YAML file into a pydantic model, refusing a `format_version` newer than the model's."""
    document = read_document(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: should hold keys and values, but is empty or holds something else. {remedy}")
    refuse_newer(document.get("format_version"), model, path)
    return validated(model, document, path, remedy)


def validated(model: type[ModelT], document: Any, place: Path | str | None, remedy: str) -> ModelT:
    """Raises `InputError` with the place, the faults and the remedy."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise InputError(f"{f'{place}: ' if place else ''}{describe_invalid(error)}. {remedy}") from error
