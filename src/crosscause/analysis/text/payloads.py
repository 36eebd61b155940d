"""What is in a JSON payload, how two of them differ, and which of its values a page shows."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rapidfuzz.distance import Prefix

from crosscause.analysis.text.vocabulary import without_tokens, words
from crosscause.clipping import clip

MISSING: Any = object()
MAX_BODY_CHARACTERS = 2_000_000
STATE_KEY = re.compile(r"(?i)(status|state|result|outcome)$")
_MAX_DEPTH = 12
_MAX_ITEMS = 50
_VOLATILE_KEY = re.compile(
    r"(?i:(^|[._-])(id|uuid|time|timestamp|date|at|ts|ms|rev|sid)|token|nonce|hash|etag|(up|wall|cpu|run|exec)time|elapsed|took|csrf)(\[\])?$"
    r"|[a-z](Id|At|Time|Date)$|\$\$\w+$"
)
_VOLATILE_VALUE = re.compile(
    r"(?s).*([0-9a-fA-F-]{12}|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|\d{10}|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,11}\b|\*\*\*).*|(?=.*\d.*\d)(?=.*[a-zA-Z])[\w+/=-]{16,}"
)
_MESSAGE_KEY = re.compile(r"(?i)(error|errors(\.\w+)?\[\]|^title|code|message|msg|detail|reason|description|stderr)$")
_EVENT_KEY = re.compile(r"\[\]|(.*[._])?(type|event|topic|method|action)")
_INLINE_SCRIPT = re.compile(r"(?s)<script\b(?![^<>]*(?:html|template))[^<>]*>(.{0,200000}?)</script>")
_SETTING = re.compile(
    r"""([A-Za-z_][\w-]{1,60})["']?\s*[:=]\s*("[^"\n]{0,200}"|'[^'\n]{0,200}'|true|false|null|\d+\b)"""
)
_SETTING_TAG = re.compile(r"""<(?:meta name=["']([\w:.-]+)["'] content|(base) href)=["']([^"'<>]{0,200})""")
_NUMBER = re.compile(r"\d[\d,]{0,18}(?:\.\d+)?")
_WHOLE_PART = re.compile(r"(?i)(units|whole|major)$")
NO_VALUE = re.compile(r"\b(undefined|NaN|null|Invalid Date)\b|\[object Object\]")


def parse_json(text: str | None) -> Any:
    if not text or len(text) > MAX_BODY_CHARACTERS:
        return MISSING
    try:
        return json.loads(text.removeprefix("\ufeff").removeprefix(")]}'").removeprefix("while(1);").lstrip(",\n"))
    except (ValueError, RecursionError):
        return MISSING


def parse_message(text: str) -> Any:
    """A socket's message as JSON, or `MISSING`. Socket.IO puts a number before its JSON."""
    return parse_json(text.lstrip("0123456789"))


def by_event(messages: Iterable[str]) -> Any:
    """The JSON messages of a socket by the name that each gives itself, or `MISSING`."""
    named = {}
    for message in map(parse_message, messages):
        names = (value for path, value in leaves(message) if _EVENT_KEY.fullmatch(path) and isinstance(value, str))
        if message is not MISSING:
            named[next(names, "")] = message[1:] if isinstance(message, list) and len(message) > 1 else message
    return named or MISSING


def embedded_settings(html: str) -> Any:
    """The names and values in a page's inline scripts and `<meta>` tags, or `MISSING`."""
    html = html[:MAX_BODY_CHARACTERS]
    pairs = [pair for script in _INLINE_SCRIPT.findall(html) for pair in _SETTING.findall(script)]
    pairs += [(meta or base, value) for meta, base, value in _SETTING_TAG.findall(html)]
    return {name: value.strip("\"'") for name, value in reversed(pairs)} or MISSING


def telling_part(text: str) -> str:
    """A long text that ends in JSON, with only the JSON's error messages kept."""
    start = re.search(r'"?[{\[]', text)
    payload = parse_json(text[start.start() :]) if start and len(text) > 200 else MISSING
    fields = leaves(parse_json(payload) if isinstance(payload, str) else payload)
    said = dict.fromkeys(value for path, value in fields if _MESSAGE_KEY.search(path) and isinstance(value, str))
    return f"{text[: start.start()]}{'; '.join(filter(None, said))}" if start and any(said) else text


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each scalar and each empty container, with a path such as `items[].price`."""
    if depth > _MAX_DEPTH or value is MISSING:
        return
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from leaves(inner, _under(path, key), depth + 1)
    elif isinstance(value, list) and value:
        for inner in value[:_MAX_ITEMS]:
            yield from leaves(inner, f"{path}[]", depth + 1)
    else:
        yield path, value


def lists_in(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """The outermost lists."""
    if isinstance(value, list):
        yield path, value
    elif isinstance(value, dict) and depth <= _MAX_DEPTH:
        for key, inner in value.items():
            yield from lists_in(inner, _under(path, key), depth + 1)


def _under(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, list | dict | str) and not value)


def is_volatile(path: str, value: Any) -> bool:
    """Ids and times differ between any two runs."""
    return bool(_VOLATILE_KEY.search(path) or _VOLATILE_VALUE.fullmatch(str(value)[:200]))


def show(value: Any) -> str:
    return clip(json.dumps(value, ensure_ascii=False, default=str), 60)


def name_of(path: str) -> str:
    return f"`{clip(path, 60)}`" if path else "the body"


@dataclass(frozen=True)
class Difference:
    kind: Literal["renamed", "removed", "retyped", "emptied", "resized", "reordered", "changed"]
    path: str
    before: Any
    after: Any
    """For `renamed`, the new key."""

    def __str__(self) -> str:
        name = name_of(self.path)
        if self.kind == "renamed":
            return f"has `{clip(self.after, 60)}` where the passing run has {name}"
        if self.kind == "removed":
            return f"lacks {name}, which the passing run has"
        if self.kind == "resized":
            fewer, more = sorted((self.before[:_MAX_ITEMS], self.after[:_MAX_ITEMS]), key=len)
            known = set(map(_lasting_part, fewer))
            odd = next((f", such as {_name_of_entry(e)}" for e in more if _lasting_part(e) not in known), "")
            has = "lacks" if len(self.after) < len(self.before) else "has more"
            return f"{has} entries in {name}{odd}: {len(self.after)} where the passing run has {len(self.before)}"
        if self.kind == "reordered":
            return f"has the entries of {name} in another order than the passing run"
        now, usual = self.after, self.before
        if isinstance(now, str) and isinstance(usual, str) and (start := Prefix.similarity(now, usual) - 20) > 10:
            now, usual = f"…{now[start:]}", f"…{usual[start:]}"
        return f"has {f'{name} = ' if self.path else ''}{show(now)} where the passing run has {show(usual)}"


def differences(before: Any, after: Any, path: str = "", depth: int = 0) -> Iterator[Difference]:
    """How `after` departs from `before`. New keys and changed ids are not departures."""
    if before is MISSING or after is MISSING or depth > _MAX_DEPTH or before == after:
        return
    if is_blank(before):
        if before == [] and isinstance(after, list):
            yield Difference("resized", path, before, after)
    elif is_blank(after):
        yield Difference("emptied", path, before, after)
    elif _json_type(before) != _json_type(after):
        yield Difference("retyped", path, before, after)
    elif isinstance(before, dict):
        yield from _key_differences(before, after, path)
        for key in (key for key in before if key in after):
            yield from differences(before[key], after[key], _under(path, key), depth + 1)
    elif isinstance(before, list):
        yield from _list_differences(before, after, path, depth)
    elif not is_volatile(path, before) and _lasting_text(before) != _lasting_text(after):
        yield Difference("changed", path, before, after)


def _lasting_text(value: Any) -> str:
    """A long text, such as HTML, nearly always holds a time or a token."""
    text = without_tokens(str(value))
    return re.sub(r"[\d*#]+", "#", text) if len(text) > 200 else text


def _list_differences(before: list[Any], after: list[Any], path: str, depth: int) -> Iterator[Difference]:
    if len(before) != len(after):
        yield Difference("resized", path, before, after)
        return  # Its entries can no longer be paired by their place.
    order = _order_of(before[:_MAX_ITEMS], after[:_MAX_ITEMS])
    for old, place in zip(before, order, strict=False):
        yield from differences(old, after[place], f"{path}[]", depth + 1)
    if order != sorted(order):
        yield Difference("reordered", path, before, after)


def _order_of(before: list[Any], after: list[Any]) -> list[int]:
    """The place in `after` of each entry of `before`. Those with no equal there take the places that are left."""
    places = defaultdict(list)
    for place, entry in reversed(list(enumerate(after))):
        places[_lasting_part(entry)].append(place)
    twins = [found.pop() if (found := places[_lasting_part(entry)]) else None for entry in before]
    if (paired := [place for place in twins if place is not None]) == sorted(paired):
        return list(range(len(after)))
    others = (place for place in range(len(after)) if place not in paired)
    return [next(others) if place is None else place for place in twins]


def _lasting_part(entry: Any) -> tuple[str, ...]:
    return tuple(sorted(repr(leaf) for leaf in leaves(entry) if not is_volatile(*leaf)))


def _name_of_entry(entry: Any) -> str:
    return show(next((value for path, value in leaves(entry) if re.search("(?i)(name|title|subject)$", path)), entry))


def _key_differences(before: dict[str, Any], after: dict[str, Any], path: str) -> Iterator[Difference]:
    added = [key for key in after if key not in before]
    for key in (key for key in before if key not in after and not _VOLATILE_VALUE.fullmatch(key)):
        if added:
            successor = next((new for new in added if after[new] == before[key]), added[0])
            yield Difference("renamed", _under(path, key), before[key], successor)
        else:
            yield Difference("removed", _under(path, key), before[key], None)


def _json_type(value: Any) -> type:
    return float if type(value) is int else type(value)


def numbers_in(text: str) -> list[float]:
    return [float(found.replace(",", "")) for found in _NUMBER.findall(text[:1000])]


def same_value(value: Any, shown: str | None, path: str = "", unlike: str | None = None) -> bool:
    """Whatever `unlike` shows as well does not count: it cannot tell the right text from the wrong one."""
    if not shown or value is None or isinstance(value, bool | list | dict):
        return False
    if isinstance(value, str):
        text, shown = value.casefold(), shown.casefold()
        matches = text == shown or (len(text) > 2 and text in shown) or (len(shown) > 3 and shown in text)
        matches = matches or ("<" in text and any(len(n) > 3 and n in text for n in _NUMBER.findall(shown[:1000])))
        return matches and not same_value(value, unlike)
    if abs(value) > 1e18:
        return False
    # Money is often sent in hundredths, or as whole units beside a fraction.
    scales = (100,) if "cent" in path.lower() else (1, 100)
    return any(
        any(math.isclose(abs(value), number * scale) for scale in scales)
        or bool(_WHOLE_PART.search(path) and value == int(number))
        for number in set(numbers_in(shown)) - set(numbers_in(unlike or ""))
    )


class Field(NamedTuple):
    path: str
    value: Any


def field_showing(payload: Any, shown: str | None, unlike: str | None, about: frozenset[str]) -> Field | None:
    """The field that holds what a page shows. One whose name shares a word with `about` is preferred."""
    fields = [
        Field(path, value)
        for path, value in leaves(payload)
        if not is_volatile(path, value) and same_value(value, shown, path, unlike)
    ]
    # A text that is only a small part of what is shown does not account for it.
    fields = [f for f in fields if not isinstance(f.value, str) or 3 * len(f.value) >= min(len(shown or ""), 150)]
    fields.sort(key=lambda field: field.value != shown)
    # Some entry of a list, and some word of a long text, is bound to be a small number.
    is_short = len(numbers_in(shown or "")) < 3
    named = [f for f in fields if words(f.path) & about and (is_short or isinstance(f.value, str) or abs(f.value) > 9)]
    telling = [f for f in fields if isinstance(f.value, str) or abs(f.value) > 9 or (is_short and "[]" not in f.path)]
    return next(iter([*named, *telling]), None)
