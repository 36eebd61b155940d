"""The runs that a proof rests on. Each is kept under a hash of all that could change it, and is made only once."""

import asyncio
import shutil
import weakref
from collections import defaultdict
from pathlib import Path
from tempfile import mkdtemp

from crosscause.errors import InputError
from crosscause.files import cache_folder, new_folder, read_model, sha256_of, write_model
from crosscause.files.scratch import scratch_folder
from crosscause.forge.proving.outcome import Outcome
from crosscause.forge.rejection import Rejection
from crosscause.lab.changes import recent_changes
from crosscause.lab.freezing import freeze
from crosscause.lab.recorder import Lab
from crosscause.lab.running.rollout import Routine
from crosscause.lab.running.source import read_source
from crosscause.lab.targets.faults import ChangeNote
from crosscause.lab.targets.journey import JourneyPlan
from crosscause.lab.targets.scenario import USUAL_SHOPPERS, Experiment, Faults, digest
from crosscause.lab.targets.target import Target

HEALTHY_SEED = 0

_PACKAGE = Path(__file__).parents[2]


def folder_digest(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return digest(*((path.relative_to(folder).as_posix(), sha256_of(path)) for path in files))


def _app_digest(target: Target) -> str:
    if not (app := target.settings.app):
        return ""
    if not target.takes_deploys:
        return folder_digest(app.folder)
    return digest(folder_digest(app.folder / app.package.rpartition(".")[2]), read_source(app))


def _routine(target: Target) -> list[ChangeNote]:
    """The changes that are deployed in a recording, and in no rehearsal."""
    return [change for change in target.changes if change.edits]


class Inputs:
    """Hashes of what goes into a run, by which a case is known to be out of date."""

    def __init__(self) -> None:
        self._apps: dict[Path, str] = {}

    def of_run(self, target: Target, plan: JourneyPlan, faults: Faults) -> str:
        if target.path not in self._apps:
            self._apps[target.path] = _app_digest(target)
        injections = (part for fault in faults for part in (fault.id, *fault.injected))
        return digest(self._apps[target.path], target.settings, plan, *injections)[:32]

    def of_experiment(self, experiment: Experiment) -> str:
        faults = tuple(fault for member in experiment.members for fault in member)
        claims = (part for fault in faults for part in (fault.cause, fault.alternatives, fault.evidence))
        run = self.of_run(experiment.target, experiment.plan, faults)
        return digest(run, *claims, *_routine(experiment.target))[:32]


class Trials:
    def __init__(self, lab: Lab, cache: Path | None = None) -> None:
        self.lab, self.inputs = lab, Inputs()
        # Another browser, or another way of recording, could end or look otherwise.
        recorder = digest(lab.browser.version, folder_digest(_PACKAGE / "lab"))
        self._readers = folder_digest(_PACKAGE / "ingest")[:8]
        self._cache = (cache or cache_folder("trials")) / recorder[:16]
        self._locks: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._of_sites = Path(mkdtemp(prefix="crosscause-"))
        weakref.finalize(self, shutil.rmtree, self._of_sites, ignore_errors=True)

    def _folder(self, target: Target) -> Path:
        """A site may change at any time and nothing tells us, so its runs are kept only while we last."""
        return self._of_sites if target.settings.site else self._cache

    async def outcome(self, experiment: Experiment, faults: Faults, *, again: bool = False) -> Outcome:
        """Run the journey with only these faults, and no other users. `again` runs it afresh, among them."""
        target, plan, scenario = experiment.target, experiment.plan, experiment.scenario
        path = self._folder(target) / f"{self.inputs.of_run(target, plan, faults)}.json"
        async with self._locks[path]:
            if path.exists() and not again:
                try:
                    return read_model(path, Outcome)
                except InputError:
                    path.unlink()
            shoppers = scenario.shoppers if again else 0
            routine: Routine = "none" if faults else "all"
            run = await self.lab.run(target, plan, [faults], seed=scenario.seed, shoppers=shoppers, routine=routine)
            outcome = Outcome.of(run.visits[0])
            write_model(path, outcome)
            return outcome

    async def healthy_recording(self, target: Target, plan: JourneyPlan) -> Path:
        """The control: the journey's evidence with nothing injected, which all its cases share."""
        inputs = digest(self.inputs.of_run(target, plan, ()), *_routine(target))[:32]
        folder = self._folder(target) / f"healthy-{self._readers}-{inputs}"
        async with self._locks[folder]:
            if not folder.exists():
                try:
                    await self._record_healthy(target, plan, folder)
                except Rejection:  # A busy machine can make a sound run miss a budget.
                    await self._record_healthy(target, plan, folder)
        return folder

    async def _record_healthy(self, target: Target, plan: JourneyPlan, folder: Path) -> None:
        with scratch_folder() as scratch:
            run = await self.lab.run(
                target, plan, [()], seed=HEALTHY_SEED, shoppers=USUAL_SHOPPERS, folder=scratch, routine="all"
            )
            outcome = Outcome.of(run.visits[0])
            if outcome.failures:
                detail = f"With nothing injected, the journey {outcome.summary.rstrip('.')}"
                if run.refused:
                    detail += f". If it needs {', '.join(sorted(run.refused))}, add that to `site.other_origins`."
                raise Rejection("fails_without_fault", detail)
            changes = run.changes or recent_changes(target, (), HEALTHY_SEED, run.started_ns)
            await asyncio.to_thread(freeze, run, changes, [scratch / "evidence"])
            if not folder.exists():  # Another process may have been quicker.
                with new_folder(folder) as draft:
                    shutil.copytree(scratch / "evidence", draft, dirs_exist_ok=True)
