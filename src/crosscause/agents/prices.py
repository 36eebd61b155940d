"""What tokens cost, from the price list bundled with genai-prices or from the user."""

from functools import cached_property

import genai_prices

from crosscause.agents.command.requests import Forwarded
from crosscause.agents.messages import ModelQuery
from crosscause.agents.providers import PROVIDERS, ModelSettings
from crosscause.cases.attempt import Usage


class Prices:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._list = PROVIDERS[settings.provider].price_list

    @cached_property
    def source(self) -> str | None:
        """Where the price comes from, or `None` without one. The list matches names loosely, so say which it took."""
        if self._settings.price:
            return "given by the user"
        if self._list is None:
            return None
        try:
            matched = self._look_up(Usage()).model.id
        except LookupError:
            return None
        return f"genai-prices {genai_prices.__version__}, as {matched}"

    def priced(self, usage: Usage) -> Usage:
        dollars = None
        if price := self._settings.price:
            dollars = (usage.input_tokens * price[0] + usage.output_tokens * price[1]) / 1e6
        elif self.source:
            dollars = float(self._look_up(usage).total_price)
        return usage.model_copy(update={"dollars": dollars})

    def of_reply(self, counted: Usage) -> Usage:
        """One reply's usage. A server that counts no tokens has told us nothing about the cost."""
        usage = counted.model_copy(update={"requests": 1, "dollars": None})
        return self.priced(usage) if usage.tokens else usage

    def most_usage(self, question: ModelQuery) -> Usage:
        """What to set aside before asking. Some models charge extra for input that is written to their cache."""
        tokens = question.most_input_tokens()
        output = question.most_output_tokens if isinstance(question, Forwarded) else self._settings.max_output_tokens
        either = (Usage(input_tokens=tokens, cache_write_tokens=n, output_tokens=output) for n in (0, tokens))
        return max(map(self.priced, either), key=lambda usage: usage.dollars or 0)

    def _look_up(self, usage: Usage) -> genai_prices.types.PriceCalculation:
        counts = genai_prices.Usage(**usage.model_dump(exclude={"requests", "dollars"}))
        return genai_prices.calc_price(counts, self._settings.model, provider_id=self._list)
