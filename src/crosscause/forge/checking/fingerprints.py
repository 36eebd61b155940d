"""Hashes of each case's normalised evidence. They take long to work out, so a suite can carry them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from crosscause.cases.case import Case
from crosscause.cases.evidence import KINDS, Side
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.files import cache_folder, read_model, sha256_of, write_atomically, write_model
from crosscause.forge.checking import normaliser
from crosscause.forge.checking.normaliser import Part
from crosscause.progress import Progress, silent
from crosscause.tools import formatting

FILE = "fingerprints.json"
SIDES: tuple[Side, ...] = ("browser", "backend")

Fingerprints = dict[str, dict[Part, str]]


class Carried(Strict):
    format_version: int = 1
    content_hash: str
    """Of the suite as it was. They are used only while it is the same."""
    cases: Fingerprints


def work_out(cases: Sequence[Case], progress: Progress = silent) -> Fingerprints:
    prints: Fingerprints = {}
    for done, case in enumerate(cases):
        progress("Comparing cases", done, len(cases))
        prints[case.id] = {side: fingerprint(case, side) for side in SIDES}
    # The join can only split cases that are alike on both sides.
    alike = Counter(tuple(sides.values()) for sides in prints.values())
    for case in cases:
        prints[case.id]["join"] = fingerprint(case, "join") if alike[tuple(prints[case.id].values())] > 1 else ""
    return prints


def save(suite: Suite, progress: Progress = silent) -> None:
    prints = work_out([case for case in suite if case.manifest.kind == "journey"], progress)
    write_model(suite.folder / FILE, Carried(content_hash=suite.content_hash, cases=prints))


def carried(cases: Sequence[Case]) -> Fingerprints | None:
    """What the cases' suite carries, if it is there, readable and up to date."""
    if not cases:
        return None
    folder = cases[0].folder.resolve().parent.parent
    try:
        saved = read_model(folder / FILE, Carried)
        current = saved.content_hash == Suite.open(folder).content_hash
    except InputError:
        return None
    whole = all(len(saved.cases.get(case.id, ())) == len(SIDES) + 1 for case in cases)
    return saved.cases if current and whole else None


def fingerprint(case: Case, part: Part) -> str:
    """A hash of all that an agent is told of this part: its task, and the normalised evidence."""
    manifest = case.manifest
    kinds = [kind for kind in KINDS.values() if part in (kind.side, "join")]
    files = [manifest.files.get(kind.stored_as(manifest.files, "evidence/")) for kind in kinds]
    cached = cache_folder("views") / _hash([_normaliser_version(), part, files])
    seen = cached.read_text() if cached.exists() else ""
    if not seen:
        case.verify()
        seen = _hash(normaliser.view(case.evidence, part))
        write_atomically(cached, seen)
    return _hash([manifest.alert, manifest.notes, manifest.components, seen])


@cache
def _normaliser_version() -> list[str]:
    return [sha256_of(Path(str(module.__file__))) for module in (normaliser, formatting)]


def _hash(parts: Sequence[object]) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:24]
