"""From a report and an index to a short list of blocks, each with its reasons."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel

from crosscause.cases.diagnosis import Block
from crosscause.locate.call_graph import callee_signal
from crosscause.locate.causes import called_signal, failure_sites, raised_signal, written_signal
from crosscause.locate.history import named_changes
from crosscause.locate.index import SourceIndex
from crosscause.locate.languages import is_own_file
from crosscause.locate.messages import printed_signals, with_logged_messages
from crosscause.locate.ranking import DEFAULT_TOP, Ranking, best_units, prior_signals, total_score
from crosscause.locate.references import frame_signals, name_signals, unread_file_named
from crosscause.locate.report import BugReport, read_report
from crosscause.locate.shortlist import shortlist_signals
from crosscause.locate.signal import Signal
from crosscause.locate.text_match import TextMatch, terms_of
from crosscause.locate.weights import JUDGED, LINE_WEIGHTS, WEIGHTS

EvidenceKind = Literal["stack_trace", "named_method", "logs", "none"]

HAND_OVER_BELOW = 0.3
_POINTERS = dict.fromkeys(("stack_frame", "place_named", "prints", "quoted", "raises", "named"), 2.5)
_ROUGH_WEIGHTS = {name: math.copysign(1, weight) for name, weight in WEIGHTS.items()} | _POINTERS | JUDGED
"""For the walk and the shortlist, which feed the fit and so must not depend on what it gave."""
_EVIDENCE: dict[EvidenceKind, tuple[str, ...]] = {
    "stack_trace": ("stack_frame",),
    "named_method": ("named_with_owner", "named", "place_named"),
    "logs": ("prints", "raises"),
}
_SOLID = 0.45
_TRUST, _SYMPTOM_TRUST = 0.85, 0.75
"""The share that we credit of what the first three functions' scores promise. Some faults are not in the shortlist."""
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
    """A file that the report points at, and that is too large or in a language that is not searched."""

    @property
    def advice(self) -> str:
        why = "too large to search" if is_own_file(self.unread_file or "") else "in a language that is not searched"
        unread = f"The report names {self.unread_file}, which is {why}. " if self.unread_file else ""
        wanted = " Ask for a stack trace or logs." if self.evidence in ("none", "named_method") and not unread else ""
        step = f"hand this incident to a person.{wanted}" if self.hand_over else "start with these blocks."
        if not self.blocks:
            return f"{unread}Nothing in the source matches the report: {step}"
        return f"{unread}{_FOUND[self.evidence]} Confidence {self.confidence:.2f}: {step}"

    @property
    def description(self) -> str:
        leads = [f"Likeliest: {lead.function or 'code'} in {lead.file} ({lead.reason})." for lead in self.blocks[:1]]
        return " ".join([*leads, self.advice])


def rank_report(index: SourceIndex, report: BugReport) -> Ranking:
    match = TextMatch(index, report)
    signals = {
        **match.signals(),
        **frame_signals(index, report),
        **name_signals(index, report),
        **printed_signals(index, report),
        "changed": named_changes(index, report.prose),
    }
    signals["raises"] = raised_signal(index, signals["prints"])
    sites = failure_sites([signals[name] for name in ("innermost_frame", "prints", "raises")])
    signals |= {"writes": written_signal(index, sites), "called_at_failure": called_signal(index, sites)}
    priors = prior_signals(index)
    matched = np.any([each.values for each in signals.values()], axis=0)
    signals["callee"] = callee_signal(index, total_score(signals | priors, _ROUGH_WEIGHTS), matched)
    related = np.any([each.values for each in signals.values()], axis=0)
    signals |= priors
    units = best_units(total_score(signals, _ROUGH_WEIGHTS), related | ~related.any())
    signals |= shortlist_signals(match, units, signals)
    return Ranking(match, signals, WEIGHTS | LINE_WEIGHTS | JUDGED, units)


def locate(index: SourceIndex, text: str, logs: Iterable[str] = (), top: int = DEFAULT_TOP) -> Location:
    """Rank the source against a bug report, whose first line is its title, and against the logs of the failure."""
    logs = list(logs)
    report = with_logged_messages(index, read_report(text, logs)) if logs else read_report(text)
    ranking = rank_report(index, report)
    signals, unread = ranking.signals, unread_file_named(index, report)
    if not any(signals[name].values.any() for name in ("text_words", "stack_frame", "prints", "file_named", "changed")):
        return Location(blocks=[], evidence="none", confidence=0, hand_over=True, unread_file=unread)
    evidence, confidence = _evidence(signals), _confidence(ranking)
    only_words = evidence == "none" and not signals["changed"].values.any()
    leads_elsewhere = unread and evidence != "stack_trace"
    if leads_elsewhere or (only_words and _leads_on_one_word(index, next(iter(ranking.chances)), report)):
        confidence *= _DOUBT
    return Location(
        blocks=ranking.function_blocks(top),
        evidence=evidence,
        confidence=round(confidence, 2),
        hand_over=confidence < HAND_OVER_BELOW,
        unread_file=unread,
    )


def _confidence(ranking: Ranking) -> float:
    leading = list(ranking.chances)[:3]
    first = {name: signal.values[leading[0]] for name, signal in ranking.signals.items()}
    shows_symptom = max(first["innermost_frame"], first["prints"]) >= _SOLID
    is_blamed = max(first["named_with_owner"], first["place_named"], first["changed"]) >= _SOLID
    # The function that crashed or complained matches best, whether or not the fault is its own.
    trust = _SYMPTOM_TRUST if shows_symptom and not is_blamed else _TRUST
    return trust * sum(ranking.chances[unit] for unit in leading)


def _evidence(signals: Mapping[str, Signal]) -> EvidenceKind:
    kinds = (kind for kind, names in _EVIDENCE.items() if any(signals[name].values.max() >= _SOLID for name in names))
    return next(kinds, "none")


def _leads_on_one_word(index: SourceIndex, unit: int, report: BugReport) -> bool:
    """Scores are relative, so some unit always leads, if only by a word that it shares by chance."""
    said = {stem for stem, whole in terms_of(report.text) if not whole}
    present = terms_of("\n".join([index.path(unit), index.tables.names[unit], *index.lines(unit).values()]))
    shared = sum((stem, False) in present for stem in said)
    return shared <= 1 and 2 * shared < len(said)
