"""The flags that say how to read a team's files, shared by `import`, `diagnose` and `mcp`."""

from collections.abc import Callable
from dataclasses import replace
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from crosscause.cli.options import key_values, option, switch
from crosscause.errors import InputError

if TYPE_CHECKING:
    from crosscause.ingest.options import ImportOptions

_READING, _SECRETS = "Reading the files", "Secrets"


def with_import_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of `import_options`. They reach it as one keyword argument, `options: ImportOptions`."""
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
    zone: Annotated[
        str | None,
        option(
            "ZONE", "For times without one: Europe/Berlin, +02:00. Otherwise it is worked out.", _READING, name="--zone"
        ),
    ] = None,
    year: Annotated[
        int | None, option("YEAR", "For times without one.", _READING, name="--year", min=1971, max=2200)
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        option("ORDER", "dmy, mdy or ymd: the order of day, month and year in a date such as 01/02/26.", _READING),
    ] = None,
    captured_at: Annotated[
        str | None,
        option("TIME", "When metric scrapes and screenshots were taken, and the day of logs without dates.", _READING),
    ] = None,
    field: Annotated[
        list[str] | None,
        option(
            "FIELD=KEY", "A log's key for time, level, message, service, trace_id, span_id or request_id.", _READING
        ),
    ] = None,
    metric_name: Annotated[
        list[str] | None, option("FILE=NAME", "A name for a file's computed series.", _READING)
    ] = None,
    components: Annotated[
        Path | None, option("FILE", "YAML or JSON with the app's components, their aliases and routes.", _READING)
    ] = None,
    public_cookie: Annotated[
        list[str] | None, option("NAME", "A cookie that is no secret. `*` is a wildcard.", _SECRETS)
    ] = None,
    secret_name: Annotated[
        list[str] | None, option("NAME", "One more header, parameter or field to mask.", _SECRETS)
    ] = None,
    keep_screenshots: Annotated[
        bool, switch("--keep-screenshots", "Do not cover screenshots in which a secret can be read.", _SECRETS)
    ] = False,
) -> "ImportOptions":
    from crosscause.ingest.components import read_components
    from crosscause.ingest.options import ImportOptions
    from crosscause.ingest.times import TimeReader, parse_zone

    options = ImportOptions(
        zone=parse_zone(zone) if zone else None,
        year=year,
        date_order=date_order,
        fields=key_values(field),
        metric_names={Path(file).name: name for file, name in key_values(metric_name).items()},
        components=read_components(components) if components else (),
        public_cookies=_split(public_cookie),
        secret_names=_split(secret_name),
        keep_screenshots=keep_screenshots,
    )
    captured_at_ns = TimeReader(options).read(captured_at)
    if captured_at and not captured_at_ns:
        raise InputError(f"--captured-at {captured_at!r} is not a time. Write it as 2026-01-31T09:30:00Z.")
    return replace(options, captured_at_ns=captured_at_ns)


def _split(listed: list[str] | None) -> list[str]:
    return [name.strip() for names in listed or () for name in names.split(",") if name.strip()]
