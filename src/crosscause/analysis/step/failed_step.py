"""The fields of a failed step. Playwright for Node and for Python, and the lab, each word them differently."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from crosscause.analysis.step.locator import STRING, Locator, Text, unquoted
from crosscause.analysis.step.network_errors import NetworkError, network_error
from crosscause.analysis.text.payloads import NO_VALUE, numbers_in
from crosscause.analysis.text.phrasing import first_line, named, plain_selectors, quoted, valued
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.records import Journey, Step, end_ns
from crosscause.clipping import clip

Subject = Literal["element", "url", "title", "screenshot", "navigation", "request", "script", "wait", "value", "code"]

SERVERS_WORDS = re.compile(
    r"(?i)server|exception|traceback|database|\bsql|internal|unavailable|too many|timed? ?out|writ(e|ing|able)|disk"
    r"|permission|unexpected|went wrong|(fail\w*|unable|could ?n.t|could not|cannot)\b|fatal|\bline \d"
    r"|\bERR\b|is not (a function|defined)|of (undefined|null)"
)
_MOST_CHARACTERS = 20_000
_LONG_WAIT_MS = 10_000
_MOST_FAILURES = 10
_MOST_RANKED = 100  # Each costs a pass over the steps.
_KIND_OF_VALUE = r"(?: (?:string|substring|pattern|value|text|array|object|length))?"
_EXPECTED = rf"(?m)^\s*Expected{_KIND_OF_VALUE}: *(?:not )?({STRING}$|.*)|expected (?:not )?to [a-z A-Z]+ ('.*')"
_RECEIVED = rf"(?m)^\s*(?:Received|Actual){_KIND_OF_VALUE}: *({STRING}$|\"(?s:.*?)\"$|.*)"
_STATE = re.compile(
    r"<?element(\(s\))? not found>?|None|visible|hidden|enabled|disabled|attached|detached|editable|broken"
    r"|(not |un)?(empty|loaded|checked|focused)|inactive|(at least )?\d+ elements|(in )?viewport.*"
)
_BRACKETS = re.compile(r"[-+ ]*(Array |Object )?[][{},]*|@@.*")
_METHOD = r"\)\.(?:not\.|resolves\.|soft\.)*(to\w+)\(|^(?:\w*Error: )?(?:[A-Za-z]+\.)+([\w$]+): "
_PYTHON_CLAIM = r"(?:Locator|Page (URL|title)) expected (?:not )?to (be|have|contain) ?([a-zA-Z]*)"
_LOCATOR = r"(?m)^\s*Locator: +(.+)|(?:waiting for|violation:) ((?:locator|frame_?[lL]ocator|get_?[bB]y\w+)\(.*\))"
_SUBJECTS: dict[Subject, str] = {
    "url": r"toHaveURL|waitForURL|waitForNavigation",
    "title": r"toHaveTitle",
    "screenshot": r"toHaveScreenshot|toMatchSnapshot",
    "navigation": r"goto|reload|goBack|goForward",
    "request": r"fetch|get|post|put|patch|delete|head|toBeOK",
    "script": r"\$*eval\w*|waitForFunction",
    "wait": r"waitFor(?:Event\w*|Response|Request|LoadState|Timeout)",
}
_STATES = {"not visible": "hidden (not visible)", "not enabled": "disabled (not enabled)"}
_ABOUT_STYLE = re.compile(r"(?im)to ?have ?css|to_have_css|screenshot|^Expected: [a-z-]+: ")
_ABOUT_PICTURE = re.compile(r"(?im)naturalWidth|screenshot|^Expected: loaded|\bimg\b")


@dataclass(frozen=True, eq=False)
class FailedStep:
    record: Step
    number: int
    """Its place in the journey, from 1. One past the end if the test failed in its own code."""
    before: Sequence[Step] = ()
    """The steps that passed before it ended. A wait is often begun before the click that is to end it."""
    code: str = ""
    """Its line of the test, if the trace has the source."""

    @cached_property
    def trigger(self) -> Step | None:
        """The last action or navigation, whose effect it waited for."""
        moves = (step for step in reversed(self.before) if step.kind in ("navigate", "action"))
        return self.record if self.record.kind == "navigate" else next(moves, None)

    @property
    def action(self) -> Step | None:
        """The trigger, if it is something that the user did on the page."""
        return self.trigger if self.trigger and self.trigger.kind == "action" and self.trigger.actor == "page" else None

    @cached_property
    def error(self) -> str:
        return (self.record.error or "")[:_MOST_CHARACTERS]

    @cached_property
    def message(self) -> str:
        """The error without its call log or stack."""
        return re.split(r"Call [lL]og:|\n=+ logs =+|\n +at .*:\d+:\d+", self.error)[0].strip()

    @property
    def headline(self) -> str:
        return clip(re.sub(r"^(?:Error: )+", "", first_line(self.message)), 240)

    @cached_property
    def method(self) -> str:
        """The call or matcher, spelt as in JavaScript. Empty if it is not known."""
        if self.record.method:
            return self.record.method
        if claim := re.search(_PYTHON_CLAIM, self.message):
            about = claim[1] or claim[3]
            return f"to{'Have' if claim[1] else claim[2].title()}{about[:1].upper()}{about[1:]}"
        name = _find(_METHOD, self.message) or ""
        return re.sub(r"_(url|[a-z])", lambda found: found[1].upper(), name)

    @property
    def negated(self) -> bool:
        """It wanted something to be absent, or to differ."""
        said = re.search(
            r"(?m)\)\.not\.|expected not to|^Expected: (?:hidden|0 elements)| to be (hidden|detached)", self.error
        )
        return self.record.negated or self.method == "toBeHidden" or bool(said)

    @cached_property
    def subject(self) -> Subject:
        """What it looked at. `value` is a plain assertion, and `code` any other error in the test's own code."""
        for subject, methods in _SUBJECTS.items():
            if re.fullmatch(methods, self.method):
                return "element" if subject == "script" and self.locator and self.timed_out else subject
        if self.record.kind == "navigate":
            return "navigation"
        if self.locator:
            return "element"
        if "Expected: an address with" in self.error:
            return "url"
        return "value" if self.record.kind == "expect" or self.method.startswith("to") else "code"

    @cached_property
    def locator(self) -> Locator | None:
        source = self.record.selector or _find(_LOCATOR, self.error)
        return Locator(source) if source and source not in (":root", "locator(':root')") else None

    @cached_property
    def locator_code(self) -> str:
        """The locator as the test wrote it."""
        written = re.sub(r"\) to be \w+$", ")", _find(_LOCATOR, self.error) or "")
        return clip(written or plain_selectors(self.record.selector or ""), 200)

    @cached_property
    def expected(self) -> str | None:
        """The text, number, address or `/pattern/` that it wanted. `None` for a state such as "visible"."""
        written = _find(_EXPECTED, self.message) or self._diff("-")
        if self.subject == "url":
            written = written or _find(r'waiting for navigation to "(.*)" until', self.error) or self.record.value
            written = written and written.removeprefix("an address with ")
        return None if self.subject == "screenshot" else _value(written)

    @cached_property
    def received(self) -> str | None:
        said = "navigated to" if self.method == "waitForURL" else "unexpected value"
        seen = re.findall(said + r' ("(?s:.*?)")(?:\n|$)', self.error)
        written = (
            _find(_RECEIVED, self.message)
            or self._diff("+")
            or (seen[-1] if seen and not _STATE.fullmatch(seen[-1].strip('"')) else None)
        )
        if written == '""' and not self.negated:
            # The element may have held a message for a while. One that ends in dots only said that it was busy.
            written = next((text for text in reversed(seen) if re.search(r"\w\.?\s*\"$", text)), written)
        is_no_text = self.subject == "screenshot" or ("stylesheet" in self.looks_at and not self.record.method)
        is_state = self.subject == "element" and self.method.startswith("toBe")
        return None if is_no_text or is_state else _value(written)

    @property
    def notice(self) -> str:
        """What it received, if that may be a message."""
        return self.received if self.received and self.subject != "url" and len(self.received) < 200 else ""

    @property
    def got_error(self) -> bool:
        """Whether the text that it received is a server's complaint."""
        return bool(SERVERS_WORDS.search(self.notice) and not SERVERS_WORDS.search(self.expected or ""))

    @property
    def got_another_number(self) -> bool:
        """A blank, a zero or a prompt is a page that never worked one out."""
        got, wants_a_number = self.received or "", self.expected is None or bool(numbers_in(self.expected))
        is_another = any(numbers_in(got)) and numbers_in(got) != numbers_in(self.expected or "")
        return wants_a_number and self.subject != "url" and is_another and not NO_VALUE.search(got)

    def _diff(self, sign: str) -> str | None:
        """One side of a difference that is printed line by line: the lines that only it has, or else all of them."""
        body = "".join(re.split(r"\+ Received[ a-z]+\+ \d+\n", self.message)[1:2]).strip("\n").partition("\n\n")[0]
        lines = [(line[0], line[1:].strip()) for line in body.splitlines() if not _BRACKETS.fullmatch(line)]
        minus, plus = ({text for mark, text in lines if mark == each} for each in "-+")
        shown = " ".join(text for mark, text in lines if mark == sign or (mark == " " and minus == plus))
        entries = re.findall(f"({STRING}),", shown) if shown.startswith('"') else []
        listed = ", ".join(unquoted(entry).strip() for entry in entries)
        return json.dumps(listed, ensure_ascii=False) if listed else shown.strip(", ") or None

    @cached_property
    def expected_text(self) -> Text | None:
        """`expected`, ready to be compared with a page."""
        if self.expected is None:
            return None
        if "\n+ Received" in self.message and (first := re.match(r"/.+?/[a-z]*(?=, /|$)", self.expected)):
            return Text.parse(first[0])  # of a list of patterns
        is_pattern = re.search(r"Expected(?: pattern)?: +/", self.message)
        return Text.parse(self.expected) if is_pattern else Text(self.expected)

    @property
    def sought(self) -> str | None:
        """The text that it wanted to see."""
        text = (None if self.counts else self.expected_text) or (self.locator and self.locator.text)
        return next(iter(text.wordings), None) if text else None

    @cached_property
    def counts(self) -> tuple[int, int] | None:
        """How many elements it wanted, and how many it found."""
        if found := re.search(r"Expected: (?:at least )?(\d{1,9}) elements\s+Received: (\d{1,9})", self.error):
            return int(found[1]), int(found[2])
        counting = re.search(r"(?i)to.?have.?count", f"{self.method} {self.error}")
        numbers = [int(text) for text in (self.expected, self.received) if text and re.fullmatch(r"\d{1,9}", text)]
        return (numbers[0], numbers[1]) if counting and len(numbers) == 2 else None

    @cached_property
    def resolved_to(self) -> str | None:
        """The element that the runner found, as it printed it."""
        found = re.findall(r"(?:locator|selector) resolved to (?:visible |hidden )?(<.*)", self.error)
        return found[-1] if found else None

    @cached_property
    def found_nothing(self) -> bool:
        """It needed an element, and its locator matched none."""
        if self.subject != "element" or self.ambiguous or (self.negated and "Text" not in self.method):
            return False
        if self.counts:
            return self.counts[1] == 0 < self.counts[0]
        if "\n+ Array []" in self.message:
            return True
        if re.search(r"(?:^|element(\(s\))? )not found|Failed to find element", self.message):
            return True
        # Old versions report a missing element as "hidden" or as empty text, but log no element.
        found = self.resolved_to or self.received or self.obstacle or self.covered_by or "resolved to" in self.error
        return (
            not found
            and (self.timed_out or bool(re.search("waiting for|^Expect failed$", self.error)))
            and not self.over_budget
        )

    @cached_property
    def ambiguous(self) -> int:
        """How many elements matched where one was required. 0 if that is not the error."""
        return int(_find(r"(?s)strict mode violation.*? resolved to (\d{1,9}) elements", self.error) or 0)

    @cached_property
    def matches(self) -> list[tuple[str, str]]:
        """Each of those elements, and the locator that the runner offers for it."""
        return re.findall(r"(?m)^\s*\d+\) (<.*?)(?: aka (.*))?$", self.error)

    @cached_property
    def covered_by(self) -> str | None:
        """The element that took the click."""
        found = re.findall(r"(?m)^[\s\d\xd7-]*(<.*?)(?: subtree)? intercepts pointer events", self.error)
        return found[-1] if found else _find(r": (another element) covers it", self.error)

    @cached_property
    def obstacle(self) -> str | None:
        """Why an element that was found could not be used, such as `not visible` or `not enabled`."""
        found = re.findall(
            r"[Ee]lement (?:is|was) (not (?:\w+bled?|attached)|outside of the viewport|detached)",
            self.error,
        )
        # Old versions say "hidden" of an element that is not there, and then log no element.
        exists = self.resolved_to or "Call log" not in self.error
        if exists and re.search(r'Received: +hidden|resolved to hidden|unexpected value "hidden"', self.error):
            return "not visible"
        return found[-1] if found else "not enabled" if re.search(r"Received: +disabled", self.error) else None

    @property
    def state(self) -> str | None:
        """The obstacle, in the page's words as well as the runner's."""
        return _STATES.get(self.obstacle or "", self.obstacle)

    @cached_property
    def network_error(self) -> NetworkError | None:
        return network_error(first_line(self.message)) if self.subject not in ("element", "value") else None

    @cached_property
    def url(self) -> str | None:
        """The address that it opened or requested."""
        said = _find(r'navigating to "(.*?)", waiting|→ [A-Z]+ (\S+)| at (http\S+)|^(\S+) answered', self.error)
        return said or (self.record.value if self.subject in ("navigation", "request") else None)

    @property
    def waited_long(self) -> bool:
        """So long that it was stuck, whatever ended it."""
        return (self.record.duration_ms or 0) > _LONG_WAIT_MS

    @property
    def timed_out(self) -> bool:
        return bool(re.search(r"(?i)(?<!for)time(?:d ?)?out|because page was closed", self.message))

    @cached_property
    def timeout_message(self) -> str:
        """What the runner says if the limit of the whole test ran out, or that of a hook or a `test.step`."""
        return _find(r'((?:Test|Step|(?:"\w+" )?hook) timeout of \d{1,9}ms exceeded)', self.error) or ""

    @property
    def test_timeout_ms(self) -> int | None:
        return int(_find(r"(\d+)ms", self.timeout_message) or 0) or None

    @property
    def over_budget(self) -> bool:
        """It got what it wanted, but late."""
        return bool(re.search(r"(?i)over its budget|too slow|took [\d.]+ ?m?s", first_line(self.message)))

    @property
    def overrun(self) -> tuple[float, float] | None:
        """For a time that the test measured, the most milliseconds that it allowed and what it got."""
        found = re.search(r"Expected: <=? (\d{3,9})\nReceived: +(\d{3,9}(?:\.\d+)?)$", self.message)
        is_time = re.search(r"(?i)time|elapsed|duration|took|now\(|ms\b", self.code)
        return (float(found[1]), float(found[2])) if found and is_time else None

    @cached_property
    def looks_at(self) -> set[Literal["stylesheet", "media"]]:
        """The kinds of static file on which its outcome directly depends."""
        said = f"{self.record.title[:500]}\n{self.record.selector}\n{self.message}\n{self.code}"
        style: set[Literal["stylesheet", "media"]] = {"stylesheet"} if _ABOUT_STYLE.search(said) else set()
        return style | {"media"} if _ABOUT_PICTURE.search(said) else style

    @cached_property
    def words(self) -> frozenset[str]:
        return words(f"{self.record.title} {self.locator.source if self.locator else ''} {self.expected or ''}")

    def names(self, path: str) -> bool:
        """Whether the error itself speaks of a request for this path, as a navigation's or a health check's does."""
        said = f"{self.message.replace(self.record.selector or chr(0), '')} {self.url or ''}"
        return self.subject != "url" and bool(re.search(rf"(^|\s|//[^/\s]+){re.escape(path)}(?![\w/.-])", said))

    @cached_property
    def description(self) -> str:
        """One sentence on what went wrong, with no claim about why."""
        names = {"element": f"`{self.locator_code}`", "url": "the address", "title": "the title"}
        what = names.get(self.subject, "")
        if self.ambiguous:
            return f"The test needed one element, but {what} resolved to {self.ambiguous} elements."
        if self.found_nothing:
            wanted = f" with {quoted(self.expected, 80)}" if self.expected and not self.counts else ""
            until = f" within the test timeout of {self.test_timeout_ms}ms" if self.test_timeout_ms else ""
            return f"The test waited for {what}{wanted}, and no such element was found{until}."
        if "did not find some options" in self.error:
            return f"The test found {what}, but “did not find some options”: {quoted(self.record.value or '', 60)}."
        if self.covered_by or self.obstacle:
            state = f"covered by `{clip(self.covered_by, 120)}`" if self.covered_by else self.state
            return f"The test found {what}, but it was {state}."
        if self.negated and self.subject == "element" and re.fullmatch("toBe(Visible|Hidden)|waitFor.*", self.method):
            return f"The test waited for {what} to be hidden or gone, and it was not."
        if self.expected is not None and self.received is not None:
            show = valued if self.subject == "value" or self.counts else quoted
            wanted = f"{'not ' * self.negated}{show(self.expected, 120)}"
            # A test may give its assertion a message.
            note = "" if what or re.match(r"(?i)expect|assert|\W", self.headline) else f": {quoted(self.headline)}"
            return f"The test expected {wanted}{what and ' of '}{what}, and received {show(self.received)}{note}."
        if what and (states := re.search(r"(?m)^Expected: ([a-z ]+)\nReceived: ([a-z][\w. ]*)$", self.message)):
            return f"The test expected {quoted(states[1])} of {what}, and received {quoted(states[2])}."
        if (self.expected is None) != (self.received is None) and "\n+ Received" in self.message:
            has = f"lacks {quoted(self.expected)}" if self.expected else f"also has {quoted(self.received or '')}"
            return f"The list that the test checks{what and ' in '}{what} {has}."
        goes_on = self.record.kind == "expect" or self.headline.endswith(":")
        said = clip(re.sub("[═║╔╗╚╝]", "", self.message), 200) if goes_on else self.headline
        test = "The test's teardown" if self.record.phase == "teardown" else "The test"
        name = test if self.record.actor == "code" else f"The step {named(self.record)}"
        if not said:
            return f"{name} failed, and its error was not recorded."
        return f"{name} failed: {said.removeprefix('Error: ').rstrip('.!?:')}."


def _find(pattern: str, text: str) -> str | None:
    """The first group that takes part in the first match."""
    found = re.search(pattern, text)
    return next((group for group in found.groups() if group is not None), None) if found else None


def _value(written: str | None) -> str | None:
    if written is None or _STATE.fullmatch(written.strip()):
        return None
    text = written.strip()
    is_quoted_raw = unquoted(text) == text and len(text) > 1 and text[0] == text[-1] == '"'
    return (text[1:-1] if is_quoted_raw else unquoted(text)).strip("\xa0")


def _code_of(step: Step, source: str) -> str:
    """The source marks the line of the first step that failed, and shows some lines around it."""
    own, marked = (_find(rf"(?m)^{start} *\|(.*)", source) for start in (rf">? *{step.line}", r"> *\d+"))
    return clip(own or marked or "", 200)


def failed_steps(journey: Journey | None, error: str | None = None) -> list[FailedStep]:
    """Every failed step in order. A test that failed outside any step, or with `error`, gets one made of its error."""
    steps = list(journey.steps) if journey else []
    if journey and not journey.failed_step and (journey.status == "failed" or error):
        steps.append(Step(title="The test", kind="other", status="failed", actor="code", error=journey.error or error))
    failures, failed = [], [(number, step) for number, step in enumerate(steps, 1) if step.status == "failed"]
    for number, step in failed[:_MOST_RANKED]:
        meanwhile = (s for s in steps[number:] if s.phase == step.phase and 0 < (s.time_ns or 0) < end_ns(step))
        before = [s for s in (*steps[:number], *meanwhile) if s.status == "passed"]
        failures.append(FailedStep(step, number, before, _code_of(step, (journey and journey.source) or "")))
    # A wait that was begun beside the failing call ends with the test. The runner lists the one that failed first.
    errors = (journey and journey.error) or ""
    failures.sort(key=lambda failure: ("Test ended" in failure.headline, not errors.startswith(failure.error[:200])))
    return failures[:_MOST_FAILURES]
