"""One conversation of `guided`, from the opening analysis to an answer that passed its checks."""

import json
import re
from collections.abc import Mapping
from typing import Any

from crosscause.agents.baselines import diagnosis_in
from crosscause.agents.guided import instructions
from crosscause.agents.guided.ledger import RECORD, HypothesisLedger
from crosscause.agents.guided.options import MOST_BLOCKS, GuidedOptions
from crosscause.agents.guided.votes import UNDECIDED
from crosscause.agents.investigation import Investigation
from crosscause.agents.messages import Answer, Call, Message, Prompt
from crosscause.agents.supervisor import read_diagnosis
from crosscause.agents.task import SUBMIT
from crosscause.cases.diagnosis import Diagnosis
from crosscause.cases.taxonomy import canonical, resolve_component
from crosscause.tools.tool import ToolError, ToolResult
from crosscause.tools.toolbox import parse_arguments

_OPENING_CALLS: list[tuple[str, dict[str, str]]] = [
    ("get_analysis", {}),
    ("get_analysis", {"view": "joins"}),
    ("locate_blocks", {}),
]
_SOURCE_READERS = ("read_source_file", "search_source", "run_shell")
_LAST_SHARE_OF_TIME = 0.15


class Inquiry:
    def __init__(self, investigation: Investigation, options: GuidedOptions, turns: int) -> None:
        self._investigation, self._options, self._turns = investigation, options, turns
        self._ledger = HypothesisLedger()
        self._turn = 0
        self._turn_of_first_draft: int | None = None
        self._first_shown: dict[tuple[str, str, str], int] = {}
        self._seen: set[str] = set()
        self._source_shown: list[str] = []
        self._draft: Diagnosis | None = None
        self._accepted = False
        self._last_seconds = _LAST_SHARE_OF_TIME * investigation.seconds_left
        self.malformed: Mapping[str, Any] | str | None = None
        """The latest submission that was no valid diagnosis."""

    async def run(self) -> None:
        investigation, options = self._investigation, self._options
        tools = [*investigation.tools, *([RECORD] if options.uses("ledger") else []), SUBMIT]
        system = instructions.system_prompt(options, self._turns)
        messages: list[Message] = [Prompt("\n\n".join([investigation.task, *await self._opening()]))]
        while not self._accepted and self._turn < self._turns:
            self._turn += 1
            short_of_time = investigation.seconds_left < self._last_seconds
            last = self._turn == self._turns or short_of_time or not investigation.can_afford(2, messages, tools)
            if last and options.uses("deadline"):
                # The tools stay as they are: a change would void Claude's signed thinking, and the prompt cache.
                self._turns = self._turn
                messages.append(Prompt(instructions.LAST_TURN))
            reply = await investigation.ask(messages, tools, system)
            messages += [reply, *[Answer(call, await self._carry_out(call)) for call in reply.calls]]
            if not reply.calls:
                written = diagnosis_in(reply.text)
                messages.append(Prompt(self._review(written).text if written else "Call a tool, or submit."))

    def answer(self) -> Diagnosis | None:
        """What it concluded. Out of turns, that is its latest draft, or else an abstention; never the analysis."""
        if not (self._accepted or self._options.uses("deadline")):
            return None
        if self._draft is None:
            notes = f" {self._ledger}" if self._ledger.hypotheses else ""
            return UNDECIDED.model_copy(update={"explanation": UNDECIDED.explanation + notes})
        draft = self._draft.model_copy()
        if self._options.uses("citations"):
            draft.evidence_ids = [item for item in draft.evidence_ids if self._was_shown(item)]
        if self._options.lean:
            draft.blocks = draft.blocks[: MOST_BLOCKS[self._options.lean]]
        return draft

    async def _opening(self) -> list[str]:
        offered = {tool.name for tool in self._investigation.tools} if self._options.uses("analysis") else set()
        texts = []
        for tool, arguments in _OPENING_CALLS:
            if tool in offered:
                result = await self._investigation.call(tool, **arguments)
                self._remember(tool, arguments, result)
                texts.append(f"From {tool}:\n{result.text}")
        return texts

    async def _carry_out(self, call: Call) -> ToolResult:
        if call.tool == SUBMIT.name:
            result = self._review(call.arguments)
        elif call.tool == RECORD.name and self._options.uses("ledger"):
            result = self._ledger.record(call.arguments, self._turn, self._can_cite)
        else:
            return await self._look(call)
        return (await self._investigation.answer(call, result)).result

    async def _look(self, call: Call) -> ToolResult:
        result = (await self._investigation.answer(call)).result
        earlier = None if result.is_error else self._remember(call.tool, parse_arguments(call.arguments), result)
        if earlier is None or not self._options.uses("repeats"):
            return result
        notice = instructions.repeated(earlier)
        await self._investigation.note("repeated_call", notice)
        return ToolResult(notice)

    def _remember(self, tool: str, arguments: Mapping[str, Any], result: ToolResult) -> int | None:
        """Returns the turn in which the model was first shown the same, if it was."""
        asked = json.dumps(arguments, sort_keys=True, ensure_ascii=False)
        # A result without evidence, such as "No spans match", is news again for each other question.
        shown = tool, result.text, "" if result.evidence_ids else asked
        if shown in self._first_shown:
            return self._first_shown[shown]
        self._first_shown[shown] = self._turn
        self._seen.update(result.evidence_ids)
        if tool in _SOURCE_READERS:
            self._source_shown += [result.text, "" if tool == "search_source" else asked]
        return None

    def _review(self, submitted: Mapping[str, Any] | str) -> ToolResult:
        if self._accepted:
            return ToolResult("A diagnosis was already submitted, and it stands.", is_error=True)
        try:
            draft = self._draft = read_diagnosis(submitted)
        except ToolError as error:
            self.malformed = submitted
            return ToolResult(f"Not accepted. {error} Correct it and submit again.", is_error=True)
        self._turn_of_first_draft = self._turn_of_first_draft or self._turn
        objections = [
            *(self._citation_objections(draft) if self._options.uses("citations") else ()),
            *(self._rival_objections(draft) if self._options.uses("rival") else ()),
        ]
        self._accepted = not objections or (self._turn == self._turns and self._options.uses("deadline"))
        return ToolResult("Submitted.") if self._accepted else ToolResult("\n".join(objections), is_error=True)

    def _was_shown(self, evidence_id: str) -> bool:
        return evidence_id.strip().lower() in self._seen

    def _was_read(self, file: str) -> bool:
        name = re.compile(rf"(?<![\w.-]){re.escape(file.rpartition('/')[2])}(?!\w)")
        return bool(file) and any(map(name.search, self._source_shown))

    def _can_cite(self, citation: str) -> bool:
        """An evidence id, or file:line."""
        checked = self._options.uses("citations")
        return not checked or self._was_shown(citation) or self._was_read(citation.partition(":")[0].strip())

    def _citation_objections(self, draft: Diagnosis) -> list[str]:
        objections = []
        if self._seen or not draft.blocks:
            if unseen := [item for item in draft.evidence_ids if not self._was_shown(item)]:
                objections.append(f"You were not shown {', '.join(unseen)}. Fetch them, or cite what you did see.")
            elif draft.verdict == "cause_found" and not draft.evidence_ids:
                objections.append("Cite the evidence that shows the cause in evidence_ids.")
        if unread := dict.fromkeys(block.file for block in draft.blocks if not self._was_read(block.file)):
            objections.append(f"You have not read {', '.join(unread)}. Read the lines before you name them.")
        return objections

    def _rival_objections(self, draft: Diagnosis) -> list[str]:
        components = self._investigation.components
        scope = list(dict.fromkeys([*(c.component for c in draft.causes), *(block.file for block in draft.blocks)]))

        def plain(name: str) -> str:
            return canonical(resolve_component(name.partition(":")[0].rpartition("/")[2], components))

        looks = set(self._first_shown.values())
        if self._options.uses("ledger"):
            inside = set(map(plain, scope))
            tested = self._ledger.has_tested_rival(lambda name: plain(name) not in inside, looks)
        else:
            tested = any((self._turn_of_first_draft or 0) < look < self._turn for look in looks)
        return [] if tested else [instructions.no_rival(scope, self._options.uses("ledger"))]
