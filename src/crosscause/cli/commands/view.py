from typing import Annotated

from crosscause.cli.options import argument, option, switch
from crosscause.cli.scores import SuiteOverride


def command(
    paths: Annotated[
        list[str] | None, argument("PATH", "Cases, suites, runs, audits, queues, or folders of them. Default: core.")
    ] = None,
    port: Annotated[int | None, option("N", "0 takes any free one. Default: 7410 if free.", min=0, max=65535)] = None,
    author: Annotated[str | None, option("NAME", "Who gives labels. Default: the page asks.")] = None,
    suite: SuiteOverride = None,
    open_browser: Annotated[bool, switch("--open/--no-open", "In a terminal, open the browser.")] = True,
) -> None:
    """Look at incidents, runs and audits, and label review queues, in the browser."""
    import sys
    import threading
    import webbrowser

    from crosscause.review.labels import checked_author
    from crosscause.tools.service import listen
    from crosscause.viewer.library import Library
    from crosscause.viewer.server import DEFAULT_PORT, AccessTokens, address_of, build_app, serve
    from crosscause.viewer.terminal.console import warn

    author = None if author is None else checked_author(author)
    library = Library.open(paths or ["core"], suite)
    warn(f"Skipped {reason}" for reason in library.skipped)
    for key in library.audits_in_review() if author else ():
        del library.audits[key]
        warn([f"With --author, only the blind queue of {key} is served. Leave the option out to see the audit."])
    access, listener = AccessTokens(), listen(port, DEFAULT_PORT)
    print(f"Serving {library.contents()} on {address_of(listener, access.owner)} (Ctrl-C stops it)", flush=True)
    if library.queues and (library.audits or library.case_keys or library.board.runs):
        print(f"Give reviewers {address_of(listener, access.reviewer)} (it shows only the queue)", flush=True)
    if open_browser and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[address_of(listener, access.launch)], daemon=True).start()
    serve(build_app(library, access, author), listener)
