import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crosscause.agents.defaults import DEFAULT_AGENT, DEFAULT_CONCURRENCY, DEFAULT_RETRIES, DEFAULT_SECONDS, Effort
from crosscause.cli.options import (
    AsJson,
    LeanOption,
    SuiteArgument,
    VotesOption,
    guided_options,
    key_values,
    option,
    show,
    switch,
)
from crosscause.cli.scores import FailIfWorseThan, FailUnder, Metric, Reporter, TableFormat
from crosscause.errors import InputError

if TYPE_CHECKING:
    from crosscause.runs.plan import Evaluation
    from crosscause.runs.sweep import AgentEntry, ModelEntry


_cases, _model, _limits = (partial(option, panel=title) for title in ("Cases", "Model", "Limits"))
_running, _outside = (partial(option, panel=title) for title in ("Running", "Outside programs"))
_MECHANISMS = "analysis, ledger, rival, citations, repeats or deadline"
_AGENTS = (
    "With no model: causal (the default), locate, oracle, idle. With one: guided, full, browser, backend, retrieval, "
    "mini-swe-agent, claude-code, codex, opencode. Your own: package.module:object or command:PROGRAM. Repeatable."
)
_TOOLSETS = "browser, backend or full, with add-ons: full+source. Repeatable."
_REPLAY_TAKES = ("suite", "replay", "out", "fail_under", "fail_if_worse_than", "format", "metric", "as_json")
_MODEL_SETTINGS = ("base_url", "header", "reasoning_effort", "temperature", "max_output_tokens", "price", "retries")
_AGENT_SETTINGS = ("agent", "option", "toolset", "lean", "votes", "without", "mount", "pass_env")
_FIELDS = {"case": "cases", "clone": "clones", "tag": "tags"}
"""The field of `Evaluation` for each flag that has another name."""


def command(
    context: typer.Context,
    suite: SuiteArgument = "core",
    agent: Annotated[list[str] | None, option("AGENT", _AGENTS)] = None,
    option: Annotated[list[str] | None, option("KEY=VALUE", "A setting for your own Python agent. Repeatable.")] = None,
    toolset: Annotated[list[str] | None, option("TOOLSET", _TOOLSETS)] = None,
    model: Annotated[list[str] | None, option("PROVIDER:MODEL", "Repeatable: each agent runs with each model.")] = None,
    base_url: Annotated[list[str] | None, option("URL", "The provider's address. One, or one for each model.")] = None,
    job: Annotated[Path | None, option("FILE", "A YAML file that lists the agents and models of a sweep.")] = None,
    out: Annotated[
        Path | None, option("RUN", "The run's folder. The same one resumes. Default: new, in runs/.")
    ] = None,
    tag: Annotated[list[str] | None, option("NAME", "Store this tag with the run. Repeatable.")] = None,
    format: TableFormat = None,
    metric: Metric = None,
    fail_under: FailUnder = None,
    fail_if_worse_than: FailIfWorseThan = None,
    as_json: AsJson = False,
    split: Annotated[list[str] | None, _cases("NAME", "Only this split, such as dev, test or lite.")] = None,
    case: Annotated[list[str] | None, _cases("ID", "Only this case, bug or system. Repeatable.")] = None,
    limit: Annotated[int | None, _cases("N", "A fixed sample of this many cases.", min=1)] = None,
    repeats: Annotated[int, _cases("N", "Attempts at each case.", min=1)] = 1,
    top_up: Annotated[
        bool, switch("--top-up", "Repeat a case until it has --repeats attempts with an answer.", "Cases")
    ] = False,
    clone: Annotated[list[str] | None, _cases("NAME=FOLDER", "A local clone to take source from.")] = None,
    temperature: Annotated[float | None, _model("X", "For sampling. Default: the provider's.", min=0)] = None,
    reasoning_effort: Annotated[
        Effort | None, _model("LEVEL", "none, minimal, low, medium, high, xhigh or max.")
    ] = None,
    header: Annotated[list[str] | None, _model("'NAME: VALUE'", "Send this HTTP header. Repeatable.")] = None,
    max_output_tokens: Annotated[
        int | None, _model("N", "The longest reply. Default: 32000 if it reasons, else 8192.", min=1)
    ] = None,
    price: Annotated[list[str] | None, _model("IN,OUT", "Dollars per million tokens, for all or each model.")] = None,
    retries: Annotated[int, _model("N", "How often a failed request is sent again.", min=0)] = DEFAULT_RETRIES,
    lean: LeanOption = None,
    votes: VotesOption = 1,
    without: Annotated[list[str] | None, option("MECHANISM", f"Switch off {_MECHANISMS}.", "Guided")] = None,
    max_turns: Annotated[int | None, _limits("N", "For one attempt. Default: 15, or 15 a vote.", min=1)] = None,
    max_seconds: Annotated[float, _limits("X", "For one attempt, outages not counted.", min=0.001)] = DEFAULT_SECONDS,
    max_tokens: Annotated[int | None, _limits("N", "For one attempt.", min=0)] = None,
    max_dollars: Annotated[float | None, _limits("X", "For one attempt.", min=0)] = None,
    max_run_tokens: Annotated[int | None, _limits("N", "For the run or sweep, over all resumes.", min=0)] = None,
    max_run_dollars: Annotated[float | None, _limits("X", "For the run or sweep, over all resumes.", min=0)] = None,
    unbilled: Annotated[list[str] | None, _limits("NAME", "A host or program that your agent uses at no cost.")] = None,
    concurrency: Annotated[int, _running("N", "Attempts at a time.", min=1, max=1024)] = DEFAULT_CONCURRENCY,
    scheduler: Annotated[str | None, _running("ADDRESS", "Run on this Dask scheduler's workers.")] = None,
    dry_run: Annotated[bool, switch("--dry-run", "Estimate the cost, and run nothing.", "Running")] = False,
    replay: Annotated[Path | None, _running("RUN", "Run a recorded run again offline, with its settings.")] = None,
    allow_changed_agent: Annotated[
        bool, switch("--allow-changed-agent", "Resume although the agent's files have changed.", "Running")
    ] = False,
    mount: Annotated[list[Path] | None, _outside("PATH", "Let it read this file or folder.")] = None,
    pass_env: Annotated[list[str] | None, _outside("NAME", "Give it this environment variable.")] = None,
    unsandboxed: Annotated[
        bool, switch("--unsandboxed", "Run it, or an agent's shell, without bubblewrap.", "Outside programs")
    ] = False,
) -> None:
    """Run agents on a suite of cases, and score them."""
    flags = dict(locals())

    from crosscause.runs import evaluate
    from crosscause.runs.plan import Evaluation
    from crosscause.runs.sweep import JobFile, pair_up
    from crosscause.viewer.terminal.console import progress_bar

    sources = {name: context.get_parameter_source(name) for name in context.params}
    typed = [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]
    _refuse_flags_without_effect(typed)
    reporter = Reporter(fail_under, fail_if_worse_than, format, metric, as_json)
    if split and len(set(split)) > 1:
        raise InputError("A run takes one split, or all cases. Give --split once, or leave it out.")
    flags["split"] = split and split[0]
    shared = {_FIELDS.get(name, name): flags[name] for name in typed if name not in ("model", *_AGENT_SETTINGS)}
    if job:
        described = JobFile.read(job)
        runs = pair_up(Evaluation.of(dict(described) | shared), described.agents, described.models)
    else:
        runs = pair_up(Evaluation.of(shared), _agents(flags), _models(flags))
    is_sweep = bool(job) or len(runs) > 1
    if dry_run:
        _print_forecast(runs, is_sweep, as_json)
        return
    with _running_the_agent(), progress_bar() as progress:
        if replay:
            finished = evaluate.replay(replay, shared.get("suite"), out, progress, reporter.check_baseline)
        elif is_sweep:
            finished = evaluate.run_sweep(runs, progress, reporter.check_baseline)
        else:
            finished = evaluate.run_one(next(iter(runs.values())), progress, reporter.check_baseline)
    reporter.conclude(finished, as_table=is_sweep)


def _refuse_flags_without_effect(typed: Sequence[str]) -> None:
    for name in typed:
        flag = f"--{name.replace('_', '-')}"
        if "replay" in typed and name not in _REPLAY_TAKES:
            raise InputError(f"--replay takes its settings from the recorded run. Leave out {flag}.")
        if "job" in typed and name in ("model", *_MODEL_SETTINGS, *_AGENT_SETTINGS):
            raise InputError(f"--job takes its agents and models from the file. Move {flag} there.")
        if name in _MODEL_SETTINGS and "model" not in typed:
            raise InputError(f"{flag} is a setting of the model. Add --model PROVIDER:MODEL.")


def _agents(flags: Mapping[str, Any]) -> list["AgentEntry"]:
    """Each agent with each toolset. A setting goes to the agents that take it."""
    from crosscause.agents.registry import find_agent
    from crosscause.runs.sweep import AgentEntry

    specs = {name: find_agent(name) for name in flags["agent"] or [DEFAULT_AGENT]}
    guided = guided_options(flags["lean"], flags["votes"], flags["without"])
    if guided and "guided" not in specs:
        raise InputError(f"--{next(iter(guided))} is a setting of the guided agent. Add --agent guided.")
    given = {"mounts": [str(path.resolve()) for path in flags["mount"] or ()], "pass_env": flags["pass_env"]}
    outside = {name: value for name, value in given.items() if value}
    if outside and not any(spec.command for spec in specs.values()):
        raise InputError("--mount and --pass-env are for outside programs. Add --agent command:PROGRAM, or a preset.")
    take_options = [name for name, spec in specs.items() if not spec.built_in] or list(specs)
    return [
        AgentEntry(
            name=name,
            toolset=toolset,
            options=(key_values(flags["option"]) if name in take_options else {})
            | (guided if name == "guided" else {})
            | (outside if spec.command else {}),
        )
        for name, spec in specs.items()
        for toolset in dict.fromkeys(flags["toolset"] or [None])
    ]


def _models(flags: Mapping[str, Any]) -> list["ModelEntry"]:
    from crosscause.runs.sweep import ModelEntry

    names = flags["model"] or []
    addresses, prices = _for_each(names, "--base-url", flags["base_url"]), _for_each(names, "--price", flags["price"])
    if flags["header"] and len({name.partition(":")[0] for name in names}) > 1:
        raise InputError("--header would be sent to several providers. Give each model its `headers` in a --job file.")
    alike = {
        name: flags[name]
        for name in _MODEL_SETTINGS
        if name not in ("base_url", "price", "header") and flags[name] is not None
    }
    return [
        ModelEntry(
            name=name, base_url=address, price=_parse_price(price), headers=_parse_headers(flags["header"]), **alike
        )
        for name, address, price in zip(names, addresses, prices, strict=True)
    ]


def _for_each(models: Sequence[str], flag: str, values: Sequence[str] | None) -> Sequence[str | None]:
    """One address never serves two providers, since it would be sent the key of each."""
    if not values:
        return [None] * len(models)
    if len(values) == len(models):
        return values
    if len(values) == 1 and len({name.partition(":")[0] for name in models}) == 1:
        return [values[0]] * len(models)
    raise InputError(
        f"It is unclear which model {flag} is for. Give one for each --model, in order, or use --job FILE."
    )


@contextmanager
def _running_the_agent() -> Iterator[None]:
    """What an agent prints must not get into the JSON. A run that stops says where it was saved."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InputError, OSError, KeyboardInterrupt) as error:
        for note in getattr(error, "__notes__", ()):
            print(note, file=sys.stderr)
        raise


def _print_forecast(runs: Mapping[str, "Evaluation"], is_sweep: bool, as_json: bool) -> None:
    from crosscause.runs.forecast import SweepForecast, forecast
    from crosscause.runs.plan import plan
    from crosscause.viewer.terminal.forecast import print_forecast, print_sweep_forecast

    with _running_the_agent():
        plans = {name: plan(asked) for name, asked in runs.items()}
    forecasts = {name: forecast(settings, suite) for name, (suite, settings) in plans.items()}
    if is_sweep:
        show(SweepForecast.of(forecasts), as_json, print_sweep_forecast)
    else:
        show(next(iter(forecasts.values())), as_json, print_forecast)


def _parse_headers(lines: Sequence[str] | None) -> dict[str, str]:
    found = [re.fullmatch(r"\s*([^:=\s]+)\s*[:=](.*)", line, re.DOTALL) for line in lines or ()]
    if not all(found):  # The line may be a secret, so it is not repeated.
        raise InputError("A --header has no value. Write it as 'NAME: VALUE'.")
    return {header[1]: header[2].strip() for header in found if header}


def _parse_price(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d*\.?\d+)\s*,\s*(\d*\.?\d+)\s*", text)
    if not found:
        raise InputError(f"--price {text}: needs two numbers, the dollars per million tokens in and out, as in 3,15.")
    return float(found[1]), float(found[2])
