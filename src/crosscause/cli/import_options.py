"""The flags that say how to read a team's files, shared by `import` and `diagnose`."""

from collections.abc import Callable
from dataclasses import replace
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from crosscause.cli.options import key_values
from crosscause.errors import InputError

if TYPE_CHECKING:
    from crosscause.ingest.options import ImportOptions

_READING, _SECRETS = "Reading the files", "Secrets"

Zone = Annotated[
    str | None,
    typer.Option(
        "--zone",
        metavar="ZONE",
        help="For times without one: Europe/Berlin, +02:00. Otherwise it is worked out.",
        rich_help_panel=_READING,
    ),
]
Year = Annotated[
    int | None,
    typer.Option("--year", metavar="YEAR", min=1971, max=2200, help="For times without one.", rich_help_panel=_READING),
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(
        "--date-order",
        metavar="ORDER",
        help="dmy, mdy or ymd: the order of day, month and year in a date such as 01/02/26.",
        rich_help_panel=_READING,
    ),
]
CapturedAt = Annotated[
    str | None,
    typer.Option(
        "--captured-at",
        metavar="TIME",
        help="When metric scrapes and screenshots were taken, and the day of logs without dates.",
        rich_help_panel=_READING,
    ),
]
Fields = Annotated[
    list[str] | None,
    typer.Option(
        "--field",
        metavar="FIELD=KEY",
        help="The key in structured logs that holds time, level, message, service, trace_id, span_id or request_id.",
        rich_help_panel=_READING,
    ),
]
MetricNames = Annotated[
    list[str] | None,
    typer.Option(
        "--metric-name", metavar="FILE=NAME", help="A name for a file's computed series.", rich_help_panel=_READING
    ),
]
Components = Annotated[
    Path | None,
    typer.Option(
        "--components",
        metavar="FILE",
        help="YAML or JSON with the app's components, their aliases and the routes they own.",
        rich_help_panel=_READING,
    ),
]
PublicCookies = Annotated[
    list[str] | None,
    typer.Option(
        "--public-cookie",
        metavar="NAME",
        help="A cookie that is no secret. `*` is a wildcard.",
        rich_help_panel=_SECRETS,
    ),
]
SecretNames = Annotated[
    list[str] | None,
    typer.Option(
        "--secret-name", metavar="NAME", help="One more header, parameter or field to mask.", rich_help_panel=_SECRETS
    ),
]
KeepScreenshots = Annotated[
    bool,
    typer.Option(
        "--keep-screenshots",
        help="Keep screenshots in which a secret can be read. Otherwise they are covered.",
        rich_help_panel=_SECRETS,
    ),
]


def with_import_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the flags above. They reach it as one keyword argument, `options: ImportOptions`."""
    own = [parameter for parameter in signature(command).parameters.values() if parameter.name != "options"]
    shared = signature(import_options).parameters

    def run(**given: Any) -> None:
        options = import_options(**{name: given.pop(name) for name in shared})
        command(**given, options=options)

    run.__doc__ = command.__doc__
    run.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return run


def import_options(
    *,
    zone: Zone = None,
    year: Year = None,
    date_order: DateOrder = None,
    captured_at: CapturedAt = None,
    fields: Fields = None,
    metric_names: MetricNames = None,
    components: Components = None,
    public_cookies: PublicCookies = None,
    secret_names: SecretNames = None,
    keep_screenshots: KeepScreenshots = False,
) -> "ImportOptions":
    from crosscause.ingest.components import read_components
    from crosscause.ingest.options import ImportOptions
    from crosscause.ingest.times import TimeReader, parse_zone

    options = ImportOptions(
        zone=parse_zone(zone) if zone else None,
        year=year,
        date_order=date_order,
        fields=key_values(fields),
        metric_names={Path(file).name: name for file, name in key_values(metric_names).items()},
        components=read_components(components) if components else (),
        public_cookies=_split(public_cookies),
        secret_names=_split(secret_names),
        keep_screenshots=keep_screenshots,
    )
    captured_at_ns = TimeReader(options).read(captured_at)
    if captured_at and not captured_at_ns:
        raise InputError(f"--captured-at {captured_at!r} is not a time. Write it as 2026-01-31T09:30:00Z.")
    return replace(options, captured_at_ns=captured_at_ns)


def _split(listed: list[str] | None) -> list[str]:
    return [name.strip() for names in listed or () for name in names.split(",") if name.strip()]
