"""Places on the leaderboard. Runs that the cases cannot tell apart share a place."""

from collections.abc import Sequence
from typing import NamedTuple

from crosscause.runs.results import Summary
from crosscause.scoring.intervals import Estimate
from crosscause.scoring.summary import Tally, paired_differences
from crosscause.viewer.listing import Document


class Entrant(NamedTuple):
    key: str
    tally: Tally
    summary: Summary

    @property
    def headline(self) -> Estimate:
        return self.summary.metrics[self.summary.headline]


def standings(runs: Sequence[Entrant]) -> dict[str, Document]:
    """Each run's standing by its key, best first. A run with a mark, such as "other cases", has no place.

    A run opens a new place only if it is clearly behind every run of the place above, case by case. Comparing
    intervals would not do: one run may beat another on every case and still overlap it.
    """
    places: list[list[Entrant]] = []
    gaps: dict[str, Document] = {}
    unranked: dict[str, Document] = {}
    for run in sorted(runs, key=lambda run: -(run.headline.mean or 0)):
        if notes := _why_unranked(run):
            unranked[run.key] = {"rank": None, "notes": notes}
            continue
        above = places[-1] if places else []
        behind = [paired_differences(other.tally, run.tally).get(run.summary.headline, Estimate()) for other in above]
        gaps[run.key] = {"against": above[0].key, "difference": behind[0]} if above else {}
        if all(gap.high is not None and gap.high < 0 for gap in behind):
            places.append([])
        places[-1].append(run)
    ranked: dict[str, Document] = {}
    for place in places:
        shared = {"rank": len(ranked) + 1, "tied": len(place) > 1, "notes": []}
        ranked |= {run.key: shared | gaps[run.key] for run in place}
    return ranked | unranked


def _why_unranked(run: Entrant) -> list[str]:
    if run.headline.mean is None:
        return ["nothing scored", *run.summary.marks]
    return run.summary.marks or ["too few cases"] * (run.headline.low is None)
