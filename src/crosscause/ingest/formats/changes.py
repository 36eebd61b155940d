"""A list of recent changes: deploys, configuration and flag changes, with the column names that teams use."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from crosscause.cases.records import Change
from crosscause.cases.taxonomy import canonical
from crosscause.ingest.formats.spans import UNKNOWN_SERVICE
from crosscause.ingest.reading import Reading
from crosscause.ingest.report import Unusable
from crosscause.ingest.values import Json, flatten, text, without_colours

_COLUMNS = {
    "time": "timestamp datetime deployedat changedat mergedat releasedat createdat when at date time timeutc",
    "service": "service servicename component app application project repository repo team target",
    "kind": "kind type changetype category",
    "summary": "summary change description title subject what message commitmessage notes details",
    "reference": "reference ref commit sha revision version tag pr url link id",
}
_LISTS = ("changes", "deployments", "deploys", "releases")
_NAMED_AS_CHANGES = re.compile(r"(?i)change|deploy|release")


def listed_in(document: Json) -> list[Any] | None:
    return next((document[key] for key in _LISTS if isinstance(document.get(key), list)), None)


def is_change(keys: Iterable[str], file_name: str) -> bool:
    """Whether these are a change's keys. A time, a service and a message are not enough, since a log has them too."""
    names = {canonical(key) for key in keys}
    found = {field for field, columns in _COLUMNS.items() if names.intersection(columns.split())}
    if names & {"level", "severity", "loglevel", "traceid", "msg"} or not found & {"summary", "reference"}:
        return False
    if _NAMED_AS_CHANGES.search(file_name):
        return len(found) > 1
    telling = names & {"summary", "change", "changetype", "commit", "sha", "deployedat", "description", "title"}
    return {"time", "service"} <= found and bool(telling or ("kind" in found and "reference" in found))


def read_object(document: Json, reading: Reading) -> None:
    """An object that lists changes, or is one."""
    listed = listed_in(document)
    read_changes([document] if listed is None else listed, reading)


def read_changes(items: Iterable[Any], reading: Reading) -> None:
    reading.add("changes", list(reading.each(items, partial(_change, reading=reading))))


def _from_serial(cell: str) -> str:
    """Turn a spreadsheet's date that lost its format, days since the end of 1899, into ISO 8601."""
    if not re.fullmatch(r"[3-6][0-9]{4}(?:[.,][0-9]{1,20})?", cell):
        return cell
    return (datetime(1899, 12, 30) + timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))).isoformat()


def _change(item: Json, reading: Reading) -> Change:
    cells = {canonical(key): without_colours(text(value)).strip() for key, value in flatten(item).items()}
    if cells.get("date") and re.match(r"\d\d?:\d\d", cells.get("time", "")):
        cells["date"] += f" {cells['time']}"
    row = {
        field: next((cells[name] for name in names.split() if cells.get(name)), "") for field, names in _COLUMNS.items()
    }
    if not (row["summary"] or row["reference"]):
        raise Unusable("a change with neither a summary nor a reference")
    return Change(
        time_ns=reading.times.read(_from_serial(row["time"])),
        service=row["service"] or UNKNOWN_SERVICE,
        kind=row["kind"].lower() or "deploy",
        summary=row["summary"] or row["reference"],
        reference=row["reference"] or None,
    )
