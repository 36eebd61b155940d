"""Loose values made firm: text, names, verdicts, costs, images and chat messages."""

import base64
import json
import math
import re
import unicodedata
from pathlib import Path
from typing import Any

from crosscause.errors import InputError
from crosscause.files import encodable

PASS_MARK = 0.5
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_WORDS_BY_SCORE = {
    1.0: "c correct pass passed success successful resolved true yes y",
    0.5: "p partial",
    0.0: "i incorrect fail failed failure unsuccessful unresolved false no n",
}
_VERDICT_WORDS = {word: score for score, words in _WORDS_BY_SCORE.items() for word in words.split()}
_NO_VERDICT = ("", "none", "null", "nan", "n/a", "na", "#n/a", "-", "unscored", "error")


def text_of(value: Any) -> str | None:
    """Any JSON value as text that can be stored, or `None` for nothing."""
    if value is None or value == "":
        return None
    return encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True))


def texts_of(values: Any) -> list[str]:
    """One value or a list of them, without the empty ones."""
    return [text for value in (values if isinstance(values, list) else [values]) if (text := text_of(value))]


def name_of(value: Any, otherwise: str = "unknown") -> str:
    return unicodedata.normalize("NFC", text_of(value) or "").strip() or otherwise


def _number(text: str) -> float:
    """Of `1,200.75` and `1.200,75`, the last mark is the decimal one."""
    digits = re.sub(r"[$\s']", "", unicodedata.normalize("NFKC", text))
    grouping = "," if digits.rfind(".") > digits.rfind(",") else "."
    return float(digits.replace(grouping, "").replace(",", "."))


def score_of(value: Any) -> float | None:
    """A reward, a truth value or a verdict in words. Anything else is refused, so that it never reads as a FAIL."""
    if value is None or (word := unicodedata.normalize("NFKC", str(value)).strip().casefold()) in _NO_VERDICT:
        return None
    if word in _VERDICT_WORDS:
        return _VERDICT_WORDS[word]
    try:
        score = _number(word.removesuffix("%")) / (100 if word.endswith("%") else 1)
    except ValueError:
        raise InputError(f"the verdict {str(value)[:40]!r} is neither a number nor pass or fail") from None
    return score if math.isfinite(score) else None


def verdict_of(score: float | None) -> bool | None:
    return None if score is None else score > PASS_MARK


def cost_of(value: Any) -> float | None:
    try:
        cost = _number(str(value))
    except ValueError:
        return None
    return cost if math.isfinite(cost) else None


def image_of(reference: Any, folder: Path) -> Path | bytes | None:
    """An inline image, or an image file under `folder`. A run cannot show the judges any other file."""
    if not isinstance(reference, str):
        return None
    if reference.startswith("data:image/"):
        try:
            return base64.b64decode(reference.partition(",")[2])
        except ValueError:
            return None
    name = Path(reference.replace("\\", "/"))
    if name.suffix.lower() not in _IMAGE_SUFFIXES:
        return None
    candidates = (path for path in (folder / name, folder / name.name) if path.is_file())
    return next((path for path in candidates if path.resolve().is_relative_to(folder.resolve())), None)


def call_text(name: Any, arguments: Any) -> str:
    return f"{name_of(name)}({text_of(arguments) or ''})"


def content_of(content: Any, folder: Path) -> tuple[str | None, Path | bytes | None]:
    """The text and the last image of a chat message, which is a string or a list of parts."""
    if not isinstance(content, list):
        return text_of(content), None
    texts, image = [], None
    for part in content:
        fields = part if isinstance(part, dict) else {"text": part}
        texts.append(text_of(fields.get("text") or fields.get("reasoning")))
        reference = fields.get("image") or fields.get("source") or fields.get("image_url")
        if isinstance(reference, dict):
            reference = reference.get("path") or reference.get("url")
        image = image_of(reference, folder) or image
    return "\n".join(filter(None, texts)) or None, image
