"""A mean over cases, with a seeded bootstrap interval over their groups."""

from collections.abc import Iterable
from math import fsum
from operator import itemgetter

import numpy as np
from more_itertools import map_reduce
from pydantic import BaseModel

RESAMPLES = 2000
SEED = 0
_DRAWS_AT_ONCE = 250_000


class Estimate(BaseModel):
    """`low` and `high` bound the 95% interval. They are `None` with fewer than two groups."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    count: int = 0
    """The cases to which the metric applies."""


def estimate(values: Iterable[tuple[str, float]]) -> Estimate:
    """`values` holds each case's group and value. Lookalikes are not independent, so whole groups are resampled."""
    if not (grouped := map_reduce(values, itemgetter(0), itemgetter(1))):
        return Estimate()
    groups = [grouped[name] for name in sorted(grouped)]
    sums, sizes = np.array([fsum(group) for group in groups]), np.array([len(group) for group in groups])
    count = int(sizes.sum())
    mean = round(fsum(sums) / count, 12)
    if len(groups) < 2:
        return Estimate(mean=mean, count=count)
    generator, step = np.random.default_rng(SEED), max(1, _DRAWS_AT_ONCE // len(groups))
    means = []
    for done in range(0, RESAMPLES, step):
        drawn = generator.integers(len(groups), size=(min(step, RESAMPLES - done), len(groups)))
        means.append(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1))
    low, high = (round(float(bound), 12) for bound in np.quantile(np.concatenate(means), [0.025, 0.975]))
    return Estimate(mean=mean, low=low, high=high, count=count)
