"""Which call ended the test."""

import re

from crosscause.ingest.formats.playwright.calls import (
    CallPair,
    ancestors,
    end_ns,
    is_container,
    kind_of,
    method_of,
    phase_of,
)
from crosscause.ingest.formats.playwright.events import Call
from crosscause.ingest.values import text

TEST_TIMEOUT = re.compile(r"Test timeout of \d+ms exceeded")


def errors_in_old_schema(merged: list[CallPair], calls: dict[str, Call], schema: int) -> list[str]:
    """Before Playwright 1.42 there is no event for the test's error, so it is the error that nothing came after.

    Schema 5 adds a hook named after it, unless the test timed out."""
    if restated := [call.error for call in calls.values() if call.error and _restates_error(call)]:
        return restated
    body = [pair for pair in merged if pair.runner and phase_of(pair.call, calls) != "teardown"]
    return [
        pair.call.error
        for pair in body
        if pair.call.error and _escaped(pair.call, calls)
        if schema < 5
        or (schema == 5 and kind_of(pair) == "expect")
        or re.search(r"(?i)closed|test timeout", pair.call.error)
        or (schema == 6 and not any((other.call.time_ns or 0) > end_ns(pair.call) for other in body))
    ][-1:]


def _restates_error(call: Call) -> bool:
    return call.id.startswith("hook@") and "parentId" not in call.before and not call.name.endswith("Hooks")


def fatal_for_runner(merged: list[CallPair], calls: dict[str, Call], errors: list[str]) -> list[CallPair]:
    """The innermost calls whose error ended the test. An error that a retry or a `catch` absorbed did not."""
    broken = [pair for pair in merged if pair.runner and (pair.runner.error or not pair.runner.after)]
    own = [pair for pair in broken if pair.call.name != "After Hooks" and not _restates_error(pair.call)]
    escaped = [pair for pair in own if _escaped(pair.call, calls)]
    parents = {text(pair.call.before.get("parentId")) for pair in escaped}
    innermost = [pair for pair in escaped if pair.call.id not in parents]
    gists = set(map(_gist, errors))
    named = [pair for pair in innermost if pair.call.error and _gist(pair.call.error) in gists]
    timed_out = any("timeout" in error.lower() for error in errors)
    fatal = named or (innermost[-1:] if timed_out else [])
    if any(method_of(pair) == "waitForEvent" for pair in fatal) and kind_of(innermost[-1]) == "action":
        # The event never came because the action that causes it hung.
        return [
            *(pair for pair in fatal if method_of(pair) != "waitForEvent" and pair is not innermost[-1]),
            innermost[-1],
        ]
    if TEST_TIMEOUT.match("".join(errors)) and all(is_container(pair.call) for pair in fatal):
        # The call that was running may have returned while the test was being torn down.
        running = [pair for pair in merged if pair.browser and phase_of(pair.call, calls) != "teardown"]
        hooks = [call.time_ns or 0 for call in calls.values() if call.name == "After Hooks"]
        return [pair for pair in running if end_ns(pair.call) >= min(hooks, default=2**63)][:1] or fatal
    return fatal


def fatal_for_library(merged: list[CallPair]) -> list[CallPair]:
    """Without a runner, the last error counts unless the script went on to pass an expectation."""
    for pair in reversed(merged):
        kind = kind_of(pair)
        if (pair.call.error and pair.call.before.get("class") != "Route") or (
            pair.call.after is None and kind != "other"
        ):
            return [pair]
        if kind == "expect":
            break
    return []


def error_in_own_code(
    merged: list[CallPair], calls: dict[str, Call], error: str, places: list[tuple[str | None, int | None]]
) -> CallPair:
    """A step for an error that no call raised. It is put into `merged`, before the hooks that tidy up."""
    body = [pair for pair in merged if phase_of(pair.call, calls) != "teardown" and not is_container(pair.call)]
    before = {"title": "The test", "stack": [{"file": file, "line": line} for file, line in places]}
    pair = CallPair(Call(before, end_ns(body[-1].call) or None if body else None, {"error": error}), None)
    merged.insert(merged.index(body[-1]) + 1 if body else 0, pair)
    return pair


def _gist(error: str) -> str:
    return re.sub(r"^\w*Error: ", "", error)[:300]


def _escaped(call: Call, calls: dict[str, Call]) -> bool:
    return all(parent.after is None or parent.error for parent in ancestors(call, calls))
