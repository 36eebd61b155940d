from crosscause.cli.options import AsJson, SuiteArgument, print_json


def command(suite: SuiteArgument = "core", as_json: AsJson = False) -> None:
    """List a suite's cases, with their answers and the side of the evidence that each needs."""
    from crosscause.forge.checking.listing import list_cases
    from crosscause.ingest.distdebug import open_suite
    from crosscause.viewer.terminal.console import err, printable, progress_bar
    from crosscause.viewer.terminal.corpus import print_cases

    opened = open_suite(suite)
    for message in opened.skipped:
        err.print(printable(f"Skipped {message}"), style="yellow")
    with progress_bar() as progress:
        rows = list_cases(opened, progress)
    if as_json:
        print_json(rows)
    else:
        print_cases(rows)
