"""Covers the screenshots that were taken while the page showed a secret."""

import io
import re
from collections.abc import Callable, Sequence

from crosscause.cases.recording import Recording
from crosscause.cases.records import DomSnapshot, Screenshot
from crosscause.redaction.names import kind_of_name

COVERED = "covered, because the page showed a secret"

_BLOCK_PIXELS = 48
_NOT_DRAWN = re.compile(r"(?is)<(script|style|template)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)")
_TAG = re.compile(r"""<[a-zA-Z/!](?:[^<>"']++|"[^"]*+"|'[^']*+')*+>""")
_READABLE_INPUT = re.compile(r"""(?is)<input\b(?!.*\btype=["']?(?:password|hidden|checkbox|radio))""")
_ARIA_LINK = re.compile(r"(?m)^ *- /url: .*")
_ARIA_FIELD = re.compile(r'(?m)- textbox "([^"\n]*)".*(?:\n +- /placeholder: .*\n +- text: .*)?')


def cover_screenshots(recording: Recording, holds_secret: Callable[[str], bool]) -> int:
    """Call it before the page snapshots are masked. Returns how many screenshots were covered."""
    if not recording.screenshots:
        return 0
    showing = {id(page) for page in recording.dom if holds_secret(_drawn_text(page))}
    exposed_files = {
        shot.file for shot in recording.screenshots if showing & {*map(id, _pages_in(shot, recording.dom))}
    }
    exposed = [shot for shot in recording.screenshots if shot.file in exposed_files]
    covers = {file: _as_blocks(recording.images.pop(file)) for file in exposed_files}
    for shot in exposed:
        shot.caption, shot.media_type = f"{shot.caption} ({COVERED})".lstrip(), "image/png"
        shot.file = recording.store_image(covers[shot.file], shot.media_type)
    return len(exposed)


def _drawn_text(page: DomSnapshot) -> str:
    """What a person could read. A password field shows dots."""
    if page.format == "aria":
        return _ARIA_FIELD.sub(_unless_password, _ARIA_LINK.sub("", page.content))
    markup = _NOT_DRAWN.sub("", "\n".join([page.content, *(frame.content for frame in page.frames)]))
    return _TAG.sub(lambda tag: tag[0] if _READABLE_INPUT.match(tag[0]) else "\n", markup)


def _unless_password(field: re.Match[str]) -> str:
    return "" if "password" in map(kind_of_name, [field[1], *field[1].split()]) else field[0]


def _pages_in(shot: Screenshot, pages: Sequence[DomSnapshot]) -> Sequence[DomSnapshot]:
    """The snapshots that a screenshot may show: that of its step and, if it was taken earlier, the one before."""
    if shot.step is None:
        return pages
    steps = sorted({page.step for page in pages if page.step is not None})
    *before, current = [step for step in steps if step <= shot.step] or steps[:1] or [0]
    shown = [page for page in pages if page.step in (current, None)]
    earlier = current == shot.step and any(
        not (shot.time_ns and page.time_ns) or shot.time_ns < page.time_ns for page in shown
    )
    return [*shown, *(page for page in pages if earlier and page.step in before[-1:])]


def _as_blocks(image: bytes) -> bytes:
    """Keep the page's layout and no text. Few colours, so that digits cannot be worked out from a block's shade."""
    from PIL import Image, ImageDraw, ImageOps

    try:
        with Image.open(io.BytesIO(image)) as picture:
            small = ImageOps.posterize(picture.convert("RGB").reduce(_BLOCK_PIXELS), 3)
            blocks = small.resize(picture.size, Image.Resampling.NEAREST)
    except (OSError, ValueError, Image.DecompressionBombError):
        blocks = Image.new("RGB", (640, 360), "grey")
    # Or it could be taken for a blank page.
    ImageDraw.Draw(blocks).text(
        (_BLOCK_PIXELS, _BLOCK_PIXELS), COVERED.capitalize(), "black", font_size=20, stroke_width=3, stroke_fill="white"
    )
    blocks.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()
