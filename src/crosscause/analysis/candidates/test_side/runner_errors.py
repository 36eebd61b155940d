"""Errors whose own words say that the machine, the configuration or the test's code is at fault."""

import re
from typing import NamedTuple

from crosscause.analysis.candidates.candidate import Candidate, holding
from crosscause.analysis.candidates.test_side.scene import Scene, Verdict
from crosscause.analysis.chain import Link, link
from crosscause.analysis.text.phrasing import excerpt, quoted


class _Known(NamedTuple):
    sign: str
    verdict: Verdict
    cause: str
    remedy: str


_KNOWN = [
    _Known(*row)  # type: ignore[arg-type]
    for row in (
        (
            r"(?s)Executable doesn't exist.*update docker image",
            "setup_fault",
            "The Docker image lacks the browser that this version of Playwright needs",
            "Use the image that the message names, or run `npx playwright install`.",
        ),
        (
            r"Executable doesn't exist|distribution '.*' is not found|executable doesn't exist at",
            "setup_fault",
            "The browser is not installed",
            "Run `npx playwright install` before the tests.",
        ),
        (
            r"missing dependencies to run browsers|error while loading shared libraries.*",
            "setup_fault",
            "The machine lacks system libraries that the browser needs",
            "Run `npx playwright install-deps`.",
        ),
        (
            r"without having a XServer|Missing X server|no DISPLAY environment",
            "setup_fault",
            "A headed browser was started on a machine with no display",
            "Set `headless: true`, or run the tests under `xvfb-run`.",
        ),
        (
            r"(?i)^(?:\w*Error: )?browserType\.\w+: |while setting up \"(?:browser|context|page)\"|ENOSPC"
            r"|^(?:Error: )?browser(?:Context)?\.new(?:Page|Context): (?!.*(?:expected|Test ended))",
            "setup_fault",
            "The browser did not start",
            "Check the launch options and the machine's memory and disk, then run `npx playwright install --force`.",
        ),
        (
            r"Error reading storage state",
            "setup_fault",
            "The saved sign-in file cannot be read",
            "Run the set-up project that writes it first, and list that project under `dependencies`.",
        ),
        (
            r"snapshot doesn't exist|is missing in snapshots",
            "setup_fault",
            "There is no baseline to compare with",
            "Run the test with `--update-snapshots` on this platform, and commit the baseline.",
        ),
        (
            r"Cannot navigate to invalid URL|(?:apiRequestContext\.\w+|TypeError): Invalid URL",
            "setup_fault",
            "The test's address is not a whole URL, as happens when `baseURL` is not set",
            "Set `baseURL` in the configuration, or the variable that it is read from.",
        ),
        (
            r"(?i)\A.*(?:\benv(?:ironment)?\b.*(?:not set|not defined|missing|required|must be)|(?:missing|set).*\benv)"
            r"|\A.*(?-i:\b[A-Z]+_[A-Z_]+\b).* (?:is |are )?(?:not set|must be set|is required|not configured)"
            r"|\A.*(?:Cannot find (?:module|package)|ModuleNotFoundError|ENOENT: no such file)",
            "setup_fault",
            "A setting or file that the test needs is missing",
            "Provide it where the tests run.",
        ),
        (
            r"Expected to fail, but passed",
            "test_fault",
            "The test is marked `test.fail()`, and now passes",
            "Remove the mark.",
        ),
        (
            r"can be only used with \w+ object|[Mm]atcher error|Received[\w ]*: +(?:Promise \{|\"?\[object Promise)"
            r"|: expected (?:string|number|object|boolean|array|one of .*), got \w+|Unknown key: |does not support tap"
            r"|did not expect test\S* to be called|has unknown parameter|are not supported in \"\w+All\""
            r"|Invalid Chai property|Cookie should have|Too many arguments|Non-multiple file input",
            "test_fault",
            "The test gives Playwright an argument that it cannot use",
            "Correct the call{at}. Look for a missing or extra `await`, or a value that is undefined.",
        ),
        (
            r"while parsing (?:css )?selector|is not a valid (?:selector|XPath)|Unknown engine|InvalidSelectorError",
            "test_fault",
            "The test's selector is not valid",
            "Correct the selector{at}.",
        ),
        (
            r"(?:Element|Node) is not an? (?:<|HTML)|Not a checkbox|cannot be filled|Cannot type text into"
            r"|Malformed value"
            r"|Cannot uncheck radio|Not an input element|<iframe> was expected",
            "test_fault",
            "The test uses an action that does not suit the element",
            "Point the locator{at} at the field itself, or use the action that suits it.",
        ),
        (
            r"Failed to read the '\w+Storage' property|SecurityError: The operation is insecure",
            "test_fault",
            "The test uses the page's storage before it has opened a page",
            "Open the page first, or use `addInitScript`.",
        ),
        (
            r"\A(?!.*[Tt]imeout).*(?:: Test ended|has been closed|Route is already handled|context was destroyed"
            r"|is interrupted by another navigation|context disposed)",
            "test_fault",
            "The test did not wait for one of its own calls, so the page had closed or moved on",
            "Look for a missing `await`, or an early `close()`, before the call{at}.",
        ),
    )
]
_NOISE = re.compile(
    r"[═║╔╗╚╝]+|^(?:Error: )+|<launch(?:ing|ed)>.*|\[pid=\d+\](?:\[\w+\])?|<3 Playwright Team", re.MULTILINE
)
_EXCEPTION = re.compile(r"\b(?:Type|Reference|Syntax|Range|Name|Attribute|Key|Index)Error\b")
_ROLES = r"link|button|heading|textbox|checkbox|combobox"


def _code(scene: Scene) -> list[Link]:
    line = excerpt(scene.code_line)
    return [link(f"The test's code{scene.code_place} is `{line}`.", scene.step.record.id)] if line else []


def known_error(scene: Scene) -> Candidate | None:
    message = scene.step.message[:4000]
    if scene.step.method in ("newPage", "newContext") and scene.step.timed_out:
        message = f"browser.newPage: creating the page did not finish. {message}"
    known = next((known for known in _KNOWN if re.search(known.sign, message)), None)
    if known is None or (
        scene.step.subject in ("element", "value") and known.verdict == "setup_fault" and "napshot" not in message
    ):
        return None
    if known is _KNOWN[-1] and (scene.step.record.duration_ms or 0) > 10_000:
        return None  # The runner closed the page because time was up.
    if "got undefined" in message and re.search(r"process\.env|environ", scene.code_line):
        known = known._replace(verdict="setup_fault", cause="An environment variable that the test reads is not set")
    said, remedy = _NOISE.sub("", message), known.remedy.format(at=scene.code_place)
    if scene.journey.language == "python":
        remedy = remedy.replace("npx ", "")
    links = _code(scene)
    if len(excerpt(said, 600)) > 240:
        links.append(link(f"The runner says {quoted(said, 600)}.", scene.step.record.id))
    # An error page can make a call fail in this way too.
    features = (
        {"test_code_error", "page_troubled"}
        if known.verdict == "test_fault" and scene.page and scene.page.kind in ("error_page", "dev_overlay")
        else set()
    )
    return scene.candidate(known.verdict, f"{known.cause}: {quoted(said, 240)}.", remedy, features, *links)


def mistake_in_locator(scene: Scene) -> Candidate | None:
    """Slips that show in the locator itself."""
    locator = scene.locator
    if not (locator and scene.lacks_element):
        return None
    if found := re.search(r"\$\{[^}]*\}", locator.source):
        mistake = f"holds the placeholder `{excerpt(found[0])}`, which was not interpolated"
        remedy = "Write the string in backticks, as a template"
    elif found := re.search(r"\bundefined\b|\[object \w+\]", locator.source):
        mistake, remedy = f"was built from a value that is `{found[0]}`", "Check the variable that goes into it"
    elif locator.target.engine in ("label", "text") and locator.text and re.fullmatch(_ROLES, locator.text.value):
        mistake, remedy = "looks for a role's name as if it were a label", "Find the element with `getByRole`"
    elif locator.target.engine != "css" and locator.text and re.match(r"//\w|[#.][a-z][\w-]+$", locator.text.value):
        mistake, remedy = "looks for a selector as if it were text", "Give the selector to `locator()`"
    else:
        return None
    summary = f"The locator {scene.locator_code} {mistake}."
    return scene.candidate("test_fault", summary, f"{remedy}{scene.code_place}.", {"test_code_error"}, *_code(scene))


def exception(scene: Scene) -> Candidate | None:
    step = scene.step
    if step.subject not in ("code", "script") or step.timed_out or not _EXCEPTION.search(step.headline):
        return None
    failed_call = any(call.request.sent_by == "test" and not call.succeeded for call in scene.calls)
    thrower = "The script that the test runs in the page" if step.subject == "script" else "The test's own code"
    return scene.candidate(
        "test_fault",
        f"{thrower} threw {quoted(step.headline, 240)}{scene.code_place}.",
        f"Correct the test's code{scene.code_place}.",
        holding(
            test_code_error=True,
            page_troubled=failed_call or (step.subject == "script" and "page_troubled" in scene.circumstances),
        ),
        *_code(scene),
    )
