"""The level of a line of a text log, however its program writes it."""

import re

from crosscause.cases.records import Level
from crosscause.ingest.formats.log_fields import LEVELS, level_of
from crosscause.ingest.formats.log_requests import DJANGO_REQUEST, METHODS

_NAMES = "|".join(sorted(LEVELS.keys() - {"http", "log", "fail", "success", "note", "system"}, key=len, reverse=True))
_FIRST = re.compile(
    rf"(?:npm )?(?:({_NAMES.upper()})(?![\w=-])|\[ ?((?i:{_NAMES})|[DIWEF]) {{0,3}}\]"
    rf"|({_NAMES}|fail|http)(?::\s| +[<-]-[->] )|(?<=npm )(error|warn) |<([0-7])>|([\u2a2f⚠]) )"
)
# In a header, a level is in capitals or set off by marks. The word "error" in a sentence is neither.
_IN_HEADER = re.compile(
    rf"(?<![\w/=])({_NAMES.upper()}|LOG(?=[: ] ))(?![\w/=]|\.\w)"
    rf"|(?:[\[<(|\t]|\[\w{{0,30}}:|(?<![\w.])(?i:level|severity)[=:]) ?((?i:{_NAMES})|Note|System)\d?"
    r"(?: {0,8}[\]>)|\t]|(?<=[a-zA-Z])(?=$))|\[([TDIWEFC])\]"
)
_AFTER_TIME = re.compile(rf"[\]\s|:-]{{0,6}}(?:((?i:{_NAMES}))[: /]|(?:\d+ +\d+ )?([DIWEF])[!/ |])")
_REQUEST_AFTER_TIME = re.compile(rf'\] "(?:{METHODS}) ')
_LETTER_BEFORE_TIME = re.compile(r"([DIWEF]), \[$|\[([DIWEFC]) (?:\d{6} )?$")
_AS_PAIR = re.compile(r"(?<![\w.])(?:level|lvl|severity)=\"?(\w+)")
_REDIS_PROCESS = re.compile(r"\d+:[MCSX] $")
_REDIS: dict[str, Level] = {" . ": "debug", " - ": "debug", " * ": "info", " # ": "warn"}
_SYMBOLS: dict[str, Level] = {"\u2a2f": "error", "⚠": "warn"}
_PHP = re.compile(r"PHP (?:(?:Recoverable fatal|Fatal|Parse) error|(Warning)|(Notice|Deprecated)): ")
_FAILURE = re.compile(
    r"(?:Uncaught |Unhandled exception\. |\W )?(?:[\w$]+(?:\.|::|\\))*+\w*(?:Error|Exception)(?: \[\w+\])?(?::|$)"
    r"|(?:[A-Z]\w*(?:::\w+)+|[A-Z]\w*Error) \(|Exception in thread |Traceback \(most recent call last\)"
    r"|\w+ database error |(?i:fatal|error): |http: panic serving |\[vite\] (?:Internal server|http proxy) error"
)
CRASH = re.compile(r"panic: |fatal error: |thread '.{0,100}' panicked|Out of memory: Killed process")
_HEADER_WIDTH = 120


def leading_level(line: str) -> Level | None:
    """The level with which a line begins, as in `ERROR:root:`, `[warn]` or `<3>`."""
    if not (found := _FIRST.match(line)):
        return None
    spelled = found[found.lastindex or 0]
    return _php_level(line) or _SYMBOLS.get(spelled) or level_of(spelled)


def level_around(before: str, time: str, after: str) -> Level:
    """The level of a line that has a time, given the text on each side of it."""
    if time[:1].isupper() and time[1:5].isdigit():  # glog's E0324
        return level_of(time[0])
    if before:
        if letter := _LETTER_BEFORE_TIME.match(before):
            return level_of(letter[1] or letter[2])
        if _REDIS_PROCESS.match(before):
            return _REDIS.get(after[:3], "unknown")
    if php := _php_level(after):
        return php
    if _REQUEST_AFTER_TIME.match(after) and not _IN_HEADER.search(before):
        return "unknown"  # The rest of an access line is the client's text.
    found = _AFTER_TIME.match(after) or _in_header(before, after) or _AS_PAIR.search(after)
    return level_of(found[found.lastindex or 0]) if found else level_of_failure(after.lstrip("] "))


def end_of_level(before: str, after: str) -> int | None:
    """How much of `after` settles what `level_around` gives. None if all of it may matter."""
    if found := _REQUEST_AFTER_TIME.match(after) or _AFTER_TIME.match(after):
        return found.end() - 1
    found = _in_header(before, after)
    return max(0, found.end() - len(before) - 1) if found else None


def _in_header(before: str, after: str) -> re.Match[str] | None:
    return _IN_HEADER.search(f"{before}\0{after[:_HEADER_WIDTH]}")


def level_of_failure(line: str) -> Level:
    """The level of a line that states none: that of a crash, an exception or a failed request, else unknown."""
    if CRASH.match(line):
        return "fatal"
    if _FAILURE.match(line, 0, 300):
        return "error"
    if failed := DJANGO_REQUEST.match(line):
        return "error" if re.search("Server|Service|Gateway", failed["phrase"]) else "warn"
    return _php_level(line) or "unknown"


def _php_level(line: str) -> Level | None:
    """The level of PHP's own message in a line. It outranks that of the web server which passes it on."""
    if "PHP " in line and (found := _PHP.search(line, 0, 300)):
        is_joined = "; PHP message: PHP Fatal" in line  # nginx joins all the messages of one request.
        return "error" if is_joined else "warn" if found[1] else "info" if found[2] else "error"
    return None
