"""Which cases to review."""

import random
from collections import defaultdict

from more_itertools import interleave_longest

from crosscause.cases.suite import Suite
from crosscause.review.cases.storage import rejected_cases


def stratified_sample(suite: Suite, size: int | None, seed: int, as_first_drawn: bool = False) -> list[str]:
    """Take from each family and app in turn. Lookalikes come last, since one would give away the next.

    With `as_first_drawn`, rejected cases take part in the draw, so that a rejection does not change the rest of it.
    """
    cases = [(case, suite.label(case.id)) for case in suite]
    strata: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    rejected = rejected_cases(suite) if as_first_drawn else []
    for case, label in sorted([*cases, *rejected], key=lambda pair: pair[0].id):
        if case.manifest.kind == "journey" and label:
            strata[label.family or "", case.manifest.app or ""].append((case.id, label.group or case.id))
    chance = random.Random(seed)
    shuffled = [chance.sample(stratum, len(stratum)) for _, stratum in sorted(strata.items())]
    in_turn = list(interleave_longest(*shuffled))
    first_of_group = {group: case_id for case_id, group in reversed(in_turn)}
    in_turn.sort(key=lambda drawn: first_of_group[drawn[1]] != drawn[0])
    return sorted(case_id for case_id, _ in in_turn[:size] if case_id in suite.index.cases)
