"""The answer to `eval --dry-run`."""

from crosscause.money import dollars
from crosscause.plurals import several
from crosscause.runs.forecast import Forecast, SweepForecast
from crosscause.viewer.terminal.console import out, print_table, say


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


def print_sweep_forecast(sweep: SweepForecast) -> None:
    say(f"{several(sweep.attempts, 'attempt')} in {several(len(sweep.runs), 'run')}. Nothing was run.", "bold")
    parts: list[tuple[str, Forecast | SweepForecast]] = [*sweep.runs.items(), ("all", sweep)]
    rows = [(name, f"{of.attempts:,}", dollars(of.typical.dollars), dollars(of.high.dollars)) for name, of in parts]
    print_table(("run", "attempts", "typical cost", "high cost"), rows, bold="all")
    out.print("To cap the spend of the whole sweep, pass --max-run-dollars.", style="dim")
