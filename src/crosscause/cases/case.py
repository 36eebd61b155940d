"""A case: one frozen incident in a folder, with a hash for each of its files."""

import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from crosscause.cases.evidence import Evidence
from crosscause.cases.taxonomy import Component, Strict, with_standard_components
from crosscause.errors import InputError
from crosscause.files import new_folder, read_model, sha256_of, write_model

MANIFEST = "case.json"
SHARED_FOLDER = "shared"
RESTORE = "Restore it from a copy, or capture or import the case again."


def _inside_folder(name: str) -> str:
    if name.startswith("/") or "\\" in name or ".." in name.split("/"):
        raise ValueError(f"{name!r} leads out of the case's folder")
    return name


CaseId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


def new_case_id() -> str:
    return f"c{secrets.token_hex(4)}"


class Repository(Strict):
    """Where a code case's source comes from, when the case does not hold it."""

    url: str
    revision: str


class Manifest(Strict):
    format_version: int = 1
    id: CaseId
    kind: Literal["journey", "code"] = "journey"
    alert: str
    """The symptom only. For a code case, the bug report."""
    app: str | None = None
    journey: str | None = None
    split: str | None = None
    components: list[Component] = []
    versions: dict[str, str] = {}
    notes: list[str] = []
    """What an investigator should know about the recording, such as a partial pull."""
    repository: Repository | None = None
    files: dict[Annotated[str, AfterValidator(_inside_folder)], Sha256] = {}
    """Under `evidence/`, and optionally `healthy/`, `source/` and `attachments/`."""


def shared_name(name: str, digest: str) -> str:
    return digest[:24] + "".join(PurePosixPath(name).suffixes)


class Case:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest

    @classmethod
    def open(cls, folder: Path) -> "Case":
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder}: not a case (it has no {MANIFEST}). Make one with `crosscause import`.")
        return cls(folder, read_model(folder / MANIFEST, Manifest, RESTORE))

    @property
    def id(self) -> str:
        return self.manifest.id

    @cached_property
    def components(self) -> list[Component]:
        return with_standard_components(self.manifest.components)

    def path(self, name: str) -> Path:
        """Where a listed file is: in the case's folder or, if other cases have it too, in the suite's."""
        own = self.folder / name
        if own.exists():
            return own
        shared = self.folder.resolve().parent.parent / SHARED_FOLDER / shared_name(name, self.manifest.files[name])
        return shared if shared.exists() else own

    def files(self, part: str) -> dict[str, Path]:
        """The files under one top folder, by their names within it."""
        prefix = f"{part}/"
        return {name.removeprefix(prefix): self.path(name) for name in self.manifest.files if name.startswith(prefix)}

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.files("evidence"))

    @cached_property
    def healthy(self) -> Evidence | None:
        files = self.files("healthy")
        return Evidence(files) if files else None

    def verify(self, already_verified: set[Path] | None = None) -> None:
        """Refuse a case whose files are not the ones that were frozen."""
        verified = set() if already_verified is None else already_verified
        for name, digest in self.manifest.files.items():
            path = self.path(name)
            if path in verified:
                continue
            if not path.is_file():
                raise InputError(
                    f"{path}: missing from case {self.id}. {RESTORE} "
                    "To move a case out of its suite, use `crosscause cases export`."
                )
            if sha256_of(path) != digest:
                raise InputError(f"{path}: changed or truncated since case {self.id} was frozen. {RESTORE}")
            verified.add(path)

    def export(self, folder: Path, manifest: Manifest | None = None) -> "Case":
        """Copy the case whole, with the files that it shares with others."""
        return write_case(folder, manifest or self.manifest, {name: self.path(name) for name in self.manifest.files})


@contextmanager
def new_case(folder: Path, manifest: Manifest, digests: Mapping[Path, str] | None = None) -> Iterator[Path]:
    """Yield a draft folder to fill. It is hashed and becomes the case only if the block ends well.

    `digests` may hold the hashes of some of its files by then.
    """
    with new_folder(folder) as draft:
        yield draft
        files = {
            path.relative_to(draft).as_posix(): (digests or {}).get(path) or sha256_of(path)
            for path in draft.rglob("*")
            if path.is_file()
        }
        write_model(draft / MANIFEST, manifest.model_copy(update={"files": dict(sorted(files.items()))}))


def write_case(folder: Path, manifest: Manifest, files: Mapping[str, Path | bytes]) -> Case:
    """Make a case of these files, each given by its name in the case, as a path to copy or as its content."""
    with new_case(folder, manifest) as draft:
        for name, content in files.items():
            (target := draft / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, target)
            else:
                target.write_bytes(content)
    return Case.open(folder)
