"""Where what passed between the page and the server differs from the passing run, with the words around each place.

The runs are compared by their sequences of words, so their requests need not be paired. Words that the source lacks
are data, such as dates and tokens, and are left out.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosscause.cases.evidence import Evidence
from crosscause.cases.records import Request, end_ns
from crosscause.locate.clues import MAX_BODY_CHARACTERS, call_name, is_call, sent_text
from crosscause.locate.index import Numbers, SourceIndex
from crosscause.locate.passages import Passage, passage
from crosscause.locate.words import identifiers

_SEQUENCE = 4
_AROUND = 12
_SMALL_EDIT = 6
_MOST_PLACES = 10
_MOST_CALLS = 200
_UNSHARED = 0.4
"""The worth of a difference in a call that only one run made."""
_VOLATILE = re.compile(
    r"(?<![\w+/*-])(?:[\w+/-]{0,20}\*\*[\w+/*-]*|\w+ ago\b|just now"  # masked secrets, times
    r"|(?=[a-zA-Z+/_-]{0,20}\d)(?=[^A-Z]{0,9}[A-Z])[\w+/-]{24,})"  # base64
)
_ROUTINE_HEADER = re.compile(
    r"(?i):|accept|sec-|cache|(?:set-)?cookie|referer|origin|date|etag|expires|if-|last-|vary|content-(?:len|enc)|transf"
)

Way = Literal["sent", "received", "shown"]


class Text(NamedTuple):
    call: str
    way: Way
    content: str


class Traffic:
    """The texts of a run in their order, and its last page, up to the end of a step."""

    def __init__(self, index: SourceIndex, run: Evidence, last_step: int) -> None:
        steps = run.journey.steps[:last_step] if run.journey else []
        end = end_ns(steps[-1]) if steps and steps[-1].time_ns else np.inf
        calls = [each for each in run.requests if is_call(each) and (each.time_ns or 0) <= end]
        pages = [page for page in run.dom if page.format == "html" and (page.step or 0) <= (last_step or np.inf)]
        texts = [text for call in calls[-_MOST_CALLS:] for text in _texts(call)]
        for page in pages[-1:]:
            address = re.sub(r"\d+|[?#].*", "", (page.url or "").split("/", 3)[-1])
            texts += (Text(address, "shown", html) for html in (page.content, *(each.content for each in page.frames)))
        self._index, self._words, self._names = index, dict[Text, Numbers](), dict[Text, list[str]]()
        for text in dict.fromkeys(texts):
            steady = _VOLATILE.sub(" ", text.content[:MAX_BODY_CHARACTERS])
            words = (word for word in identifiers(steady) if word[0] > ord("9") and len(word) > 1)
            self._words[text] = np.fromiter(filter(None, map(index.identifier_ids.get, words)), np.int32)
            self._names[text] = list(dict.fromkeys(re.findall(r"[A-Za-z_][\w-]*", steady)))

    def names(self, *ways: Way) -> set[str]:
        return {name for text, names in self._names.items() if text.way in ways for name in names}

    def new_names(self, other: "Traffic") -> dict[str, float]:
        """Names in the source that never went the same way in the other run. One among many is worth little."""
        usual = {way: other.names(way) for way in ("sent", "received")}
        shared, found = {text.call for text in other._names}, dict[str, float]()
        for text, names in self._names.items():
            if text.way == "sent" or (text.way == "received" and text.call in shared):
                new = [name for name in names if name not in usual[text.way] and len(name) > 2]
                new = [name for name in new if all(word in self._index.identifier_ids for word in identifiers(name))]
                usual[text.way].update(new)
                found = dict.fromkeys(new, min(1, 1.5 / len(new or [0])) ** 0.6) | found
        return dict(sorted(found.items(), key=lambda each: -each[1])[: 3 * _MOST_PLACES])

    def unlike(self, other: "Traffic", *ways: Way) -> list[Passage]:
        """The earlier and the smaller a difference, the more it is worth: the rest is mostly its consequence."""
        usual = np.unique(np.concatenate([[0], *map(_sequences, other._words.values())]))
        shared, found, earlier = {text.call for text in other._words}, [], 0
        for text, words in ((text, words) for text, words in self._words.items() if text.way in ways):
            sequences = _sequences(words)
            if not len(new := np.flatnonzero(usual[np.searchsorted(usual, sequences) % len(usual)] != sequences)):
                continue
            usual, earlier = np.union1d(usual, sequences[new]), earlier + 1
            runs = np.split(new, np.flatnonzero(np.diff(new) > _SEQUENCE) + 1)
            worth = earlier**-0.5 * len(runs) ** -0.25 * (1 if text.call in shared else _UNSHARED)
            for run in runs[:_MOST_PLACES]:
                # A word stays in the sequence for a while, so the difference ends before the run does.
                start, stop = run[0], np.clip(run[-1] - _SEQUENCE + 2, run[0], run[0] + _AROUND)
                parts = words[max(0, start - _AROUND) : start], words[start:stop], words[stop : stop + _AROUND]
                before, inside, after = ([self._index.tables.identifiers[word] for word in part] for part in parts)
                size = min(1, _SMALL_EDIT / len(run))
                found.append(passage(before, inside, after, worth * size**0.2, is_edit=size == 1))
        return sorted(found, key=lambda each: -each.worth)[:_MOST_PLACES]


def _sequences(words: Numbers) -> NDArray[np.int64]:
    """For each word, a hash of it and those just before it."""
    hashes = np.zeros(len(words), np.int64)
    for back in range(_SEQUENCE):
        hashes *= 1_000_003
        hashes[back:] += words[: max(0, len(words) - back)]
    return hashes


def _texts(request: Request) -> Iterator[Text]:
    call = call_name(request)
    yield Text(call, "sent", sent_text(request))
    yield from (Text(call, "sent", " ".join(h)) for h in request.request_headers if not _ROUTINE_HEADER.match(h[0]))
    yield from (
        Text(call, "received", " ".join(h)) for h in request.response_headers if not _ROUTINE_HEADER.match(h[0])
    )
    if request.status < 400:  # Everything in an error page is new.
        yield Text(call, "received", request.response_body or "")
    yield from (Text(call, "sent" if each.sent else "received", each.text) for each in request.messages[:_MOST_CALLS])
