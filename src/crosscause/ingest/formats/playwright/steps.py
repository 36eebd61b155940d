"""The journey: the runner's and the browser's accounts of each call, merged into one list of steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from crosscause.cases.records import Journey, Step
from crosscause.ingest.formats.playwright.events import Call, Member
from crosscause.ingest.values import integer, mapping, mappings, text, without_colours

StepKind = Literal["navigate", "action", "expect", "other"]

TYPING = {"fill", "type", "keyboardType", "keyboardInsertText"}
_NAVIGATION = {"goto", "reload", "goBack", "goForward"}
_ACTIONS = {
    *TYPING,
    *("click", "dblclick", "tap", "press", "check", "uncheck", "selectOption", "setInputFiles", "hover", "focus"),
    *("dragAndDrop", "dispatchEvent", "keyboardPress", "mouseClick", "touchscreenTap", "fetch"),
}
_WAITS = {"waitForSelector", "waitForFunction", "waitForEventInfo", "__waitInfo__", "waitForTimeout"}
_READS = {
    *("isVisible", "isHidden", "isEnabled", "isDisabled", "isChecked", "queryCount", "querySelector", "title"),
    *("innerText", "textContent", "innerHTML", "inputValue", "getAttribute", "querySelectorAll", "evalOnSelectorAll"),
}
_PREPARATIONS = {"addCookies", "clearCookies", "setNetworkInterceptionPatterns", "setOffline", "setViewportSize"}
_SCRIPTS = {"evaluateExpression", "evaluateExpressionHandle"}
_CONTAINERS = re.compile(r"(?:hook|fixture|test\.step|attach|test\.attach)(?:@|$)")
_PUBLIC_NAMES = {
    **dict.fromkeys(_SCRIPTS, "evaluate"),
    "setNetworkInterceptionPatterns": "route",
    "queryCount": "count",
}
_NAMING_KEYS = ("name", "glob", "regexSource", "valueOrLabel", "label", "value")
_PHASES: dict[str, Literal["setup", "teardown"]] = {
    "Before Hooks": "setup",
    "After Hooks": "teardown",
    "Worker Cleanup": "teardown",
}
_TEST_TIMEOUT = re.compile(r"Test timeout of \d+ms exceeded")
_MOST_LOG_LINES = 20
_LAST_WITHOUT_ERRORS = 6


@dataclass(eq=False)
class Told:
    """One call, as the runner and the browser each told it. Either may be missing."""

    runner: Call | None
    browser: Call | None

    @property
    def call(self) -> Call:
        call = self.runner or self.browser
        assert call
        return call


def journey_of(members: Sequence[Member], fallback_name: str) -> tuple[Journey, list[Told]]:
    """The journey, and the call behind each of its steps."""
    runners = [member for member in members if member.of_runner]
    runner_calls = {call.id: call for member in runners for call in member.calls.values()}
    browser_calls = [call for member in members if not member.of_runner for call in member.calls.values()]
    errors = [error for member in runners for error in member.errors]
    merged = [told for told in _merged(runner_calls, browser_calls) if not _is_poll(told, runner_calls)]
    merged.sort(key=lambda told: told.call.time_ns or 0)
    schema = min((member.version for member in members if member.version), default=_LAST_WITHOUT_ERRORS)
    if schema <= _LAST_WITHOUT_ERRORS and not errors:
        errors = _errors_in_old_schema(merged, runner_calls, schema)
    failed = _fatal_for_runner(merged, runner_calls, errors) if runners else _fatal_for_library(merged)
    if errors and not failed:
        failed = [_error_in_own_code(merged, runner_calls, errors[0], runners[0].error_places)]
    fatal = {id(told) for told in failed}
    kept = fatal | {id(told) for told in _last_reads(merged, fatal)}
    shown = [told for told in merged if id(told) in kept or _worth_showing(told)]
    journey = _described(members, fallback_name)
    journey.steps = [_step(told, id(told) in fatal, runner_calls, errors) for told in shown]
    journey.error = "\n\n".join(dict.fromkeys(errors)) or (journey.failed_step.error if journey.failed_step else None)
    # Only a runner knows that a test passed: a plain `assert` leaves nothing in the browser's trace.
    journey.status = "failed" if errors or failed else "passed" if runner_calls else "unknown"
    if journey.expected_to_fail:
        _invert(journey)
    return journey, shown


def _described(members: Sequence[Member], fallback_name: str) -> Journey:
    """The test's name and place, and the browser's settings."""
    facts = {name: value for member in reversed(members) for name, value in member.options.items() if value}
    options = {name: value for member in members for name, value in mapping(member.options.get("options")).items()}
    name, size = text(facts.get("title")) or fallback_name, mapping(options.get("viewport"))
    place = re.match(r"(\S.*?\.\w+):(\d{1,9}) ", name)
    width, height = integer(size.get("width")), integer(size.get("height"))
    return Journey(
        name=name,
        status="unknown",
        file=place[1] if place else None,
        line=int(place[2]) if place else None,
        expected_to_fail=any(note.get("type") == "fail" for note in mappings(facts.get("annotations"))),
        browser=text(facts.get("browserName")) or None,
        language=text(facts.get("sdkLanguage")) or None,
        base_url=text(options.get("baseURL")) or None,
        viewport=(width, height) if width and height else None,
        saved_sign_in=any(mapping(options.get("storageState")).values()),
    )


def _invert(journey: Journey) -> None:
    """`test.fail()` passes if it fails, though not by timing out."""
    if journey.status == "passed":
        journey.status, journey.error = "failed", "Expected to fail, but passed."
    elif not _TEST_TIMEOUT.match(journey.error or ""):
        journey.status, journey.error = "passed", None
        for step in journey.steps:
            step.status = "passed"


def _last_reads(merged: list[Told], fatal: set[int]) -> Iterator[Told]:
    """What the test read from the page just before it failed or ended, which is what a plain assertion judged."""
    reads: list[Told] = []
    for told in merged:
        if id(told) in fatal:
            yield from reads[-3:]
        if told.browser and told.browser.method in _READS:
            reads.append(told)
        elif _kind(told) in ("navigate", "action"):
            reads = []
    if not fatal:
        yield from reads[-3:]


def _merged(runner_calls: dict[str, Call], browser_calls: list[Call]) -> list[Told]:
    """Newer schemas link the two by id. Older ones give both the same wall time."""
    merged = {call_id: Told(call, None) for call_id, call in runner_calls.items()}
    by_wall_time = {(text(call.before.get("wallTime")), call.name): call.id for call in runner_calls.values()}
    alone = []
    for call in browser_calls:
        twin = merged.get(text(call.before.get("stepId")) or call.id)
        if twin is None and "wallTime" in call.before:
            twin = merged.get(by_wall_time.get((text(call.before["wallTime"]), call.name), ""))
        if twin is None:
            alone.append(Told(None, call))
        elif twin.browser is None or call.error:
            twin.browser = call
    return [*merged.values(), *alone]


def _is_poll(told: Told, calls: dict[str, Call]) -> bool:
    """One try of an `expect.poll` or `toPass` that did not touch the browser."""
    parent = calls.get(text(told.call.before.get("parentId")))
    return told.browser is None and parent is not None and _kind(Told(parent, None)) == "expect"


def _errors_in_old_schema(merged: list[Told], calls: dict[str, Call], schema: int) -> list[str]:
    """Before Playwright 1.42 there is no event for the test's error, so it is the error that nothing came after.

    Schema 5 adds a hook named after it, unless the test timed out."""
    if restated := [call.error for call in calls.values() if call.error and _restates_error(call)]:
        return restated
    body = [told for told in merged if told.runner and _phase(told.call, calls) != "teardown"]
    return [
        told.call.error
        for told in body
        if told.call.error and _escaped(told.call, calls)
        if schema < 5
        or (schema == 5 and _kind(told) == "expect")
        or re.search(r"(?i)closed|test timeout", told.call.error)
        or (schema == 6 and not any((other.call.time_ns or 0) > _end_ns(told.call) for other in body))
    ][-1:]


def _restates_error(call: Call) -> bool:
    return call.id.startswith("hook@") and "parentId" not in call.before and not call.name.endswith("Hooks")


def _fatal_for_runner(merged: list[Told], calls: dict[str, Call], errors: list[str]) -> list[Told]:
    """The innermost calls whose error ended the test. An error that a retry or a `catch` absorbed did not."""
    broken = [told for told in merged if told.runner and (told.runner.error or not told.runner.after)]
    own = [told for told in broken if told.call.name != "After Hooks" and not _restates_error(told.call)]
    escaped = [told for told in own if _escaped(told.call, calls)]
    parents = {text(told.call.before.get("parentId")) for told in escaped}
    innermost = [told for told in escaped if told.call.id not in parents]
    gists = set(map(_gist, errors))
    named = [told for told in innermost if told.call.error and _gist(told.call.error) in gists]
    timed_out = any("timeout" in error.lower() for error in errors)
    fatal = named or (innermost[-1:] if timed_out else [])
    if any(_method(told) == "waitForEvent" for told in fatal) and _kind(innermost[-1]) == "action":
        # The event never came because the action that causes it hung.
        return [
            *(told for told in fatal if _method(told) != "waitForEvent" and told is not innermost[-1]),
            innermost[-1],
        ]
    if _TEST_TIMEOUT.match("".join(errors)) and all(_is_container(told.call) for told in fatal):
        # The call that was running may have returned while the test was being torn down.
        running = [told for told in merged if told.browser and _phase(told.call, calls) != "teardown"]
        hooks = [call.time_ns or 0 for call in calls.values() if call.name == "After Hooks"]
        return [told for told in running if _end_ns(told.call) >= min(hooks, default=2**63)][:1] or fatal
    return fatal


def _error_in_own_code(
    merged: list[Told], calls: dict[str, Call], error: str, places: list[tuple[str | None, int | None]]
) -> Told:
    """A step for an error that no call raised. It is put into `merged`, before the hooks that tidy up."""
    body = [told for told in merged if _phase(told.call, calls) != "teardown" and not _is_container(told.call)]
    before = {"title": "The test", "stack": [{"file": file, "line": line} for file, line in places]}
    told = Told(Call(before, _end_ns(body[-1].call) or None if body else None, {"error": error}), None)
    merged.insert(merged.index(body[-1]) + 1 if body else 0, told)
    return told


def _end_ns(call: Call) -> int:
    return (call.time_ns or 0) + int((call.duration_ms or 0) * 1e6)


def _phase(call: Call, calls: dict[str, Call]) -> Literal["setup", "test", "teardown"]:
    return _PHASES.get([call, *_ancestors(call, calls)][-1].name, "test")


def _is_container(call: Call) -> bool:
    return bool(_CONTAINERS.match(call.method) or _CONTAINERS.match(call.id))


def _gist(error: str) -> str:
    return re.sub(r"^\w*Error: ", "", error)[:300]


def _escaped(call: Call, calls: dict[str, Call]) -> bool:
    return all(parent.after is None or parent.error for parent in _ancestors(call, calls))


def _ancestors(call: Call, calls: dict[str, Call]) -> Iterator[Call]:
    for _ in range(100):
        if not (parent := calls.get(text(call.before.get("parentId")))):
            break
        yield (call := parent)


def _fatal_for_library(merged: list[Told]) -> list[Told]:
    """Without a runner, the last error counts unless the script went on to pass an expectation."""
    for told in reversed(merged):
        kind = _kind(told)
        if (told.call.error and told.call.before.get("class") != "Route") or (
            told.call.after is None and kind != "other"
        ):
            return [told]
        if kind == "expect":
            break
    return []


def _worth_showing(told: Told) -> bool:
    if told.browser:
        return _kind(told) != "other" or told.browser.method in _WAITS | _SCRIPTS | _PREPARATIONS
    return _kind(told) != "other" and not _is_container(told.call)


def _kind(told: Told) -> StepKind:
    method = told.browser.method if told.browser else ""
    if method in _NAVIGATION:
        return "navigate"
    if method in _ACTIONS:
        return "action"
    call = told.call
    expects = "expect" in (method, call.method) or call.id.startswith("expect@") or call.name.startswith("expect.")
    return "expect" if expects else "other"


def _step(told: Told, fatal: bool, calls: dict[str, Call], test_errors: list[str]) -> Step:
    timed, error = told.browser or told.call, _error(told, fatal)
    if fatal and test_errors and _TEST_TIMEOUT.match(test_errors[0]) and (not error or "imeout" not in error):
        error = f"{test_errors[0]}\n{error}"
    around = [call.name for call in _ancestors(told.call, calls)][::-1]
    file, line = told.call.place
    return Step(
        title=_title(told),
        kind=_kind(told),
        status="failed" if fatal else "passed",
        # The browser's clock, since requests and console messages are on it.
        time_ns=timed.time_ns,
        duration_ms=timed.duration_ms if timed.duration_ms is not None else told.call.duration_ms,
        selector=text(timed.params.get("selector") or told.call.params.get("locator")) or None,
        error=error if fatal or not error else f"The test went on after this error: {error}",
        method=_method(told),
        value=_value(told) or None,
        negated=bool(timed.params.get("isNot")) or bool(re.search(r'[."]not[. ]', told.call.name[:20])),
        actor="api" if timed.method == "fetch" else "page" if told.browser else "code",
        phase=_phase(told.call, calls),
        within=[name for name in around if name not in _PHASES],
        file=file,
        line=line,
    )


def _method(told: Told) -> str | None:
    """As the JavaScript API spells it."""
    name, method = told.call.name.replace("_", " "), told.browser.method if told.browser else ""
    if _kind(told) == "expect":
        expression = text(told.browser.params.get("expression")) if told.browser else ""
        if found := re.search(r"\bto[A-Z]\w+", name) or re.search(r"\bto(?:[ .][a-z]+)+", f"{expression} {name}"[:60]):
            return re.sub(r"[ .](url|css|[a-z])", lambda start: start[1].upper(), found[0])
        return None
    if method in ("waitForEventInfo", "__waitInfo__"):
        waits = {"waitForLoadState": r"load ?state", "waitForURL": "navigation|for ?url"}
        return next((wait for wait, sign in waits.items() if re.search(sign, name, re.IGNORECASE)), "waitForEvent")
    return _PUBLIC_NAMES.get(method, method) or None


def _value(told: Told) -> str:
    call = told.browser or told.call
    params = call.params
    if _kind(told) == "expect":
        return "" if _method(told) == "toHaveValue" else _expected(call).strip('"')
    listed = [*mappings(params.get("cookies")), *mappings(params.get("patterns")), *mappings(params.get("options"))]
    names = [text(next((item[key] for key in _NAMING_KEYS if key in item), "")) for item in listed]
    named_key = len(text(params.get("key"))) > 1 and params["key"]  # Single keys could spell out a password.
    said = params.get("url") or named_key or params.get("state") or mapping(params.get("info")).get("event")
    return text(said or params.get("waitUntil")) or ", ".join(names)


def _title(told: Told) -> str:
    """One wording for every schema and language, built from the browser's call where there is one."""
    call = told.browser
    if call is None or (_kind(told) == "expect" and call.method != "expect"):
        expected = told.call.params.get("expected") if _kind(told) == "expect" else None
        return " ".join(filter(None, [told.call.name or told.call.method, text(expected)]))
    params = call.params
    selector = text(params.get("selector"))
    if call.method == "expect":
        claim = ("not " if params.get("isNot") else "") + text(params.get("expression")).replace(".", " ")
        return " ".join(filter(None, ["Expect", selector if selector != ":root" else "page", claim, _expected(call)]))
    if call.method == "goto":
        return f"Go to {text(params.get('url'))}"
    if call.method in TYPING:
        return f'Fill {selector or "the focused field"} with "{typed_in(call)}"'
    if call.method == "fetch":
        return f"{text(params.get('method')) or 'GET'} {text(params.get('url'))}"
    if call.method in ("waitForEventInfo", "__waitInfo__"):
        return told.call.name or "Wait for an event"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _PUBLIC_NAMES.get(call.method, call.method))
    detail = _value(told) if call.method in _PREPARATIONS else text(params.get("key"))
    return " ".join(filter(None, [words.capitalize(), selector, detail]))


def typed_in(call: Call) -> str:
    return text(call.params.get("value", call.params.get("text")))


def _expected(call: Call) -> str:
    texts = [
        f"/{text(item['regexSource'])}/" if "regexSource" in item else f'"{text(item.get("string"))}"'
        for item in mappings(call.params.get("expectedText"))
    ]
    return ", ".join(texts) or text(call.params.get("expectedNumber"))


def _error(told: Told, fatal: bool) -> str | None:
    """The runner's message is the fuller one. The browser's says only "Expect failed", so its log is added."""
    call, said = told.browser or told.call, told.runner and told.runner.error
    if said and (not call.log or "Call log" in said or "= logs =" in said or not fatal):
        return said
    message = said or call.error or ("The call had not returned when the recording ended." if fatal else None)
    if message is None:
        return None
    lines = [message]
    if not said and (expected := _expected(call)):
        lines.append(f"Expected: {expected}")
    if not said and (received := mapping(mapping(mapping(call.after).get("result")).get("received"))):
        lines.append(f"Received: {text(next(iter(received.values())))}")
    log = [without_colours(line) for line, _ in groupby(call.log)]
    if log:
        lines += ["Call log:", *(f"  - {line}" for line in list(dict.fromkeys(log))[-_MOST_LOG_LINES:])]
    return "\n".join(lines)
