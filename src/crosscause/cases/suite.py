"""A suite: cases, their labels kept apart, and one hash over the cases."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field

from crosscause.cases.case import MANIFEST, RESTORE, SHARED_FOLDER, Case, CaseId, Sha256, shared_name
from crosscause.cases.label import Label
from crosscause.cases.taxonomy import Strict
from crosscause.cases.transaction import exclusively, finish_pending, transaction
from crosscause.errors import InputError
from crosscause.files import read_model, sha256_of, short_digest, write_model
from crosscause.files.outputs import SUITE, check_output
from crosscause.progress import Progress, silent

BUNDLED = Path(__file__).parent.parent / "suites"
INDEX = "suite.json"
LABELS = "labels"
"""Everything that gives an answer away lies in this folder, so that it can be withheld."""


class Index(Strict):
    format_version: int = 1
    name: str
    version: Annotated[str, Field(coerce_numbers_to_str=True)] = "1"
    """For citing. The suite's maintainer raises it after changing cases or labels."""
    content_hash: Sha256
    """Covers the cases and not the labels, so that labels can be withheld or corrected."""
    cases: dict[CaseId, Sha256]
    """The hash of each case's manifest."""


def _index(name: str, cases: Mapping[str, str], version: str = "1") -> Index:
    ordered = dict(sorted(cases.items()))
    return Index(name=name, version=version, cases=ordered, content_hash=short_digest(repr(ordered), 64))


class Suite:
    def __init__(self, folder: Path, index: Index) -> None:
        self.folder, self.index = folder, index
        self.skipped: list[str] = []
        """Of another benchmark that is read as a suite: one message for each of its cases that could not be read."""

    @classmethod
    def open(cls, place: str | Path = "core") -> "Suite":
        """Open a folder, or a bundled suite by its name."""
        folder = Path(place)
        finish_pending(folder)
        if not (folder / INDEX).is_file() and folder.name == str(place) and (BUNDLED / folder / INDEX).is_file():
            folder = BUNDLED / folder
        if not (folder / INDEX).is_file():
            raise InputError(f"{place}: not a suite (it has no {INDEX}). Give a suite's folder, `core` or `deep`.")
        index = read_model(folder / INDEX, Index, "Restore it from a copy.")
        if index.content_hash != _index(index.name, index.cases).content_hash:
            raise InputError(f"{folder / INDEX}: its list of cases does not match its hash. Restore it from a copy.")
        return cls(folder, index)

    @classmethod
    def open_or_new(cls, folder: Path) -> "Suite":
        """A suite to add to. Nothing is written until the first case is added."""
        finish_pending(folder)
        if (folder / INDEX).exists():
            return cls.open(folder)
        check_output(folder, SUITE)
        return cls(folder, _index(folder.resolve().name, {}))

    @property
    def name(self) -> str:
        return self.index.name

    @property
    def content_hash(self) -> str:
        return self.index.content_hash

    @property
    def case_ids(self) -> list[str]:
        return list(self.index.cases)

    def __iter__(self) -> Iterator[Case]:
        return map(self.case, self.case_ids)

    def __len__(self) -> int:
        return len(self.index.cases)

    def case(self, case_id: str) -> Case:
        if case_id not in self.index.cases:
            raise InputError(f"The suite {self.name} has no case {case_id!r}. List them with `crosscause cases list`.")
        manifest = _case_folder(self.folder, case_id) / MANIFEST
        if not manifest.is_file() or sha256_of(manifest) != self.index.cases[case_id]:
            raise InputError(f"{manifest}: missing, changed or truncated since it joined the suite. {RESTORE}")
        return Case.open(manifest.parent)

    def label(self, case_id: str) -> Label | None:
        path = _label_path(self.folder, case_id)
        if not path.exists():
            return None
        label = read_model(path, Label)
        if label.case_id != case_id:
            raise InputError(f"{path}: is the label of case {label.case_id}. Rename it, or correct its case_id.")
        return label

    def labels(self) -> dict[str, Label]:
        """By case id, for the cases that have one."""
        return {case_id: label for case_id in self.index.cases if (label := self.label(case_id))}

    def verify(self, case_ids: Iterable[str] | None = None, progress: Progress = silent) -> None:
        chosen = self.case_ids if case_ids is None else list(case_ids)
        verified: set[Path] = set()
        for done, case_id in enumerate(chosen):
            progress("Checking cases", done, len(chosen))
            self.case(case_id).verify(verified)

    def add(self, case: Case, label: Label | None = None) -> Case:
        """Copy in a case that the suite does not have yet."""
        with self._writing():
            if case.id in self.index.cases:
                raise InputError(f"{self.folder}: already has a case {case.id}. Give the new one another id.")
            self._store([(case, label)])
        return self.case(case.id)

    def put(self, cases: Sequence[tuple[Case, Label]]) -> None:
        """Copy cases in, each in place of any with its id. Even after a kill, the suite has all of them or none."""
        with self._writing():
            self._store(cases)

    def remove(self, case_id: str) -> None:
        """Drop a case and its label. `pack` then drops the shared files that only it used."""
        with self._writing():
            kept = {other: digest for other, digest in self.index.cases.items() if other != case_id}
            index = _index(self.name, kept, self.index.version)
            write_model(self.folder / INDEX, index)
            self.index = index
            shutil.rmtree(_case_folder(self.folder, case_id), ignore_errors=True)
            _label_path(self.folder, case_id).unlink(missing_ok=True)

    def save_label(self, label: Label) -> None:
        write_model(_label_path(self.folder, label.case_id), label)

    def pack(self) -> None:
        """Store once each file that occurs more than once. Call it after adding or removing cases."""
        shared = self.folder / SHARED_FOLDER
        with self._writing():
            copies: dict[str, list[Path]] = defaultdict(list)
            for case in self:
                for name, digest in case.manifest.files.items():
                    copies[shared_name(name, digest)].append(case.folder / name)
            for name, paths in copies.items():
                if len(paths) > 1:
                    shared.mkdir(exist_ok=True)
                    for path in filter(Path.exists, paths):
                        path.replace(shared / name)
            for path in shared.glob("[0-9a-f]" * 24 + "*"):  # Any other name is not ours.
                if path.name not in copies:
                    path.unlink()
            for folder in sorted((self.folder / "cases").glob("[!.]*/**/"), reverse=True):
                if not any(folder.iterdir()):
                    folder.rmdir()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with exclusively(self.folder):
            if (self.folder / INDEX).exists():  # Another process may have changed it.
                self.index = Suite.open(self.folder).index
            yield

    def _store(self, cases: Sequence[tuple[Case, Label | None]]) -> None:
        digests = dict(self.index.cases)
        with transaction(self.folder) as draft:
            for case, label in cases:
                in_place = case.folder.resolve() == _case_folder(self.folder, case.id).resolve()
                stored = case if in_place else case.export(_case_folder(draft, case.id))
                digests[case.id] = sha256_of(stored.folder / MANIFEST)
                if label:
                    write_model(_label_path(draft, case.id), label)
            index = _index(self.name, digests, self.index.version)
            write_model(draft / INDEX, index)
        self.index = index


def _case_folder(suite_folder: Path, case_id: str) -> Path:
    return suite_folder / "cases" / case_id


def _label_path(suite_folder: Path, case_id: str) -> Path:
    return suite_folder / LABELS / f"{case_id}.json"


def bundled_case(place: str | Path) -> Path | None:
    """The folder of the bundled case that has this id."""
    folders = (_case_folder(suite, str(place)) for suite in sorted(BUNDLED.iterdir()))
    return next(filter(Path.is_dir, folders), None) if Path(place).name == str(place) else None


def find_case(place: str | Path) -> Case:
    """Open and verify a case given by its folder, or by its id in a bundled suite."""
    folder = Path(place)
    if folder.exists():
        case = Case.open(folder)
    elif bundled := bundled_case(place):
        case = Suite.open(bundled.parent.parent).case(folder.name)
    else:
        raise InputError(f"{place}: no such folder, and no such case in `core` or `deep`. See `crosscause cases list`.")
    case.verify()
    return case
