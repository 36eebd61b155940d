"""Text as a row of terms that mean something: words, quantities and dates."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from crosscause.audit.answers import vocabulary as known

MAX_TEXT = 20_000
"""Of a longer text, the start and the end are read."""


@dataclass(frozen=True, kw_only=True)
class Term:
    item: int = 0
    """Terms with no comma, semicolon, `and` or line break between them share this number."""
    denied: bool = False
    """It follows `not`."""


@dataclass(frozen=True)
class Word(Term):
    text: str


@dataclass(frozen=True)
class Quantity(Term):
    figure: float
    """As written, before its scale and its unit."""
    step: float = 1
    """The worth of its last digit."""
    scale: float = 1
    dimension: str | None = None
    factor: float = 1
    """From its unit to the base unit of its dimension."""

    def beside(self, other: "Quantity") -> "Quantity":
        """This quantity as it reads beside `other`: beside a time, `m` is minutes and not metres."""
        if (self.dimension, self.factor, other.dimension) == ("length", 1, "time"):
            return replace(self, dimension="time", factor=60)
        return self


@dataclass(frozen=True)
class Date(Term):
    year: int | None
    readings: frozenset[tuple[int, int | None]]
    """Month and day. `3/4/2020` has two readings."""


def _either(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_MONTH, _DAY, _YEAR = rf"(?:{_either(known.MONTHS)})\b\.?", r"\d\d?(?:st|nd|rd|th)?\b(?!\.\d)", r"\d{4}\b"
_SPELT = rf"(?:{_either(known.NUMBERS)})\b"
_SCALE = rf"(?:{_either(known.SCALES)})\b"
_TERM = re.compile(
    rf"""(?P<iso>\b\d{{4}}[-/.]\d\d?(?:[-/.]\d\d?(?!\d)|(?<=-0\d)(?![\d-])))
    |(?P<slashed>\b\d\d?(?:[-/.]\d\d?[-/.]\d{{4}}|/\d\d?/\d\d|/\d{{4}})\b)
    |(?P<dated>\b(?:{_DAY}[ -](?:of\ )?{_MONTH}(?:,?[ -]{_YEAR})?|{_MONTH}\ (?:the\ )?{_DAY}(?:\ ?,?\ ?{_YEAR})?
        |{_MONTH}(?:,|\ of)?\ {_YEAR}))
    |(?P<clock>\b\d\d?(?::\d\d){{0,2}}\ ?[ap]\.?m\b\.?|\b\d\d?(?::\d\d){{1,2}}\b)
    |(?P<dotted>\b\d+(?:\.\d+){{2,}}\b(?!,\d))
    |(?P<minus>(?<![^\s(:=\[])-)?(?P<currency>[$€£¥]\ ?)?
        (?:(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d{{1,3}}(?:\.\d{{3}})+,\d\d?(?!\d)
            |\d{{1,3}}(?:[\ ']\d{{3}})+(?![\ ,-]?\d)(?:\.\d+)?|\d\d?(?:,\d\d)+,\d{{3}}(?!\d)|\d(?:\.\d+)?e[-+]?\d\d?\b
            |\d+,\d\d(?=\ ?€)|(?<=€)\d+,\d\d(?!\d)|\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:st|nd|rd|th)?
          |\b(?P<spelt>{_SPELT}(?:(?:[ -]|(?<=hundred)\ and\ )(?:{_SPELT}|{_SCALE}))*))
        (?P<scale>\ ?{_SCALE})?(?:[ -]?(?P<unit>{_either(known.UNITS)})(?![^\W\d]))?(?(unit)|(?![^\W_]))
    |(?P<word>[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+[+\#]*)
    |(?P<gap>[,;\n&]|[.!?](?=\s))""",
    re.VERBOSE,
)


def _without_mojibake(text: str) -> str:
    """References often hold UTF-8 that was once read in another encoding."""
    if text.isascii():
        return text
    import ftfy  # It is slow to load, and every page that Crosscause writes imports this module.

    return ftfy.fix_encoding(text)


def fold(text: str) -> str:
    """Lower case, without mojibake, accents, trade marks, possessives or typographic punctuation."""
    text = re.sub("[™®©]", "", _without_mojibake(text))
    text = unicodedata.normalize("NFKD", text).casefold().translate(known.PLAIN_PUNCTUATION)
    text = re.sub(r"[\u0300-\u036f]", "", text)
    text = re.sub(r"\b(?:[a-z]\. ?){1,5}[a-z]\b\.?", lambda run: re.sub(r"[. ]", "", run[0]), text)
    text = re.sub(r"n't\b", " not", re.sub(r"'s\b", "", text))
    return re.sub(r"[^\S\n]+", " ", text)


@lru_cache(maxsize=4096)
def terms_of(text: str) -> tuple[Term, ...]:
    if len(text) > MAX_TEXT:
        text = f"{text[: MAX_TEXT // 2]}\n{text[-MAX_TEXT // 2 :]}"
    text = fold(text)
    for pattern, spelling in known.RESPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    terms: list[Term] = []
    item, denied = 0, False
    for found in _TERM.finditer(text):
        word = found["word"]
        if found["gap"] or word == "and":
            item, denied = item + 1, False
        elif word not in known.FILLERS:
            term = replace(_term(found), item=item, denied=denied)
            denied = word == "not"
            if terms and (joined := _joined(terms[-1], term)):
                terms[-1] = joined
            else:
                terms.append(term)
    return tuple(terms)


def _term(found: re.Match[str]) -> Term:
    if word := found["word"]:
        if word in known.MONTHS:
            return Date(None, frozenset({(known.MONTHS[word], None)}))
        return Quantity(known.NUMERALS[word]) if word in known.NUMERALS else Word(known.SAME_WORDS.get(word, word))
    if found["dotted"]:  # a version or an address, which is no quantity
        return Word(found["dotted"])
    if found["clock"]:
        return _clock(found["clock"])
    if found["iso"] or found["slashed"] or found["dated"]:
        return _date(found)
    return _quantity(found)


def _clock(text: str) -> Quantity:
    """A time of day is the time since midnight, so that `1:30` also meets `90 minutes`."""
    hours, minutes, seconds = [*map(int, re.findall(r"\d+", text)), 0, 0][:3]
    if "m" in text:
        hours = hours % 12 + (12 if "p" in text else 0)
    return Quantity(hours * 3600 + minutes * 60 + seconds, dimension="time")


def _date(found: re.Match[str]) -> Date:
    numbers = [int(number) for number in re.findall(r"\d+", found[0])]
    if found["iso"]:
        return Date(numbers[0], frozenset({(numbers[1], numbers[2] if numbers[2:] else None)}))
    if found["slashed"]:
        *parts, year = numbers
        orders = [(parts[0], parts[1]), (parts[1], parts[0])] if parts[1:] else [(parts[0], None)]
        return Date(year if year > 99 else 2000 + year, frozenset([o for o in orders if o[0] <= 12] or orders))
    month = next(known.MONTHS[word] for word in re.findall("[a-z]+", found[0]) if word in known.MONTHS)
    day = next((number for number in numbers if number < 100), None)
    return Date(next((number for number in numbers if number >= 100), None), frozenset({(month, day)}))


def _quantity(found: re.Match[str]) -> Term:
    if digits := found["digits"]:
        if re.search(r",\d\d?$", digits):
            digits = digits.replace(".", "").replace(",", ".")
        digits = re.sub("[, ']", "", digits)
        if len(digits.strip("0")) > 15:  # a float would take two such ids for one
            return Word(digits)
        figure, step = float(digits), 10.0 ** max(-15, int(Decimal(digits).as_tuple().exponent))
    else:
        figure, step = _spelt_number(found["spelt"]), 1.0
    dimension, factor = known.UNITS.get(found["unit"] or (found["currency"] or "").strip(), (None, 1.0))
    scale = known.SCALES.get((found["scale"] or "").strip(), 1)
    return Quantity(-figure if found["minus"] else figure, step, scale, dimension, factor)


def _spelt_number(text: str) -> float:
    total = group = 0.0
    for word in re.findall("[a-z]+", text):
        if word == "hundred":
            group *= 100
        elif word in known.SCALES:
            total, group = total + group * known.SCALES[word], 0
        else:
            group += known.NUMBERS.get(word, 0)
    return total + group


def _joined(first: Term, second: Term) -> Quantity | None:
    """`1 hour 30 minutes` and `5 feet 4 inches` are one quantity each."""
    if not (isinstance(first, Quantity) and isinstance(second, Quantity) and first.dimension):
        return None
    second = second.beside(first) if first.item == second.item else second
    same_measure = first.dimension == second.dimension and first.factor > second.factor * second.figure > 0
    if not same_measure or first.step != 1 or second.item - first.item > 1:
        return None
    return replace(second, figure=first.figure * first.factor / second.factor + second.figure, item=first.item)
