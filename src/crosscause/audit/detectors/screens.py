"""Whether two screens are the same to the eye."""

import io
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageChops

from crosscause.cases.trajectory import Screen

_NOTICEABLE_GREY_LEVELS = 16
_STILL_SHARE = 0.0005
"""A blinking caret and a clock change less than this share of the pixels."""
_SAME_VIEW_SHARE = 0.005
"""A page that is visited again may differ by a tooltip or a highlight too."""
_THUMBNAIL = (320, 320)
_MAX_PIXELS = 50_000_000


def open_image(image: Path | bytes | None) -> Image.Image | None:
    """`None` also for an image that is damaged or huge, which is then as good as missing."""
    if image is None:
        return None
    try:
        opened = Image.open(io.BytesIO(image if isinstance(image, bytes) else image.read_bytes()))
        if opened.width * opened.height > _MAX_PIXELS:
            return None
        opened.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return opened


def _alike(first: Image.Image, second: Image.Image, share: float) -> bool:
    if first.size != second.size:
        return False
    changed = sum(ImageChops.difference(first, second).histogram()[_NOTICEABLE_GREY_LEVELS + 1 :])
    return changed <= share * first.width * first.height


def by_view(screens: Mapping[int, Screen]) -> list[list[int]]:
    """The keys, grouped by what their screenshots show. Those without one are a group too."""
    views: list[tuple[Image.Image, list[int]]] = []
    unseen = []
    for key, screen in screens.items():
        if (image := open_image(screen.image)) is None:
            unseen.append(key)
            continue
        small = image.convert("L")
        small.thumbnail(_THUMBNAIL)
        if keys := next((keys for view, keys in views if _alike(view, small, _SAME_VIEW_SHARE)), None):
            keys.append(key)
        else:
            views.append((small, [key]))
    return [keys for _, keys in views] + ([unseen] if unseen else [])


def is_unchanged(before: Screen, after: Screen, exactly: bool = False) -> bool:
    """False also if the two have nothing that can be compared."""
    has_text = before.text is not None and after.text is not None
    if (has_text and before.text != after.text) or (before.url and after.url and before.url != after.url):
        return False
    first, second = (_grey(before.image), _grey(after.image)) if before.image and after.image else (None, None)
    if first is None or second is None:
        return has_text
    return _alike(first, second, 0 if exactly else _STILL_SHARE)


@lru_cache(maxsize=1)  # Each screen is compared with the one before and the one after.
def _grey(image: Path | bytes | None) -> Image.Image | None:
    opened = open_image(image)
    return opened.convert("L") if opened else None
