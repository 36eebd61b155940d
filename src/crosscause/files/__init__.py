"""Reading files as people really save them, and writing so that a crash leaves nothing half done."""

from crosscause.files.documents import MAX_DOCUMENT_DEPTH, describe_invalid, read_document, read_model, refuse_newer
from crosscause.files.reading import (
    MAX_DOCUMENT_BYTES,
    decode_text,
    detect_encoding,
    encodable,
    is_binary,
    read_bytes,
    read_text,
    sha256_of,
    wide_encoding,
)
from crosscause.files.writing import append_line, cache_folder, new_folder, portable_path, write_atomically, write_model

__all__ = [
    "MAX_DOCUMENT_BYTES",
    "MAX_DOCUMENT_DEPTH",
    "append_line",
    "cache_folder",
    "decode_text",
    "describe_invalid",
    "detect_encoding",
    "encodable",
    "is_binary",
    "new_folder",
    "portable_path",
    "read_bytes",
    "read_document",
    "read_model",
    "read_text",
    "refuse_newer",
    "sha256_of",
    "wide_encoding",
    "write_atomically",
    "write_model",
]
