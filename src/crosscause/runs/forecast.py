"""What a run would cost, worked out from its real prompts without asking any model."""

from pydantic import BaseModel

from crosscause.agents.guided.options import GuidedOptions
from crosscause.agents.prices import Prices
from crosscause.agents.registry import find_agent
from crosscause.agents.task import SUBMIT, task_for
from crosscause.cases.attempt import Usage
from crosscause.cases.suite import Suite
from crosscause.runs.settings import RunSettings
from crosscause.tools.paging import PAGE_CHARACTERS
from crosscause.tools.toolset import Toolset

CHARACTERS_PER_TOKEN = 3
TYPICAL_REPLY_TOKENS = 300


class Forecast(BaseModel):
    """Both figures assume one tool call a turn and no prompt cache."""

    cases: int
    attempts: int
    model: str | None
    price_source: str | None
    typical: Usage
    """Half the turns, each with a short reply and half a page of results."""
    high: Usage
    """Every turn, each with the longest reply and a full page."""


class SweepForecast(BaseModel):
    runs: dict[str, Forecast]
    attempts: int
    typical: Usage
    high: Usage

    @classmethod
    def of(cls, runs: dict[str, Forecast]) -> "SweepForecast":
        typical, high = (sum((getattr(run, key) for run in runs.values()), Usage()) for key in ("typical", "high"))
        return cls(runs=runs, attempts=sum(run.attempts for run in runs.values()), typical=typical, high=high)


def forecast(settings: RunSettings, suite: Suite) -> Forecast:
    spec = find_agent(settings.agent)
    # An agent that could use a model and is given none may well bring its own.
    typical = high = Usage(dollars=None if spec.takes_model and not settings.model else 0)
    if settings.model:
        prices, toolset = Prices(settings.model), Toolset.parse(settings.toolset)
        tools = sum(len(str(spec)) for spec in (SUBMIT, *(tool.spec for tool in toolset.tools())))
        page = PAGE_CHARACTERS // CHARACTERS_PER_TOKEN
        retrieved = 2 * page if "retrieval" in spec.toolset else 0
        votes = GuidedOptions.read(settings.agent_options).votes if settings.agent == "guided" else 1
        turns = 1 if retrieved or not spec.uses_tools else max(1, settings.limits.turns // votes)
        longest_reply = settings.model.max_output_tokens
        usual_reply = min(TYPICAL_REPLY_TOKENS, longest_reply)
        for case_id in settings.case_ids:
            prompt = (tools + len(task_for(suite.case(case_id), toolset))) // CHARACTERS_PER_TOKEN + retrieved
            usual = _attempt(prices, settings, prompt, [*range((turns + 1) // 2)] * votes, page // 2, usual_reply)
            longest = _attempt(prices, settings, prompt, [*range(turns)] * votes, page, longest_reply)
            typical, high = sum([usual] * settings.repeats, typical), sum([longest] * settings.repeats, high)
    return Forecast(
        cases=len(settings.case_ids),
        attempts=settings.planned_attempts,
        model=settings.model.name if settings.model else None,
        price_source=settings.price_source,
        typical=typical,
        high=high,
    )


def _attempt(prices: Prices, settings: RunSettings, prompt: int, turns: list[int], result: int, reply: int) -> Usage:
    """`turns` holds, for each request, how many turns its conversation has had before."""
    limits, usage = settings.limits, Usage()
    for turn in turns:
        more = usage + prices.priced(
            Usage(requests=1, input_tokens=prompt + turn * (result + reply), output_tokens=reply)
        )
        too_dear = limits.dollars is not None and (more.dollars or 0) > limits.dollars
        if too_dear or (limits.tokens is not None and more.tokens > limits.tokens):
            break
        usage = more
    return usage
