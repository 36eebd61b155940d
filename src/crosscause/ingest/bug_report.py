"""A bug report and its logs, as plain text or as DistDebug-Bench and issue trackers save them."""

import os
import sys
from pathlib import Path

from crosscause.errors import InputError
from crosscause.files import (
    MAX_DOCUMENT_BYTES,
    decode_text,
    encodable,
    is_binary,
    read_bytes,
    wide_encoding,
)
from crosscause.files.documents import parse_document
from crosscause.workspace.text import source_text

MAX_LOG_BYTES = 8 * 2**20
_FORMS = "Give a text file with the title on its first line, or JSON with `title` and `description`."


def read_bug_report(place: str) -> tuple[str, list[Path]]:
    """The text, with the title on its first line, and the files attached to it."""
    path = Path(place, "report.json") if Path(place).is_dir() else Path(place)
    attached: list[Path] = []
    text = source_text(sys.stdin.buffer.read(MAX_DOCUMENT_BYTES) if place == "-" else read_bytes(path))
    document = _piped_report(text or "") if place == "-" else None
    if document or path.suffix.lower() == ".json":
        document = document or parse_document(text or "", path)
        fields = {key.strip(): value for key, value in document.items()} if isinstance(document, dict) else {}
        parts = [fields.get(key) for key in ("title", "description", "body")]
        text = "\n\n".join(part.strip() for part in parts if isinstance(part, str)).replace("\r\n", "\n")
        if text.strip() and not (isinstance(parts[0], str) and parts[0].strip()):
            text = f"Title:\n\n{text.lstrip()}"  # Its first line may be a heading or a fence.
        attached = attachments_of(path.parent, fields.get("artifact_dir")) if "artifact_dir" in fields else []
    if not text or not text.strip():
        name = "Standard input" if place == "-" else path
        raise InputError(f"{name}: {'is not text' if text is None else 'holds no report'}. {_FORMS}")
    return encodable(text), attached


def _piped_report(text: str) -> dict[str, object] | None:
    """A tracker's JSON. None for other text, such as a pasted log line."""
    try:
        document = parse_document(text, Path("report.json"))
    except InputError:
        return None
    return document if isinstance(document, dict) and {"title", "description", "body"} & document.keys() else None


def attachments_of(bug: Path, folder_name: object) -> list[Path]:
    """The files in a bug's folder of artefacts. The report may name a folder that is missing, or omit its name."""
    folder = bug / (Path(str(folder_name or "")).name.strip(".") or "artifact_dir")
    if not os.path.isdir(folder):  # noqa: PTH112 (the method raises for a name that is too long)
        return []
    return sorted(p for p in folder.glob("[!.]*") if p.is_file() and p.resolve().is_relative_to(bug.resolve()))


def read_log(path: Path) -> str:
    """The end of a long log, where its failure is. Empty for a picture or any other binary file."""
    with path.open("rb") as file:
        head = file.read(MAX_LOG_BYTES)
        if is_binary(head):
            return ""
        if len(head) < MAX_LOG_BYTES or not file.seekable():
            return decode_text(head)
        file.seek((file.seek(0, 2) - MAX_LOG_BYTES) // 4 * 4)
        mark = head[:4] if wide_encoding(head) else b""
        return decode_text(mark + file.read(MAX_LOG_BYTES + 4))
