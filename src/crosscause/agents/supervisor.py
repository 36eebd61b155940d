"""The harness's side of an attempt: every call and request passes here, to be limited and journalled."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from crosscause.agents.budget import Limits, Purse
from crosscause.agents.clock import TimeLimit
from crosscause.agents.interruptions import CUT_OFF, REFUSED, InfrastructureError, LimitReached, RunBudgetSpent
from crosscause.agents.journal import Journal, NoteEvent, PromptEvent, ReplyEvent, ToolEvent, usage_of
from crosscause.agents.messages import ModelQuery, Prompt, Reply, Responder
from crosscause.agents.outgoing import watched_by
from crosscause.agents.task import SUBMIT, task_for
from crosscause.cases.attempt import Attempt, Outcome, Usage
from crosscause.cases.diagnosis import Diagnosis
from crosscause.errors import InputError
from crosscause.files import encodable
from crosscause.plurals import several
from crosscause.redaction.keys import storable
from crosscause.tools.tool import ToolError, ToolResult, ToolSpec
from crosscause.tools.toolbox import Toolbox, parse_arguments, read_arguments


class Supervisor:
    def __init__(
        self,
        toolbox: Toolbox | None = None,
        *,
        model: Responder | None = None,
        most_usage: Callable[[ModelQuery], Usage] | None = None,
        journal: Journal | None = None,
        limits: Limits | None = None,
        run_purse: Purse | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Without a toolbox there is no task and no tool. A budget needs `most_usage`, to price each request ahead."""
        self.task = task_for(toolbox.case, toolbox.toolset) if toolbox else ""
        self.alert = toolbox.case.manifest.alert if toolbox else ""
        self.components = toolbox.case.components if toolbox else []
        self.tools: list[ToolSpec] = toolbox.specs if toolbox else []
        self.options = options or {}
        self.journal = journal or Journal()
        self.limits = limits or Limits()
        self.clock = TimeLimit(self.limits.seconds)
        self.turns_left = self.limits.turns
        self.tools_called: list[str] = []
        self.evidence_seen: dict[str, None] = {}
        self.diagnosis: Diagnosis | None = None
        self.rejection: str | None = None
        """Why the latest submission was not accepted."""
        self.interruption: Exception | None = None
        """A failure that was not the agent's. It decides the outcome even if the agent catches it."""
        self._toolbox, self._model = toolbox, model
        self._purse = Purse(LimitReached, self.limits.tokens, self.limits.dollars)
        self._run_purse = run_purse or Purse(RunBudgetSpent)
        self._most_usage = most_usage if most_usage and self.has_budget else lambda _: Usage()
        self._journalled: set[str] = set()
        self._one_call_at_a_time = asyncio.Lock()
        self._purchases: set[asyncio.Task[Reply]] = set()
        self._over = self._was_cut_off = False
        self._started = time.monotonic()

    async def dispatch(self, tool: str, arguments: Mapping[str, Any] | str, call_id: str | None = None) -> ToolResult:
        self._refuse_if_over()
        tool = storable(str(tool))
        if tool == SUBMIT.name:
            result = self.submit(arguments)
        else:
            result = await self._use(tool, arguments)
            self.tools_called.append(tool)
        return await self.record_result(tool, arguments, result, call_id)

    async def record_result(
        self, tool: str, arguments: Mapping[str, Any] | str, result: ToolResult, call_id: str | None = None
    ) -> ToolResult:
        parsed: dict[str, Any] = {"unreadable": ascii(arguments)}
        with suppress(ToolError):
            parsed = parse_arguments(arguments)
        event = ToolEvent(
            tool=tool,
            arguments=parsed,
            call_id=call_id,
            text=encodable(result.text),
            evidence_ids=list(result.evidence_ids),
            is_error=result.is_error,
        )
        with self._not_the_agents_fault():
            event = await self.journal.record(event)
        self.evidence_seen |= dict.fromkeys(event.evidence_ids)
        return replace(result, text=event.text)

    def submit(self, diagnosis: Any) -> ToolResult:
        self._refuse_if_over()
        if self.diagnosis:
            return ToolResult("A diagnosis was already submitted, and it stands.", is_error=True)
        try:
            self.diagnosis = read_diagnosis(diagnosis)
        except ToolError as error:
            self.rejection = str(error)
            return ToolResult(f"Not accepted. {error} Correct it and submit again.", is_error=True)
        return ToolResult("Submitted.")

    async def put(self, question: ModelQuery) -> Reply:
        await asyncio.sleep(0)  # An agent that swallows every refusal and asks again must still meet its time limit.
        self.take_turn()
        fingerprint = question.fingerprint()
        with self._not_the_agents_fault(), self.clock.paused():
            await self._record_prompts(question)
            if saved := self.journal.saved_reply(fingerprint):
                self._purse.charge(saved.charge)
                reply = saved.reply
            else:
                # A request is paid for even if the agent stops waiting for it, so its reply must still be counted.
                purchase = asyncio.create_task(self._buy_reply(question, fingerprint))
                # Its failure is kept as `interruption`, so asyncio need not print it when nobody is left waiting.
                purchase.add_done_callback(lambda done: done.cancelled() or done.exception())
                self._purchases.add(purchase)
                reply = await asyncio.shield(purchase)
                self._purchases.discard(purchase)
            self.clock.charge(reply.seconds)
        self._end_if_stopped(reply)
        return reply

    def take_turn(self) -> None:
        self._refuse_if_over()
        if self.turns_left <= 0:
            raise LimitReached(f"The limit of {several(self.limits.turns, 'turn')} was reached.")
        self.turns_left -= 1

    @property
    def has_budget(self) -> bool:
        """Whether the attempt or its run has a limit on tokens or dollars."""
        return self._purse.limited or self._run_purse.limited

    def _end_if_stopped(self, reply: Reply) -> None:
        """Asking again would buy the same reply. One that was cut off with something in it gets a second chance."""
        again, self._was_cut_off = self._was_cut_off, reply.stop == "length"
        if reply.stop == "refusal":
            raise LimitReached(f"{REFUSED} {reply.text[:300]}".strip())
        if reply.stop == "length" and (again or not (reply.text.strip() or reply.calls)):
            raise LimitReached(f"{CUT_OFF} It had {several(reply.usage.output_tokens, 'token')}.")

    def can_afford(self, turns: int, question: ModelQuery) -> bool:
        return self.turns_left >= turns and not self._purse.shortfall(*[self._most_usage(question)] * turns)

    async def note(self, kind: str, text: str) -> None:
        event = NoteEvent(kind=storable(str(kind)), text=storable(str(text)))
        with self._not_the_agents_fault():
            await self.journal.record(event)

    async def close(self, abandon: bool = False) -> None:
        """End the attempt for any task or thread that the agent left running, and wait for replies on their way."""
        self._over = True
        for purchase in self._purchases if abandon else ():
            purchase.cancel()
        await asyncio.gather(*self._purchases, return_exceptions=True)

    def outcome(self, how_it_stopped: str) -> tuple[Outcome, str | None]:
        """The attempt's outcome and, unless it is `submitted`, the reason."""
        if self.interruption:
            return "infrastructure_error", storable(str(self.interruption))
        if self.diagnosis:
            return "submitted", None
        if self.rejection:
            return "invalid_submission", storable(self.rejection)
        return "no_submission", storable(how_it_stopped)

    def attempt(self, case_id: str, outcome: Outcome, reason: str | None, **more: Any) -> Attempt:
        """The record of the attempt. `more` adds to its fields, or replaces them."""
        fields = {
            "diagnosis": self.diagnosis if outcome == "submitted" else None,
            "tools_called": self.tools_called,
            "evidence_seen": list(self.evidence_seen),
            "usage": usage_of(self.journal.events),
            "seconds": round(time.monotonic() - self._started, 3),
        }
        return Attempt(case_id=case_id, outcome=outcome, reason=reason, **fields | more)

    def _refuse_if_over(self) -> None:
        if self._over:
            raise LimitReached("The attempt is over.")

    async def _use(self, tool: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        if self._toolbox is None:
            return ToolResult("There are no tools here.", is_error=True)
        with self._not_the_agents_fault():
            async with self._one_call_at_a_time:
                return await asyncio.to_thread(self._toolbox.call, tool, arguments)

    async def _buy_reply(self, question: ModelQuery, fingerprint: str) -> Reply:
        if self._model is None:
            raise InputError("The agent asked for a model, but none was given. Pass --model PROVIDER:MODEL.")
        with self._not_the_agents_fault():
            most = self._most_usage(question)
            async with self._purse.reserve(most), self._run_purse.reserve(most):
                reply = await self._model.reply(
                    question, lambda problem: self.journal.append(NoteEvent(kind="failed_request", text=problem))
                )
                event = ReplyEvent(question=fingerprint, reply=reply, set_aside=None if reply.usage.tokens else most)
                self._purse.charge(event.charge)
                self._run_purse.charge(event.charge)
                await self.journal.append(event)
        return reply

    async def _record_prompts(self, question: ModelQuery) -> None:
        """Journal what this question adds: the prompts since the last reply, and a new system text."""
        if question.system and question.system not in self._journalled:
            self._journalled.add(question.system)
            await self.journal.record(PromptEvent(role="system", text=storable(question.system)))
        replies = [place for place, message in enumerate(question.messages) if isinstance(message, Reply)]
        for message in question.messages[replies[-1] if replies else 0 :]:
            if isinstance(message, Prompt):
                event = PromptEvent(role="user", text=storable(message.text), images=len(message.images))
                await self.journal.record(event)

    @contextmanager
    def _not_the_agents_fault(self) -> Iterator[None]:
        try:
            with watched_by(None):
                yield
        except LimitReached:
            raise
        except (InfrastructureError, RunBudgetSpent, InputError, OSError) as error:
            self.interruption = error
            raise
        except Exception as error:
            self.interruption = InfrastructureError(f"{type(error).__name__}: {error}")
            raise self.interruption from error


def read_diagnosis(submitted: Any) -> Diagnosis:
    """Raises `ToolError` with what is wrong. A `Diagnosis` is checked too: it may have changed since it was made."""
    plain = submitted.model_dump(warnings=False) if isinstance(submitted, Diagnosis) else submitted
    return read_arguments(Diagnosis, plain)
