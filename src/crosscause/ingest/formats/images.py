"""Screenshots."""

from crosscause.cases.records import Screenshot
from crosscause.ingest.limits import MAX_IMAGE_BYTES, MIB
from crosscause.ingest.reading import Reading
from crosscause.ingest.sources import Source

_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF89a": "image/gif"}


def image_type(head: bytes) -> str | None:
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "image/webp"
    return next((media_type for signature, media_type in _SIGNATURES.items() if head.startswith(signature)), None)


def add_image(source: Source, reading: Reading, caption: str, time_ns: int | None, step: int | None = None) -> None:
    media_type = image_type(source.head)
    if media_type is None:
        reading.skip("a screenshot that is not a PNG, JPEG, WebP or GIF image")
    elif source.size > MAX_IMAGE_BYTES:
        reading.skip(f"a screenshot larger than the limit of {MAX_IMAGE_BYTES // MIB} MiB")
    else:
        image = source.start(source.size)
        # The runner saves its screenshot both in the trace and beside it.
        if step is not None or image not in reading.recording.images.values():
            screenshot = Screenshot(time_ns=time_ns, step=step, caption=caption, media_type=media_type)
            reading.recording.add_screenshot(screenshot, image)
        reading.count("screenshots", 1)
