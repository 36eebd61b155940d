"""Puts a failed assertion into words."""

import re

from crosscause.analysis.candidates.test_side.scene import Scene
from crosscause.analysis.text.phrasing import named, quoted

_MOST_QUOTED = 200
_FACETS = {"toHaveValue": "value", "toHaveClass": "class", "toHaveAttribute": "attribute", "toHaveCSS": "style"}


def what_was_checked(scene: Scene) -> str:
    step, code = scene.step, scene.step.code
    if step.subject == "element":
        facet, name = _FACETS.get(step.method), re.search(r"toHave(?:Attribute|CSS)\(.([\w-]+)", code)
        return f"the {f'`{name[1]}` ' if name else ''}{facet} of {scene.locator_code}" if facet else scene.locator_code
    if step.subject in ("url", "title"):
        return "the address" if step.subject == "url" else "the title"
    written = re.search(r"""expect(?:\.soft)?\((.{1,80}?)(?:, ['"`][^()]*)?\)\.(?:not\.)?to""", code)
    if scene.read and (not written or written[1].startswith("await ")):
        return f"the result of {named(scene.read)}"
    # The test may have worked on what it read.
    return (f"`{written[1]}`" if written else "the value") + (f", after {named(scene.read)}," if scene.read else "")


def mismatch(scene: Scene) -> str:
    """Of a long text it quotes the part that tells: what should not be in it, or the exception that it ends in."""
    step, received = scene.step, scene.received or ""
    banned = step.expected_text.wordings if step.expected_text and step.negated else []
    starts = [max(0, received.find(wording) - 60) for wording in banned if wording in received]
    starts += [found.start() for found in re.finditer(r"(?m)^[\w.]+(?:Error|Exception): ", received)][-1:]
    start = starts[0] if starts and len(received) > _MOST_QUOTED else 0
    got = f"{'holds' if start else 'is'} {quoted(received[start:], _MOST_QUOTED)}"
    wanted = f"{'not ' * step.negated}to match {quoted(step.expected or '')}"
    return f"The test expects {what_was_checked(scene)} {wanted}, but it {got}"
