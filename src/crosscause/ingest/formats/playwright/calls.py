"""One call as the runner and the browser each recorded it, and what kind of call it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from crosscause.ingest.formats.playwright.events import Call
from crosscause.ingest.values import text

StepKind = Literal["navigate", "action", "expect", "other"]
TYPING = {"fill", "type", "keyboardType", "keyboardInsertText"}
_NAVIGATION = {"goto", "reload", "goBack", "goForward"}
_ACTIONS = {
    *TYPING,
    *("click", "dblclick", "tap", "press", "check", "uncheck", "selectOption", "setInputFiles", "hover", "focus"),
    *("dragAndDrop", "dispatchEvent", "keyboardPress", "mouseClick", "touchscreenTap", "fetch"),
}
PREPARATIONS = {"addCookies", "clearCookies", "setNetworkInterceptionPatterns", "setOffline", "setViewportSize"}
SCRIPTS = {"evaluateExpression", "evaluateExpressionHandle"}
_CONTAINERS = re.compile(r"(?:hook|fixture|test\.step|attach|test\.attach)(?:@|$)")
PUBLIC_NAMES = {
    **dict.fromkeys(SCRIPTS, "evaluate"),
    "setNetworkInterceptionPatterns": "route",
    "queryCount": "count",
}
PHASES: dict[str, Literal["setup", "teardown"]] = {
    "Before Hooks": "setup",
    "After Hooks": "teardown",
    "Worker Cleanup": "teardown",
}


@dataclass(eq=False)
class CallPair:
    """One call, as the runner and the browser each told it. Either may be missing."""

    runner: Call | None
    browser: Call | None

    @property
    def call(self) -> Call:
        call = self.runner or self.browser
        assert call
        return call


def paired(runner_calls: dict[str, Call], browser_calls: list[Call]) -> list[CallPair]:
    """Newer schemas link the two by id. Older ones give both the same wall time."""
    merged = {call_id: CallPair(call, None) for call_id, call in runner_calls.items()}
    by_wall_time = {(text(call.before.get("wallTime")), call.name): call.id for call in runner_calls.values()}
    alone = []
    for call in browser_calls:
        twin = merged.get(text(call.before.get("stepId")) or call.id)
        if twin is None and "wallTime" in call.before:
            twin = merged.get(by_wall_time.get((text(call.before["wallTime"]), call.name), ""))
        if twin is None:
            alone.append(CallPair(None, call))
        elif twin.browser is None or call.error:
            twin.browser = call
    return [*merged.values(), *alone]


def is_poll(pair: CallPair, calls: dict[str, Call]) -> bool:
    """One try of an `expect.poll` or `toPass` that did not touch the browser."""
    parent = calls.get(text(pair.call.before.get("parentId")))
    return pair.browser is None and parent is not None and kind_of(CallPair(parent, None)) == "expect"


def kind_of(pair: CallPair) -> StepKind:
    method = pair.browser.method if pair.browser else ""
    if method in _NAVIGATION:
        return "navigate"
    if method in _ACTIONS:
        return "action"
    call = pair.call
    if pair.browser is None and "pw:api" in (call.method, call.id.partition("@")[0]):  # The browser's part is lost.
        if re.match(r"Navigate|page\.goto", call.name):
            return "navigate"
        if re.match(r"(?i)(?:locator\.)?(?:click|fill|press|check|select)", call.name):
            return "action"
    expects = "expect" in (method, call.method) or call.id.startswith("expect@") or call.name.startswith("expect.")
    return "expect" if expects else "other"


def method_of(pair: CallPair) -> str | None:
    """As the JavaScript API spells it."""
    name, method = pair.call.name.replace("_", " "), pair.browser.method if pair.browser else ""
    if kind_of(pair) == "expect":
        expression = text(pair.browser.params.get("expression")) if pair.browser else ""
        if found := re.search(r"\bto[A-Z]\w+", name) or re.search(r"\bto(?:[ .][a-z]+)+", f"{expression} {name}"[:60]):
            return re.sub(r"[ .](url|css|[a-z])", lambda start: start[1].upper(), found[0])
        return None
    if method in ("waitForEventInfo", "__waitInfo__"):
        waits = {"waitForLoadState": r"load ?state", "waitForURL": "navigation|for ?url"}
        return next((wait for wait, sign in waits.items() if re.search(sign, name, re.IGNORECASE)), "waitForEvent")
    return PUBLIC_NAMES.get(method, method) or None


def phase_of(call: Call, calls: dict[str, Call]) -> Literal["setup", "test", "teardown"]:
    return PHASES.get([call, *ancestors(call, calls)][-1].name, "test")


def is_container(call: Call) -> bool:
    return bool(_CONTAINERS.match(call.method) or _CONTAINERS.match(call.id))


def ancestors(call: Call, calls: dict[str, Call]) -> Iterator[Call]:
    for _ in range(100):
        if not (parent := calls.get(text(call.before.get("parentId")))):
            break
        yield (call := parent)


def end_ns(call: Call) -> int:
    return (call.time_ns or 0) + int((call.duration_ms or 0) * 1e6)
