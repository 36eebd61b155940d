"""Reading files as people really save them, and writing so that a crash leaves nothing half done."""

from crosscause.files.documents import describe_invalid, read_document, read_model, refuse_newer, validated
from crosscause.files.reading import (
    MAX_DOCUMENT_BYTES,
    decode_text,
    detect_encoding,
    encodable,
    is_binary,
    read_bytes,
    read_text,
    sha256_of,
    short_digest,
    wide_encoding,
)
from crosscause.files.writing import append_line, cache_folder, new_folder, portable_path, write_atomically, write_model
