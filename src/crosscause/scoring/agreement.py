"""How far raters agree beyond chance. A kappa is `None` where it is undefined: no items, or one label throughout."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations
from statistics import fmean


def raw_agreement(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    return sum(a == b for a, b in zip(first, second, strict=True)) / len(first) if first else None


def cohen_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    """Two raters' labels of the same items, in the same order."""
    observed = raw_agreement(first, second)
    if observed is None:
        return None
    theirs = Counter(second)
    by_chance = sum(count * theirs[label] for label, count in Counter(first).items()) / len(first) ** 2
    return _beyond_chance(observed, by_chance)


def fleiss_kappa(items: Sequence[Sequence[Hashable]]) -> float | None:
    """The labels given to each item. Items with fewer than two are left out; the others may differ in number."""
    rated = [labels for labels in items if len(labels) >= 2]
    if not rated:
        return None
    observed = fmean(fmean(a == b for a, b in combinations(labels, 2)) for labels in rated)
    totals = Counter(label for labels in rated for label in labels)
    by_chance = sum(count**2 for count in totals.values()) / totals.total() ** 2
    return _beyond_chance(observed, by_chance)


def _beyond_chance(observed: float, by_chance: float) -> float | None:
    return (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None
