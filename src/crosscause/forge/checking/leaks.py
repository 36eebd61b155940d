"""Looks through everything that an agent can see for a word of the injection, or of the machine that recorded it."""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path

from ahocorasick_rs import AhoCorasick

from crosscause.cases.case import MANIFEST, Case
from crosscause.cases.records import LogEntry
from crosscause.cases.tables import Table
from crosscause.lab.targets.faults import FaultSpec

# Each pattern starts with plain text, which is many times quicker to look for than one pattern with branches.
_OF_THE_LAB = [
    re.compile(pattern)
    for pattern in (
        r"crosscause",
        r"feature_flag\.",
        r"openfeature",
        r"fault.?inject",
        r"injected (?:fault|error|delay)",
        r"_was(?:fulfilled|aborted|continued)",
        r"harness/\w+\.py",
        r"faults/\w+\.py",
        r"site-packages",
        r"/(?<![\w.:/}-]/)(?:tmp|root|home|users|work|private/var)/\w",
        r"127\.0\.0\.1:\d",
    )
]


def telltales(faults: Iterable[FaultSpec]) -> list[str]:
    """The names by which the injection is known. A plain word such as `timeout` gives nothing away."""
    names = {name for fault in faults for name in (fault.id, fault.flag and fault.flag.name) if name}
    return sorted(name for name in names if not (name.isalpha() and name.islower()))


class LeakFinder:
    """Keeps what it has read of each file, since the cases of a suite share many."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = AhoCorasick([name.lower() for name in names])
        self._found: dict[tuple[str, str, bool], str | None] = {}

    def leaks(self, case: Case, *, on_site: bool = False) -> list[str]:
        """A site's own paths, ports and libraries are honest evidence, so there only the injection's names count."""
        found = {MANIFEST: self._search(case.manifest.model_dump_json(), on_site)}
        for name, digest in case.manifest.files.items():
            if (name, digest, on_site) not in self._found:
                self._found[name, digest, on_site] = self._search(_text_of(case.path(name)), on_site)
            found[name] = self._found[name, digest, on_site]
        return [f"{name} holds {word!r}" for name, word in found.items() if word]

    def _search(self, text: str, on_site: bool) -> str | None:
        text = text.lower()
        if not on_site and (found := next(filter(None, (pattern.search(text) for pattern in _OF_THE_LAB)), None)):
            return found[0]
        present = sorted(set(self._names.find_matches_as_strings(text, overlapping=True)))
        return next((name for name in present if _stands_alone(name, text)), None)


def _stands_alone(name: str, text: str) -> bool:
    return re.search(rf"(?<![a-z0-9-]){re.escape(name)}(?![a-z0-9-])", text) is not None


def _text_of(path: Path) -> str:
    if path.suffix == ".parquet":
        return str(Table(LogEntry, path).query("SELECT string_agg(to_json(records), '\n') FROM records")[0][0] or "")
    if path.suffix in (".webp", ".png", ".jpeg"):
        return ""
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")
