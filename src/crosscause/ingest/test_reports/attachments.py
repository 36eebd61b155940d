"""Finds the files that a report names, among those that the user gave."""

import binascii
import io
import os
import posixpath
import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from crosscause.ingest.sources import Source
from crosscause.ingest.test_reports.model import Attachment, Attempt, posix

_LOG_OR_HAR = re.compile(r"(?i)(?:^|[^a-z])(?:logs?|har|jsonl|ndjson|otlp|spans)(?:$|[^a-z])")
_HASH = re.compile(r"-[0-9a-f]{40}(?=\.|$)")


class Attachments:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._by_ending: dict[tuple[str, ...], list[Source]] = defaultdict(list)
        for source in sources:
            self._by_ending[_ending(source.name)].append(source)
        self.taken: set[str] = set()
        """The names of the files that belong to a report."""

    def attach(self, attempt: Attempt, report: Source) -> int:
        """Give the attempt its files. Return how many of its traces are not there."""
        missing = 0
        for attachment in attempt.attachments:
            source = self._find(attachment, report)
            is_trace = re.fullmatch(r"trace(?:-\d+)?(?:\.zip)?", attachment.name) is not None
            if source is None:
                missing += is_trace
                continue
            self.taken.add(source.name)
            if is_trace:
                attempt.traces.append(source)
            elif "error-context" in attachment.name:
                attempt.page_files.append(_named(source, "error-context.md"))
            elif re.match(r"screenshot$|test-failed-", attachment.name):
                attempt.page_files.append(source)
            elif _LOG_OR_HAR.search(attachment.name) and not attachment.media_type.startswith(("image/", "video/")):
                attempt.other_files.append(_named(source, _HASH.sub("", attachment.name)))
        return missing

    def _find(self, attachment: Attachment, report: Source) -> Source | None:
        """A path may be another machine's, so it is matched by its end. It never leads out of the report's folder."""
        if not attachment.path:
            try:
                content = b64decode(attachment.base64)
            except (binascii.Error, ValueError):
                return None
            return Source(f"{report.name}/attachment", len(content), lambda: io.BytesIO(content)) if content else None
        if alike := self._by_ending.get(_ending(attachment.path)):
            home = set(parents_of(report.name))
            return max(alike, key=lambda source: len(home.intersection(parents_of(source.name))))
        parts = posix(attachment.path).split("/")[-8:]
        return next(filter(None, (report.neighbour("/".join(parts[start:])) for start in range(len(parts) - 1))), None)


def _ending(path: str) -> tuple[str, ...]:
    return tuple(posix(path).split("/")[-2:])


def _named(source: Source, name: str) -> Source:
    """Reports keep files under a hash, and a log's name says which service wrote it."""
    if posixpath.basename(source.name) == name:
        return source
    return replace(source, name=f"{source.name}/{name.replace('/', '-')}")


def parents_of(name: str) -> list[Path]:
    """A source's whole path, and then each folder or archive around it."""
    path = Path(os.path.abspath(name))  # noqa: PTH100 (links must stay as they are)
    return [path, *path.parents]
