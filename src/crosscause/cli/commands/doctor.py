import typer

from crosscause.cli.options import AsJson, print_json


def command(as_json: AsJson = False) -> None:
    """Show what is installed, what is missing, and the command that mends it."""
    from rich.text import Text

    from crosscause.cli.checkup import run_checks
    from crosscause.viewer.terminal.console import print_table

    checks = list(run_checks())
    healthy = all(check.ok for check in checks if check.required)
    if as_json:
        print_json({"ok": healthy, "checks": checks})
    else:
        state = {True: Text("ok", "green"), False: Text("missing", "yellow" if healthy else "red")}
        rows = [(check.name, state[check.ok], check.needed_for, check.detail) for check in checks]
        print_table(("", "", "needed for", "found, or remedy"), rows, text_columns=4)
    if not healthy:
        raise typer.Exit(1)
