"""Redacts whole recordings in two passes: learn every secret, then mask it wherever it appears."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from crosscause.cases.evidence import KINDS
from crosscause.cases.recording import Pile, Recording
from crosscause.cases.records import DomSnapshot, Journey, Request
from crosscause.cases.tables import Spool
from crosscause.progress import Progress, silent
from crosscause.redaction.fields import visit_record
from crosscause.redaction.finder import FOLDED, Finder
from crosscause.redaction.known import Known, parts_of
from crosscause.redaction.masks import Masks
from crosscause.redaction.names import Kind
from crosscause.redaction.shapes import LOGIN_NAME, named_as_id
from crosscause.redaction.values import Secret

_TRACE_HEADERS = re.compile(r"(?i)traceparent|traceresponse|server-timing|b3|sentry-trace|x-b3-\w+|x-datadog-\w+-id")
_NAMED_COOKIE = re.compile(r"[Cc]ookies\.(.+)")
_TYPED = re.compile(r"""(?i)\b(?:fill|type|enter)\b.*?(?:with )?(?:"(?P<double>.+)"|'(?P<single>.+)')""")


class Redactor:
    """Use one for recordings that will be compared, so that equal values get equal masks."""

    def __init__(self, secret_names: Sequence[str] = (), public_cookies: Sequence[str] = ()) -> None:
        self._finder, self._masks = Finder(secret_names, public_cookies), Masks()
        self._spreading: dict[str, Kind] = {}
        self._passwords: set[str] = set()
        self._trace_ids: set[str] = set()
        self._typed: dict[str, Kind] = {}
        self._known: Known | None = None
        self._sightings = 0

    @property
    def count(self) -> int:
        """How many different values have been masked."""
        return len(self._masks)

    def add_typed(self, value: str, kind: Kind = "password") -> None:
        """Name a value that was typed into a secret field."""
        phrase = [Secret(0, 0, value, kind, spreads=True)] if kind == "password" and " " in value.strip() else []
        for secret in self._finder.in_value(value, kind) or phrase:
            self._typed[secret.value] = kind
            self._remember(secret)

    def redact(self, *recordings: Recording, progress: Progress = silent) -> None:
        records = [record for recording in recordings for record in _in_memory(recording)]
        spools = [spool for recording in recordings for spool in vars(recording).values() if isinstance(spool, Spool)]
        blocks = [(block, msgspec.json.Decoder(spool.record)) for spool in spools for block in spool.blocks()]
        # Most texts repeat. Each block gets caches of its own, which bounds their memory.
        learn, mask = cache(self._learn), cache(self.text)
        for record in records:
            self._learn_context(record)
            visit_record(record, learn)
        marked = []
        for done, (block, decoder) in enumerate(blocks):
            progress("Redacting", done, 2 * len(blocks))
            marked.append(self._learn_block(block.read_bytes(), decoder))
        for record in records:
            if isinstance(record, Journey | DomSnapshot):
                visit_record(record, self._mask_typed)
            visit_record(record, mask)
        for done, ((block, decoder), starts) in enumerate(zip(blocks, marked, strict=True), len(blocks)):
            progress("Redacting", done, 2 * len(blocks))
            self._mask_block(block, decoder, starts)

    def text(self, text: str, name: str = "", kind: Kind | None = None, code: bool = False) -> str:
        """One text with its own secrets, and all that were learnt, masked."""
        if secrets := [*self._find(text, name, kind, code), *self._known_secrets().in_text(text)]:
            text = self._masked(text, secrets)
        return LOGIN_NAME.sub(_without_login, text) if "/home/" in text or "Users" in text else text

    def _find(self, text: str, name: str, kind: Kind | None, code: bool) -> list[Secret]:
        if "ookies." in name and (cookie := _NAMED_COOKIE.search(name)):
            name, kind = cookie[1], "cookie"
        kind = kind or (self._finder.kind_of(name) if name else None)
        named = self._finder.in_value(text, kind, name) if kind else []
        if kind == "cookie" or (named and kind not in ("cookies", "set-cookie")):
            return named
        if text.isdigit() and named_as_id(f"{name}="):
            return []
        return named if kind in ("cookies", "set-cookie") else self._finder.in_text(text, code)

    def _learn(self, text: str, name: str = "", kind: Kind | None = None, code: bool = False) -> str:
        for secret in self._find(text, name, kind, code):
            self._remember(secret)
        return text

    def _remember(self, secret: Secret) -> None:
        self._sightings += 1
        if secret.kind == "password":
            self._passwords.add(secret.value)
        if secret.spreads and secret.value not in self._spreading:
            for value in (secret.value, *parts_of(secret.value, secret.kind)):
                self._spreading.setdefault(value, secret.kind)
            self._known = None

    def _learn_context(self, record: Any) -> None:
        """What only a whole record tells: the ids that must stay joinable, and what was typed into a secret field."""
        if isinstance(record, Request):
            for name, value in [*record.request_headers, *record.response_headers]:
                if _TRACE_HEADERS.fullmatch(name):
                    self._trace_ids.update([value], re.findall(r"[0-9a-fA-F]{16,32}", value))
        elif isinstance(record, DomSnapshot):
            self._typed |= {found.value: "pin" for found in self._finder.in_text(record.content) if found.kind == "pin"}
        elif isinstance(record, Journey):
            for step in record.steps:
                selector = step.selector or ""
                typed = _TYPED.search(step.title.replace(selector, "", 1)[:2000])
                if typed and (kind := self._kind_of_field(selector)):
                    self.add_typed(typed["double"] or typed["single"], kind)

    def _kind_of_field(self, selector: str) -> Kind | None:
        words = re.findall(r"[A-Za-z]+", selector.rpartition(">> internal")[2][-200:])
        kinds = (self._finder.kind_of("_".join(words[:end])) for end in range(len(words), 0, -1))
        return next((kind for kind in kinds if kind in ("password", "token", "card", "pin")), None)

    def _mask_typed(self, text: str, name: str = "", kind: Kind | None = None, code: bool = False) -> str:
        """A PIN is too short to be masked everywhere, but in steps and page snapshots it stands in quotes."""
        for value, typed_as in self._typed.items():
            for quoted in (f'"{value}"', f"'{value}'") if value not in self._spreading else ():
                if quoted in text:
                    mask = self._masks.of(value, value, typed_as)
                    text = re.sub(rf"(?<!type=)(?<!name=){re.escape(quoted)}", f"{quoted[0]}{mask}{quoted[0]}", text)
        return text

    def _known_secrets(self) -> Known:
        if self._known is None:
            self._known = Known(
                {value: kind for value, kind in self._spreading.items() if value not in self._trace_ids}
            )
        return self._known

    def _masked(self, text: str, secrets: list[Secret]) -> str:
        parts, reached = [], 0
        for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
            if secret.end <= max(reached, secret.start):
                continue
            if secret.start < reached:  # two secrets overlap
                parts.append("*" * (secret.end - reached))
            else:
                masked_as = "password" if secret.value in self._passwords else secret.kind
                mask = self._masks.of(secret.value, text[secret.start : secret.end], masked_as)
                parts += [text[reached : secret.start], mask]
            reached = secret.end
        return "".join(parts) + text[reached:]

    def _learn_block(self, data: bytes, decoder: msgspec.json.Decoder[Any]) -> list[int]:
        """Learn from the lines that hold a trigger. If there was a secret among them, return where they start."""
        triggers = self._finder.triggers.find_matches_as_indexes(data.translate(FOLDED))
        lines = list(_lines_at(data, [place for _, place, _ in triggers]))
        learn, before = cache(self._learn), self._sightings
        for start, end in lines:
            visit_record(decoder.decode(data[start:end]), learn)
        return [start for start, _ in lines] if self._sightings > before else []

    def _mask_block(self, block: Path, decoder: msgspec.json.Decoder[Any], marked: list[int]) -> None:
        data, mask = block.read_bytes(), cache(self.text)
        parts, reached = [], 0
        for start, end in _lines_at(data, sorted([*self._known_secrets().places_in_json(data), *marked])):
            record = decoder.decode(data[start:end])
            visit_record(record, mask)
            parts += [data[reached:start], msgspec.json.encode(record)]
            reached = end
        if parts:
            block.write_bytes(b"".join([*parts, data[reached:]]))


def _without_login(found: re.Match[str]) -> str:
    return found[0].removesuffix(found[1]) + "*" * len(found[1])


def _in_memory(recording: Recording) -> Iterator[Any]:
    for name in KINDS:
        collected = getattr(recording, name)
        yield from collected if isinstance(collected, Pile) else [collected] if isinstance(collected, Journey) else ()


def _lines_at(data: bytes, places: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The start and end of each line in which a place lies, once each."""
    end = -1
    for place in places:
        if place > end:
            end = data.index(b"\n", place)
            yield data.rfind(b"\n", 0, place) + 1, end
