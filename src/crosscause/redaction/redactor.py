"""Masks whole recordings in two passes: learn every secret, then mask it wherever it appears."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from crosscause.cases.recording import Recording
from crosscause.cases.records import DomSnapshot, Journey, Request
from crosscause.progress import Progress, silent
from crosscause.redaction.fields import Where, visit_record, visit_value
from crosscause.redaction.finder import SecretFinder
from crosscause.redaction.keys import keys_in_use
from crosscause.redaction.known import Known, parts_of
from crosscause.redaction.masks import Masks
from crosscause.redaction.names import Kind, is_placeholder
from crosscause.redaction.screenshots import cover_screenshots
from crosscause.redaction.shapes import named_as_id
from crosscause.redaction.source import is_code, is_key_file, passwords_in_settings, secrets_in_php_settings
from crosscause.redaction.values import Secret, is_distinctive

_JOIN_HEADERS = re.compile(
    r"(?i)traceparent|traceresponse|server-timing|b3|sentry-trace|x-b3-\w+|[\w-]*(?:request|correlation|trace|parent)-?id"
)
_ADDRESS = re.compile(r"(\w+://)(?:[^/@]*@)?([^?#]*)")
_NOT_A_WORD = re.compile(r"(?<=/)(?!(?:[a-z]{1,15}(?:[_-][a-z]{1,15}){0,3}|v\d)(?![^/]))[^/]+")
_NAMED_COOKIE = re.compile(r"[Cc]ookies\.(.+)")
_TYPED = re.compile(r"""(?i)\b(?:fill|type|enter)\b.*?(?:with )?(?:"(?P<double>.+)"|'(?P<single>.+)')""")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_TO_ZEROS = str.maketrans("123456789", "0" * 9)


class Redactor:
    """Use one for texts and recordings that will be compared, so that equal values get equal masks."""

    def __init__(
        self, secret_names: Sequence[str] = (), public_cookies: Sequence[str] = (), keep_screenshots: bool = False
    ) -> None:
        self._finder, self._masks = SecretFinder(secret_names, public_cookies), Masks()
        self._keep_screenshots = keep_screenshots
        self.covered_screenshots = 0
        self._spreading: dict[str, Kind] = {}
        self._typed: dict[str, Kind] = {}
        self._passwords: set[str] = set()
        self._public: set[str] = set()
        """Origins, routes and join keys. They stay readable even if a secret is one of them, or a part of one."""
        self._known: Known | None = None

    @property
    def count(self) -> int:
        """How many different values have been masked."""
        return len(self._masks.codes)

    def add_typed(self, value: str, kind: Kind = "password") -> None:
        """Name a value that was typed into a secret field."""
        if value not in self._typed and not is_placeholder(value):
            self._typed[value], self._known = kind, None
            self._remember(Secret(0, 0, value, kind, is_distinctive(value, kind)))

    def text(self, text: str, name: str = "", kind: Kind | None = None, where: Where = "text") -> str:
        """One text with its own secrets, and all that were learnt, masked. Its lines and its JSON keep their shape."""
        if not (secrets := self._secrets(text, name, kind, where)):
            return text
        masked = self._masked(text, secrets)
        if not _breaks_json(text, masked):
            return masked

        def visit(text: str, name: str = "", kind: Kind | None = None, where: Where = "text") -> str:
            return text if not name and f'"{text}":' in masked else self.text(text, name, kind, where)  # A key stays.

        return json.dumps(visit_value(json.loads(text), name, visit), ensure_ascii=False)

    def source(self, text: str, file_name: str) -> str:
        """A source or settings file with its secrets masked. Every line keeps its number."""
        if is_code(file_name):
            return self._masked(text, [*self._secrets(text, where="source"), *secrets_in_php_settings(text)])
        return self._masked(text, [*self._secrets(text), *passwords_in_settings(text)])

    def redact(self, *recordings: Recording, progress: Progress = silent) -> None:
        records = [record for recording in recordings for record in recording.in_memory()]
        spools = [spool for recording in recordings for spool in recording.spools()]
        blocks = [(block, msgspec.json.Decoder(spool.record)) for spool in spools for block in spool.blocks()]
        # Most texts repeat. Each block gets caches of its own, which bounds their memory.
        learn, mask = cache(self._learn), cache(self.text)
        for record in records:
            self._learn_context(record)
            _learn_record(record, learn)
        marked = []
        for done, (block, decoder) in enumerate(blocks):
            progress("Redacting", done, 2 * len(blocks))
            marked.append(self._learn_block(block.read_bytes(), decoder))
        for recording in () if self._keep_screenshots else recordings:
            self.covered_screenshots += cover_screenshots(recording, self._holds_secret)
        for record in records:
            visit_record(record, mask)
        for done, ((block, decoder), starts) in enumerate(zip(blocks, marked, strict=True), len(blocks)):
            progress("Redacting", done, 2 * len(blocks))
            self._mask_block(block, decoder, starts)

    def _secrets(self, text: str, name: str = "", kind: Kind | None = None, where: Where = "text") -> list[Secret]:
        return [*self._find(text, name, kind, where), *self._known_secrets().in_text(text, name, where)]

    def _holds_secret(self, text: str) -> bool:
        return any(secret.kind != "login" for secret in self._secrets(text))

    def _find(self, text: str, name: str, kind: Kind | None, where: Where) -> list[Secret]:
        if "ookies." in name and (cookie := _NAMED_COOKIE.search(name)):
            name, kind = cookie[1], "cookie"
        kind = kind or (self._finder.kind_of(name) if name else None)
        named = self._finder.in_value(text, kind, name) if kind else []
        if named or kind in ("cookie", "cookies", "set-cookie"):
            return named
        return [] if text.isdigit() and named_as_id(f"{name}=") else self._finder.in_text(text, where)

    def _learn(self, text: str, name: str = "", kind: Kind | None = None, where: Where = "text") -> bool:
        """Remember the secrets in a text. Return whether it has any."""
        secrets = self._find(text, name, kind, where)
        for secret in secrets:
            self._remember(secret)
        return bool(secrets)

    def _remember(self, secret: Secret) -> None:
        if secret.kind == "password":
            self._passwords.add(secret.value)
        if secret.spreads and secret.value not in self._spreading:
            for value in (secret.value, *parts_of(secret.value, secret.kind)):
                self._spreading.setdefault(value, secret.kind)
            self._known = None

    def _learn_context(self, record: Any) -> None:
        """What only a whole record tells: what must stay joinable, and what was typed into a secret field."""
        if isinstance(record, Request):
            self._public.update(_public_parts(record))
            self._known = None
        elif isinstance(record, DomSnapshot):
            for content in (record.content, *(frame.content for frame in record.frames)):
                for found in self._finder.in_text(content):
                    if found.kind in ("pin", "password") and content.endswith(('value="', ": "), 0, found.start):
                        self.add_typed(found.value, found.kind)
        elif isinstance(record, Journey):
            for step in record.steps:
                selector = step.selector or ""
                typed = _TYPED.search(step.title.replace(selector, "", 1)[:2000])
                if typed and (kind := self._kind_of_field(selector)):
                    value = typed["double"] or typed["single"]
                    if kind == "password" or self._finder.in_value(value, kind):
                        self.add_typed(value, kind)

    def _kind_of_field(self, selector: str) -> Kind | None:
        words = re.findall(r"[^\W\d_]+", selector.rpartition(">> internal")[2][-200:])
        kinds = (self._finder.kind_of("_".join(words[:end])) for end in range(len(words), 0, -1))
        return next((kind for kind in kinds if kind in ("password", "token", "card", "pin")), None)

    def _known_secrets(self) -> Known:
        if self._known is None:
            readable = "\n".join(self._public)
            values = (value for value in self._spreading | self._typed if not value.isdigit() or len(value) >= 16)
            public = {value for value in values if unquote(value) in readable}
            spreading = {value: kind for value, kind in self._spreading.items() if value not in public}
            short = {value: kind for value, kind in self._typed.items() if value not in spreading}
            self._known = Known(spreading, short, public)
        return self._known

    def _masked(self, text: str, secrets: list[Secret]) -> str:
        parts, reached = [], 0
        for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
            if secret.end <= max(reached, secret.start):
                continue
            spelled = text[max(reached, secret.start) : secret.end]
            if secret.start < reached or secret.kind == "login" or "\n" in spelled:  # The first: two secrets overlap.
                mask = re.sub(".", "9" if spelled.isdigit() else "*", spelled)
            else:
                mask = self._masks.of(
                    secret.value, spelled, "password" if secret.value in self._passwords else secret.kind
                )
            parts += [text[reached : secret.start], mask]
            reached = secret.end
        return "".join(parts) + text[reached:]

    def _learn_block(self, data: bytes, decoder: msgspec.json.Decoder[Any]) -> list[int]:
        """Learn from the lines that hold a trigger. Return where those with a secret start."""
        learn, lines = cache(self._learn), _lines_at(data, self._finder.places_in_json(data))
        return [start for start, end in lines if _learn_record(decoder.decode(data[start:end]), learn)]

    def _mask_block(self, block: Path, decoder: msgspec.json.Decoder[Any], marked: list[int]) -> None:
        if not (marked or self._spreading or self._typed):
            return
        data, mask = block.read_bytes(), cache(self.text)
        parts, reached = [], 0
        for start, end in _lines_at(data, sorted([*self._known_secrets().places_in_json(data), *marked])):
            record = decoder.decode(data[start:end])
            visit_record(record, mask)
            parts += [data[reached:start], msgspec.json.encode(record)]
            reached = end
        if parts:
            block.write_bytes(b"".join([*parts, data[reached:]]))


@cache
def _shared_redactor(keys: frozenset[str]) -> Redactor:
    redactor = Redactor()
    for key in keys:
        redactor.add_typed(key, "token")
    return redactor


def mask(text: str) -> str:
    """A text that belongs to no recording, without its secrets or this process's own keys."""
    return _shared_redactor(keys_in_use()).text(text)


def mask_source(text: str, file_name: str) -> str:
    """As `Redactor.source`, for a file that belongs to no recording. Nothing of a key file is left."""
    return "" if is_key_file(file_name) else Redactor().source(text, file_name)


def _learn_record(record: Any, learn: Callable[..., bool]) -> bool:
    """Give `learn` each text of a record. Return whether it found a secret in any."""
    found = []

    def visit(text: str, name: str = "", kind: Kind | None = None, where: Where = "text") -> str:
        found.append(learn(text, name, kind, where))
        return text

    visit_record(record, visit)
    return any(found)


def _public_parts(request: Request) -> Iterator[str]:
    if address := _ADDRESS.match(request.url):
        yield address[1] + _NOT_A_WORD.sub("\n", address[2])
    for name, value in [*request.request_headers, *request.response_headers]:
        if _JOIN_HEADERS.fullmatch(name):
            yield value


def _breaks_json(text: str, masked: str) -> bool:
    """Whether masking changed a JSON text's shape, as it does when a secret looks like a piece of JSON."""
    if not text.lstrip().startswith(("{", "[")) or not _is_json(text):
        return False
    before, after = (_JSON_STRING.sub('""', each).translate(_TO_ZEROS) for each in (text, masked))
    return before != after or not _is_json(masked)


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _lines_at(data: bytes, places: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The start and end of each line in which a place lies, once each."""
    end = -1
    for place in places:
        if place > end:
            end = data.index(b"\n", place)
            yield data.rfind(b"\n", 0, place) + 1, end
