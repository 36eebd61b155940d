"""Whether an answer says what a reference says."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise, product

from crosscause.audit.answers.likeness import AnswerLikeness, Bag, alike
from crosscause.audit.answers.terms import MAX_TEXT, Quantity, Term, Word, fold, terms_of

MAX_REFERENCE_TERMS = 200
MAX_QUESTION = 2000

_ALTERNATIVES = re.compile(r"(?:(?<!\s)\s+)?\|or\|\s*", re.I)
_SITE_PLACEHOLDER = re.compile(r"__[a-z_]+__")
_NOTHING = re.compile(r"\b(?:no|none|nothing|not (?:\w+ ){0,3}any)\b")
_RANGE = re.compile(r"\d(?: ?- ?| to )\D?\d|between \D?\d")
_ADDRESS = re.compile(r"(?=\S*[a-z]{2})\S+(?:@|://|\w\.[a-z]{2,4}\b)\S*|(?:__[a-z_]+__)?/\S*[a-z]\S*")
_FRACTION = re.compile(r"(-?\d{1,6})/([1-9]\d{0,5})")
_ABBREVIATED = re.compile(r"([^()]+) \(([A-Z][A-Za-z]?[A-Z]{0,4})\)")


def likeness(answer: str, accepted: Iterable[str], question: str = "") -> AnswerLikeness:
    """The answer's likeness to the nearest of the accepted references, each of which may hold `|OR|`."""
    references = [part for reference in accepted for part in _ALTERNATIVES.split(reference)]
    references += [name for part in references if (both := _ABBREVIATED.fullmatch(part)) for name in both.groups()]
    pairs = product(_readings([answer]), _readings(references))
    return max((_likeness(said, wanted, question) for said, wanted in pairs), default=AnswerLikeness.DIFFERENT)


def _readings(texts: Sequence[str]) -> list[str]:
    """Alone, `3/4` is also 0.75. Among other words it is as likely a date or a rating."""
    fractions = filter(None, (_FRACTION.fullmatch(text.strip()) for text in texts))
    return [*texts, *(f"{int(found[1]) / int(found[2]):.12f}" for found in fractions)]


def _has_address(answer: str, reference: str) -> bool:
    """A URL, a path or a mail address counts only letter for letter. `__SHOP__` stands for any host."""
    address = re.sub(r"^(?:https?://)?(?:www\.)?", "", fold(reference).strip().rstrip("/"))
    pattern = r"[^\s/@]{0,200}".join(map(re.escape, _SITE_PLACEHOLDER.split(address)))
    start = r"(?<![\w-])" if address[:1].isalnum() else ""
    return bool(re.search(rf"{start}{pattern}(?![\w-])", fold(answer[:MAX_TEXT])))


@lru_cache(maxsize=256)
def _likeness(answer: str, reference: str, question: str) -> AnswerLikeness:
    if len(reference) < 500 and _ADDRESS.fullmatch(fold(reference).strip()):
        return AnswerLikeness.SAME if _has_address(answer, reference) else AnswerLikeness.DIFFERENT
    wanted, said = terms_of(reference), terms_of(answer)
    if not wanted or len(wanted) > MAX_REFERENCE_TERMS:
        equal = fold(answer).strip(" .()\n") == fold(reference).strip(" .()\n") != ""
        return AnswerLikeness.SAME if equal else AnswerLikeness.DIFFERENT
    asked = Bag(terms_of(question[-MAX_QUESTION:]))
    compounds = list(_compounds(said, wanted))
    news = [term for term in (*said, *compounds) if term not in asked]
    if _is_zero(wanted, asked) and _NOTHING.search(fold(answer)) and not any(isinstance(t, Quantity) for t in news):
        return AnswerLikeness.SAME
    if _letters(wanted) and _letters(wanted) == _letters(said):
        return AnswerLikeness.SAME
    if _is_within(said, reference) or _is_acronym(wanted, said) or _is_acronym(said, wanted):
        return AnswerLikeness.CLOSE
    if min(map(Bag((*said, *compounds)).best, wanted)) == AnswerLikeness.SAME:
        if not _figures_keep_their_names(wanted, said):
            return AnswerLikeness.DIFFERENT
        only_echoes_the_question = news and all(term in asked for term in wanted)
        return AnswerLikeness.CLOSE if only_echoes_the_question else AnswerLikeness.SAME
    return AnswerLikeness.CLOSE if _is_close(wanted, said, asked, news) else AnswerLikeness.DIFFERENT


def _is_close(wanted: Sequence[Term], said: Sequence[Term], asked: Bag, news: Sequence[Term]) -> bool:
    telling = [term for term in wanted if term not in asked] or wanted
    told, known = Bag(news), Bag(wanted)
    missing = [term for term in telling if not told.best(term)]
    extra = [term for term in news if not known.best(term)]
    if len(missing) > len(telling) / 2 and not any(_is_short_for(term, missing) for term in extra):
        return False
    if len(missing) == len(telling) or any(map(_is_figure, missing)):
        return False
    if not missing or all(_is_short_for(term, missing) for term in extra):
        return True
    return len(telling) - len(missing) >= 2 and not _is_replaced(wanted, said, missing, extra)


def _is_replaced(wanted: Sequence[Term], said: Sequence[Term], missing: Sequence[Term], extra: Sequence[Term]) -> bool:
    """Whether another word stands where a missing one would: `Emmitt Smith` for `Timmy Smith`, but not `T. Smith`."""
    for step in (1, -1):
        for gap, beside in pairwise(wanted[::step]):
            for rival, neighbour in pairwise(said[::step]) if gap in missing else ():
                in_place = rival.item == neighbour.item and alike(beside, neighbour)
                if in_place and rival in extra and not _is_short_for(rival, missing):
                    return True
    return False


def _is_short_for(term: Term, missing: Sequence[Term]) -> bool:
    names = [other.text for other in missing if isinstance(other, Word)]
    if not isinstance(term, Word) or len(term.text) > 5:
        return False
    return term.text in "".join(name[0] for name in names) or any(name[:3] == term.text[:3] for name in names)


def _is_figure(term: Term) -> bool:
    return not isinstance(term, Word) or any(map(str.isdigit, term.text))


def _is_zero(wanted: Sequence[Term], asked: Bag) -> bool:
    telling = [term for term in wanted if term not in asked]
    return len(telling) == 1 and isinstance(telling[0], Quantity) and telling[0].figure == 0


def _is_within(said: Sequence[Term], reference: str) -> bool:
    """Whether the answer is one figure inside the range that the reference gives."""
    ends = [term for term in terms_of(reference) if isinstance(term, Quantity)]
    if len(ends) != 2 or len(said) != 1 or not isinstance(said[0], Quantity) or not _RANGE.search(fold(reference)):
        return False
    same_unit = said[0].dimension is None or (said[0].dimension, said[0].factor) == (ends[1].dimension, ends[1].factor)
    return same_unit and ends[0].figure < said[0].figure < ends[1].figure


def _letters(terms: Sequence[Term]) -> str:
    """`Spider-Man` and `spiderman` are spelt alike."""
    words = [term.text for term in terms if isinstance(term, Word)]
    return "".join(words) if len(words) == len(terms) else ""


def _is_acronym(short: Sequence[Term], long: Sequence[Term]) -> bool:
    initials = "".join(term.text[0] for term in long if isinstance(term, Word))
    return len(short) == 1 and len(initials) == len(long) > 1 and _letters(short) == initials


def _compounds(said: Sequence[Term], wanted: Sequence[Term]) -> Iterator[Word]:
    """The reference's words that the answer has too, but parted or joined otherwise: `steam ship`, `steamship`."""
    own, theirs = ([term for term in terms if isinstance(term, Word)] for terms in (said, wanted))
    joined = {first.text + second.text: first for first, second in pairwise(own)}
    whole = {word.text: word for word in own}
    yield from (replace(joined[word.text], text=word.text) for word in theirs if word.text in joined)
    for pair in pairwise(theirs):
        if compound := whole.get(pair[0].text + pair[1].text):
            yield from (replace(compound, text=word.text) for word in pair)


def _figures_keep_their_names(wanted: Sequence[Term], said: Sequence[Term]) -> bool:
    """`May: 8, June: 13` is not `May: 13, June: 8`, though it has the same terms."""
    pairs = [item for item in _items(wanted) if len(item) > 1 and any(isinstance(term, Quantity) for term in item)]
    parts = [Bag(item) for item in _items(said)]
    if len(pairs) < 2 or len(parts) < 2:
        return True
    return all(any(all(term in part for term in pair) for part in parts) for pair in pairs)


def _items(terms: Sequence[Term]) -> list[list[Term]]:
    return [list(item) for _, item in groupby(terms, key=lambda term: term.item)]
