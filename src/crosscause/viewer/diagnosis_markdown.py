"""A diagnosis as Markdown, for a CI job's summary or a pull request."""

import re
from collections.abc import Iterator

from crosscause.analysis.result import ChainLink
from crosscause.clipping import clip
from crosscause.markdown import escaped, one_line
from crosscause.plurals import several
from crosscause.triage import sentences
from crosscause.triage.grouping import DiagnosedRun, Group

MAX_BYTES = 2**20
"""GitHub drops a step's whole summary if it is larger."""
_MOST_ROWS = 50
_MOST_TESTS_IN_VIEW = 10
_CODE = re.compile(r"`([^`]+)`")


def as_markdown(run: DiagnosedRun, max_bytes: int = MAX_BYTES) -> str:
    """Where it would exceed `max_bytes`, the last causes are left out whole, and a line says so."""
    if run.is_single:
        parts = ["\n\n".join(_single(run.groups[0]))]
    else:
        parts = ["\n\n".join(_overview(run)), *("\n\n".join(_group(n, group)) for n, group in enumerate(run.groups, 1))]
    kept: list[str] = []
    room = max_bytes - 200
    for part in parts:
        if (room := room - len(part.encode()) - 2) < 0:
            kept.append(f"Left out for size: {several(len(parts) - len(kept), 'section')}. The job's log has them all.")
            break
        kept.append(part)
    return "\n\n".join(kept) + "\n"


def _text(text: str) -> str:
    """Recorded text stays text. Names in backticks stay code, in which nothing is active."""
    parts = _CODE.split(one_line(text))
    return "".join(f"`{part}`" if odd % 2 else escaped(part) for odd, part in enumerate(parts))


def _cell(text: str) -> str:
    """A bar ends a table's cell even inside code, so a cell has none of that."""
    return escaped(clip(one_line(text).replace("`", ""), 200))


def _code(text: str) -> str:
    return _text(f"`{text.replace('`', chr(39))}`") if text else ""


def _overview(run: DiagnosedRun) -> Iterator[str]:
    yield f"## {sentences.headline(run)}"
    if others := sentences.other_tests(run):
        yield f"{others}."
    if len(run.groups) > 1:
        rows = [
            f"| {number} | {sentences.KINDS[group.kind].replace(' ', '&nbsp;')}"
            f"{', new' * (sentences.history(group) == 'new')} | {len(group.tests)} "
            f"| {'' if group.kind == 'unknown' else _cell(group.analysis.summary)} |"
            for number, group in enumerate(run.groups[:_MOST_ROWS], 1)
        ]
        yield "\n".join(["| | Where | Tests | Cause |", "|--:|---|--:|---|", *rows])


def _single(group: Group) -> Iterator[str]:
    test = group.tests[0]
    yield f"## {sentences.HEADLINES[group.analysis.verdict]}"
    yield from _diagnosis(group, [_text(sentences.test_name(test))] if test.file or test.analysis.test else [])


def _group(number: int, group: Group) -> Iterator[str]:
    first, *more = names = [_text(sentences.test_name(test)) for test in group.tests]
    yield f"### {number}. {sentences.KINDS[group.kind]}: {first}" + (f" and {len(more):,} more" if more else "")
    if len(names) > _MOST_TESTS_IN_VIEW:
        yield from _folded("Tests", names)
    elif more:
        yield "\n".join(f"- {name}" for name in names)
    yield from [sentences.UNKNOWN_OUTCOME] if group.kind == "unknown" else _diagnosis(group, [])


def _diagnosis(group: Group, facts: list[str]) -> Iterator[str]:
    test, analysis = group.tests[0], group.analysis
    yield f"**{_text(analysis.summary)}**"
    facts += [f"{_text(sentences.triple(cause))} at {_code(cause.where)}" for cause in analysis.causes[:1]]
    facts += [f"failed at {_code(place)}" if (place := sentences.failed_at(test)) else ""]
    if said := ", ".join(filter(None, [*facts, sentences.sureness(analysis), sentences.history(group)])):
        yield f"<sub>{said}</sub>"
    if links := sentences.chain(analysis):
        yield _chain(links)
    for cause in analysis.causes[1:]:
        yield f"**Further cause:** {_text(sentences.triple(cause))} at {_code(cause.where)}"
        yield _chain(cause.chain)
    yield from _section("What differed on the retry", list(map(_link, test.differences)))
    yield from _section("The page", list(map(_text, sentences.page(analysis))))
    yield from _section("Next step", [_text(analysis.next_step)] if analysis.next_step else [])
    sources = [f"{_code(sentences.place(b))} {_text(b.function)}: {_text(b.reason)}" for b in analysis.blocks]
    yield from _section("In the source", sources or sentences.no_source_lines(test))
    yield from _section("Collect next", list(map(_text, sentences.to_collect(analysis))))
    others = [
        f"**{_text(sentences.triple(other))}** ({sentences.confidence(other)}): "
        f"{_text(f'{other.explanation} {sentences.against(other)}')}{_cited(other.evidence_ids[:3])}"
        for other in analysis.alternatives
    ]
    # With no cause, the leads are the answer, so they are not folded away.
    show = _section if analysis.verdict == "insufficient_evidence" else _folded
    yield from show(sentences.others_heading(analysis), others)
    if basis := sentences.basis(analysis):
        yield f"<sub>{_text(basis)}</sub>"


def _cited(evidence_ids: list[str]) -> str:
    return f" <sub>{', '.join(evidence_ids)}</sub>" if evidence_ids else ""


def _link(link: ChainLink) -> str:
    return f"{_text(link.text)}{_cited(link.evidence_ids)}"


def _chain(links: list[ChainLink]) -> str:
    return "\n".join(f"{number}. {_link(link)}" for number, link in enumerate(links, 1))


def _section(heading: str, items: list[str]) -> Iterator[str]:
    if len(items) == 1:
        yield f"**{heading}:** {items[0]}"
    elif items:
        yield f"**{heading}**"
        yield "\n".join(f"- {item}" for item in items)


def _folded(heading: str, items: list[str]) -> Iterator[str]:
    if items:
        yield f"<details><summary>{heading} ({len(items)})</summary>"
        yield "\n".join(f"- {item}" for item in items)
        yield "</details>"
