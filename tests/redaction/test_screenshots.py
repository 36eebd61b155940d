import io

import pytest
from PIL import Image, ImageDraw

from crosscause.cases.recording import Recording
from crosscause.cases.records import DomSnapshot, Screenshot
from crosscause.redaction import Redactor
from crosscause.redaction.screenshots import COVERED

CARD, TOKEN = "4242 4242 4242 4242", "k8Jq2Zr7Lm0Xw4Tb9Yc1"


def picture(text):
    image = Image.new("RGB", (480, 240), "white")
    ImageDraw.Draw(image).text((20, 20), text, "black", font_size=24)
    image.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def frozen(folder, pages, format="html", **options):
    """One screenshot after each step. A step whose page is None changed nothing."""
    with Recording() as recording:
        for step, page in enumerate(pages, 1):
            if page:
                recording.dom.append(DomSnapshot(step=step, time_ns=step * 10, format=format, content=page))
            shot = Screenshot(step=step, time_ns=step * 10 + 1, media_type="image/png")
            recording.add_screenshot(shot, picture(f"{step} {CARD}"))
        Redactor(**options).redact(recording)
        return recording.freeze(folder)


def test_only_the_screenshots_of_a_page_that_shows_a_secret_are_covered(tmp_path):
    evidence = frozen(tmp_path, ["<p>Pay</p>", f'<input value="{CARD}">', None, "<p>Thanks</p>"])
    assert [COVERED in shot.caption for shot in evidence.screenshots] == [False, True, True, False]
    stored = {path.read_bytes() for path in tmp_path.glob("*.png")}
    assert [picture(f"{step} {CARD}") in stored for step in (1, 2, 3, 4)] == [True, False, False, True]
    cover = Image.open(io.BytesIO(evidence.image(evidence.screenshots[1])))
    assert cover.size == (480, 240) and len(cover.crop((0, 0, 48, 48)).getcolors()) == 1


@pytest.mark.parametrize(
    ("format", "page", "covered"),
    [
        ("html", f"<p>Your API key: {TOKEN}</p>", True),
        ("html", '<input autocomplete="cc-csc" value="737">', True),
        ("html", '<input name="password" type="text" value="hunter2">', True),
        ("html", '<input name="password" type="password" value="hunter2">', False),
        ("html", f'<input type="hidden" name="csrf" value="{TOKEN}"><a href="/?token={TOKEN}">Go</a>', False),
        ("html", f'<script>token = "{TOKEN}"</script><pre>at /home/ann/a.js:4</pre>', False),
        ("aria", f'- textbox "Card number": {CARD}', True),
        ("aria", f'- textbox "Password": hunter2\n- link "Go":\n  - /url: /?token={TOKEN}', False),
    ],
)
def test_a_secret_counts_only_where_it_can_be_read(tmp_path, format, page, covered):
    assert (COVERED in frozen(tmp_path, [page], format).screenshots[0].caption) == covered


def test_the_screenshots_can_be_kept(tmp_path):
    evidence = frozen(tmp_path, [f"<p>{CARD}</p>"], keep_screenshots=True)
    assert evidence.image(evidence.screenshots[0]) == picture(f"1 {CARD}") and CARD not in evidence.dom[0].content
