"""One call as the runner and the browser each recorded it, and what kind of call it is."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from crosscause.ingest.formats.playwright.events import TracedCall
from crosscause.ingest.values import text

TYPING = {"fill", "type", "keyboardType", "keyboardInsertText"}
_NAVIGATION = {"goto", "reload", "goBack", "goForward"}
_ACTIONS = {
    *TYPING,
    *("click", "dblclick", "tap", "press", "check", "uncheck", "selectOption", "setInputFiles", "hover", "focus"),
    *("dragAndDrop", "dispatchEvent", "keyboardPress", "mouseClick", "touchscreenTap", "fetch"),
}
PREPARATIONS = {"addCookies", "clearCookies", "setNetworkInterceptionPatterns", "setOffline", "setViewportSize"}
SCRIPTS = {"evaluateExpression", "evaluateExpressionHandle"}
EVENT_WAITS = {"waitForEventInfo", "__waitInfo__"}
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
    """The runner's and the browser's record of one call. Either may be missing."""

    call: TracedCall
    """The runner's if there is one, and otherwise the browser's."""
    ancestors: list[TracedCall]
    """The runner's hooks, fixtures and steps around it, outermost first."""
    runner: TracedCall | None = None
    browser: TracedCall | None = None

    @cached_property
    def kind(self) -> Literal["navigate", "action", "expect", "other"]:
        call, method = self.call, self.browser.method if self.browser else ""
        # If the browser's record is lost, only the call's name is left.
        name = call.name if not self.browser and "pw:api" in (call.method, call.id.partition("@")[0]) else ""
        if method in _NAVIGATION or re.match(r"Navigate|page\.goto", name):
            return "navigate"
        if method in _ACTIONS or re.match(r"(?i)(?:locator\.)?(?:click|fill|press|check|select)", name):
            return "action"
        return "expect" if method == "expect" or _expects(call) else "other"

    @property
    def method(self) -> str | None:
        """As the JavaScript API spells it."""
        name, method = self.call.name.replace("_", " "), self.browser.method if self.browser else ""
        if self.kind == "expect":
            expression = text(self.browser.params.get("expression")) if self.browser else ""
            found = re.search(r"\bto[A-Z]\w+", name) or re.search(r"\bto(?:[ .][a-z]+)+", f"{expression} {name}"[:60])
            return found and re.sub(r"[ .](url|css|[a-z])", lambda start: start[1].upper(), found[0])
        if method in EVENT_WAITS:
            waits = {"waitForLoadState": r"(?i)load ?state", "waitForURL": "(?i)navigation|for ?url"}
            return next((wait for wait, sign in waits.items() if re.search(sign, name)), "waitForEvent")
        return PUBLIC_NAMES.get(method, method) or None

    @property
    def phase(self) -> Literal["setup", "test", "teardown"]:
        return PHASES.get([*self.ancestors, self.call][0].name, "test")

    @property
    def is_container(self) -> bool:
        return bool(_CONTAINERS.match(self.call.method) or _CONTAINERS.match(self.call.id))

    @property
    def escaped(self) -> bool:
        """Whether nothing around the call caught its error."""
        return all(parent.after is None or parent.error for parent in self.ancestors)


def paired(runner_calls: dict[str, TracedCall], browser_calls: list[TracedCall]) -> list[CallPair]:
    """All calls in time order, without the tries of an `expect.poll` or `toPass` that did not touch the browser.

    Newer schemas link the two records of a call by id. Older ones give both the same wall time.
    """
    by_id = {key: CallPair(call, _ancestors(call, runner_calls), runner=call) for key, call in runner_calls.items()}
    by_wall_time = {(text(pair.call.before.get("wallTime")), pair.call.name): pair for pair in by_id.values()}
    pairs = list(by_id.values())
    for call in browser_calls:
        twin = by_id.get(text(call.before.get("stepId")) or call.id)
        if twin is None and "wallTime" in call.before:
            twin = by_wall_time.get((text(call.before["wallTime"]), call.name))
        if twin is None:
            pairs.append(CallPair(call, _ancestors(call, runner_calls), browser=call))
        elif twin.browser is None or call.error:
            twin.browser = call
    kept = (pair for pair in pairs if pair.browser or not any(map(_expects, pair.ancestors[-1:])))
    return sorted(kept, key=lambda pair: pair.call.time_ns or 0)


def _expects(call: TracedCall) -> bool:
    return call.method == "expect" or call.id.startswith("expect@") or call.name.startswith("expect.")


def _ancestors(call: TracedCall, calls: dict[str, TracedCall]) -> list[TracedCall]:
    found: list[TracedCall] = []
    while len(found) < 100 and (parent := calls.get(text(call.before.get("parentId")))):
        found.insert(0, call := parent)
    return found
