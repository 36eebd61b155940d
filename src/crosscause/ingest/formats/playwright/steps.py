"""The journey: the runner's and the browser's accounts of each call, merged into one list of steps."""

import re
from collections.abc import Iterator, Sequence

from crosscause.cases.records import Journey, Step
from crosscause.ingest.formats.playwright import failure
from crosscause.ingest.formats.playwright.calls import EVENT_WAITS, PHASES, PREPARATIONS, SCRIPTS, CallPair, paired
from crosscause.ingest.formats.playwright.events import Member, message_of, place_of
from crosscause.ingest.formats.playwright.titles import error_of, title_of, value_of
from crosscause.ingest.values import Json, integer, mapping, mappings, text

UNEXPECTED_PASS = "Expected to fail, but passed."
_WAITS = {"waitForSelector", "waitForFunction", "waitForTimeout", *EVENT_WAITS}
_READS = {
    *("isVisible", "isHidden", "isEnabled", "isDisabled", "isChecked", "queryCount", "querySelector", "title"),
    *("innerText", "textContent", "innerHTML", "inputValue", "getAttribute", "querySelectorAll", "evalOnSelectorAll"),
}
_LAST_WITHOUT_ERRORS = 6
_SLOW_START_MS = 5000


def journey_of(members: Sequence[Member], fallback_name: str) -> tuple[Journey, list[CallPair]]:
    """The journey, and the call behind each of its steps."""
    runners = [member for member in members if member.of_runner]
    runner_calls = {call.id: call for member in runners for call in member.calls.values()}
    browser_calls = [call for member in members if not member.of_runner for call in member.calls.values()]
    errors = [message_of(error) for member in runners for error in member.errors]
    pairs = paired(runner_calls, browser_calls)
    schema = min((member.version for member in members if member.version), default=_LAST_WITHOUT_ERRORS)
    if schema <= _LAST_WITHOUT_ERRORS and not errors:
        errors = failure.errors_in_old_schema(pairs, schema)
    errors = errors or failure.errors_of_hooks(pairs)
    failed = failure.fatal_for_runner(pairs, errors) if runners else failure.fatal_for_library(pairs)
    if errors and not failed:
        failed = [failure.error_in_own_code(pairs, errors[0], runners[0].errors)]
    kept = {*failed, *_last_reads(pairs, failed)}
    shown = [pair for pair in pairs if pair in kept or _worth_showing(pair)]
    journey = _described(members, fallback_name)
    journey.steps = [_step(pair, pair in failed, errors) for pair in shown]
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
        saved_sign_in=_has_saved_sign_in(members, options),
    )


def _has_saved_sign_in(members: Sequence[Member], options: Json) -> bool:
    if "storageState" in options:
        return any(mapping(options["storageState"]).values())
    # Newer traces leave the state out, and show only that the test asked for one.
    calls = (call for member in members if member.of_runner for call in member.calls.values())
    return any(call.name == 'Fixture "storageState"' for call in calls)


def _invert(journey: Journey) -> None:
    """Apply `test.fail()`: a pass becomes a failure, and a failure other than a timeout becomes a pass."""
    if journey.status == "passed":
        journey.status, journey.error = "failed", UNEXPECTED_PASS
    elif not failure.TEST_TIMEOUT.match(journey.error or ""):
        journey.status, journey.error = "passed", None
        for step in journey.steps:
            step.status = "passed"


def _last_reads(pairs: list[CallPair], fatal: list[CallPair]) -> Iterator[CallPair]:
    """What the test read from the page just before it failed or ended, which is what a plain assertion judged."""
    reads: list[CallPair] = []
    for pair in pairs:
        if pair in fatal:
            yield from reads[-3:]
        if pair.browser and pair.browser.method in _READS:
            reads.append(pair)
        elif pair.kind in ("navigate", "action"):
            reads = []
    if not fatal:
        yield from reads[-3:]


def _worth_showing(pair: CallPair) -> bool:
    if pair.method == "newPage":
        return (pair.call.duration_ms or 0) > _SLOW_START_MS
    if pair.method == "close":
        return bool(pair.runner) and pair.phase == "test"
    if pair.browser:
        return pair.kind != "other" or pair.browser.method in _WAITS | SCRIPTS | PREPARATIONS
    return pair.kind != "other" and not pair.is_container


def _step(pair: CallPair, fatal: bool, test_errors: list[str]) -> Step:
    timed, error = pair.browser or pair.call, error_of(pair, fatal)
    is_timeout = test_errors and failure.LIMIT.match(test_errors[0]) and not re.search(r"\b[Tt]imeout", error or "")
    if fatal and test_errors and (is_timeout or not pair.call.error):
        error = f"{test_errors[0]}\n{error}"
    file, line = place_of(pair.call.before)
    in_page = pair.browser or pair.kind in ("navigate", "action")
    return Step(
        title=title_of(pair),
        kind=pair.kind,
        status="failed" if fatal else "passed",
        # The browser's clock, since requests and console messages are on it.
        time_ns=timed.time_ns,
        duration_ms=timed.duration_ms if timed.duration_ms is not None else pair.call.duration_ms,
        selector=text(timed.params.get("selector") or pair.call.params.get("locator")) or None,
        error=error if fatal or not error else f"The test went on after this error: {error}",
        method=pair.method,
        value=value_of(pair) or None,
        negated=bool(timed.params.get("isNot")) or bool(re.search(r'[."]not[. ]', pair.call.name[:20])),
        actor="api" if timed.method == "fetch" else "page" if in_page else "code",
        phase=pair.phase,
        within=[call.name for call in pair.ancestors if call.name not in PHASES],
        file=file,
        line=line,
    )
