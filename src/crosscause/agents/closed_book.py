"""Probes for memorised answers: the model gets the report and no source. What it still scores, it remembered."""

from crosscause.agents.baselines import respond
from crosscause.agents.investigation import Investigation
from crosscause.agents.messages import Message, Prompt
from crosscause.agents.task import SUBMIT
from crosscause.cases.label import Label
from crosscause.errors import InputError

_SYSTEM = """\
You cannot see the repository. From the report and from what you know of the project, give your best guess at the \
files, functions and lines, with one call of submit_diagnosis. A wrong guess costs no more than none."""
_TURNS = 3


async def closed_book(investigation: Investigation, hint: str = "") -> None:
    messages: list[Message] = [Prompt(investigation.task + hint)]
    for _ in range(_TURNS):
        reply = await investigation.ask(messages, [SUBMIT], _SYSTEM)
        messages += [reply, *await respond(investigation, reply)]
        if investigation.diagnosis:
            return


async def closed_book_with_id(label: Label, investigation: Investigation) -> None:
    """Takes the issue's id from the label, and nothing else."""
    issue = label.provenance.origin.get("bug") or label.provenance.origin.get("issue")
    if not issue:
        raise InputError(f"Case {label.case_id} records no issue id. Use --agent closed-book.")

    await closed_book(investigation, f"\n\nThe report is the issue {issue}.")
