"""Bytes and text, in whatever encoding people saved them."""

import hashlib
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from itertools import islice
from pathlib import Path

from crosscause.errors import InputError

MAX_DOCUMENT_BYTES = 16 * 2**20
TOTALS_LABEL = re.compile(r"(?:(?:grand |sub-?)?totals?|average):?", re.I)
"""The first cell of a row that a spreadsheet adds under a table."""

_ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_WORD_BEYOND_ASCII = re.compile(rb"\S{0,12}[\x80-\xff]\S{0,60}")


def detect_encoding(data: bytes) -> str:
    """The codec for these bytes. UTF-8 stays UTF-8 if a few bytes are damaged, and chardet names any other."""
    text = data.decode("utf-8", errors="replace")
    damaged, wide = text.count("\ufffd"), _may_be_wide(data)
    if not wide and (not damaged or 2 * damaged <= len(text) - len(text.encode("ascii", errors="ignore"))):
        return "utf-8-sig" if data.startswith(BOM_UTF8) else "utf-8"
    import chardet

    # Given a whole log, it would judge by the English around the few words that tell.
    sample = data if wide else b" ".join(word[0] for word in islice(_WORD_BEYOND_ASCII.finditer(data), 500))
    guess = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    if not guess["encoding"]:
        return "utf-8"
    return guess["encoding"] if guess["confidence"] > 0.01 else "cp1252"  # One accent fits any code page.


def wide_encoding(data: bytes) -> str | None:
    """The codec if the text is UTF-16 or UTF-32. Otherwise None, and its bytes can be split into lines."""
    encoding = detect_encoding(data[:256]) if _may_be_wide(data) else ""
    return encoding if encoding.lower().startswith(("utf-16", "utf-32")) else None


def _may_be_wide(data: bytes) -> bool:
    return b"\0" in data[:64] or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def is_binary(data: bytes) -> bool:
    """Whether there is a NUL near the start, unless the text is UTF-16 or UTF-32."""
    return b"\0" in data[:8000] and not wide_encoding(data)


def encodable(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON and file names can hold and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def decode_text(data: bytes) -> str:
    """Decode text in any common encoding, with any line endings."""
    text = data.decode(detect_encoding(data), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except ValueError as error:
        raise InputError(f"{str(path)!r}: no file can have this name. Check the path.") from error
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MiB. Check that it is the right file.")
    return data


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    return decode_text(read_bytes(path, limit))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_digest(content: str | bytes, digits: int = 24) -> str:
    """The first hex digits of a SHA-256, for a name or an id."""
    return hashlib.sha256(content.encode(errors="replace") if isinstance(content, str) else content).hexdigest()[
        :digits
    ]
