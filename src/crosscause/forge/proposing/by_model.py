"""Proposals from a model that sees the catalogues and the gaps in coverage. They are proven like any others."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from crosscause.agents.interruptions import InfrastructureError, LimitReached
from crosscause.agents.investigation import Investigation
from crosscause.agents.messages import Call
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.suite import Suite
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError, unknown_name
from crosscause.files import describe_invalid
from crosscause.forge.funnel import Verdict, ledger_of
from crosscause.forge.novelty import PublicCases
from crosscause.forge.proving.labelling import state_fault
from crosscause.forge.rejection import Rejection
from crosscause.lab.targets.faults import FaultSpec, ProxyRule
from crosscause.lab.targets.scenario import MAX_FAULTS, MAX_GROUP, Experiment, Scenario, digest
from crosscause.lab.targets.target import Target
from crosscause.tools.tool import ToolError, ToolSpec, plain_schema
from crosscause.tools.toolbox import read_arguments

if TYPE_CHECKING:
    from crosscause.agents.model import Model

MOST_FRUITLESS_ROUNDS = 3
RECENT_REJECTIONS = 15

_SYSTEM = f"""\
You design cases for a benchmark in which an agent must find out why a user journey failed. Each proposal is run in a \
real browser, and is admitted only if the journey passes without its faults and fails the same way twice with them.
Call propose_scenario up to eight times. Fill the gaps in coverage first. The best scenarios have several cases with \
different causes that look alike from the browser or from the backend. A scenario has at most {MAX_GROUP} cases, and a \
case at most {MAX_FAULTS} faults. A case with no fault, or only harmless ones, is a healthy baseline."""


class ProposedCase(Strict):
    faults: list[str] = []
    """Ids from the catalogue."""
    proxy_rules: list[ProxyRule] = []
    """New faults for the proxy to make."""


class Proposal(Strict):
    app: str
    journey: str
    cases: list[ProposedCase]
    shared_backend: bool = False
    """The cases are visitors of one running app. Not for faults of the kind `edits`."""


PROPOSE = ToolSpec("propose_scenario", "Propose one scenario.", plain_schema(Proposal))


class ModelProposer:
    """A model may combine the catalogue's faults and write proxy rules. It cannot edit source, which would be run."""

    def __init__(
        self, model: "Model", targets: Sequence[Target], suite_folder: Path, seed: int, avoid: PublicCases | None
    ) -> None:
        self._model, self._folder, self._seed, self._avoid = model, suite_folder, seed, avoid
        self._targets = {target.name: target for target in targets}
        self._waiting: list[Call] = []
        self._fruitless_rounds, self._cases = 0, -1

    async def __call__(self) -> Scenario | Verdict | None:
        while not self._waiting:
            suite = Suite.open_or_new(self._folder)
            self._fruitless_rounds = self._fruitless_rounds + 1 if len(suite) == self._cases else 0
            self._cases = len(suite)
            if self._fruitless_rounds >= MOST_FRUITLESS_ROUNDS:
                return None
            self._waiting = await self._ask(suite)
        call = self._waiting.pop(0)
        try:
            return self._scenario(read_arguments(Proposal, call.arguments))
        except ValidationError as error:
            rejection = Rejection("invalid_proposal", describe_invalid(error))
        except (ToolError, InputError) as error:
            rejection = Rejection("invalid_proposal", str(error))
        except Rejection as error:
            rejection = error
        name = digest(call.arguments)[:8]
        return Verdict(
            proposal=f"g{name}",
            case_id=f"c{name}",
            app="",
            journey="",
            faults=[],
            reason=rejection.reason,
            detail=rejection.detail,
        )

    async def _ask(self, suite: Suite) -> list[Call]:
        try:
            reply = await Investigation(Supervisor(model=self._model)).ask(self._prompt(suite), [PROPOSE], _SYSTEM)
        except (InfrastructureError, LimitReached) as error:
            raise InputError(f"The model gave no proposals. {error} Run the same command to resume.") from error
        return list(reply.calls)

    def _scenario(self, proposal: Proposal) -> Scenario:
        if proposal.app not in self._targets:
            raise InputError(unknown_name("app", proposal.app, self._targets))
        target = self._targets[proposal.app]
        members = [[*case.faults, *({"proxy": rule} for rule in case.proxy_rules)] for case in proposal.cases]
        scenario = Scenario.model_validate(
            {
                "target": target.reference,
                "journey": proposal.journey,
                "lookalikes": members,
                "shared_backend": proposal.shared_backend and len(members) > 1,
                "seed": int(digest(self._seed, proposal)[:12], 16),
            }
        )
        for faults in Experiment.of(scenario, target).members:
            if self._avoid and self._avoid.has(target.name, proposal.journey, faults):
                names = " + ".join(fault.id for fault in faults)
                raise Rejection("repeats_core", f"The public suite already has {names} on {proposal.journey}.")
        return scenario

    def _prompt(self, suite: Suite) -> str:
        verdicts = ledger_of(self._folder).read().records
        admitted = [verdict for verdict in verdicts if verdict.case_id in suite.index.cases]
        uses = Counter((verdict.app, name) for verdict in admitted for name in (verdict.journey, *verdict.faults))
        state = {
            "apps": [_describe(target, uses) for target in self._targets.values()],
            "cases_by_family": Counter(label.family for label in suite.labels().values()),
            "recent_rejections": [
                verdict.model_dump(include={"app", "journey", "faults", "reason", "detail"})
                for verdict in verdicts
                if verdict.reason
            ][-RECENT_REJECTIONS:],
        }
        return f"The catalogues, and in `cases` how often the suite has each journey and fault:\n{json.dumps(state)}"


def _describe(target: Target, uses: Counter[tuple[str, str]]) -> dict[str, Any]:
    def described(fault: FaultSpec) -> dict[str, Any]:
        shown = fault.model_dump(
            include={"id", "description", "journeys", "harmless_on", "looks"}, exclude_defaults=True
        )
        cause = str(state_fault(fault, target.components))
        return {**shown, "kind": fault.kind, "cause": cause, "cases": uses[target.name, fault.id]}

    return {
        "app": target.name,
        "routes": {component.name: component.routes for component in target.components if component.routes},
        "journeys": [
            {"name": name, "steps": [step.caption for step in plan.steps], "cases": uses[target.name, name]}
            for name, plan in target.journeys.items()
        ],
        "faults": [described(fault) for fault in target.faults.values()],
    }
