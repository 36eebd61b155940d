"""The scores of one attempt against one label."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import combinations
from typing import get_args

from crosscause.cases.attempt import Attempt
from crosscause.cases.diagnosis import Diagnosis, TestVerdict
from crosscause.cases.label import Label
from crosscause.cases.taxonomy import Cause, Component, canonical, resolve_component
from crosscause.scoring.blocks import block_metrics

Scores = dict[str, float]
"""A metric that does not apply to an attempt is left out."""

Triple = tuple[str, str, str]
Agreement = tuple[int, int, int]
"""How many causes agree in component, in layer and in type."""

CAUSE_METRICS = ("exact", "a_at_1", "partial", "component", "layer", "type")
METRICS = (
    *CAUSE_METRICS,
    *("evidence_seen", "evidence_cited", "citation_validity", "synthesis_failure"),
    *("tool_coverage", "extra_calls", "submission_rate"),
)
LOWER_IS_BETTER = ("synthesis_failure", "extra_calls")
COUNTS = ("extra_calls",)
"""Every other metric is a share."""
_TENTHS = (5, 2, 3)


def score_attempt(attempt: Attempt, label: Label | None, components: Sequence[Component], read_source: bool) -> Scores:
    """An infrastructure error has no scores. Blocks are scored only if the agent could read the source."""
    if attempt.outcome == "infrastructure_error":
        return {}
    scores = {"submission_rate": float(attempt.outcome == "submitted")}
    if label is None:
        return scores
    diagnosis = attempt.diagnosis
    if label.causes or label.healthy or label.verdict:
        scores |= _cause_scores(attempt, label, components)
    if label.decisive_evidence:
        scores |= _evidence_scores(attempt, label, scores.get("exact") == 0)
    if label.reference_path:
        reference, called = Counter(step.tool for step in label.reference_path), Counter(attempt.tools_called)
        scores["tool_coverage"] = len(reference.keys() & called.keys()) / len(reference)
        scores["extra_calls"] = (called - reference).total()
    if label.block_sets and read_source:
        blocks = diagnosis.blocks if diagnosis and diagnosis.verdict == "cause_found" else []
        scores |= block_metrics(blocks, label.block_sets)
    return scores


def headline_of(scores: Collection[str]) -> str:
    """The metric that decides whether an answer was right: `exact`, or for a code case `block_coverage`."""
    return "block_coverage" if "block_coverage" in scores and "exact" not in scores else "exact"


def names_causes(diagnosis: Diagnosis) -> bool:
    """A fault in the set-up may have a cause that a label holds too, such as a service that was not running."""
    return diagnosis.verdict == "cause_found" or (diagnosis.verdict == "setup_fault" and bool(diagnosis.causes))


def answer_of(attempt: Attempt) -> str:
    """The answer on one line: its causes, its files or its verdict. Empty if nothing was submitted."""
    if (diagnosis := attempt.diagnosis) is None:
        return ""
    if not names_causes(diagnosis):
        return diagnosis.verdict
    return " + ".join(map(str, diagnosis.causes or dict.fromkeys(block.file for block in diagnosis.blocks)))


def abstained(attempt: Attempt) -> bool:
    return attempt.diagnosis is not None and attempt.diagnosis.verdict == "insufficient_evidence"


def _cause_scores(attempt: Attempt, label: Label, components: Sequence[Component]) -> Scores:
    diagnosis = attempt.diagnosis
    if label.verdict:
        return dict.fromkeys(CAUSE_METRICS, float(diagnosis is not None and diagnosis.verdict in get_args(TestVerdict)))
    if diagnosis is None or not names_causes(diagnosis) or label.healthy:
        clears_the_app = diagnosis is not None and not names_causes(diagnosis) and not abstained(attempt)
        right = label.healthy and clears_the_app
        return dict.fromkeys(CAUSE_METRICS, float(right))

    def whole(cause: Cause) -> Triple:
        return canonical(resolve_component(cause.component, components)), cause.layer, cause.type

    agreement, size = _compare(diagnosis.causes, label, whole)
    loose_agreement, loose_size = _compare(diagnosis.causes, label, lambda cause: (whole(cause)[0], "", cause.type))
    return {
        "exact": float(min(agreement) == size),
        "a_at_1": float(min(loose_agreement) == loose_size),
        "partial": _worth(agreement)[0] / (10 * size),
        "component": agreement[0] / size,
        "layer": agreement[1] / size,
        "type": agreement[2] / size,
    }


def _compare(submitted: Sequence[Cause], label: Label, triple: Callable[[Cause], Triple]) -> tuple[Agreement, int]:
    """The best pairing's agreement, and the length of the longer list. Masked faults and repeats do not count."""

    gold = tuple(frozenset(map(triple, fault.accepted)) for fault in label.causes)
    masked = frozenset(triple(form) for fault in label.masked for form in fault.accepted)
    return _best_reading(tuple(map(triple, submitted)), gold, masked)


@lru_cache(maxsize=4096)
def _best_reading(
    submitted: tuple[Triple, ...], gold: tuple[frozenset[Triple], ...], masked: frozenset[Triple]
) -> tuple[Agreement, int]:
    counts = Counter(submitted)
    # Two real faults may share a triple, so a repeat counts as often as the label can use it.
    named = [item for item, n in counts.items() for _ in range(min(n, sum(item in forms for forms in gold) or 1))]
    plain = [item for item in named if item not in masked]
    # A triple that fits both a cause and a masked fault is read in whichever way serves the answer best.
    either = [item for item in named if item in masked and any(item in forms for forms in gold)]
    readings = ([*plain, *kept] for count in range(len(gold) + 1) for kept in combinations(either, count))
    results = [(_best_pairing(reading, gold), max(len(reading), len(gold))) for reading in readings]
    return max(results, key=lambda result: _worth(result[0])[0] / result[1])


def _worth(agreement: Agreement) -> tuple[int, Agreement]:
    return sum(weight * count for weight, count in zip(_TENTHS, agreement, strict=True)), agreement


def _best_pairing(named: Sequence[Triple], gold: Sequence[frozenset[Triple]]) -> Agreement:
    """For each set of gold causes already paired, keep the best agreement so far."""
    best: dict[frozenset[int], Agreement] = {frozenset(): (0, 0, 0)}
    for component, layer, kind in named:
        for used, (components, layers, kinds) in list(best.items()):
            for place in set(range(len(gold))) - used:
                options = [
                    (components + (component == form[0]), layers + (layer == form[1]), kinds + (kind == form[2]))
                    for form in gold[place]
                ]
                best[used | {place}] = max([*options, best.get(used | {place}, (0, 0, 0))], key=_worth)
    return max(best.values(), key=_worth)


def _evidence_scores(attempt: Attempt, label: Label, wrong: bool) -> Scores:
    seen = set(attempt.evidence_seen)
    cited = {item.strip().lower() for item in attempt.diagnosis.evidence_ids} if attempt.diagnosis else set()

    def share_in(ids: set[str]) -> float:
        return sum(not ids.isdisjoint(group) for group in label.decisive_evidence) / len(label.decisive_evidence)

    answered = attempt.diagnosis is not None and not abstained(attempt)
    scores = {
        "evidence_seen": share_in(seen),
        "evidence_cited": share_in(cited),
        "synthesis_failure": float(share_in(seen) == 1 and answered and wrong),
    }
    return scores | {"citation_validity": len(cited & seen) / len(cited)} if cited else scores
