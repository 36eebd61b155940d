"""What a log entry says went wrong, and where in the source."""

import re

from crosscause.analysis.text.payloads import telling_part
from crosscause.analysis.text.vocabulary import gist
from crosscause.cases.records import LogEntry
from crosscause.clipping import clip

_EXCEPTION = r"^\W{0,6}(\[cause\]: |Caused by: )?[\w.:\\]*(Error|Exception|errors\.\w+|DoesNotExist)\b.*|^panic:.*"
# Python's exceptions may have any name.
_AFTER_FRAMES = re.compile(r'(?m)^  File ".*\n(?:    .*\n)*([A-Za-z_][\w.]*(?:: .*|$))')
# Many servers give these no level, or only `info`.
_TROUBLE = (
    r"(?i)still waiting for|deadlock|lock wait|timed out|denied|refused|failed|cannot |could not|can't |unable to"
    r"|out of memory|no space|insufficient|read-only|too many|\bkilled\b|segfault|\bfatal\b|uncaught"
    r"|prevented|not (allowed|permitted)|\berror[:\]]|(?-i:\bE[A-Z]{4,}:)"
    r"|\bpanic\b|no such (table|column)|SQLSTATE|constraint violat"
)
OUTAGE = re.compile(
    r"(?i)(?<!login )(?<!\Win )(?<!authentication )refused|no space|read-only|too many|connection slots|MISCONF"
)
_HARMLESS = (
    r"(?i)deprecat|\bchangelog\b|check(ing)? for (updates|a new)|(update|version) check|telemetry\b"
    r"|(flush|export|send)\w* (metrics|spans|traces)|\b(no|0) (failed|failures|errors)\b"
)
IS_COMPLAINT = (
    "(service != 'ci' AND "
    f"(NOT regexp_matches(left(message, 100), '{_HARMLESS}') OR contains(message, 'PHP Fatal')) AND "
    "(level IN ('warn', 'error', 'fatal') OR (level IN ('info', 'unknown') AND "
    f"(regexp_matches(message, '(?m){_EXCEPTION}') OR regexp_matches(left(message, 400), $${_TROUBLE}$$)))))"
)
"""SQL for the entries that may report a fault. A CI job's own output holds the test's error, so it is left out."""

_WHO_ASKED = re.compile(r', (?:client|server|host|referr?er|request): (?:"[^"]*"|[^,]*)')
_REQUEST_AFTER = re.compile(r"(?<=.{30})\((GET|POST|PUT|PATCH|DELETE) /.*")
_TAGS = re.compile(r"^(\[[^][]*\] ?){0,3}\[ ?(ERROR|WARN|CRIT|FATAL|NOTICE|INFO)[A-Z ]*\](\[[^][]*\])* +")
_ONLY_A_HEADER = re.compile(r"([A-Z]+ +)?[\d\W]{19,30}(\[[^]]*\] ?)*[\w.]*")
_PREFIX = re.compile(
    r"^(?:\[cause\]:|Caused by:|ERROR|WARN(?:ING)?|(?:\[\w+\] )?\d+#\d+:(?: \*\d+)?"
    r"|[A-Z]+/\S+\]|\[[A-Z] \d{6} [^]]*\]) +"
)
# nginx joins all the messages of one request.
_BEFORE_PHP_FATAL = re.compile(r"^.*PHP message: .*; PHP message: (?=PHP Fatal)")
# Some exceptions give only their name or their place, and say what went wrong further down.
_SAYS_NOTHING = re.compile(r"(Error|Exception|:) *$|Error: \S+:\d+$|errors? for \w+$")
_FRAME_OR_EXCERPT = re.compile(r"\s*(at |#\d|(>> )?\d+\||\W*$)")
_PROPERTY = re.compile(r"\s+[a-z]\w*: (true|false|null|undefined|[\[{])")
_ERROR_FIELD = re.compile(r"(.*\.)?(err|error|exception)(\.message)?")
_PLACE = re.compile(
    r'File "([^"]+)", line (\d+)'
    r"|(?<![\w@/.-])([\w@/.-]+\.(?:[cm]?[jt]sx?|php|inc|module|rb|go|java|kt|cs|html|ejs|pug|erb|twig))"
    r"(?::| on line |\()(\d+)"
)
_LIBRARY = re.compile(
    r"site-packages|node_modules|/vendor/|/gems/|node:|/lib/python|/pkg/mod/|/usr/(local|lib)/go[^/]*/src/"
)


def is_error(log: LogEntry) -> bool:
    return log.level in ("error", "fatal") or (
        log.level != "warn"
        and bool(_exceptions(log) or re.search(r"Error: E[A-Z]{4}|^.{0,30} Error: ", log.message[:500]))
    )


def reports_trouble(log: LogEntry) -> bool:
    return is_error(log) or bool(re.search(_TROUBLE, headline(log)))


def is_from_php(log: LogEntry) -> bool:
    """PHP's messages end up in the log of the web server that it runs behind."""
    return "PHP " in log.message


def names_an_exception(log: LogEntry) -> bool:
    """Such an entry says why. Those around it often say only that something failed."""
    return bool(re.search(r"\w(Error|Exception)\b|\bError: ", headline(log)))


def _exceptions(log: LogEntry) -> list[str]:
    text = log.message[:50_000]
    raised = _AFTER_FRAMES.findall(text) if "Traceback (most" in text else []
    return raised or [each[0] for each in re.finditer(_EXCEPTION, text, re.MULTILINE) if not _PROPERTY.match(each[0])]


def error_fields(log: LogEntry) -> list[str]:
    """What a structured entry holds under a key such as `err` or `exception.message`."""
    held = (value for key, value in log.attributes.items() if _ERROR_FIELD.fullmatch(key))
    return [value for value in held if isinstance(value, str) and len(value) > len("<nil>")]


def headline(log: LogEntry) -> str:
    """What happened. In a traceback or a chain of causes, that is the last error. A database's detail is kept."""
    lines = [line for line in log.message[:50_000].splitlines() if line.strip()] or [""]
    # Some formats give the header a line of its own.
    lines = lines[1:] if lines[1:] and _ONLY_A_HEADER.fullmatch(lines[0][:300]) else lines
    more = [text for text in error_fields(log) if text not in lines[0]]
    more += [line[line.index("DETAIL:") :] for line in lines[1:] if "DETAIL:" in line]
    more += [line for line in lines[1:20] if re.search(_TROUBLE, line) and not re.search(_TROUBLE, lines[0])]
    raised = _exceptions(log)
    said = _BEFORE_PHP_FATAL.sub("", (raised[-1] if raised else " ".join([lines[0], *more[:1]]))[:5000])
    if _SAYS_NOTHING.search(said):
        below = log.message[:50_000].rpartition(said)[2].splitlines() if said in log.message else lines[1:]
        said = " ".join([said, *[line.strip() for line in below if not _FRAME_OR_EXCERPT.match(line)][:3]])
    if raised and raised[0] != said and re.search("During handling of the above|the direct cause of", log.message):
        said = f"{clip(said, 170)}, while handling {raised[0]}"
    return clip(_WHO_ASKED.sub("", telling_part(_PREFIX.sub("", _TAGS.sub("", said.strip())))), 350)


def log_key(log: LogEntry) -> tuple[str, str]:
    """Equal for two occurrences of one complaint."""
    return log.service, gist(_REQUEST_AFTER.sub("", headline(log)))


def place_in_source(log: LogEntry) -> str | None:
    """The innermost file and line of its stack trace, from outside the libraries if there is one."""
    places = [f"{found[1] or found[3]}:{found[2] or found[4]}" for found in _PLACE.finditer(log.message[:50_000])]
    places = places[::-1] if "Traceback" in log.message else places
    return next((place for place in places if not _LIBRARY.search(place)), next(iter(places), None))
