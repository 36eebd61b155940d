"""Blocks of source with the lines around them, alone or as part of a label."""

from collections.abc import Iterable
from pathlib import Path

from crosscause.cases.blocks import normal_path, same_file
from crosscause.cases.case import Case
from crosscause.cases.diagnosis import Block
from crosscause.cases.label import Label
from crosscause.redaction import mask_source
from crosscause.viewer.listing import Document
from crosscause.workspace.repositories import local_clone
from crosscause.workspace.text import read_source, source_text, split_lines

MAX_BLOCKS = 20
_LINES_AROUND = 4
_MOST_LINES = 80
_WIDEST_LINE = 400


def excerpts(blocks: Iterable[Block], case: Case, folder: Path | None = None) -> list[Document]:
    """A block whose file is not at hand has no lines. Nothing is fetched."""
    shown = []
    for place, block in enumerate(blocks):
        text = _text_of(normal_path(block.file), case, folder) if place < MAX_BLOCKS else None
        first = max(1, block.start_line - _LINES_AROUND)
        last = min(block.end_line + _LINES_AROUND, first + _MOST_LINES - 1)
        lines = [line[:_WIDEST_LINE] for line in split_lines(mask_source(text or "", block.file))[first - 1 : last]]
        shown.append({**block.model_dump(), "first_line": first, "lines": lines})
    return shown


def label_document(label: Label, case: Case) -> Document:
    return {
        **label.model_dump(include={"family", "mechanisms", "verdict", "causes", "masked", "decoys"}),
        "provenance": label.provenance.model_dump(include={"method", "author", "confirmed"}),
        "healthy": label.healthy,
        "decisive": [{"evidence_ids": group} for group in label.decisive_evidence],
        "blocks": excerpts(label.block_sets[0], case) if label.block_sets else [],
    }


def _text_of(name: str, case: Case, folder: Path | None) -> str | None:
    """An agent chose `name`, so it must not lead anywhere but into the source."""
    if "\0" in name:
        return None
    if folder and (path := (folder / name).resolve()).is_relative_to(folder.resolve()) and path.is_file():
        return read_source(path)
    files = case.files("source")
    if own := files.get(name) or next((path for other, path in files.items() if same_file(name, other)), None):
        return read_source(own)
    repository = case.manifest.repository
    if repository and (clone := local_clone(repository.url)) and (commit := clone.find_commit(repository.revision)):
        return source_text(clone.file(commit, name) or b"")
    return None
