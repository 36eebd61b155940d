"""CUJBench's baselines: one call over retrieved text, and a plain tool loop."""

from typing import Any

from crosscause.agents.investigation import Investigation
from crosscause.agents.messages import Message, Prompt, Reply
from crosscause.agents.task import SUBMIT
from crosscause.files.documents import objects_with
from crosscause.plurals import several

_LOOP = """\
You are a site reliability engineer. Investigate with the tools, then call submit_diagnosis. You have {turns}; \
an investigation that ends without a submission counts as wrong."""
_ONE_CALL = "You are a site reliability engineer. Answer from the evidence given, with one call of submit_diagnosis."
_RETRIEVED_PAGES = 2
_LONGEST_ANSWER = 100_000


def diagnosis_in(text: str) -> dict[str, Any] | None:
    """A diagnosis that a model wrote as JSON in its text, in place of calling the tool."""
    return next(objects_with("verdict", text[-_LONGEST_ANSWER:]), None)


async def respond(investigation: Investigation, reply: Reply) -> list[Message]:
    """Carry out a reply's calls, or tell a model that made none how to go on."""
    if reply.calls:
        return [await investigation.answer(call) for call in reply.calls]
    if written := diagnosis_in(reply.text):
        return [Prompt((await investigation.call(SUBMIT.name, **written)).text)]
    return [Prompt(f"Call a tool, or {SUBMIT.name} if you are done.")]


async def tool_loop(investigation: Investigation) -> None:
    system = _LOOP.format(turns=several(investigation.turns_left, "turn"))
    messages: list[Message] = [Prompt(investigation.task)]
    while investigation.diagnosis is None:
        reply = await investigation.ask(messages, [*investigation.tools, SUBMIT], system)
        messages += [reply, *await respond(investigation, reply)]


async def retrieval(investigation: Investigation) -> None:
    """Search with the alert and the failed step, and show the model the best matches."""
    query, found = investigation.alert, []
    if any(tool.name == "get_cuj_report" for tool in investigation.tools):
        report = (await investigation.call("get_cuj_report")).text
        query += "".join(line for line in report.splitlines(keepends=True) if " passed " not in line)
        found.append(report)
    offset = 0
    for _ in range(_RETRIEVED_PAGES):
        result = await investigation.call("search_evidence", query=f"{query} error failed", offset=offset)
        found.append(result.text)
        if f"offset={(offset := offset + len(result.evidence_ids))}" not in result.text:
            break
    evidence = "\n\n".join(found)
    await respond(
        investigation, await investigation.ask(f"{investigation.task}\n\nEvidence:\n{evidence}", [SUBMIT], _ONE_CALL)
    )
