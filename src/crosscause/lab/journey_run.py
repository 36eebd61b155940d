"""The raw result of running a journey, before it is masked and stored."""

from dataclasses import dataclass

from crosscause.cases.records import Change
from crosscause.lab.browser.visit import Visit
from crosscause.lab.proxy.access_log import ProxiedExchange
from crosscause.lab.running.source import Source
from crosscause.lab.targets.target import Target
from crosscause.lab.telemetry.collected import Collected
from crosscause.redaction.concealing import Concealer


@dataclass
class JourneyRun:
    """What one running app and its visitors left behind."""

    target: Target
    started_ns: int
    visits: list[Visit]
    exchanges: list[ProxiedExchange]
    telemetry: Collected
    source: Source
    versions: dict[str, str]
    fired: set[str]
    """The ids of the flags and proxy rules that took effect for anybody."""
    concealer: Concealer
    refused: set[str]
    """The origins that a site's pages asked for, and its target does not list."""
    changes: list[Change] | None = None
    """Those that were deployed. `None` for an app that takes no deploys."""
