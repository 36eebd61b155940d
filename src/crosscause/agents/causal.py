"""The default agent. It needs no model: it submits the best candidate of the analysis tool, however unsure."""

from crosscause.agents.investigation import Investigation
from crosscause.analysis.result import Analysis
from crosscause.cases.diagnosis import Diagnosis


async def causal(investigation: Investigation) -> Diagnosis | None:
    result = await investigation.call("get_analysis")
    return None if result.is_error else Analysis.model_validate(result.data).best_guess().to_diagnosis()
