"""Taking what is needed from JSON whose types drift from one producer to the next."""

import base64
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from crosscause.files import decode_text, encodable
from crosscause.ingest.limits import MAX_VALUE_DEPTH

Json = dict[str, Any]

LARGEST_INTEGER = 2**63 - 1
CUT_OFF = "…"

_HEX = re.compile(r"[0-9a-fA-F]+")
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
_BETWEEN_DOCUMENTS = re.compile(r"[\s,\ufeff\x1e]*")
_LENIENT = json.JSONDecoder(strict=False, parse_constant=str)


def parse_json(data: bytes | str) -> Any:
    """Parse one document. Raises `ValueError` if it is not one."""
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        [document] = parse_documents(decode_text(data) if isinstance(data, bytes) else data)
        return document


def json_or_none(data: bytes | str) -> Any:
    try:
        return parse_json(data)
    except ValueError:
        return None


def json_object(line: str) -> Json | None:
    return json_or_none(line) if line.startswith("{") and line.rstrip().endswith("}") else None


def parse_documents(content: str) -> Iterator[Any]:
    """Parse documents that follow one another, allowing NaN, raw control characters and half surrogate pairs."""
    position = 0
    while (gap := _BETWEEN_DOCUMENTS.match(content, position)) and gap.end() < len(content):
        try:
            document, position = _LENIENT.raw_decode(content, gap.end())
            written = json.dumps(document, ensure_ascii=False)
            yield document if (mended := encodable(written)) == written else _LENIENT.decode(mended)
        except RecursionError:
            raise ValueError("it is nested too deeply to parse (many hundreds of levels)") from None


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: Any) -> list[Json]:
    return [item for item in sequence(value) if isinstance(item, dict)]


def text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(shallow(value)).decode()


def number(value: Any) -> float | None:
    """A finite number, also when it was sent as a string."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def integer(value: Any) -> int | None:
    """An integer that fits in 64 bits. Digits never pass through a float."""
    try:
        result = int(value)
    except (TypeError, ValueError, OverflowError):
        rounded = number(value)
        return None if rounded is None else integer(rounded)
    return result if abs(result) <= LARGEST_INTEGER else None


def shallow(value: Any, depth: int = MAX_VALUE_DEPTH) -> Any:
    """The value, without what lies more than `depth` levels down."""
    if isinstance(value, dict):
        return {str(key): shallow(item, depth - 1) for key, item in value.items()} if depth else CUT_OFF
    if isinstance(value, list):
        return [shallow(item, depth - 1) for item in value] if depth else CUT_OFF
    return value


def flatten(fields: Mapping[str, Any], prefix: str = "", depth: int = MAX_VALUE_DEPTH) -> Json:
    """Nested keys as dotted ones, so that `{"log": {"level": 1}}` and `{"log.level": 1}` read alike."""
    flat = {}
    for key, value in fields.items():
        if type(value) is str:
            flat[prefix + key] = value
        elif isinstance(value, dict) and value and depth:
            flat.update(flatten(value, f"{prefix}{key}.", depth - 1))
        else:
            flat[f"{prefix}{key}"] = shallow(value, depth)
    return flat


def hex_id(value: Any, digits: int) -> str | None:
    """A trace id (32 digits) or span id (16) as lower-case hex. Empty, all-zero and malformed ids are absent."""
    if not isinstance(value, str):
        return None
    if not _HEX.fullmatch(value):
        value = _respelled(value.strip(), digits)
    return value.lower().zfill(digits) if len(value) <= digits and value.strip("0") else None


def hex_ids(values: list[str], digits: int) -> Sequence[str | None]:
    """`hex_id` of each, though an absent one may stay empty. One check of them all is several times as fast."""
    in_form = {0, digits}.issuperset(map(len, values)) and "0" * digits not in values
    if in_form and not "".join(values).encode().translate(None, b"0123456789abcdef"):
        return values
    return [hex_id(value, digits) for value in values]


def _respelled(value: str, digits: int) -> str:
    plain = value.removeprefix("0x").replace("-", "")
    if _HEX.fullmatch(plain):
        return plain
    try:
        raw = base64.b64decode(value + "=" * (-len(value) % 4), altchars=b"-_", validate=True)
    except ValueError:
        return ""
    return raw.hex() if len(raw) in (8, digits // 2) else ""


def path_of(target: str) -> str:
    path = target.partition("?")[0]
    if path[:1] != "/" and "://" in path:
        return "/" + path.partition("://")[2].partition("/")[2].partition("#")[0]
    return path


def without_colours(content: str) -> str:
    return _TERMINAL_CODES.sub("", content) if "\x1b" in content else content
