"""What can be injected: a proxy rule, a flag, edits to the source, a patch in flight, or a browser's restriction."""

import re
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from crosscause.cases.diagnosis import TestVerdict
from crosscause.cases.records import Level
from crosscause.cases.taxonomy import Cause, FaultType, Strict
from crosscause.lab.targets.fields import (
    FormatVersion,
    Milliseconds,
    Name,
    PathPattern,
    Text,
    checking_a_regular_expression,
    is_sendable,
)

ProxyAction = Literal[
    "error",
    "delay",
    "reset",
    "empty",
    "truncate",
    "invalid",
    "rename_field",
    "replace_text",
    "response_header",
    "request_header",
    "block",
    "rewrite_url",
]
BrowserRestriction = Literal[
    "cookies_blocked", "storage_denied", "storage_full", "scripts_disabled", "url_blocked", "clock_skew"
]
FaultKind = Literal["proxy", "flag", "edits", "patch", "browser", "wait"]

# By action: the keys that it needs, and those that it may have as well.
_DETAILS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "error": ((), ("status", "body", "headers")),
    "block": ((), ("status", "body", "headers")),
    "delay": (("delay_ms",), ()),
    "reset": ((), ()),
    "empty": ((), ("body",)),
    "invalid": ((), ("body",)),
    "truncate": ((), ("keep_bytes",)),
    "rename_field": (("old", "new"), ()),
    "replace_text": (("old", "new"), ()),
    "rewrite_url": (("old", "new"), ()),
    "response_header": (("headers",), ()),
    "request_header": (("headers",), ()),
}
_MOST_SKEW_SECONDS = 50 * 365 * 86_400


def _check_header(name: str, value: str | None) -> None:
    """The edge would fail on it, and that failure would be labelled as the fault."""
    if not is_sendable(name, value or ""):
        raise ValueError(f"the header {name!r} cannot be sent: check its name, and keep it to one line")


class ProxyRule(Strict):
    action: ProxyAction
    path: PathPattern
    """A glob pattern over the URL's path."""
    method: str | None = None
    status: int | None = Field(default=None, ge=200, le=599)
    """For `error` (503 unless given) and `block` (403)."""
    body: Text | None = None
    """For `error`, `block`, `empty` and `invalid`: what is sent instead."""
    headers: dict[str, Text | None] = {}
    """Headers to set, or with null to remove. For `error` and `block`, those of the reply."""
    delay_ms: Milliseconds | None = None
    keep_bytes: int | None = Field(default=None, ge=0)
    """For `truncate`: half of the body unless given."""
    old: Text | None = None
    """The JSON key, the text or the part of the path that becomes `new`."""
    new: Text | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed, optional = _DETAILS[self.action]
        given = self.model_dump(exclude_defaults=True, exclude={"action", "path", "method"})
        if missing := [name for name in needed if name not in given]:
            raise ValueError(f"the action {self.action} needs {' and '.join(missing)}")
        if stray := [name for name in given if name not in (*needed, *optional)]:
            raise ValueError(f"the action {self.action} takes no {stray[0]}")
        if self.old == "":
            raise ValueError("old is empty: give the text that is to be replaced")
        for name, value in self.headers.items():
            _check_header(name, value)
        return self

    @property
    def fault_type(self) -> FaultType:
        """The type that this rule has unless its fault states another."""
        by_status: dict[int | None, FaultType] = {401: "auth", 403: "auth", 429: "rate_limit"}
        by_action: dict[str, FaultType] = {
            "error": by_status.get(self.status, "availability"),
            "delay": "latency",
            "reset": "availability",
            "rename_field": "contract",
            "response_header": "asset",
            "block": "asset",
            "rewrite_url": "asset",
        }
        return by_action.get(self.action, "data")


class Flag(Strict):
    name: str
    value: bool | int | float | str = True


class Edit(Strict):
    file: str
    """Relative to the app's source folder."""
    find: str = Field(min_length=1)
    """Text that occurs exactly once in the file."""
    replace: str


class Patch(Strict):
    """A change to what the app serves, made in flight as though the app had been deployed with it."""

    path: PathPattern
    """A glob pattern over the URL's path."""
    method: str | None = None
    find: str = Field(min_length=1)
    """Every occurrence is replaced."""
    replace: str
    regex: bool = False
    """`find` is a regular expression, and `replace` may name its groups. Minified names change with every build."""
    header: str | None = None
    """Change this header of the reply, and not its body."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.header:
            _check_header(self.header, self.replace)
        if self.regex:
            with checking_a_regular_expression():
                re.sub(self.find.encode(), self.replace.encode(), b"")
        return self


class BrowserRule(Strict):
    restriction: BrowserRestriction
    path: str | None = None
    """For `url_blocked`: the pattern that a content blocker refuses, with `*` as its wildcard."""
    skew_seconds: int = Field(default=86_400, ge=-_MOST_SKEW_SECONDS, le=_MOST_SKEW_SECONDS)
    """For `clock_skew`: how far ahead the user's clock is."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.restriction == "url_blocked" and not self.path:
            raise ValueError("url_blocked needs a path")
        return self


class ShortWait(Strict):
    """A fault of the test: one of its steps gives up too soon."""

    step: str
    """The step's title."""
    timeout_ms: Milliseconds


class Predicate(Strict):
    """Evidence that a capture must hold. The records that satisfy it are one group of decisive evidence."""

    kind: Literal["step", "request", "console", "dom", "storage", "frontend_span", "span", "log", "metric"]
    service: str | None = None
    name: str | None = None
    """A glob pattern over the name of a span, a metric or a stored item."""
    path: str | None = None
    """A glob pattern over the URL's path."""
    method: str | None = None
    status: int | None = None
    failed: bool | None = None
    level: Level | None = None
    min_ms: float | None = None
    contains: Text | None = None
    """Text anywhere in the record, whatever its case."""
    lacks: Text | None = None
    anyone: bool = False
    """Spans and logs count only in this user's traces, unless this is set."""


class Resemblance(Strict):
    """Faults that share a word here are expected to look alike from that side. `cases check` measures if they do."""

    browser: str | None = None
    backend: str | None = None


class ChangeNote(Strict):
    service: str
    kind: str = "deploy"
    summary: str
    edits: list[Edit] = []
    """For an app that takes deploys: what a routine change does. A fault's change has the fault's edits."""
    canary: Literal["met", "missed"] | None = None
    """It goes to one replica only: that which serves the journey's visitor, or the other."""


class FaultSpec(Strict):
    id: Name = "fault"
    mechanism: Name | None = None
    """How it breaks. Another status code, delay or target is not another mechanism."""
    description: str = ""
    proxy: ProxyRule | None = None
    flag: Flag | None = None
    edits: list[Edit] | None = Field(default=None, min_length=1)
    patch: Patch | None = None
    browser: BrowserRule | None = None
    wait: ShortWait | None = None
    verdict: TestVerdict | None = None
    """Instead of `cause`: the app is fine, and the test is at fault."""
    cause: Cause | None = None
    """Needed for flags, edits and patches. Proxy and browser faults have one by convention."""
    alternatives: list[Cause] = []
    evidence: list[Predicate] = []
    """Needed for all but proxy faults, which have the touched request and its line in the edge's log."""
    journeys: list[str] = []
    """The journeys that it is expected to break."""
    needs: Name | None = None
    """A fault that must come before it. Each is harmless alone, and `journeys` are those that they break together."""
    skews: str | None = None
    """Which part of a checked figure it puts off. Faults that skew different parts add up, so a case can have both."""
    harmless_on: list[str] = []
    """The journeys that pass in spite of it, where it can be a decoy."""
    looks: Resemblance = Resemblance()
    change: ChangeNote | None = None
    """The deploy or setting that would have brought it, worded as its author would have."""

    @property
    def kind(self) -> FaultKind:
        return next(kind for kind in get_args(FaultKind) if getattr(self, kind))  # type: ignore[no-any-return]

    @property
    def injected(self) -> tuple[object, ...]:
        """What it does, apart from what it claims. Later kinds are named only where they are used, to keep hashes."""
        return (self.proxy, self.flag, self.edits, self.browser, *filter(None, (self.patch, self.wait)))

    @property
    def mechanism_name(self) -> str:
        if self.proxy and not self.mechanism:
            return f"edge-{self.proxy.action.replace('_', '-')}"
        return self.mechanism or (self.browser.restriction.replace("_", "-") if self.browser else self.id)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if sum(part is not None for part in self.injected) != 1:
            raise ValueError("a fault needs exactly one of proxy, flag, edits, patch, browser and wait")
        if (self.flag or self.edits or self.patch) and bool(self.cause) == bool(self.verdict):
            raise ValueError("a flag, an edit or a patch needs a cause, or else a verdict")
        if self.wait and not self.verdict:
            raise ValueError("a wait needs a verdict")
        if not self.proxy and not self.evidence:
            raise ValueError("only a proxy fault can go without evidence")
        return self


class Catalogue(Strict):
    """One file of a target's faults, and of the harmless changes that fill its change lists."""

    format_version: FormatVersion = 1
    faults: list[FaultSpec] = []
    changes: list[ChangeNote] = []
