"""The answer to `eval --dry-run`."""

from crosscause.money import dollars
from crosscause.plurals import several
from crosscause.runs.forecast import Forecast
from crosscause.viewer.terminal.console import out


def print_forecast(forecast: Forecast) -> None:
    attempts, cases = several(forecast.attempts, "attempt"), several(forecast.cases, "case")
    out.print(f"{attempts} on {cases}. Nothing was run.", style="bold")
    if forecast.model is None:
        out.print("No model is named, so there is no cost to estimate.")
        return
    for name, usage in (("Typical", forecast.typical), ("High", forecast.high)):
        requests = several(usage.requests, "request")
        out.print(f"{name}: {requests}, {usage.tokens:,} tokens, cost {dollars(usage.dollars)}")
    price = forecast.price_source or "unknown; give it with --price INPUT,OUTPUT"
    out.print(f"Price of {forecast.model}: {price}. To cap the spend, pass --max-run-dollars.", style="dim")
