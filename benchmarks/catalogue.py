"""Does each entry of a target's catalogue do what it says, in a real browser?

    python benchmarks/catalogue.py shop trips [--only TEXT] [--every-journey]

An entry must fail the journeys that it lists and leave its required evidence, let those under `harmless_on` pass, and
fire in both. Only the first journey of each list is taken unless `--every-journey` is given. Exits 1 if one does not.
"""

import argparse
import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from crosscause.concurrency import in_parallel
from crosscause.forge.proving.predicates import EvidenceFinder
from crosscause.lab.freezing import freeze
from crosscause.lab.recorder import Lab
from crosscause.lab.targets.target import Target


async def problems_of(lab, target, fault, journey):
    with TemporaryDirectory() as name:
        run = await lab.run(target, target.journeys[journey], [(fault,)], folder=Path(name))
        (visit,) = run.visits
        problems = ["did not fire"] if (fault.flag or fault.proxy) and fault.id not in visit.fired else []
        if journey in fault.harmless_on:
            return problems + ([f"is not harmless: {visit.journey.error}"] if visit.journey.error else [])
        if not visit.journey.error:
            return [*problems, "let the journey pass"]
        (evidence,) = await asyncio.to_thread(freeze, run, [], [Path(name) / "evidence"])
        finder = EvidenceFinder(evidence)
        missing = [predicate for predicate in fault.evidence if not finder.find(predicate)]
        return problems + [f"left no {predicate.model_dump(exclude_defaults=True)}" for predicate in missing]


async def check(pairs, jobs):
    waiting, wrong = iter(enumerate(pairs, 1)), []
    async with Lab.open() as lab:

        async def work():
            for number, (target, fault, journey) in waiting:
                problems = await problems_of(lab, target, fault, journey)
                wrong.extend([fault.id] if problems else [])
                print(f"{number}/{len(pairs)} {fault.id} on {journey}: {'; '.join(problems) or 'ok'}", flush=True)

        await in_parallel(work, jobs)
    return len(wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="+")
    parser.add_argument("--only", default="", help="entries whose id contains this text")
    parser.add_argument("--every-journey", action="store_true")
    parser.add_argument("--jobs", type=int, default=3)
    options = parser.parse_args()
    taken = slice(None if options.every_journey else 1)
    pairs = [
        (target, fault, journey)
        for target in map(Target.open, options.targets)
        for fault in target.faults.values()
        if options.only in fault.id
        for journey in fault.journeys[taken] + fault.harmless_on[taken]
    ]
    if not pairs:
        parser.error("no entry matches")
    wrong = asyncio.run(check(pairs, options.jobs))
    print(f"{len(pairs) - wrong} of {len(pairs)} pairs of fault and journey behave as listed")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
