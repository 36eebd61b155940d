"""The one object that an agent is handed. All of it is public, and built-in agents get no more."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from crosscause.agents.messages import Answer, Call, Message, ModelQuery, Prompt, Reply
from crosscause.agents.providers import ModelSettings, model_url
from crosscause.agents.supervisor import Supervisor
from crosscause.cases.diagnosis import Diagnosis
from crosscause.cases.taxonomy import Component
from crosscause.tools.tool import ToolResult, ToolSpec


class Investigation:
    """One attempt at one case, as its agent sees it. Crosscause makes it."""

    def __init__(
        self, supervisor: Supervisor, model: ModelSettings | None = None, open_gateway: Callable[[], str] | None = None
    ) -> None:
        self._supervisor, self._model, self._open_gateway = supervisor, model, open_gateway
        self.model_name: str | None = model.model if model else None
        self.task: str = supervisor.task
        self.alert: str = supervisor.alert
        self.components: list[Component] = list(supervisor.components)
        self.tools: list[ToolSpec] = list(supervisor.tools)
        self.options: Mapping[str, Any] = dict(supervisor.options)

    @property
    def diagnosis(self) -> Diagnosis | None:
        """What was submitted, once it has been accepted."""
        return self._supervisor.diagnosis

    @property
    def model_url(self) -> str | None:
        """The base URL for an SDK of your own, with any key. It reaches the run's model, for this attempt only."""
        if not (self._model and self._model.format and self._open_gateway):
            return None
        return model_url(self._open_gateway(), self._model.provider)

    @property
    def turns_left(self) -> int:
        return self._supervisor.turns_left

    @property
    def seconds_left(self) -> float:
        return self._supervisor.clock.seconds_left

    async def call(self, tool: str, /, **arguments: Any) -> ToolResult:
        """Call a tool. A mistaken call does not raise: its result has `is_error` and says what to change."""
        return await self._supervisor.dispatch(tool, arguments)

    async def ask(self, messages: Sequence[Message] | str, tools: Sequence[ToolSpec] = (), system: str = "") -> Reply:
        """Take one turn with the model. A reply that the journal already holds is not paid for again."""
        conversation = [Prompt(messages)] if isinstance(messages, str) else list(messages)
        return await self._supervisor.put(ModelQuery(system, conversation, tools))

    async def answer(self, call: Call, result: ToolResult | None = None) -> Answer:
        """Carry out a call that the model made. For a tool of your own give its `result`, which is journalled."""
        if result is None:
            return Answer(call, await self._supervisor.dispatch(call.tool, call.arguments, call.id))
        return Answer(call, await self._supervisor.record_result(call.tool, call.arguments, result, call.id))

    def submit(self, diagnosis: Diagnosis | Mapping[str, Any] | str) -> ToolResult:
        """Hand in a diagnosis, which may be JSON text. The first valid one stands."""
        return self._supervisor.submit(diagnosis)

    def can_afford(self, turns: int, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> bool:
        """Whether the attempt's limits allow this many more turns of about the present size."""
        return self._supervisor.can_afford(turns, ModelQuery("", messages, tools))

    async def note(self, kind: str, text: str) -> None:
        """Leave a remark in the journal, for whoever reads the attempt."""
        await self._supervisor.note(kind, text)
