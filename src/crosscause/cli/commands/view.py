from typing import Annotated

import typer

from crosscause.cli.scores import SuiteOverride


def command(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Cases, suites, runs, audits, queues, or folders of them. Default: core."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one. Default: 7410 if free.")
    ] = None,
    author: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who gives labels. Default: the page asks.")
    ] = None,
    suite: SuiteOverride = None,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="In a terminal, open the browser.")] = True,
) -> None:
    """Look at incidents, runs and audits, and label review queues, in the browser."""
    import sys
    import threading
    import webbrowser

    from crosscause.review.labels import checked_author
    from crosscause.viewer.library import Library
    from crosscause.viewer.server import Access, address_of, build_app, listen, serve
    from crosscause.viewer.terminal.console import err, printable

    author = None if author is None else checked_author(author)
    library = Library.open(paths or ["core"], suite)
    for reason in library.skipped:
        err.print(printable(f"Skipped {reason}"), style="yellow", soft_wrap=True)
    for key in library.audits_in_review() if author else ():
        del library.audits[key]
        hint = f"With --author, only the blind queue of {key} is served. Leave the option out to see the audit."
        err.print(printable(hint), soft_wrap=True)
    access, listener = Access(), listen(port)
    print(f"Serving {library.contents()} on {address_of(listener, access.owner)} (Ctrl-C stops it)", flush=True)
    if library.queues and (library.audits or library.case_keys or library.board.runs):
        print(f"Give reviewers {address_of(listener, access.reviewer)} (it shows only the queue)", flush=True)
    if open_browser and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[address_of(listener, access.launch)], daemon=True).start()
    serve(build_app(library, access, author), listener)
