"""Reads a bug report: its words, the names it quotes, its stack frames and the lines that a program printed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from unicodedata import normalize

from crosscause.locate.frames import MAX_LINE_CHARACTERS, StackFrame, places_in, read_traces
from crosscause.locate.words import identifiers, is_compound

MAX_TEXT_CHARACTERS = 200_000
MAX_LOG_LINES = 200
MAX_PLACES = 400
MAX_FRAMES = 2000
_FEW_VERSIONS = 7
_WORDS_FOR_A_TITLE = 30
"""A report with an empty title has its opening words in place of one."""

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NOISE = re.compile(rf"<!--(?:(?!<!--).)*?-->|{_COLOUR.pattern}|^ *- \[[ xX]\] [^\n]*", re.DOTALL | re.MULTILINE)
# Curly quotes and scripts that use no spaces would otherwise stick to the identifier beside them.
_NOT_LATIN = re.compile(r"[^\x00-\x7f\u00c0-\u024f]+")
_FENCE = re.compile(r"\s*(?:```|~~~|\{code\b|\{noformat)")
_FENCED = re.compile(r"(?ms)(```|^~~~).*?(?:\1|\Z)|\{(code|noformat)\b[^}\n]{0,80}\}.*?\{\2\b[^}\n]{0,80}\}")
"""Markdown's and JIRA's. Reporters open and close them in the middle of a line too."""
_OUTPUT = re.compile(r"    |\t|.{0,30}\d\d:\d\d:\d\d")
_HEADING = re.compile(r"\s*(?:#+ .{0,60}|\*\*[^*]{0,60}\*\*:?)\s*$")
_ENVIRONMENT = re.compile(
    r"(?i)\W*(?:[\w.() -]{0,40}(?<![\w.])versions?\b[^:]{0,20}:"
    r"|(?:os|platform|browser|environment)\b[^:]{0,20}:).{0,100}"
    r"|(?!.*[^=<>~]=[^=])\W*[\w.-]+\W{1,30}(?:v?\d+\.\d[\w.+-]*|none)\W*"
)
"""A line that lists a version or the reporter's system. Every report has them. An assignment is not one."""
_SECTION = re.compile(r"(<details>(?:(?!<details>).)*?</details>|\n\r?\n)", re.DOTALL)
_QUOTED = re.compile(r"`([^`\n]{1,200})`|\{\{([^}\n]{1,200})\}\}")
_CALLED = re.compile(r"\b(\w+)\(|(?:\w\.|::|\w#)(\w+)")
_QUALIFIED = re.compile(r"\b(?=(\w+)\)?(?:\.|::|#|\$)(\w+))")
_SEVERE = re.compile(
    r"(?i:\b(?:error|fatal|warn|warning|panic|severe|crit|critical|emerg)\b|exception|assert)"
    r"|\b(?:ERR|ERRO|EROR|WRN|FTL|FATA|CRT|PNC|DPANIC)\b|\[(?:err|alert|[WEF])\]"
    r"|\b[WEF](?:\d{4}|\d{6}|\d{8}) \d\d:\d\d"  # glog, klog, CockroachDB
    r'|:\d\d[.,]\d{3,9}(?:Z|[+-][\d:]{4,5})? +(?:[WEF]|#|[0-9a-f]{8,16} +-1) |"s": ?"[WEF]"'  # MongoDB, Redis, Ceph
)


@dataclass(frozen=True)
class BugReport:
    title: str
    prose: str
    """What a person wrote, without code and output, even where those were pasted with no fence."""
    text: str
    lines: list[str]
    """Every distinct line that may have been printed by the source, or copied from it."""
    traces: list[tuple[StackFrame, ...]]
    """Each distinct stack trace, innermost frame first."""
    places: list[StackFrame]
    """Files and lines that are mentioned outside any trace."""
    names: Counter[bytes]
    """Identifiers that are written as code."""
    quoted: set[bytes]
    """Those of them that are marked as code."""
    qualified: set[tuple[bytes, bytes]]


def read_report(text: str, logs: Iterable[str] = ()) -> BugReport:
    """The first line is the title. Logs give frames and printed lines, but their words would drown the report's."""
    cleaned = _NOISE.sub("", normalize("NFKC", text[:MAX_TEXT_CHARACTERS])).strip().removeprefix("Title:")
    lines = [line[:MAX_LINE_CHARACTERS] for line in cleaned.split("\n")]
    traces, mentions = read_traces(cleaned)
    severe: list[str] = []
    for log in (_COLOUR.sub("", normalize("NFKC", log)) for log in logs):
        logged_traces, logged = read_traces(log)
        traces += logged_traces
        mentions += (line for line in logged if places_in(line) and _SEVERE.search(line))
        severe += filter(_SEVERE.search, (line[:MAX_LINE_CHARACTERS] for line in log.split("\n")))
    worded = [_NOT_LATIN.sub(r" \g<0> ", re.sub(r"https?://\S+", " ", line)) for line in lines]
    below = _without_system_dumps("\n".join(worded[1:])).split("\n")
    body = "\n".join(
        [worded[0], *(line for line in below if not (_HEADING.match(line) or _ENVIRONMENT.fullmatch(line)))]
    )
    quoted, called = (identifiers(" ".join(map("".join, pattern.findall(body)))) for pattern in (_QUOTED, _CALLED))
    names = Counter([*filter(is_compound, identifiers(body)), *quoted, *called])
    prose = _prose(body)
    return BugReport(
        title=worded[0].strip() or " ".join(prose.split()[:_WORDS_FOR_A_TITLE]),
        prose=prose,
        text=body,
        lines=_distinct(lines)[: 2 * MAX_LOG_LINES] + _distinct(severe)[:MAX_LOG_LINES],
        traces=list(_first_traces(traces)),
        places=list(dict.fromkeys(place for line in mentions for place in places_in(line)))[:MAX_PLACES],
        names=Counter({name: count for name, count in names.items() if not name.isdigit()}),
        quoted=set(quoted),
        qualified={(owner.lower().encode(), method.encode()) for owner, method in _QUALIFIED.findall(body)},
    )


def _without_system_dumps(text: str) -> str:
    """A paragraph or folded section that is mostly versions also lists a machine, a locale and the like."""
    parts = []
    for part in _SECTION.split(text):
        lines = [line for line in part.split("\n") if line.strip()]
        versions = sum(bool(_ENVIRONMENT.fullmatch(line)) for line in lines)
        is_dump = versions > max(_FEW_VERSIONS, len(lines) / 2)
        parts.append("\n".join(["", *filter(_FENCE.match, lines), ""]) if is_dump else part)
    return "".join(parts)


def _prose(text: str) -> str:
    lines = (line for line in _FENCED.sub("", text).split("\n") if not _OUTPUT.match(line))
    _, written = read_traces("\n".join(lines))
    return "\n".join(written)


def _distinct(lines: Iterable[str]) -> list[str]:
    """One line of each shape: lines that differ only in their numbers came from one statement."""
    return list({re.sub(r"\d+", "", line).strip(): line.strip() for line in lines if line.strip()}.values())


def _first_traces(traces: Iterable[tuple[StackFrame, ...]]) -> Iterator[tuple[StackFrame, ...]]:
    """Repeats use none of the room: a log has one failure many times, and a thread dump many idle workers."""
    room = MAX_FRAMES
    for trace in dict.fromkeys(tuple(dict.fromkeys(trace)) for trace in traces):
        if room > 0:
            yield trace[:room]
        room -= len(trace)
