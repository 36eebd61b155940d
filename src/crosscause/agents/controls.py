"""The two ends of the scale: `oracle` must score 100% and `idle` 0%, or the harness is broken."""

from crosscause.agents.investigation import Investigation
from crosscause.cases.diagnosis import MAX_EVIDENCE_IDS, Diagnosis
from crosscause.cases.label import Label


async def idle(investigation: Investigation) -> None:
    """Never submits."""


async def oracle(label: Label, investigation: Investigation) -> Diagnosis:
    """The only agent that is given the label. It walks the reference path and submits the answer."""
    offered = {tool.name for tool in investigation.tools}
    seen: set[str] = set()
    for step in label.reference_path:
        if step.tool in offered:
            seen.update((await investigation.call(step.tool, **step.arguments)).evidence_ids)
    cited = [next((item for item in group if item in seen), None) for group in label.decisive_evidence]
    return Diagnosis.model_validate(
        {
            "verdict": label.verdict or ("healthy" if label.healthy else "cause_found"),
            "causes": label.causes,
            "explanation": "Read from the label.",
            "evidence_ids": [item for item in dict.fromkeys(cited) if item][:MAX_EVIDENCE_IDS],
            "blocks": label.block_sets[0] if label.block_sets else [],
        }
    )
