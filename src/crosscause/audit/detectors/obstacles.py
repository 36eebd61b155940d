"""What stood in the agent's way through no fault of its own."""

import re
from collections.abc import Iterator

from crosscause.audit.findings import RunFinding, finding, quoted
from crosscause.cases.trajectory import RunStep, Trajectory

_LAST_STEPS = 3
_WALL_LENGTH = 5000
"""A page that blocks the way is short. A long one that has the same words only mentions them."""

_WALLS = {
    "captcha": re.compile(
        r"(?<!protected by re)captcha|unusual traffic|not a robot|are you a robot"
        r"|verify (?:that )?you(?: are|'re) (?:a )?human"
        r"|human verification|blocked by cloudflare|checking your browser|press (?:&|and) hold"
    ),
    "dead_site": re.compile(
        r"err_(?:name_not_resolved|connection_\w+|address_unreachable|timed_out|internet_disconnected)"
        r"|site can.t be reached|\b50[234]\b.{0,20}(?:gateway|unavailable)|bad gateway"
        r"|service (?:temporarily )?unavailable"
        r"|internal server error|too many requests|rate.limit(?:ed)?\b|access (?:is |was |has been )?denied"
        r"|403 forbidden"
        r"|(?:site|server|engine|page) (?:is|seems to be|appears to be) (?:\w+ )?(?:down\b|unreachable|experiencing)"
        r"|unexpected error"
    ),
}


def detect(run: Trajectory) -> Iterator[RunFinding]:
    if run.passed:
        return
    if run.ending == "error":
        yield finding("harness_error", [len(run.steps)], f"The run ended in {quoted(run.error or 'an error')}.")
    if run.label or run.patch is not None:  # Evidence of an incident, and source code, are full of such words.
        return
    for kind, wall in _WALLS.items():
        if wall.search((run.goal or "").casefold()):
            continue
        met = {number: found[0] for number, step in enumerate(run.steps, 1) if (found := wall.search(_seen(step)))}
        if found := wall.search((run.answer or "")[:_WALL_LENGTH].casefold()):
            met[len(run.steps)] = found[0]
        # A wall that the agent got round does not explain its failure.
        if met and (max(met) > len(run.steps) - _LAST_STEPS or len(met) >= len(run.steps) / 2):
            yield finding(kind, met, f"The run meets {quoted(met[min(met)])} and does not get past it.")


def _seen(step: RunStep) -> str:
    page = step.after.text if step.after.text and len(step.after.text) <= _WALL_LENGTH else ""
    return f"{page}\n{step.error or ''}\n{(step.reasoning or '')[:_WALL_LENGTH]}".casefold()
