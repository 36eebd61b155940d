"""Made-up runs for the audit's tests."""

import io
import json

from PIL import Image, ImageDraw

from crosscause.audit.examination import examine
from crosscause.audit.readers.discovery import Sources
from crosscause.audit.readers.skips import Skipped
from crosscause.cases.trajectory import Requirement, RunStep, Screen, Trajectory


def picture(box=None, size=(400, 300)):
    image, data = Image.new("RGB", size, "white"), io.BytesIO()
    if box:
        ImageDraw.Draw(image).rectangle(box, "black")
    image.save(data, "PNG")
    return data.getvalue()


def move(action, reasoning=None, error=None, **screen):
    return RunStep(action=action, reasoning=reasoning, error=error, after=Screen(**screen))


def trajectory(*steps, reference=None, **fields):
    """A FAIL that the agent ended itself, unless `fields` say otherwise."""
    defaults = {"benchmark": "bench", "agent": "one", "task_id": "t", "passed": False, "ending": "finished"}
    defaults["checks"] = [Requirement(kind="answer", accepted=[reference])] if reference else []
    return Trajectory(steps=[move(step) if isinstance(step, str) else step for step in steps], **defaults | fields)


def audited(*steps, **fields):
    (run,), _ = examine([trajectory(*steps, **fields)])
    return run


def found(run):
    return {finding.kind: finding for finding in run.findings}


def read(*paths, **options):
    """The runs and the skips."""
    readings = list(Sources(paths, **options))
    return [r for r in readings if not isinstance(r, Skipped)], [r for r in readings if isinstance(r, Skipped)]


def only_run(*paths, **options):
    (run,), skipped = read(*paths, **options)
    assert skipped == []
    return run


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_lines(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))
