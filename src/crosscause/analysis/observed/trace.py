"""The spans of one request as a tree: where its failure began, and where its time went."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from crosscause.analysis.text.phrasing import first_line
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.records import Span

_MAX_ADOPTIONS = 50
_CALLS_THAT_MAKE_A_LOOP = 8
_MESSAGE_KEYS = (
    "exception.message",
    "error.message",
    "grpc.error_message",
    "error.msg",
    "error.object",
    "error",
    "message",
)


def start_of(span: Span) -> int:
    return span.time_ns or 0


def end_of(span: Span) -> int:
    return start_of(span) + (span.duration_ns or 0)


def is_error(span: Span) -> bool:
    """Some clients only add an event to a call that got no reply."""
    unanswered = span.kind == "client" and span.http_status is None and span.status != "ok"
    return span.failed or (unanswered and any(event.name in ("error", "exception") for event in span.events))


def went_wrong(span: Span) -> bool:
    """By convention a server's 4xx is not an error, but it is still the start of one."""
    return is_error(span) or (span.http_status or 0) >= 400


def error_text(span: Span) -> str:
    for event in reversed(span.events):
        if message := event.attributes.get("exception.message"):
            kind = str(event.attributes.get("exception.type", "")).rpartition(".")[2]
            return first_line(f"{kind}: {message}" if kind[:1].isalpha() and kind not in str(message) else str(message))
    holders = [span.attributes, *(event.attributes for event in span.events if is_error(span))]
    texts = [span.status_message, *(holder.get(key) for holder in holders for key in _MESSAGE_KEYS)]
    return next((first_line(text) for text in texts if isinstance(text, str) and text not in ("", "true")), "")


def is_store_call(span: Span) -> bool:
    named_as_itself = span.attributes.get("peer.service") == span.service
    return named_as_itself or any(key.startswith(("db.", "sql.")) for key in span.attributes)


@dataclass(frozen=True)
class Hotspot:
    """Where most of a request's time went."""

    span: Span
    own_ns: int
    repeats: int = 0
    """When the time went into a loop of calls, how many there were."""


class Trace:
    def __init__(self, spans: Sequence[Span], entry: Span) -> None:
        """The tree under `entry`. A span whose parent was not exported goes under the span that was open then."""
        self.entry = entry
        self._children: dict[str, list[Span]] = defaultdict(list)
        self._parent: dict[str, Span] = {}
        by_parent: dict[str | None, list[Span]] = defaultdict(list)
        for span in sorted(spans, key=start_of):
            by_parent[span.parent_id].append(span)
        self.spans = [entry]
        self._grow(entry, by_parent)
        known = {span.span_id for span in spans} | {entry.parent_id, None}
        orphans = [span for span in spans if span.parent_id not in known and span is not entry]
        for orphan in sorted(orphans, key=start_of)[:_MAX_ADOPTIONS]:
            around = [span for span in self.spans if start_of(span) <= start_of(orphan) <= end_of(span)]
            if around and orphan.id not in self._parent:
                self._attach(orphan, max(around, key=lambda span: (span.service == orphan.service, start_of(span))))
                self._grow(orphan, by_parent)

    def _attach(self, child: Span, parent: Span) -> None:
        self._children[parent.id].append(child)
        self._parent[child.id] = parent
        self.spans.append(child)

    def _grow(self, top: Span, by_parent: dict[str | None, list[Span]]) -> None:
        waiting = [top]
        while waiting:
            parent = waiting.pop()
            for child in by_parent.pop(parent.span_id, ()):
                if child is not self.entry and child.id not in self._parent:
                    self._attach(child, parent)
                    waiting.append(child)

    def children(self, span: Span) -> list[Span]:
        return self._children.get(span.id, [])

    def parent(self, span: Span) -> Span | None:
        return self._parent.get(span.id)

    @staticmethod
    def calls_out(span: Span) -> bool:
        """Whether it stands for a call to another service, and not for this one's own work or store."""
        return span.kind == "client" and not is_store_call(span)

    def below(self, span: Span) -> Iterator[Span]:
        waiting = list(self.children(span))
        while waiting:
            yield (inner := waiting.pop())
            waiting.extend(self.children(inner))

    def lineage(self, span: Span) -> list[Span]:
        """From the entry down to this span."""
        line = [span]
        while parent := self.parent(line[-1]):
            line.append(parent)
        return line[::-1]

    @property
    def services(self) -> list[str]:
        return list(dict.fromkeys(span.service for span in sorted(self.spans, key=start_of)))

    @property
    def awaited_services(self) -> list[str]:
        """Without those that only took a message from a queue, and so had no part in the reply."""
        queued = {inner.id for span in self.spans if span.kind == "consumer" for inner in (span, *self.below(span))}
        awaited = {span.service for span in self.spans if span.id not in queued}
        return [service for service in self.services if service in awaited]

    def origin(self, top: Span) -> Span:
        """Follow a failure down from `top` to the span that did not get it from a child."""
        while child := self._fatal_child(top):
            top = child
        return top

    def loop_above(self, span: Span) -> Span | None:
        """The nearest span that made many calls like the one that led to this span."""
        for above, call in reversed(list(pairwise(self.lineage(span)))):
            if sum(other.name == call.name for other in self.children(above)) >= _CALLS_THAT_MAKE_A_LOOP:
                return above
        return None

    def tolerated(self) -> list[Span]:
        """The highest failures that their callers carried on from, without a retry making them good."""
        return [
            span
            for span in self.spans
            if is_error(span) and (parent := self.parent(span)) and not went_wrong(parent) and not self.retried(span)
        ]

    def retried(self, span: Span) -> bool:
        parent = self.parent(span)
        return parent is not None and any(
            _same_call(other, span) and start_of(other) > start_of(span) and not went_wrong(other)
            for other in self.children(parent)
        )

    def _fatal_child(self, span: Span) -> Span | None:
        failures = sorted((child for child in self._failures_under(span) if not self.retried(child)), key=end_of)
        if not failures:
            return None
        said = words(error_text(span))
        for child in reversed(failures):
            if (heard := words(error_text(child))) and heard <= said:
                return child
        last = failures[-1]
        carried_on = any(start_of(other) >= end_of(last) and other is not last for other in self.children(span))
        about_it = said & words(" ".join(f"{inner.service} {inner.name}" for inner in [last, *self.below(last)]))
        return None if carried_on and said and not about_it else last

    def _failures_under(self, span: Span) -> Iterator[Span]:
        """Failed children. A wrapper in the same service may not have been marked, so look through those."""
        waiting = list(self.children(span))
        while waiting:
            child = waiting.pop()
            if went_wrong(child):
                yield child
            elif child.service == span.service and child.http_status is None:
                waiting.extend(self.children(child))

    def own_time(self, span: Span) -> int:
        """The part of a span during which it was not waiting on a child."""
        return (span.duration_ns or 0) - _covered(self.children(span), start_of(span), end_of(span))

    def hotspot(self, top: Span) -> Hotspot:
        awaited = [top, *(span for span in self.below(top) if start_of(span) <= end_of(top))]
        best = max((Hotspot(span, self.own_time(span)) for span in awaited), key=lambda spot: spot.own_ns)
        for span in awaited:
            for name, count in Counter(child.name for child in self.children(span)).items():
                if count >= _CALLS_THAT_MAKE_A_LOOP:
                    calls = [child for child in self.children(span) if child.name == name]
                    spent = _covered(calls, start_of(span), end_of(span))
                    if spent > 3 * best.own_ns or (best.repeats and spent > best.own_ns):
                        best = Hotspot(span, spent, count)
        return best


def _same_call(one: Span, other: Span) -> bool:
    keys = ("server.address", "server.port", "peer.service", "net.peer.name")
    same_peer = all(one.attributes.get(key) == other.attributes.get(key) for key in keys)
    return same_peer and (one.name, one.http_path) == (other.name, other.http_path)


def _covered(spans: Iterable[Span], start: int, end: int) -> int:
    total = 0
    for span in sorted(spans, key=start_of):
        until = min(end_of(span), end)
        total += max(0, until - max(start_of(span), start))
        start = max(start, until)
    return total
