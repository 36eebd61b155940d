"""Finds out by experiment which failures the proxy itself caused."""

from collections.abc import Collection
from dataclasses import dataclass, field

from crosscause.files.scratch import scratch_folder
from crosscause.lab.own_tests.command import Command, TestKey
from crosscause.lab.own_tests.routing import Routing
from crosscause.progress import Progress, silent

CAUSED_BY_PROXY = "It fails through Crosscause's proxy and passes without it, so the app is not at fault."

_TESTS_RAN = (0, 1)


@dataclass
class Control:
    caused_by_proxy: set[TestKey] = field(default_factory=set)
    status: int = 1
    """The exit status of the run without the proxy."""


async def run_control(
    command: Command, routing: Routing | None, failed: Collection[TestKey], progress: Progress = silent
) -> Control:
    """Run the failed tests without the proxy. One that passes is the proxy's fault if it fails with it once more."""
    if not failed or routing is None or routing.is_required:
        return Control()
    with scratch_folder() as scratch:
        progress("Running the failed tests without the proxy", 1, 1)
        direct = await command.for_failed(scratch / "direct").run(routing.past_proxy(), scratch / "direct-traces")
        suspects = set(failed) - set(direct.failures)
        if not suspects or direct.status not in _TESTS_RAN:
            return Control()
        progress("Running them through the proxy again, in case they are flaky", 1, 1)
        again = await command.for_failed(scratch / "again").run(routing.through_proxy(), scratch / "again-traces")
    return Control(suspects & set(again.failures), direct.status)
