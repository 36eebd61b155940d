"""A diagnosis as plain lines, for a coding agent."""

import re
from collections.abc import Iterable, Iterator, Mapping

from crosscause.analysis.result import ChainLink
from crosscause.triage import sentences
from crosscause.triage.grouping import DiagnosedRun, DiagnosedTest, Group

_MOST_IN_FULL = 12
_MOST_ERROR_LINES = 14
_LINES_BEFORE = 5
_FLAG_ADVICE = re.compile(r"(?<=\.) [A-Z][^.]* --[a-z].*")


def as_plain_text(run: DiagnosedRun, numbers: Mapping[int, int]) -> str:
    """`numbers` has the number by which the agent names each test, under the test's `id`."""
    lines = (
        [] if run.is_single else [". ".join(filter(None, [sentences.headline(run), sentences.other_tests(run)])) + "."]
    )
    for place, group in enumerate(run.groups):
        facts = [sentences.KINDS[group.kind], group.analysis.verdict, sentences.sureness(group.analysis)]
        lines += ["", f"## {', '.join(filter(None, facts))}"]
        lines += [f"test={numbers[id(test)]}: {sentences.test_name(test)}" for test in group.tests]
        if group.kind == "unknown" and not run.is_single:
            lines.append(sentences.UNKNOWN_OUTCOME)
        elif place < _MOST_IN_FULL:
            lines += _diagnosis(group, numbers[id(group.tests[0])])
        else:
            lines += [group.analysis.summary, "For the rest, call diagnose with this test's title."]
    # An agent can pass no flags and shares no case, so advice about those would only confuse it.
    if notes := [_FLAG_ADVICE.sub("", note) for note in sentences.warnings(run) if "screenshot" not in note.lower()]:
        lines += ["", *_section("Notes on the files", notes[:8])]
    return "\n".join(lines).strip()


def _diagnosis(group: Group, number: int) -> Iterator[str]:
    test, analysis = group.tests[0], group.analysis
    yield f"Cause: {analysis.summary}"
    if links := sentences.chain(analysis):
        yield f"Chain (ids are those of test={number}):"
        yield from (f"  {place}. {_link(link)}" for place, link in enumerate(links, 1))
    for cause in analysis.causes[1:]:
        yield from _section(f"Further cause, {sentences.triple(cause)}", map(_link, cause.chain))
    yield from _section("What differed on the retry", map(_link, test.differences))
    yield from _section("The page", sentences.page(analysis))
    yield from _runners_words(test)
    sources = [f"{sentences.place(block)} {block.function}: {block.reason}" for block in analysis.blocks]
    yield from _section("In the source", sources or sentences.no_source_lines(test))
    others = (
        ChainLink(text=f"{o.explanation} {sentences.against(o)}".strip(), evidence_ids=o.evidence_ids[:3])
        for o in analysis.alternatives
    )
    yield from _section(sentences.others_heading(analysis), map(_link, others))
    yield from _section("Missing evidence", sentences.to_collect(analysis))
    if analysis.next_step:
        yield f"Next step: {analysis.next_step}"


def _runners_words(test: DiagnosedTest) -> Iterator[str]:
    """The runner's error and the test's code. Unlike a person, an agent has not seen the runner's output."""
    journey = test.subject and test.subject.case.evidence.journey
    if not journey or test.kind == "passed":
        return
    error = [line[:300] for line in (journey.error or "").splitlines() if line.strip()]
    yield from _section("The runner's error", error[:_MOST_ERROR_LINES], "")
    call, code = test.analysis.test, (journey.source or "").splitlines()
    failed = next((number for number, line in enumerate(code) if line.startswith(">")), 0)
    place = f" at {call.file}:{call.line}" if call and call.file and call.line else ""
    yield from _section(f"The test's code{place}", code[max(0, failed - _LINES_BEFORE) : failed + 2], "")


def _link(link: ChainLink) -> str:
    return link.text + (f" [{', '.join(link.evidence_ids)}]" if link.evidence_ids else "")


def _section(heading: str, items: Iterable[str], marker: str = "- ") -> Iterator[str]:
    if listed := list(items):
        yield f"{heading}:"
        yield from (f"  {marker}{item}" for item in listed)
