"""Errors whose own words say that the machine, the configuration or the test's code is at fault."""

import re

from crosscause.analysis.candidates.candidate import Candidate
from crosscause.analysis.candidates.test_side.scene import Grounds, Scene
from crosscause.analysis.chain import link
from crosscause.analysis.page.elements import CONTROLS, FIELDS
from crosscause.analysis.text.phrasing import named, quoted
from crosscause.clipping import clip

_INTERRUPTED = (
    r"\A(?:Error: )?(?:Channel closed|(?:Test|Action) was interrupted"
    r"|browser\.new\w+: Test ended|.* not bound in the connection)"
)
# What the error says, what that means, and what to do.
_IN_THE_SETUP = (
    (
        r"(?s)Executable doesn't exist.*update docker image",
        "The Docker image lacks the browser that this version of Playwright needs",
        "Use the image that the message names, or run `npx playwright install`.",
    ),
    (
        r"Executable doesn't exist|distribution '.*' is not found|executable doesn't exist at",
        "The browser is not installed",
        "Run `npx playwright install` before the tests.",
    ),
    (
        r"missing dependencies to run browsers|error while loading shared libraries.*",
        "The machine lacks system libraries that the browser needs",
        "Run `npx playwright install-deps`.",
    ),
    (
        r"without having a XServer|Missing X server|no DISPLAY environment",
        "A headed browser was started on a machine with no display",
        "Set `headless: true`, or run the tests under `xvfb-run`.",
    ),
    (
        r"(?i)^(?:\w*Error: )?(?:browserType\.\w+|electron\.launch): |while setting up \"(?:browser|context|page)\""
        r"|ENOSPC|ERR_INSUFFICIENT_RESOURCES"
        r"|^(?:Error: )?browser(?:Context)?\.new(?:Page|Context): (?!.*(?:expected|Test ended))",
        "The browser did not start",
        "Check the launch options and the machine's memory and disk, then run `npx playwright install --force`.",
    ),
    (
        _INTERRUPTED,
        "The run was interrupted while this test was under way",
        "Run it again. Look for what stopped the run, such as `maxFailures`, a job's time limit or a signal.",
    ),
    (
        r"(?:Page|Target) crashed|worker process exited unexpectedly|Tearing down \"(?:context|browser)\" exceeded",
        "The browser crashed or hung",
        "Run fewer workers, or give the machine more memory (`--ipc=host` in Docker).",
    ),
    (
        r"\A(?:\w*Error: )?(?:fetch failed|Command failed: |spawn \S+ ENOENT)|Can't reach database server",
        "A service or program that the test's own code calls is not available",
        "Start or install it before the tests.",
    ),
    (
        r"Error reading storage state",
        "The saved sign-in file cannot be read",
        "Run the set-up project that writes it first, and list that project under `dependencies`.",
    ),
    (
        r"snapshot doesn't exist|is missing in snapshots",
        "There is no baseline to compare with",
        "Run the test with `--update-snapshots` on this platform, and commit the baseline.",
    ),
    (
        r"Cannot navigate to invalid URL|(?:apiRequestContext\.\w+|TypeError): Invalid URL",
        "The test's address is not a whole URL, as happens when `baseURL` is not set",
        "Set `baseURL` in the configuration, or the variable that it is read from.",
    ),
    (
        r"(?i)\A.*(?:\benv(?:ironment)?\b.*(?:not set|not defined|missing|required|must be)|\b(?:missing|set)\b.*\benv)"
        r"|\A.*(?-i:\b[A-Z]+_[A-Z_]+\b).* (?:is |are )?(?:not set|must be set|is required|not configured)"
        r"|\A(?=.*(?-i:\b[A-Z]+_[A-Z_]+\b)).*\benv(?:ironment)?\b"
        r"|\A.*(?:Cannot find (?:module|package)|ModuleNotFoundError|ENOENT: no such file)",
        "A setting, file or package that the test needs is missing",
        "Provide or install it where the tests run.",
    ),
)
_IN_THE_TEST = (
    (
        r"Expected to fail, but passed",
        "The test is marked `test.fail()`, and now passes",
        "Remove the mark.",
    ),
    (
        r"can be only used with \w+ object|[Mm]atcher error|Received[\w ]*: +(?:Promise \{|\"?\[object Promise)"
        r"|: expected (?:\w+|one of .*), got \w+|Unknown key: |does not support tap"
        r"|did not expect test\S* to be called|has unknown parameter|are not supported in \"\w+All\""
        r"|Invalid Chai property|Cookie should have|Too many arguments|Non-multiple file input"
        r"|expect: Property '\w+' not found|First argument must be",
        "The test gives Playwright an argument that it cannot use",
        "Correct the call{at}. Look for a missing or extra `await`, or a value that is undefined.",
    ),
    (
        r"while parsing (?:css )?selector|is not a valid (?:selector|XPath)|Unknown engine|InvalidSelectorError",
        "The test's selector is not valid",
        "Correct the selector{at}.",
    ),
    (
        r"(?:Element|Node) is not an? (?:<|HTML)|Not a checkbox|cannot be filled|Cannot type text into"
        r"|Malformed value"
        r"|Cannot uncheck radio|Not an input element|<iframe> was expected",
        "The test uses an action that does not suit the element",
        "Point the locator{at} at the field itself, or use the action that suits it.",
    ),
    (
        r"Failed to read the '\w+Storage' property|: The operation is insecure",
        "The test uses the page's storage before it has opened a page, on about:blank",
        "Open the page first, or use `addInitScript`.",
    ),
    (
        r"\A(?!.*[Tt]imeout).*(?:: Test ended|has been closed|is already handled|context was destroyed"
        r"|is interrupted by another navigation|context disposed)",
        "The test did not wait for one of its own calls, so the page had closed or moved on",
        "Look for a missing `await`, or an early `close()`, before the call{at}.",
    ),
)
_NOISE = re.compile(
    r"[═║╔╗╚╝]+|^(?:Error: )+|<launch(?:ing|ed)>.*|\[pid=\d+\](?:\[\w+\])?|<3 Playwright Team|\n +at .*", re.MULTILINE
)
# A programming error, a failed call of the file system, or a complaint about the test's data file.
_EXCEPTION = re.compile(
    r"\b(?:Type|Reference|Syntax|Range|Name|Attribute|Key|Index)Error\b"
    r"|^E[A-Z]{3,}: .*, \w+ '|\s\w+\.(?:json|csv|xlsx)\b"
)


def known_error(scene: Scene) -> Candidate | None:
    step, message = scene.step, scene.step.message[:4000]
    if step.method in ("newPage", "newContext") and step.timed_out:
        message = f"browser.newPage: creating the page did not finish. {message}"
    if interrupted := re.match(_INTERRUPTED, scene.journey.error or ""):
        message = f"{interrupted[0]}. {message}"
    # An assertion's message quotes the page, which may say anything.
    rows = _IN_THE_TEST[:-1] if step.expected or step.received else (*_IN_THE_SETUP, *_IN_THE_TEST)
    row = next((row for row in rows if re.search(row[0], message)), None)
    if row is None or (row is _IN_THE_TEST[-1] and step.waited_long):
        return None
    _, cause, remedy = row
    blame = scene.setup_fault if row in _IN_THE_SETUP else scene.test_fault
    reads_environment = re.search(r"process\.env|environ", scene.step.code)
    if reads_environment and re.search("got undefined|First argument", message):
        blame, cause, remedy = scene.setup_fault, "A variable of the environment is not set", "Set it for the tests."
    if row is _IN_THE_TEST[-1] and any(each.method == "close" for each in scene.before[-1:]):
        cause, remedy = "The test closed the page while it still needed it", "Call `close()` after the call{at}."
    ending = re.findall(r"<process did exit: .*", step.error)[:1]
    said, remedy = " ".join([_NOISE.sub("", message), *ending]), remedy.format(at=scene.at)
    whole = link(f"The runner says {quoted(said, 600)}.", step.record.id) if len(clip(said, 600)) > 240 else None
    # An error page can make a call fail in this way too.
    grounds: Grounds = "explained" if scene.kind == "error_page" else "plain_fact"
    remedy = remedy.replace("npx ", "") if scene.journey.language == "python" else remedy
    return blame(grounds, f"{cause}: {quoted(said, 240)}.", remedy, whole)


def stopped_from_outside(scene: Scene) -> Candidate | None:
    """The test did wait for its call, and had not closed the page itself."""
    step, code = scene.step, scene.step.code
    ending = re.search(r"\A.*: (Test ended|Target page.* has been closed).*|(?<=- )Test ended\.\Z", step.error)
    is_awaited = (not code or "await " in code) and all(each.method != "close" for each in scene.before)
    is_hanging = (step.waited_long and (scene.calls or step.subject != "navigation")) or step.covered_by
    if (
        not (ending and is_awaited)
        or step.test_timeout_ms
        or is_hanging
        or "launch" in step.headline
        or scene.kind == "error_page"
    ):
        return None
    summary = f"The run was interrupted, or its browser closed, while the test waited: {quoted(ending[0])}."
    return scene.setup_fault(
        "explained", summary, "Run it again. If that recurs, look for a helper that is not awaited."
    )


def mistake_in_locator(scene: Scene) -> Candidate | None:
    """Slips that show in the locator itself."""
    locator = scene.locator
    if not (locator and scene.lacks_element):
        return None
    text = locator.text.value if locator.text and locator.target.engine in ("label", "text", "attr") else ""
    if found := re.search(r"\$\{[^}]*\}", locator.source):
        mistake = f"holds the placeholder `{clip(found[0])}`, which was not interpolated"
        remedy = "Write the string as a template, in backticks"
    elif found := re.search(r"\bundefined\b|\[object \w+\]", locator.source):
        mistake, remedy = f"was built from a value that is `{found[0]}`", "Check the variable that goes into it"
    elif re.match(r"text=[^,]*, *(text=|[.#[])", locator.source):
        mistake, remedy = "is one long text, since a comma does not end `text=`", "Join the choices with `or()`"
    elif text in CONTROLS | FIELDS:
        mistake, remedy = "looks for a role's name as if it were a label", "Find the element with `getByRole`"
    elif re.match(r"//\w|[#.][a-z][\w-]+$", text):
        mistake, remedy = "looks for a selector as if it were text", "Give the selector to `locator()`"
    else:
        return None
    summary = f"The locator {scene.locator_code} {mistake}."
    return scene.test_fault("stated", summary, f"{remedy}{scene.at}.")


def exception(scene: Scene) -> Candidate | None:
    step = scene.step
    if re.search(r"expect\((true|false|\d+)\)\.[\w.]+\((true|false|\d+)?\)", scene.step.code):
        summary = f"The test compares two constants, so it can never pass: `{scene.step.code}`."
        return scene.test_fault("plain_fact", summary, f"Assert on something that the app does{scene.at}.")
    if scene.read and "strict mode violation" in (caught := scene.read.error or ""):
        summary = f"The test catches an error and takes it for a result: {quoted(caught, 300)}."
        return scene.test_fault("stated", summary, f"Narrow the locator {scene.locator_code} to one element.")
    is_thrown = step.subject in ("code", "script") or step.headline.startswith("TypeError")
    if not is_thrown or step.timed_out or not _EXCEPTION.search(step.headline):
        return None
    thrower = "The script that the test runs in the page" if step.subject == "script" else "The test's own code"
    summary = f"{thrower} threw {quoted(step.headline, 240)}{scene.at}."
    reads = (link(f"Its last call was {named(each)}.", each.id) for each in scene.before[-1:] if each.kind == "other")
    # A failed `fetch` gives no reason, but the console does.
    since = (m for m in scene.run.evidence.console if (m.time_ns or 0) >= (step.record.time_ns or 2**63))
    reasons = [link(f"Meanwhile the console said {quoted(m.text, 240)}.", m.id) for m in since if m.level == "error"]
    links = (*reads, *reasons[:1], *map(scene.cite, scene.api_calls[-1:]))
    # What it could not read may be the app's error.
    is_misled = "is not valid JSON" in step.headline or any(call.status >= 500 for call in scene.api_calls[-1:])
    grounds: Grounds = "unexplained" if is_misled else "stated"
    return scene.test_fault(grounds, summary, f"Correct the test's code{scene.at}.", *links)
