"""Gathers the commands: `commands/NAME.py` is `crosscause NAME`."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from crosscause.cli import commands
from crosscause.cli.options import switch

# `--help` lists the commands by job, each job's in the order of use. One that is not named here comes last.
_JOBS = {
    "Find why a test failed": ("diagnose", "mcp", "locate", "import"),
    "Measure an agent": ("eval", "score", "compare", "report", "export", "tool", "distdebug"),
    "Build a benchmark": ("init", "capture", "forge", "cases", "review"),
    "Check a benchmark's verdicts": ("audit",),
    "For every job": ("view", "doctor"),
}
_JOB_OF = {name: job for job, names in _JOBS.items() for name in names}


class _ByJob(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [*_JOB_OF, *(name for name in self.commands if name not in _JOB_OF)]


def _top_options(version: Annotated[bool, switch("--version", "Show the version and exit.")] = False) -> None:
    """Find out why a user journey failed, and measure how well any agent can."""
    if version:
        from importlib import metadata

        print(f"crosscause {metadata.version('crosscause')}")
        raise typer.Exit


def build_app(needed: str = "") -> TyperGroup:
    """With the name of a command, only that one is loaded, which starts it sooner."""
    app = typer.Typer(
        cls=_ByJob,
        callback=_top_options,
        invoke_without_command=True,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    modules = {module.name.rstrip("_"): module.name for module in iter_modules(commands.__path__)}
    for name in [needed] if needed in modules else modules:
        command = import_module(f"{commands.__name__}.{modules[name]}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=_JOB_OF.get(name))
        else:
            app.command(name, rich_help_panel=_JOB_OF.get(name))(command)
    top = typer.main.get_group(app)
    _show_switches_bare(top)
    return top


def _show_switches_bare(command: Any) -> None:
    """Typer would print `--json <bool>`, as if a switch took a value."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _show_switches_bare(subcommand)
