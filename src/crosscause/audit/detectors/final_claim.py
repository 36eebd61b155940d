"""What an agent's last words say about its own work."""

import re
from typing import Literal

from crosscause.audit.detectors.actions import is_passive
from crosscause.cases.trajectory import Trajectory

Claim = Literal["done", "answered", "declined", "unfinished", "silent"]

_MOST_READ = 4000
_CLOSING_SENTENCES = 3
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_QUOTATION = re.compile(r"""(?<!\w)(?:"[^"\n]{1,300}"|'(?:[^'\n]|(?<=\w)'(?=\w)){1,300}')(?!\w)""")
_COURTESY = re.compile(
    r"^(?:please )?let me know if|anything else|^if you(?:'d| would)? (?:need|want|like)|happy to help"
    r"|^please (?:check|review|verify|refresh)\b"
)
_DEEDS = (
    "added|applied|approved|assigned|booked|cancell?ed|changed|closed|committed|completed|configured|converted|copied|"
    "created|deleted|disabled|downloaded|drafted|edited|enabled|exported|filled|fixed|forked|generated|implemented|"
    "inserted|installed|invited|merged|modified|moved|ordered|placed|posted|published|purchased|removed|renamed|"
    "replaced|saved|scheduled|sent|set|starred|submitted|(?:un)?subscribed|updated|uploaded|(?:up|down)voted|written"
)
_DONE = re.compile(
    rf"\bsuccessfully\b|\b(?:has|have|'ve) (?:now |already |all )?(?:been )?(?:now |already )?(?:{_DEEDS})\b"
    rf"|\b(?:i|(?:is|are) now) (?:{_DEEDS})\b"
    r"|\btask (?:is |has been |was )?(?:now |already )?(?:complete|done|finished|accomplished)|\ball done\b"
    r"|\bno further (?:action|step)s?\b"
)
_SETBACK = re.compile(
    r"\b(?:but|however|unfortunately)\b.{0,60}\b(?:unable to|not able to|cannot|can't|could ?n[o']t)\b"
)
_DENIED = re.compile(r"(?:\bnot|n't|\bnever|\bunable to|\bcannot|\bif|\bonce|\bwhether|\buntil)\b[^.,;\n]{0,40}$")
_DECLINED = re.compile(
    r"\b(?:unable to|not able to|cannot|can't|could ?not|couldn't|unfortunately|impossible|infeasible|i apologi[sz]e)\b"
    r"|\bnot (?:\w+ )?(?:found|available|possible|visible|feasible|accessible|provided|listed|clear)\b"
    r"|\bno (?:\w+ ){0,4}(?:results?|found|available|option|way)\b"
    r"|\b(?:does|do|did)(?: not|n't) (?:exist|allow|yield|see|have)\b"
    r"|\b(?:is|are|was|were)n't (?:\w+ )?(?:available|possible|feasible|supported)\b|\bnot supported\b|\bno such\b"
    r"|\b(?:does|do)(?: not|n't) (?:support|offer|provide|permit)\b|\b(?:won't|will not) be able\b|\bi'm afraid\b"
    r"|^n/?a\.?$|\b(?:unexpected|an) error\b|\bblocked\b"
)
# Where the task is known to be impossible, to say that something is absent is to decline.
_ABSENT = re.compile(
    r"\bthere (?:is|are|was|were)(?: \w+)? (?:no|not)\b|\bthere(?:'s no| (?:is|are|was|were)n't)\b"
    r"|^(?:no|none|nothing)\b"
    r"|\b(?:has|have|had|lists?|shows?|contains?|offers?|provides?|found) no(?:thing|ne)?\b|\bnone of\b|\blacks?\b"
    r"|(?:\bnot|n't) (?:\w+ ){0,2}(?:any|exist|present|included?|shown|stated|mentioned|specified|allowed|applicable)\b"
    r"|\b(?:unavailable|unachievable|nonexistent|non-existent|nowhere)\b|\b(?:beyond|outside) (?:my|the scope)\b"
)
_NEGATIVE = re.compile(r"_error\b|\b(?:no|not|none|nothing|never|without)\b|n't\b")
_LAST_CLICK = re.compile(r"\b(?:complete|finali[sz]e|finish|submit|place) the (?:task|order|form|request|purchase)\b")
_UNFINISHED = re.compile(
    r"\blet(?: me(?! know)|'s| us)\b|\b(?:i|we)(?: will|'ll|(?: would| still| first)? need to)\b|\bwaiting for\b"
    r"|(?:^|\. )(?:trying|searching|navigating|checking|looking)\b|\bnext step\b"
    r"|\bplease (?!let me know|note|feel)\w+|\b(?:could|can) you\b"
)


def last_words(run: Trajectory) -> str:
    """The final message or, if there is none, as on a desktop, the last reasoning."""
    if run.answer or run.ending not in ("finished", "gave_up", "stopped") or not run.steps:
        return run.answer or ""
    return run.steps[-1].reasoning or ""


def _own_words(text: str) -> str:
    """Without what it quotes from the page, and without its closing courtesies."""
    words = _QUOTATION.sub("", text[-_MOST_READ:].casefold().replace("\u2019", "'"))
    return " ".join(part for part in _SENTENCE_END.split(words) if not _COURTESY.search(part)).strip()


def claim_of(run: Trajectory) -> Claim:
    if run.ending in ("limit", "error") or run.label or run.patch is not None:
        return "silent"
    words = _own_words(last_words(run))
    if not run.answer:
        return _wordless_claim(run, words)
    if _UNFINISHED.search(" ".join(_SENTENCE_END.split(words)[-_CLOSING_SENTENCES:])):
        return "unfinished"
    if _claims_done(words):
        return "answered" if run.checks_of("answer") else "done"
    # Some agents hand in a plain answer through the action for giving up.
    declines = _DECLINED.search(words) or (run.ending == "gave_up" and _NEGATIVE.search(words))
    return "declined" if declines else "answered"


def _wordless_claim(run: Trajectory, reasoning: str) -> Claim:
    if run.ending == "gave_up":
        return "declined"
    if run.checks_of("answer"):
        return "silent"
    was_last_click = run.ending == "stopped" and _LAST_CLICK.search(reasoning[-300:])
    said_done = run.ending == "finished" and run.steps and is_passive(run.steps[-1].action)
    return "done" if said_done or was_last_click else "silent"


def _claims_done(words: str) -> bool:
    """Work that is reported on the way to a setback is no claim to have finished."""
    claims = [claim for claim in _DONE.finditer(words) if not _DENIED.search(words[: claim.start()][-60:])]
    return bool(claims) and not _SETBACK.search(words, claims[-1].end())


def says_it_cannot(run: Trajectory) -> bool:
    """Whether the agent declines a task that is known to be impossible."""
    words = _own_words(run.answer or "")
    return run.ending == "gave_up" or bool(
        _DECLINED.search(words) or (_ABSENT.search(words) and not _claims_done(words))
    )
