"""Paths for the files inside archives and reports, since the importer reads paths."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from crosscause.files.scratch import scratch_folder
from crosscause.ingest.report import FileReport
from crosscause.ingest.sources import Source
from crosscause.ingest.walk import reporting_problems


class DiskCopies:
    """A file on disk keeps its path. Any other is copied once, and removed when `cleanup` closes."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._paths: dict[tuple[str, int], Path] = {}

    def paths(self, sources: Iterable[Source]) -> list[Path]:
        return [Path(source.name) if os.path.lexists(source.name) else self._copy(source) for source in sources]

    def original(self, name: str) -> str:
        """The name of a copied file as the user knows it."""
        return next((source for (source, _), path in self._paths.items() if name == str(path)), name)

    @cached_property
    def _scratch(self) -> Path:
        return self._cleanup.enter_context(scratch_folder())

    def _copy(self, source: Source) -> Path:
        if (key := (source.name, id(source))) not in self._paths:
            # A log's folder and file name give its service, so both are kept, as far as they are harmless.
            parts = (re.sub(r"[^\w.-]|^\.", "_", part)[-100:] for part in source.name.split("/")[-2:])
            copy = self._paths[key] = self._scratch.joinpath(str(len(self._paths)), *parts)
            copy.parent.mkdir(parents=True)
            with copy.open("wb") as file, reporting_problems(FileReport("")), source.open() as content:
                shutil.copyfileobj(content, file)
        return self._paths[key]
