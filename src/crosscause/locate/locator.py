"""From a report and an index to a short list of blocks, each with its reasons."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel

from crosscause.cases.diagnosis import Block
from crosscause.locate.call_graph import EDGES, walk_signals
from crosscause.locate.history import named_changes
from crosscause.locate.index import Index, Mask
from crosscause.locate.messages import with_logged_messages
from crosscause.locate.ranking import PRIORS, WEIGHTS, gather_signals, total_score
from crosscause.locate.references import unread_file_named
from crosscause.locate.report import BugReport, read_report
from crosscause.locate.shortlist import shortlist_signals
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import TextMatch, terms_of
from crosscause.locate.windows import MAX_LINES, Window, windows_of

EvidenceKind = Literal["stack_trace", "named_method", "logs", "none"]

DEFAULT_TOP = 3
HAND_OVER_BELOW = 0.3
SHORTLIST = 100
_WORTH_TELLING = 0.15
_SECOND_WINDOW = 0.5
"""A function's second window takes the place of another function only if it is twice as likely."""
_MOST_REASONS = 3
_EVIDENCE: dict[EvidenceKind, tuple[str, ...]] = {
    "stack_trace": ("stack_frame",),
    "named_method": ("named_with_owner", "named_in_prose", "named", "place_named"),
    "logs": ("prints", "raises"),
}
_SOLID = 0.45
_TRUST, _SYMPTOM_TRUST = 0.9, 0.75
"""How often the first three functions held the fault in the tuning bugs, as a share of what their scores promised."""
_DOUBT = 0.25
_FOUND = {
    "stack_trace": "The report has a stack trace through this source.",
    "named_method": "The report has the name of a function in this source.",
    "logs": "The report has output that this source prints.",
    "none": "Only the report's words lead here, and no stack trace, function name or output.",
}


class Location(BaseModel):
    blocks: list[Block]
    """The likeliest first."""
    evidence: EvidenceKind
    """The strongest kind that the report has. No label is needed to tell."""
    confidence: float
    """The estimated chance that one of the first three functions is at fault."""
    hand_over: bool
    unread_file: str | None = None
    """A file that the report points at, in a language that is not searched."""

    @property
    def advice(self) -> str:
        unread = f"The report names {self.unread_file}, which is in a language that is not searched. " * bool(
            self.unread_file
        )
        wanted = " Ask for a stack trace or logs." if self.evidence in ("none", "named_method") and not unread else ""
        step = f"hand this incident to a person.{wanted}" if self.hand_over else "start with these blocks."
        if not self.blocks:
            return f"{unread}Nothing in the source matches the report: {step}"
        return f"{unread}{_FOUND[self.evidence]} Confidence {self.confidence:.2f}: {step}"

    @property
    def description(self) -> str:
        leads = [f"Likeliest: {lead.function or 'code'} in {lead.file} ({lead.reason})." for lead in self.blocks[:1]]
        return " ".join([*leads, self.advice])


class Ranking:
    """The likeliest units for one report.

    `known` is further evidence, from a caller that has more than a report. If `leads` is given, only the units that
    it marks are ranked, and those that their calls reach.
    """

    def __init__(
        self, index: Index, report: BugReport, known: Mapping[str, Signal] | None = None, leads: Mask | None = None
    ) -> None:
        self.index, self.match = index, TextMatch(index, report)
        self.signals = gather_signals(index, report, self.match, known)
        scores = total_score(self.signals)
        walk = walk_signals(index, scores if leads is None else np.where(leads, scores, -np.inf))
        self.signals |= walk
        if leads is None:
            related = np.any([each.values for name, each in self.signals.items() if name not in PRIORS], axis=0)
        else:
            related = leads | np.any([each.values > _WORTH_TELLING for each in walk.values()], axis=0)
        ranked = np.argsort(-total_score(self.signals), kind="stable")
        shortlist = ranked[related[ranked] | ~related.any()][:SHORTLIST]
        self.signals |= shortlist_signals(index, report, self.match, shortlist.tolist())
        scores = total_score(self.signals)[shortlist]
        odds, order = np.exp(scores - scores.max()), np.argsort(-scores, kind="stable")
        self.chances = dict(zip(shortlist[order].tolist(), (odds[order] / odds.sum()).tolist(), strict=True))
        """Of each unit that it is at fault, the likeliest first."""

    def blocks(self, top: int) -> list[Block]:
        """The windows likeliest to hold the fault."""
        windows = [
            (self.chances[unit] * (_SECOND_WINDOW * window.chance if second else 1), unit, window)
            for unit in list(self.chances)[:top]
            for second, window in enumerate(windows_of(self.index, unit, self.match, self.signals))
            if not second or window.chance >= _WORTH_TELLING
        ]
        windows.sort(key=lambda each: -each[0])
        return [self._block(unit, window) for _, unit, window in windows[:top]]

    def _block(self, unit: int, window: Window) -> Block:
        index, signals = self.index, self.signals
        told = [name for name, each in signals.items() if unit in each.reasons and each.values[unit] > _WORTH_TELLING]
        told = [
            name for name in told if abs(signals[name].lines.get(unit, window.first) - window.first) < 2 * MAX_LINES
        ]
        told.sort(key=lambda name: -WEIGHTS[name] * signals[name].values[unit])
        # Direct evidence first. Of the many ways that calls lead to a unit, one is enough.
        walked = [signals[name].reasons[unit] for name in told if name in EDGES][:1]
        direct = list(dict.fromkeys(signals[name].reasons[unit] for name in told if name not in EDGES))
        reasons = direct[: _MOST_REASONS - len(walked)] + walked
        code = (line for number, line in index.lines(unit).items() if window.first <= number <= window.last)
        if shared := self.match.shared_words("\n".join(code)):
            reasons.append(f"has the words {', '.join(shared)}")
        return Block(
            file=index.path(unit),
            function=index.tables.names[unit],
            start_line=window.first,
            end_line=window.last,
            reason="; ".join(reasons) or "its file or its function has the report's words",
        )


def locate(index: Index, text: str, logs: Iterable[str] = (), top: int = DEFAULT_TOP) -> Location:
    """Rank the source against a bug report, whose first line is its title, and against the logs of the failure."""
    logs = list(logs)
    report = with_logged_messages(index, read_report(text, logs)) if logs else read_report(text)
    ranking = Ranking(index, report, {"changed": named_changes(index, report.prose)})
    signals, unread = ranking.signals, unread_file_named(index, report)
    if not any(signals[name].values.any() for name in ("text_words", "stack_frame", "prints", "file_named", "changed")):
        return Location(blocks=[], evidence="none", confidence=0, hand_over=True, unread_file=unread)
    evidence, confidence = _evidence(signals), _confidence(ranking)
    only_words = evidence == "none" and not signals["changed"].values.any()
    leads_elsewhere = unread and evidence != "stack_trace"
    if leads_elsewhere or (only_words and _leads_on_one_word(index, next(iter(ranking.chances)), report)):
        confidence *= _DOUBT
    return Location(
        blocks=ranking.blocks(top),
        evidence=evidence,
        confidence=round(confidence, 2),
        hand_over=confidence < HAND_OVER_BELOW,
        unread_file=unread,
    )


def _confidence(ranking: Ranking) -> float:
    leading = list(ranking.chances)[:3]
    first = {name: signal.values[leading[0]] for name, signal in ranking.signals.items()}
    shows_symptom = max(first["innermost_frame"], first["prints"]) >= _SOLID
    is_blamed = max(first["named_in_prose"], first["place_named"], first["changed"]) >= _SOLID
    # The function that crashed or complained matches best, whether or not the fault is its own.
    trust = _SYMPTOM_TRUST if shows_symptom and not is_blamed else _TRUST
    return trust * sum(ranking.chances[unit] for unit in leading)


def _evidence(signals: Mapping[str, Signal]) -> EvidenceKind:
    kinds = (kind for kind, names in _EVIDENCE.items() if any(signals[name].values.max() >= _SOLID for name in names))
    return next(kinds, "none")


def _leads_on_one_word(index: Index, unit: int, report: BugReport) -> bool:
    """Scores are relative, so some unit always leads, if only by a word that it shares by chance."""
    said = {stem for stem, whole in terms_of(report.text) if not whole}
    present = terms_of("\n".join([index.path(unit), index.tables.names[unit], *index.lines(unit).values()]))
    shared = sum((stem, False) in present for stem in said)
    return shared <= 1 and 2 * shared < len(said)
