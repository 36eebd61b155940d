"""Images as every provider takes them."""

import io
from functools import lru_cache

import PIL.Image

from crosscause.tools.tool import Image

LONGEST_SIDE = 2000
"""Anthropic's limit for a request with over 20 images. Providers scale larger ones down to about this anyway."""
MOST_BYTES = 3_500_000
"""Bedrock allows 3.75 MB, and Anthropic 5 MB after base64."""


@lru_cache(maxsize=64)
def sendable(data: bytes, media_type: str) -> Image:
    """PNG or JPEG within the limits, since llama-server cannot read WebP. An unreadable image is sent as it is."""
    try:
        with PIL.Image.open(io.BytesIO(data)) as opened:
            if opened.format in ("PNG", "JPEG") and max(opened.size) <= LONGEST_SIDE and len(data) <= MOST_BYTES:
                return Image(data, f"image/{opened.format.lower()}")
            picture = opened.convert("RGB")
    except (OSError, PIL.Image.DecompressionBombError):
        return Image(data, media_type)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.save(encoded := io.BytesIO(), "PNG")
    if encoded.tell() <= MOST_BYTES:
        return Image(encoded.getvalue(), "image/png")
    picture.save(encoded := io.BytesIO(), "JPEG", quality=80)
    return Image(encoded.getvalue(), "image/jpeg")
