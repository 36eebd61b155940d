"""Where what passed between the page and the server differs from the passing run, with the words around each place.

The runs are compared by their sequences of words, so their requests need not be paired. Words that the source lacks
are data, such as dates and tokens, and are left out.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosscause.analysis.observed.exchange import Exchange, split_url, template
from crosscause.cases.evidence import Evidence
from crosscause.cases.records import end_ns
from crosscause.locate.calls import MAX_BODY_CHARACTERS, calls_in, sent_text
from crosscause.locate.index import Mask, Numbers, SourceIndex
from crosscause.locate.passages import Passage, passage
from crosscause.locate.words import identifiers

_SEQUENCE = 4
_AROUND = 12
_SMALL_EDIT = 6
_MOST_PLACES = 10
_MOST_CALLS = 200
_MOST_LOGS, _LATE_NS = 5000, 2 * 10**9
_DURING = "time_ns IS NULL OR time_ns BETWEEN ? AND ?"
_UNSHARED = 0.4
"""The worth of a difference in a call that only one run made."""
_VOLATILE = re.compile(r"\*\*+|\bago\b|just now")
_RANDOM = re.compile(rb"(?=.*[a-z])(?=.+[A-Z]).{8}")
_GAP = b"crosscauseGap"
_ROUTINE_HEADER = re.compile(
    r"(?i):|accept|sec-|cache|(?:set-)?cookie|referer|origin|date|etag|expires|if-|last-|vary|content-[les]|transf"
)

Way = Literal["sent", "received", "shown"]


class Text(NamedTuple):
    call: str
    way: Way
    content: str


class Read(NamedTuple):
    words: Numbers
    """As the index's identifiers."""
    steady: Mask
    """False near a secret, a random token or a relative time, whose pieces may be words by chance."""
    names: list[str]


class Traffic:
    """The texts of a run in their order, and its last page, up to the end of a step."""

    def __init__(self, index: SourceIndex, run: Evidence, last_step: int) -> None:
        steps = run.journey.steps[:last_step] if run.journey else []
        end = end_ns(steps[-1]) if steps and steps[-1].time_ns else np.inf
        calls = [call for call in calls_in(run) if call.start_ns <= end]
        pages = [page for page in run.dom if page.format == "html" and (page.step or 0) <= (last_step or np.inf)]
        texts = [text for call in calls[-_MOST_CALLS:] for text in _texts(call)]
        for page in pages[-1:]:
            address = template(split_url(page.url or "").path)
            texts += (Text(address, "shown", html) for html in (page.content, *(each.content for each in page.frames)))
        self._index, self._texts = index, {text: _read(index, text.content) for text in dict.fromkeys(texts)}
        self._run = run
        self._during = [(steps[0].time_ns or 0) - _LATE_NS, end + _LATE_NS] if end < np.inf else [0, end]

    @cached_property
    def lines(self) -> set[str]:
        """Also those that were logged, since a query or a command may show nowhere else."""
        said = [log.message for log in self._run.logs.select(_DURING, self._during, limit=_MOST_LOGS)]
        said += [*(each.text for each in self._run.console), *(text.content for text in self._texts)]
        return {line for text in said for line in text[:MAX_BODY_CHARACTERS].split("\n")}

    def names(self, way: Way) -> set[str]:
        return {name for text, read in self._texts.items() if text.way == way for name in read.names}

    def new_names(self, other: "Traffic") -> dict[str, float]:
        """Names in the source that never went the same way in the other run. One among many is worth little."""
        usual = {way: other.names(way) for way in ("sent", "received")}
        shared, found = {text.call for text in other._texts}, dict[str, float]()
        for text, (_, _, names) in self._texts.items():
            if text.way == "sent" or (text.way == "received" and text.call in shared):
                new = [name for name in names if name not in usual[text.way] and len(name) > 2]
                new = [name for name in new if all(word in self._index.identifier_ids for word in identifiers(name))]
                usual[text.way].update(new)
                found = dict.fromkeys(new, min(1, 1.5 / len(new or [0])) ** 0.6) | found
        return dict(sorted(found.items(), key=lambda each: -each[1])[: 3 * _MOST_PLACES])

    def unlike(self, other: "Traffic") -> list[Passage]:
        """In replies and pages. The earlier and the smaller a difference, the more it is worth."""
        usual = np.unique(np.concatenate([[0], *(_sequences(read.words) for read in other._texts.values())]))
        shared, found, earlier = {text.call for text in other._texts}, [], 0
        for text, (words, steady, _) in (each for each in self._texts.items() if each[0].way != "sent"):
            sequences = _sequences(words)
            is_new = usual[np.searchsorted(usual, sequences) % len(usual)] != sequences
            if not len(new := np.flatnonzero(is_new & steady)):
                continue
            usual, earlier = np.union1d(usual, sequences[new]), earlier + 1
            runs = np.split(new, np.flatnonzero(np.diff(new) > _SEQUENCE) + 1)
            worth = earlier**-0.5 * len(runs) ** -0.25 * (1 if text.call in shared else _UNSHARED)
            for run in runs[:_MOST_PLACES]:
                # A word stays in the sequence for a while, so the difference ends before the run does.
                start, stop = run[0], np.clip(run[-1] - _SEQUENCE + 2, run[0], run[0] + _AROUND)
                parts = words[max(0, start - _AROUND) : start], words[start:stop], words[stop : stop + _AROUND]
                before, inside, after = ([self._index.tables.identifiers[word] for word in part] for part in parts)
                found.append(passage(before, inside, after, worth * min(1, _SMALL_EDIT / len(run)) ** 0.2))
        return sorted(found, key=lambda each: -each.worth)[:_MOST_PLACES]


def _read(index: SourceIndex, text: str) -> Read:
    known, text = index.identifier_ids, text[:MAX_BODY_CHARACTERS]
    words = identifiers(_VOLATILE.sub(f" {_GAP.decode()} ", text))
    ids = {
        word: known.get(word, -bool(_RANDOM.match(word))) for word in set(words) if len(word) > 1 and not word.isdigit()
    }
    found = np.fromiter(filter(None, map(ids.get, words)), np.int32)
    gaps = np.flatnonzero(found < 0)
    after = np.add.outer(gaps - np.arange(len(gaps)), range(-2, _SEQUENCE + 1))
    steady = ~np.isin(np.arange(len(found) - len(gaps)), after)
    return Read(found[found > 0], steady, list(dict.fromkeys(re.findall(r"(?<![\w*-])[A-Za-z_][\w-]*+(?!\*)", text))))


def _sequences(words: Numbers) -> NDArray[np.int64]:
    """For each word, a hash of it and those just before it."""
    hashes = np.zeros(len(words), np.int64)
    for back in range(_SEQUENCE):
        hashes *= 1_000_003
        hashes[back:] += words[: max(0, len(words) - back)]
    return hashes


def _texts(exchange: Exchange) -> Iterator[Text]:
    call, request = exchange.route, exchange.request
    yield Text(call, "sent", sent_text(exchange))
    yield from (Text(call, "sent", " ".join(h)) for h in request.request_headers if not _ROUTINE_HEADER.match(h[0]))
    yield from (
        Text(call, "received", " ".join(h)) for h in request.response_headers if not _ROUTINE_HEADER.match(h[0])
    )
    if request.status < 400:  # Everything in an error page is new.
        yield Text(call, "received", request.response_body or "")
    yield from (Text(call, "sent" if each.sent else "received", each.text) for each in request.messages[:_MOST_CALLS])
