"""Review by models. Replies are journalled in the cache, so a review that was cut short is not paid for twice."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from crosscause.agents.attempting import run_attempt
from crosscause.agents.guided import guided
from crosscause.agents.interruptions import InfrastructureError
from crosscause.agents.investigation import Investigation
from crosscause.agents.journal import Journal
from crosscause.agents.messages import Answer, Message, Prompt
from crosscause.agents.model import Model
from crosscause.agents.providers import ModelSettings
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.case import Case
from crosscause.cases.label import Label
from crosscause.errors import InputError
from crosscause.files import cache_folder, short_digest
from crosscause.review.cases.briefs import senior_brief
from crosscause.review.cases.record import REVIEWERS, Decision, Opinion, ReviewRecord, with_opinion, with_ruling
from crosscause.tools.tool import ToolError, ToolResult, ToolSpec, plain_schema
from crosscause.tools.toolbox import Toolbox, read_arguments

RULE = ToolSpec("rule", "Give your decision on the case. This ends the review.", plain_schema(Decision))


class Panel:
    """Each seat is a conversation of its own, so one model can fill all three."""

    def __init__(self, reviewers: Sequence[Model], senior: Model) -> None:
        self._reviewers, self._senior = reviewers, senior

    @classmethod
    @asynccontextmanager
    async def open(cls, names: Sequence[str], base_url: str | None) -> AsyncIterator["Panel"]:
        """`names` are the first reviewer, the second and the senior. The last one named fills the remaining seats."""
        if not 1 <= len(names) <= REVIEWERS + 1:
            raise InputError("Name one to three models: the first reviewer, the second, and the senior.")
        async with AsyncExitStack() as stack:
            models = [await stack.enter_async_context(Model(ModelSettings(name=n, base_url=base_url))) for n in names]
            *reviewers, senior = models + models[-1:] * (REVIEWERS + 1 - len(models))
            yield cls(reviewers, senior)

    async def review(self, case: Case, label: Label) -> Label:
        """Fill whichever seats the label does not have yet."""
        for seat in range(len(ReviewRecord.of(label).chains), REVIEWERS):
            model = self._reviewers[seat]
            author = f"{model.settings.name} (reviewer {seat + 1})"
            answer = (await _sit(case, model, author, guided)).diagnosis
            assert answer, "guided always submits"
            label = with_opinion(case, label, author, "model", Opinion.model_validate(answer.model_dump()))
        return label if ReviewRecord.of(label).ruling else await self._rule(case, label)

    async def _rule(self, case: Case, label: Label) -> Label:
        author = f"{self._senior.settings.name} (senior)"
        ruled: list[Label] = []

        def decide(arguments: str) -> ToolResult:
            try:
                ruled.append(with_ruling(case, label, author, "model", read_arguments(Decision, arguments)))
            except (ToolError, InputError) as error:
                return ToolResult(f"Not accepted. {error}", is_error=True)
            return ToolResult("Recorded.")

        async def senior(investigation: Investigation) -> None:
            messages: list[Message] = [Prompt(senior_brief(investigation.task, label))]
            while not ruled:
                reply = await investigation.ask(messages, [*investigation.tools, RULE])
                messages += [reply] if reply.calls else [reply, Prompt(f"Call a tool, or {RULE.name} to decide.")]
                for call in reply.calls:
                    is_ruling = call.tool == RULE.name
                    messages.append(
                        Answer(call, decide(call.arguments)) if is_ruling else await investigation.answer(call)
                    )

        await _sit(case, self._senior, author, senior)
        return ruled[0] if ruled else label


async def _sit(case: Case, model: Model, author: str, agent: Callable[[Investigation], Awaitable[None]]) -> Supervisor:
    journal = Journal.in_file(cache_folder("reviews") / short_digest(author + case.manifest.model_dump_json(), 64))

    with Toolbox(case, "full") as toolbox:
        supervisor = Supervisor(toolbox, model=model, journal=journal, options={"without": ["analysis"]})
        await run_attempt(agent, supervisor)
    if isinstance(supervisor.interruption, InfrastructureError):
        raise InputError(f"The review stopped. {supervisor.interruption} Run the same command to resume.")
    return supervisor
