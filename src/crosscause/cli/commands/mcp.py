from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from crosscause.cli.import_options import with_import_flags
from crosscause.cli.options import argument, option, switch
from crosscause.errors import InputError

if TYPE_CHECKING:
    from crosscause.ingest.options import ImportOptions
    from crosscause.tools.service import ToolService

_WITH_CASE = "With a case"


@with_import_flags
def command(
    case: Annotated[str | None, argument("CASE", "Serve one case instead: its folder, or a bundled id.")] = None,
    project: Annotated[
        list[Path] | None, option("DIR", "A folder that the server may read. Repeatable. Default: the current one.")
    ] = None,
    toolset: Annotated[str | None, option("TOOLSET", "Only these tools, such as browser+source.", _WITH_CASE)] = None,
    http: Annotated[bool, switch("--http", "Serve streamable HTTP on 127.0.0.1, not stdio.", _WITH_CASE)] = False,
    port: Annotated[int | None, option("N", "For HTTP. Default: a free one.", _WITH_CASE, min=0, max=65535)] = None,
    submission: Annotated[Path | None, option("FILE", "Save the diagnosis here.", _WITH_CASE)] = None,
    out: Annotated[Path | None, option("RUN", "Add the attempt to this run, for `score`.", _WITH_CASE)] = None,
    skill: Annotated[bool, switch("--skill", "Print the skill file for a coding agent, and exit.")] = False,
    *,
    options: "ImportOptions",
) -> None:
    """Let a coding agent, or any MCP client, diagnose this project's failed tests and open their evidence."""
    if skill:
        print((Path(__file__).parents[2] / "triage" / "SKILL.md").read_text(encoding="utf-8"), end="")
    elif case is None:
        if toolset or http or port is not None or submission or out:
            raise InputError(
                "--toolset, --http, --port, --submission and --out are for one case. Name it, or drop them."
            )
        # Desktop clients start a server in the root or the home folder, which nobody means to give away.
        if not project and Path.home().resolve().is_relative_to(Path.cwd().resolve()):
            raise InputError(f"The server was started in {Path.cwd()}, which is no project. Give --project DIR.")
        from crosscause.triage.project import Project

        with closing(Project(project or [Path.cwd()], options)) as opened:
            _serve_stdio(opened.service)
    elif project:
        raise InputError("A case and --project cannot be served together. Give one of them.")
    else:
        _serve_case(case, toolset, (port or 0) if http or port is not None else None, submission, out)


def _serve_case(case: str, toolset: str | None, port: int | None, submission: Path | None, out: Path | None) -> None:
    import asyncio

    from crosscause.cases.suite import find_case
    from crosscause.files.outputs import DIAGNOSIS, RUN, check_output
    from crosscause.runs.served import serve_case
    from crosscause.tools.mcp import serve_http
    from crosscause.tools.service import listen
    from crosscause.viewer.terminal.console import err

    check_output(submission, DIAGNOSIS, [case])
    check_output(out, RUN, [case])
    with serve_case(find_case(case), toolset, submission, out) as served:
        if port is None:
            _serve_stdio(served.service)  # Every call is already saved.
            served.leave()
            return
        try:
            listener = listen(port)
            err.print(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/mcp until Ctrl-C.", soft_wrap=True)
            asyncio.run(serve_http(served.service, listener))
        finally:
            served.leave()


def _serve_stdio(service: "ToolService") -> None:
    """A read of standard input cannot be cancelled, so a signal ends the process at once. Scratch folders go too."""
    import asyncio
    import signal

    from crosscause.tools.mcp import serve_stdio

    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & {*dir(signal)}:
        signal.signal(getattr(signal, name), signal.SIG_DFL)
    asyncio.run(serve_stdio(service))
