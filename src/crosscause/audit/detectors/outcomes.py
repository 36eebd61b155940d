"""Holding the answer and the last page against what the checker wanted."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from itertools import product
from urllib.parse import parse_qsl, unquote

from spellchecker import SpellChecker

from crosscause.audit.answers.comparison import likeness
from crosscause.audit.answers.likeness import AnswerLikeness
from crosscause.audit.answers.terms import fold
from crosscause.audit.detectors.final_claim import claim_of, last_words, says_it_cannot
from crosscause.audit.findings import RunFinding, finding, quoted
from crosscause.cases.trajectory import Requirement, Trajectory

_dictionary = cache(SpellChecker)
"""It takes a moment to load, and few audits need it."""
_COMMON_WORD = 1e-6
"""A share of running English text."""
_CONFIRMATION = re.compile(
    r"(?:order|request|booking|reservation|payment|message|comment|review|changes) (?:ha(?:s|ve) been|was|were) "
    r"(?:successfully )?(?:placed|submitted|received|sent|confirmed|posted|saved)"
    r"|thank(?:s| you) for (?:your (?:order|purchase)|contacting us)|you saved the \w+"
    r"|(?:saved|created|updated|submitted|sent|deleted) successfully",
    re.I,
)
_URL = re.compile(r"(?:[a-z]+://[^/?#]*|__[A-Z_]+__)?(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?")


def answer_likenesses(run: Trajectory) -> list[AnswerLikeness]:
    """How well the answer meets each check of it."""
    answer, goal = run.answer or "", run.goal or ""
    forbidden = any(likeness(answer, check.accepted) == AnswerLikeness.SAME for check in run.checks_of("excludes"))
    return [
        AnswerLikeness.DIFFERENT if forbidden else likeness(answer, check.accepted, goal)
        for check in run.checks_of("answer")
    ]


def detect(run: Trajectory) -> Iterator[RunFinding]:
    if run.label:  # our own answers are fields, which `diagnoses` looks at
        return
    if run.passed is False:
        yield from _wrongly_failed(run)
        yield from _faulty_reference(run)
    elif run.passed:
        yield from _wrongly_passed(run)


def _wrongly_failed(run: Trajectory) -> Iterator[RunFinding]:
    last, likenesses, claim = [len(run.steps)], answer_likenesses(run), claim_of(run)
    on_page = _is_on_page(run)
    weakest = min(likenesses, default=AnswerLikeness.DIFFERENT)
    if weakest and on_page is not False:
        kind = "answer_matches" if weakest == AnswerLikeness.SAME else "answer_nearly_matches"
        wanted = quoted("; ".join(" or ".join(check.accepted) for check in run.checks_of("answer")))
        yield finding(kind, last, f"The answer {quoted(run.answer)} was refused; the reference is {wanted}.")
    if on_page and all(check.kind == "url" for check in run.checks):
        yield finding("url_matches", last, f"The run ends at {quoted(_last_url(run))}, which is the page wanted.")
    if run.checks_of("impossible") and says_it_cannot(run):
        yield finding(
            "rightly_declined", last, f"The task cannot be done, and the agent says {quoted(last_words(run))}."
        )
    if not likenesses and not run.checks_of("impossible") and run.patch is None:
        if claim == "done":
            yield finding("claims_success", last, f"The agent ends with {quoted(last_words(run) or 'done')}.")
        yield from _confirmation(run)


def _confirmation(run: Trajectory) -> Iterator[RunFinding]:
    if _CONFIRMATION.search(run.start.text or ""):
        return
    for number, step in enumerate(run.steps, 1):
        if shown := _CONFIRMATION.search(step.after.text or ""):
            yield finding("confirmation_shown", [number], f"The screen says {quoted(shown[0])}.")
            return


def _wrongly_passed(run: Trajectory) -> Iterator[RunFinding]:
    last = [len(run.steps)]
    by_letter = zip(run.checks_of("answer"), answer_likenesses(run), strict=True)
    if run.answer and (missed := [check for check, alike in by_letter if not alike and not check.by_model]):
        wanted = quoted(" or ".join(missed[0].accepted))
        yield finding("answer_differs", last, f"The answer {quoted(run.answer)} passed, and does not say {wanted}.")
    if _is_on_page(run) is False:
        wanted = quoted(" or ".join(run.checks_of("url")[0].accepted))
        yield finding("url_differs", last, f"The run ends at {quoted(_last_url(run))}, and {wanted} was wanted.")
    if run.checks_of("impossible"):
        detail = "The task is marked impossible, so giving up passes, for whatever reason."
        yield finding("passed_by_giving_up", last, detail, suggests="unclear")
    elif run.ending == "gave_up" and claim_of(run) == "declined":
        yield finding("passed_by_giving_up", last, f"The agent gave up with {quoted(last_words(run))}, and passed.")


def _last_url(run: Trajectory) -> str | None:
    return next((screen.url for screen in reversed(run.screens) if screen.url), None)


def _is_on_page(run: Trajectory) -> bool | None:
    """`None` if no page is wanted, or none was recorded."""
    url, checks = _last_url(run), run.checks_of("url")
    if not url or not checks:
        return None
    return all(any(_same_page(url, wanted) for wanted in check.accepted) for check in checks)


def _same_page(url: str, wanted: str) -> bool:
    """Hosts differ between installations. The wanted path must be there in whole segments, with its query."""
    (path, query), (wanted_path, wanted_query) = _parts(url), _parts(wanted)
    return wanted_path in path and wanted_query <= query


def _parts(url: str) -> tuple[str, set[tuple[str, str]]]:
    parts = _URL.match(url.strip())
    assert parts  # every part of the pattern is optional
    path = unquote(parts["path"]).casefold().strip("/")
    query = {(key, " ".join(value.casefold().split())) for key, value in parse_qsl(parts["query"] or "")}
    return f"/{path}/".replace("//", "/"), query


def _faulty_reference(run: Trajectory) -> Iterator[RunFinding]:
    for check in run.checks_of("answer") if run.answer else ():
        if detail := _read_literally(run, check) or _misspelt(run, check):
            yield finding("faulty_reference", [len(run.steps)], detail)
            return


def _read_literally(run: Trajectory, check: Requirement) -> str | None:
    """The answer is one of the alternatives to the letter, so the checker cannot have known the marker."""
    for reference in check.accepted:
        if (
            "|OR|" in reference
            and len(run.checks) == 1
            and fold(run.answer or "").strip() in map(str.strip, fold(reference).split("|or|"))
        ):
            return f"The checker took {quoted(reference)} literally: it refused {quoted(run.answer)}."
    return None


def _misspelt(run: Trajectory, check: Requirement) -> str | None:
    """The answer spells a word as the screen or the dictionary does, and the reference spells it as neither does."""
    if likeness(run.answer or "", check.accepted, run.goal or "") != AnswerLikeness.CLOSE:
        return None
    said, reference = _words(run.answer), _words(" ".join(check.accepted))
    shown = _words(run.goal).union(*(_words(screen.text) for screen in run.screens))
    for wanted, word in product(sorted(reference - shown - said), sorted(said - reference)):
        if SequenceMatcher(None, wanted, word).ratio() < 0.85:
            continue
        if word in shown - _words(run.goal):
            return f"The reference has {quoted(wanted)}, where the screen and the answer have {quoted(word)}."
        if _is_typo_of(wanted, word):
            return f"The reference has {quoted(wanted)}, which looks like a misspelling of {quoted(word)}."
    return None


def _is_typo_of(typo: str, word: str) -> bool:
    """Names have many spellings, so the word must be a common one."""
    english = _dictionary()
    is_common = english.word_usage_frequency(word) >= _COMMON_WORD
    return typo.isascii() and typo not in english and is_common and word in english.edit_distance_1(typo)


def _words(text: str | None) -> set[str]:
    return set(re.findall(r"\b[^\W\d]{4,40}\b", (text or "").casefold()))
