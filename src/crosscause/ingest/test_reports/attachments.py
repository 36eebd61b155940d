"""Finds the files that a report names, among those that the user gave."""

import io
import os
import posixpath
import re
from base64 import b64decode
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from more_itertools import map_reduce

from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import RunnerAttempt, posix
from crosscause.ingest.values import Json, text

_LOG_OR_HAR = re.compile(r"(?i)(?:^|[^a-z])(?:logs?|har|jsonl|ndjson|otlp|spans)(?:$|[^a-z])")
_HASH = re.compile(r"-[0-9a-f]{40}(?=\.|$)")


class Attachments:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._by_ending = map_reduce(sources, lambda source: _ending(source.name))
        self.taken: set[str] = set()
        """The names of the files that belong to a report."""

    def attach(self, attempt: RunnerAttempt, report: Source) -> int:
        """Give the attempt its files. Return how many of its traces are not there."""
        missing = 0
        for attachment in attempt.attachments:
            name, source = text(attachment.get("name")), self._find(attachment, report)
            is_trace = re.fullmatch(r"trace(?:-\d+)?(?:\.zip)?", name) is not None
            if source is None:
                missing += is_trace
                continue
            self.taken.add(source.name)
            if is_trace:
                attempt.traces.append(source)
            elif "error-context" in name:
                attempt.page_files.append(_named(source, "error-context.md"))
            elif re.match(r"screenshot$|test-failed-", name):
                attempt.page_files.append(source)
            elif _LOG_OR_HAR.search(name) and not text(attachment.get("contentType")).startswith(("image/", "video/")):
                attempt.other_files.append(_named(source, _HASH.sub("", name)))
        return missing

    def _find(self, attachment: Json, report: Source) -> Source | None:
        """An attachment's file, matched by the end of its path, which may be another machine's. Never one outside."""
        if not (path := posix(attachment.get("path"))):
            try:
                content = b64decode(text(attachment.get("base64") or attachment.get("body")))
            except ValueError:
                return None
            return Source(f"{report.name}/attachment", len(content), lambda: io.BytesIO(content)) if content else None
        if alike := self._by_ending.get(_ending(path)):
            home = set(parents_of(report.name))
            return max(alike, key=lambda source: len(home.intersection(parents_of(source.name))))
        parts = path.split("/")[-8:]
        return next(filter(None, (report.neighbour("/".join(parts[start:])) for start in range(len(parts) - 1))), None)


def _ending(path: str) -> tuple[str, ...]:
    return tuple(posix(path).split("/")[-2:])


def _named(source: Source, name: str) -> Source:
    """The source under the attachment's name, which tells a log's service. Reports keep files under a hash."""
    if posixpath.basename(source.name) == name:
        return source
    return replace(source, name=f"{source.name}/{name.replace('/', '-')}")


def parents_of(name: str) -> list[Path]:
    """A source's whole path, and then each folder or archive around it."""
    path = Path(os.path.abspath(name))  # noqa: PTH100 (links must stay as they are)
    return [path, *path.parents]
