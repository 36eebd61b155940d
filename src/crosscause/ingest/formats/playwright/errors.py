"""A failure that is known only from the runner's text: a report's error message, or `error-context.md`."""

import re

from crosscause.cases.records import DomSnapshot, Journey, Step
from crosscause.files import decode_text
from crosscause.ingest.limits import MAX_BODY_BYTES
from crosscause.ingest.reading import Reading
from crosscause.ingest.sources import Source
from crosscause.ingest.values import without_colours

LINES_BEFORE, LINES_AFTER = 25, 3
"""How much of the test's source is kept around the line that failed."""

NO_ERROR = "Its error is not in error-context.md."
_SECTION = re.compile(r"^# (Test info|Error details|Page snapshot|Test source|Local changes)$", re.MULTILINE)
_FENCE = re.compile(r"^```(\w*)$", re.MULTILINE)
_TIMED_OUT = re.compile(r"(?:Error: )?Test timeout of \d+ms exceeded[^\n]*")
_PLACE = re.compile(r"^ +at (?:.* \()?(.+?):(\d{1,9}):\d+\)?$", re.MULTILINE)
_CALL = re.compile(r"(?:\w*Error: )?((?:[A-Za-z]+\.)+[\w$]+): ")


def journey_from_error(
    title: str, error: str, file: str | None = None, line: int | None = None, source: str | None = None
) -> Journey:
    """A failed test whose one step is the call that its error names. `file` and `line` are the test's own place."""
    error = without_colours(error).strip()
    said = _TIMED_OUT.sub("", error, 1).strip() if _TIMED_OUT.match(error) else error
    place, call = _PLACE.search(error[:20_000]), _CALL.match(said)
    own = said if re.search(r"\b[Tt]imeout", said) else error
    step = Step(title=call[1] if call else "The test", kind="other", status="failed", error=own, actor="code")
    if re.search(r"expect[(.]|expected (?:not )?to |^AssertionError", said[:300]):
        step.title, step.kind, step.actor = "Expect", "expect", "page"
    elif call:
        step.kind = "navigate" if call[1].endswith((".goto", ".reload")) else "action"
        step.actor = "api" if call[1].lower().startswith("apirequest") else "page"
    if place:
        step.file, step.line = place[1], int(place[2])
    return Journey(name=title, status="failed", error=error, steps=[step], file=file, line=line, source=source)


def numbered_source(text: str, line: int) -> str | None:
    """The lines around one, as the runner prints them."""
    lines = list(enumerate(text.splitlines(), 1))[max(0, line - 1 - LINES_BEFORE) : line + LINES_AFTER]
    return "\n".join(f"{'>' if n == line else ' '} {n} | {code[:200]}".rstrip() for n, code in lines) or None


def read_error_context(source: Source, reading: Reading, time_ns: int | None = None) -> None:
    """Adds its page, and its error and source lines unless a trace gave them already."""
    lines = without_colours(decode_text(source.start(MAX_BODY_BYTES))).split("\n")
    parts = _SECTION.split("\n".join(line.rstrip() for line in lines))
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    blocks = {name: _code_blocks(content) for name, content in sections.items()}
    errors = [content for language, content in blocks.get("Error details", []) if not language]
    recording, code = reading.recording, _around_the_mark(blocks.get("Test source", []))
    if recording.journey is None or (errors and recording.journey.status == "unknown" and not recording.journey.steps):
        info = dict(re.findall(r"(?m)^- (Name|Location): (.*)", sections.get("Test info", "")))
        place = re.fullmatch(r"(.*?):(\d{1,9})(?::\d+)?", info.get("Location", ""))
        folder = source.name.replace("\\", "/").split("/")[-2:][0]
        recording.journey = journey_from_error(
            info.get("Name", folder),
            "\n\n".join(errors) or NO_ERROR,
            place[1] if place else None,
            int(place[2]) if place else None,
        )
        reading.count("journey", 1)
    recording.journey.source = recording.journey.source or code
    # Newer versions put the tree beside the error: that of the element if it was found, else that of the page.
    trees = [content for _, content in blocks.get("Page snapshot", [])]
    if not recording.dom or any("not found" in error for error in errors[-1:]):
        trees += [content for language, content in reversed(blocks.get("Error details", [])) if language == "yaml"]
    if trees and not any(page.content == trees[0] for page in recording.dom):
        reading.add("dom", [DomSnapshot(time_ns=time_ns, step=_last_step(recording.journey), content=trees[0])])


def _code_blocks(markdown: str) -> list[tuple[str, str]]:
    """The language and content of each, also of a last one that was cut short."""
    parts = _FENCE.split(markdown)
    return [(language, content.strip("\n")) for language, content in zip(parts[1::4], parts[2::4], strict=True)]


def _last_step(journey: Journey) -> int | None:
    """The number of the step that the tree shows: the failed one, unless a hook moved the page on afterwards."""
    moving = (n for n, step in enumerate(journey.steps, 1) if step.status == "failed" or step.moves_the_page)
    return max(moving, default=len(journey.steps)) or None


def _around_the_mark(blocks: list[tuple[str, str]]) -> str | None:
    lines = [
        line[:220] for _, content in blocks[:1] for line in content.splitlines() if re.match(r"[> ] *\d+ *\|", line)
    ]
    marked = next((place for place, line in enumerate(lines) if line.startswith(">")), None)
    return None if marked is None else "\n".join(lines[max(0, marked - LINES_BEFORE) : marked + LINES_AFTER + 1])
