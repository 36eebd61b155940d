"""Which call ended the test."""

import re

from crosscause.ingest.formats.playwright.calls import PHASES, CallPair
from crosscause.ingest.formats.playwright.events import TracedCall
from crosscause.ingest.values import Json, mappings

TEST_TIMEOUT = re.compile(r"Test timeout of \d+ms exceeded")
LIMIT = re.compile(r"(?:Test|TimeoutError: Step) timeout of")


def errors_in_old_schema(pairs: list[CallPair], schema: int) -> list[str]:
    """Before Playwright 1.42 there is no event for the test's error, so it is the error that nothing came after.

    Schema 5 adds a hook named after it, unless the test timed out."""
    if restated := [pair.call.error for pair in pairs if pair.call.error and _restates_error(pair.call)]:
        return restated
    body = [pair for pair in pairs if pair.runner and pair.phase != "teardown"]
    return [
        pair.call.error
        for pair in body
        if pair.call.error and pair.escaped
        if schema < 5
        or (schema == 5 and pair.kind == "expect")
        or re.search(r"(?i)closed|test timeout", pair.call.error)
        or (schema == 6 and not any((other.call.time_ns or 0) > pair.call.end_ns for other in body))
    ][-1:]


def errors_of_hooks(pairs: list[CallPair]) -> list[str]:
    """A run that is being stopped may not get to report the test's error. `test.skip()` throws too."""
    errors = (pair.call.error for pair in pairs if pair.call.name in PHASES)
    return [error for error in errors if error and "Test is skipped" not in error][:1]


def _restates_error(call: TracedCall) -> bool:
    return call.id.startswith("hook@") and "parentId" not in call.before and not call.name.endswith("Hooks")


def fatal_for_runner(pairs: list[CallPair], errors: list[str]) -> list[CallPair]:
    """The innermost calls whose error ended the test. An error that a retry or a `catch` absorbed did not."""
    broken = [pair for pair in pairs if pair.runner and (pair.runner.error or not pair.runner.after) and pair.escaped]
    escaped = [pair for pair in broken if pair.call.name != "After Hooks" and not _restates_error(pair.call)]
    parents = {parent for pair in escaped for parent in pair.ancestors[-1:]}
    innermost = [pair for pair in escaped if pair.call not in parents]
    gists = set(map(_gist, errors))
    named = [pair for pair in innermost if pair.call.error and _gist(pair.call.error) in gists]
    if errors and all("Test ended" in str(pair.call.error) for pair in named) and "Test ended" not in errors[0]:
        named = []  # They were cut off by the first error.
    timed_out = any("timeout" in error.lower() for error in errors)
    fatal = named or (innermost[-1:] if timed_out else [])
    if any(pair.method == "waitForEvent" for pair in fatal) and (last := innermost[-1]).kind == "action":
        # The event never came because the action that causes it hung.
        return [last, *(pair for pair in fatal if pair.method != "waitForEvent")]
    if TEST_TIMEOUT.match("".join(errors)) and all(pair.is_container for pair in fatal):
        # The call that was running may have returned while the test was being torn down.
        running = [pair for pair in pairs if pair.browser and pair.phase != "teardown"]
        teardown_ns = min((pair.call.time_ns or 0 for pair in pairs if pair.call.name == "After Hooks"), default=2**63)
        return [pair for pair in running if pair.call.end_ns >= teardown_ns][:1] or fatal
    return fatal


def fatal_for_library(pairs: list[CallPair]) -> list[CallPair]:
    """For a trace without a runner, the last call that failed or hung, unless an expectation passed after it."""
    for pair in reversed(pairs):
        call = pair.call
        is_tidying = call.before.get("class") == "Route" or call.method.startswith("tracing")
        if (call.error and not is_tidying) or (call.after is None and pair.kind != "other"):
            return [pair]
        if pair.kind == "expect":
            break
    return []


def error_in_own_code(pairs: list[CallPair], error: str, events: list[Json]) -> CallPair:
    """A step for an error that no call raised. It is put into `pairs`, before the hooks that tidy up."""
    last = next((pair for pair in reversed(pairs) if pair.phase != "teardown" and not pair.is_container), None)
    before = {"title": "The test", "stack": [frame for event in events for frame in mappings(event.get("stack"))]}
    call = TracedCall(before, last.call.end_ns or None if last else None, {"error": error})
    pairs.insert(pairs.index(last) + 1 if last else 0, own := CallPair(call, [], runner=call))
    return own


def _gist(error: str) -> str:
    return re.sub(r"^\w*Error: ", "", error)[:300]
