"""The seeded generator: the design that is furthest behind its share offers what has been covered least."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from crosscause.forge.novelty import PublicCases
from crosscause.forge.proposing.designs import DESIGNS, Designer, Draft
from crosscause.lab.targets.scenario import Scenario
from crosscause.lab.targets.target import Target

# How much each earlier use of the same thing counts against a draft.
_WEIGHTS = {"pair": 3.0, "fault": 1.0, "mechanism": 0.5, "journey": 0.1, "app": 0.02}
_USES_IF_PUBLIC = 3
# A small catalogue offers few designs, and the healthy one must not fill the suite for lack of rivals.
_FAULTY_PER_HEALTHY = 3


def seeded_proposals(targets: Sequence[Target], seed: int, avoid: PublicCases | None = None) -> Iterator[Scenario]:
    """Every scenario that the catalogues allow, in an order that keeps any first part of it balanced."""
    chance = random.Random(f"proposals {seed}")
    designers = [Designer(target, journey, chance) for target in targets for journey in target.journeys]
    pools = [[draft for designer in designers for draft in design(designer)] for _, design in DESIGNS]
    for pool in pools:
        if avoid:
            pool[:] = filter(None, (_without(avoid, draft) for draft in pool))
        chance.shuffle(pool)
    made, healthy = [0] * len(DESIGNS), [design for _, design in DESIGNS].index(Designer.baseline)
    uses: Counter[tuple[str, ...]] = Counter()
    for target in targets:  # A fault that is public counts as used, so that the others come first.
        public = (fault for fault in target.faults.values() if avoid and avoid.has_fault(target.name, fault))
        uses.update({("fault", target.name, fault.id): _USES_IF_PUBLIC for fault in public})
    lone: set[tuple[str, ...]] = set()
    while remaining := [index for index, pool in enumerate(pools) if pool]:
        too_healthy = sum(made) - made[healthy] < _FAULTY_PER_HEALTHY * (made[healthy] + 1)
        index = min(remaining, key=lambda at: (at == healthy and too_healthy, (made[at] + 1) / DESIGNS[at][0]))
        draft = min(pools[index], key=lambda draft: _wear(draft, uses))
        pools[index].remove(draft)
        if not draft.shared_backend:
            # With a backend of its own, a case is the same whichever set it is in.
            keys = {
                (draft.target.name, draft.journey, *sorted(fault.id for fault in faults)) for faults in draft.members
            }
            if keys & lone:
                continue
            lone |= keys
        made[index] += len(draft.members)
        uses.update(_features(draft))
        yield _scenario(draft, chance.getrandbits(48))


def _without(public: PublicCases, draft: Draft) -> Draft | None:
    """The draft less its public cases, or None if that leaves nothing, or one case of a set."""
    members = tuple(faults for faults in draft.members if not public.has(draft.target.name, draft.journey, faults))
    return replace(draft, members=members) if len(members) >= min(2, len(draft.members)) else None


def _features(draft: Draft) -> Iterator[tuple[str, ...]]:
    app = draft.target.name
    for faults in draft.members:
        yield from (("app", app), ("journey", app, draft.journey))
        for fault in faults:
            yield from (("pair", app, draft.journey, fault.id), ("fault", app, fault.id))
            yield ("mechanism", fault.mechanism_name)


def _wear(draft: Draft, uses: Counter[tuple[str, ...]]) -> float:
    """Larger sets are preferred, since they leave less to guessing, and so are mutations of several places."""
    wear = sum(_WEIGHTS[feature[0]] * uses[feature] for feature in _features(draft))
    edits = [fault.edits for faults in draft.members for fault in faults if fault.edits]
    spread = sum((len(each) > 1) + (len({edit.file for edit in each}) > 1) for each in edits)
    return (wear - spread) / len(draft.members) - 2 * len(draft.members)


def _scenario(draft: Draft, seed: int) -> Scenario:
    members = [[fault.id for fault in faults] for faults in draft.members]
    return Scenario.model_validate(
        {
            "target": draft.target.reference,
            "journey": draft.journey,
            "seed": seed,
            "shoppers": draft.shoppers,
            **({"faults": members[0]} if len(members) == 1 else {"lookalikes": members}),
            "shared_backend": draft.shared_backend,
        }
    )


class SeededProposer:
    """Passes over what the suite has in `recorded`, since an edited catalogue gives the same scenario a new seed."""

    def __init__(
        self, targets: Sequence[Target], seed: int, avoid: PublicCases | None, recorded: Iterable[Scenario]
    ) -> None:
        known = list(map(_recipe, recorded))
        self._proposals = (each for each in seeded_proposals(targets, seed, avoid) if _recipe(each) not in known)

    async def __call__(self) -> Scenario | None:
        return next(self._proposals, None)


def _recipe(scenario: Scenario) -> dict[str, object]:
    return scenario.model_dump(exclude={"seed", "split"})
