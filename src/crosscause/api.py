"""The public functions. Each returns what its command prints with `--json` or exports."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from crosscause.agents.defaults import DEFAULT_AGENT, DEFAULT_CONCURRENCY, DEFAULT_SECONDS, Effort
from crosscause.agents.providers import ModelSettings
from crosscause.agents.registry import Agent
from crosscause.analysis.result import Analysis
from crosscause.errors import InputError
from crosscause.ingest.options import ImportOptions
from crosscause.progress import silent
from crosscause.runs import evaluate as running
from crosscause.runs.attempt_table import attempt_rows
from crosscause.runs.plan import Evaluation
from crosscause.runs.results import Summary, suite_of, summarise
from crosscause.runs.store import Run, find_runs
from crosscause.triage.diagnoser import Diagnoser
from crosscause.triage.inputs import Gatherer


def evaluate(
    suite: str | Path = "core",
    *,
    agent: str | Agent = DEFAULT_AGENT,
    options: Mapping[str, Any] | None = None,
    model: str | None = None,
    base_url: str | None = None,
    price: tuple[float, float] | None = None,
    reasoning_effort: Effort | None = None,
    headers: Mapping[str, str] | None = None,
    toolset: str | None = None,
    split: str | None = None,
    cases: Sequence[str] | str = (),
    limit: int | None = None,
    repeats: int = 1,
    concurrency: int = DEFAULT_CONCURRENCY,
    max_turns: int | None = None,
    max_seconds: float = DEFAULT_SECONDS,
    max_tokens: int | None = None,
    max_dollars: float | None = None,
    max_run_tokens: int | None = None,
    max_run_dollars: float | None = None,
    out: str | Path | None = None,
    tags: Sequence[str] | str = (),
    allow_changed_agent: bool = False,
    unbilled: Sequence[str] | str = (),
) -> Summary:
    """Run an agent, given by name or as a function, and score it. The same `out` resumes."""
    given = dict(locals())
    if not all(amount >= 0 for amount in price or ()):
        raise InputError("Prices must each be 0 or more.")
    if not model and (base_url or price or reasoning_effort or headers):
        raise InputError("base_url, price, reasoning_effort and headers are for a model. Add one, or drop them.")
    settings = model and ModelSettings(
        name=model, base_url=base_url, price=price, reasoning_effort=reasoning_effort, headers=dict(headers or {})
    )
    return running.evaluate(Evaluation.of(given | {"agent_options": options or {}, "model": settings or None}))


def score(run: str | Path, *, suite: str | Path | None = None) -> Summary:
    """Score a saved run again."""
    opened = Run.open(Path(run))
    return summarise(opened, suite_of(opened, suite))


def attempts(*runs: str | Path, suite: str | Path | None = None) -> list[dict[str, Any]]:
    """A row for each attempt of these runs or sweeps, with all its scores. `pandas.DataFrame` takes the list."""
    return attempt_rows([run for place in runs for run in find_runs(Path(place))], suite)


def diagnose(
    *paths: str | Path, healthy: Sequence[str | Path] | str | Path = (), source: str | Path | None = None
) -> Analysis:
    """Say why one journey failed, from a case's folder or from raw files and folders. It needs no model."""
    if not paths:
        raise InputError("There is nothing to diagnose. Give a case's folder, or a trace, a HAR or logs.")
    passing = [healthy] if isinstance(healthy, str | Path) else healthy
    diagnoser = Diagnoser(silent, source=None if source is None else Path(source))
    with ExitStack() as cleanup:
        inputs = Gatherer(ImportOptions(), silent, cleanup).gather([*map(Path, paths)], [*map(Path, passing)])
        run = diagnoser.diagnose_run(inputs)
    if (failed := run.counts["failed"] + run.counts["flaky"]) > 1:
        raise InputError(f"These files hold {failed} failed tests. Give one test's trace at a time.")
    return run.analysis
