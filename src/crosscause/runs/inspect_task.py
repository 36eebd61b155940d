"""A suite as an Inspect AI task: `inspect eval crosscause/diagnose --model ...`. Prompt, tools and scorer are ours."""

import math

from crosscause.errors import needs_extra

with needs_extra("inspect"):
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import GenerateConfig
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver

from crosscause.agents.attempting import run_attempt
from crosscause.agents.baselines import tool_loop
from crosscause.agents.budget import Limits
from crosscause.agents.defaults import DEFAULT_RETRIES, DEFAULT_TURNS
from crosscause.agents.interruptions import InfrastructureError
from crosscause.agents.supervisor import Supervisor
from crosscause.agents.task import SUBMIT, task_for
from crosscause.cases.attempt import Attempt
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.runs.inspect_bridge import InspectModel, as_tool
from crosscause.runs.plan import Evaluation, plan
from crosscause.scoring.journey import headline_of, score_attempt
from crosscause.tools.toolbox import Toolbox
from crosscause.tools.toolset import Toolset

_OPEN: dict[str, tuple[Suite, Toolbox, Supervisor]] = {}
"""By the sample's uuid. Inspect's own store takes only what it can write to a log."""


@task
def diagnose(
    suite: str = "core", toolset: str | None = None, split: str | None = None, max_turns: int = DEFAULT_TURNS
) -> Task:
    """Find out why a user journey failed."""
    asked = Evaluation(suite=suite, agent=tool_loop, toolset=toolset, split=split, max_turns=max_turns)
    opened, settings = plan(asked)
    tools = Toolset.parse(settings.toolset)
    samples, keys = [], dict[str, None]()
    for case_id in settings.case_ids:
        case, label = opened.case(case_id), opened.label(case_id)
        if label is None:
            raise InputError(f"{case_id} in {opened.name} has no label. Use `crosscause eval`, which can score later.")
        samples.append(Sample(task_for(case, tools), id=case_id, metadata={"group": label.group or case_id}))
        unanswered = Attempt(case_id=case_id, outcome="no_submission")
        keys |= dict.fromkeys(score_attempt(unanswered, label, case.components, tools.reads_source))
    if "evidence_cited" in keys:
        keys["citation_validity"] = None
    headline_first = list(dict.fromkeys([headline_of(keys), *keys]))
    return Task(
        samples,
        setup=_open_case(str(opened.folder), settings.toolset, max_turns),
        solver=investigate(),
        cleanup=_close_case,
        scorer=diagnosis(headline_first),
        # By default Inspect retries for ever, and a time limit then turns an outage into a wrong answer.
        config=GenerateConfig(max_retries=DEFAULT_RETRIES),
        fail_on_error=False,
        metadata={"suite": opened.name, "suite_hash": settings.suite_hash, "toolset": settings.toolset},
    )


@solver
def _open_case(suite: str, toolset: str, max_turns: int) -> Solver:
    """Whatever solver follows finds the tools in `state.tools`."""
    opened = Suite.open(suite)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        toolbox = Toolbox(opened.case(str(state.sample_id)), toolset)
        supervisor = Supervisor(toolbox, model=InspectModel(state), limits=Limits(turns=max_turns))
        _OPEN[state.uuid] = opened, toolbox, supervisor
        state.tools = [as_tool(spec, supervisor).as_tool() for spec in (*supervisor.tools, SUBMIT)]
        return state

    return solve


async def _close_case(state: TaskState) -> None:
    if state.uuid in _OPEN:
        _, toolbox, _ = _OPEN.pop(state.uuid)
        toolbox.close()


@solver
def investigate() -> Solver:
    """The plain tool loop of `--agent full`, on Inspect's model."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        *_, supervisor = _OPEN[state.uuid]
        outcome, reason = await run_attempt(tool_loop, supervisor)
        if outcome == "infrastructure_error":
            raise InfrastructureError(reason)
        return state

    return solve


@scorer(metrics={"*": [mean(), stderr(cluster="group")]})
def diagnosis(keys: list[str]) -> Scorer:
    """A metric that does not apply to a case is NaN, which Inspect leaves out of its means."""

    async def score(state: TaskState, target: Target) -> Score:
        if state.uuid not in _OPEN:
            raise InputError("This scorer works only during the eval, while the sample's tools are open.")
        suite, toolbox, supervisor = _OPEN[state.uuid]
        case = toolbox.case
        attempt = supervisor.attempt(case.id, *supervisor.outcome("The solver ended without submitting."))
        scores = score_attempt(attempt, suite.label(case.id), case.components, toolbox.toolset.reads_source)
        return Score(
            value={key: scores.get(key, math.nan) for key in keys},
            answer=attempt.diagnosis.model_dump_json() if attempt.diagnosis else None,
            explanation=attempt.outcome,
            metadata=attempt.model_dump(include={"outcome", "tools_called", "evidence_seen"}),
        )

    return score
