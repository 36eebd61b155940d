"""What `guided` tells its model. A mechanism that is switched off is not mentioned."""

from crosscause.agents.guided.options import MOST_BLOCKS, GuidedOptions, Mechanism
from crosscause.plurals import several

_ADVICE: dict[Mechanism, str] = {
    "analysis": "Any analysis under the task comes from fixed rules and can be wrong. Check it against the evidence.",
    "ledger": "Keep your hypotheses in the ledger with record_hypothesis, with the evidence for and against each.",
    "rival": (
        "Before you conclude, state a competing hypothesis in another component or source file than your favourite, "
        "fetch evidence that tests it, and settle it once you have read that evidence."
    ),
    "citations": "Cite only evidence that you were shown, and name only source files that you have read.",
    "repeats": "The same call always gives the same result, so do not repeat one.",
}
_LEAN = {
    "precision": "False leads are costly: name only blocks that you are sure of, at most {most}, the surest first.",
    "recall": "A missed cause is costly: name every block that may contribute, up to {most}, the surest first.",
}

LAST_TURN = "This is your last turn. Call submit_diagnosis now with your best answer, and no other tool."


def system_prompt(options: GuidedOptions, turns: int) -> str:
    rules = [advice for mechanism, advice in _ADVICE.items() if options.uses(mechanism)]
    if options.lean:
        rules.append(_LEAN[options.lean].format(most=MOST_BLOCKS[options.lean]))
    opening = (
        f"You are a site reliability engineer. Investigate with the tools, then call submit_diagnosis. "
        f"You have {several(turns, 'turn')}, and may make several calls in each."
    )
    return "\n- ".join([opening, *rules])


def repeated(turn: int) -> str:
    where = f"in turn {turn}" if turn else "under the task"
    return f"Nothing new: you got this same result {where}. Change the filters, or use another tool."


def no_rival(scope: list[str], with_ledger: bool) -> str:
    how = " with record_hypothesis" if with_ledger else ""
    settle = "in a later turn record it as supported or refuted with that evidence, " if with_ledger else ""
    return (
        f"Not yet: no competing hypothesis was tested. State one outside {', '.join(scope) or 'your conclusion'}{how}, "
        f"fetch new evidence that tests it, {settle}and then submit again."
    )
