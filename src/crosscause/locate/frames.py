"""The stack frames in a report or a log, and the places in the source that it mentions."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crosscause.cases.blocks import name_parts
from crosscause.locate.languages import BY_SUFFIX, PHP_FILE, TEMPLATE_SUFFIXES, UNREAD_SUFFIXES
from crosscause.locate.symbols import symbol_parts

MAX_LINE_CHARACTERS = 2000

_SUFFIXES = "|".join(sorted({*BY_SUFFIX, *TEMPLATE_SUFFIXES, *UNREAD_SUFFIXES}, key=lambda s: (-len(s), s)))
_PATH = rf"(?<![\w./\\@~+!-])(?P<path>[\w./\\@~+!-]*\w\.(?:{_SUFFIXES}))\b(?!\((?!\d)|\.\w)"
_BEFORE_LINE = r""":(?:line )?|#L|\(|["']?,? (?:on |at )?line """
_PLACE = re.compile(rf"{_PATH}(?:\?[^\s:)]*)?(?:(?:{_BEFORE_LINE})(?P<line>\d{{1,7}}))?")

_JAVA = re.compile(
    r"(?<![\w$./@+<>-])(?P<name>[\w$./@+<>-]++) ?\((?:[\w.@+-]++/)?"
    r"(?P<file>[\w$]++\.(?:java|scala|kt|groovy)|Unknown Source|Native Method)(?::(?P<line>\d{1,7}))?\)"
)
_JAVA_LAMBDAS = {"new": "<init>", "static": "", "null": ""}
_DOTNET = re.compile(r"^\s*at (?P<name>[A-Z][\w`.+<>|]*\.[\w`<>|]+)(?:\[[\w,]*\])?\((?:\)|[^()]*\w \w+\))(?: in |$)")
_NATIVE_FORMS = [
    re.compile(pattern)
    for pattern in (
        r"#\d+:? +0x[0-9a-f]+ +(?:in |[^\s`]+`)?(?P<symbol>.*)",  # gdb, lldb, sanitizers
        r"^\s*#\d+ +(?:in )?(?P<symbol>.*\.\w+:\d+|[\w<].*::.* \(.*)",  # the same, inlined
        r"^(?=.*(?: @ 0x|\. inlined from ))(?:.*?\s)??"  # ClickHouse
        r"\d+(?:\.\d+)?\. (?:inlined from )?(?:\S+:\d+: )?(?P<symbol>.*)",
        r"(?:^|[\]:])\s*@ +(?:0x[0-9a-f]+|[0-9a-f]{16}) +(?:(?:\d+|\(unknown\)) +)?(?P<symbol>.*)",  # glog, Folly
        r"\((?P<symbol>\w*)\+0x[0-9a-f]+\)",  # glibc
        r"^[^(]*\((?P<symbol>.*)\+0x[0-9a-f]+\)",  # the same demangled, as in Ceph
        r"^\d+\s+\S+\s+0x\w+ (?P<symbol>.*) \+ \d+",  # macOS
    )
]
_RUST = re.compile(r"\s*\d+:\s+(?:0x\w+ - )?(?P<symbol><\S.*>::\S+|[\w:$.]++(?:[<{].*)?)")
_PYTHON = re.compile(r'File "[^"]*", line \d+')
_PLACED_FORMS = [
    re.compile(pattern)
    for pattern in (
        rf"{_PYTHON.pattern}(?:, in (?P<function>[\w<>]+)(?![\w-]| '))?",
        r":\d+:in [`'](?:(?:block|rescue|ensure) [^']*?in )*(?P<function>[A-Za-z][\w:#.]*)?",  # Ruby
        rf"#\d+ \S+{PHP_FILE}\(\d+\): (?P<function>)|(?:error|Uncaught|Warning).* in \S+{PHP_FILE}(?::| on line )\d",
        r"^\s*(?:\[\S+\] )?\S+\.(?:erb|haml|slim|ejs):\d+$(?P<function>)",
        r"\.py:\d+: in (?P<function>\w+)",  # pytest
        r"\.py in (?P<function>\w+)\(",  # IPython
        r"\.py:\d+,? in (?P<function>[\w.]+)\(",
        r"\bat (?:async |new )?(?P<function>[\w$.<>/]+) ?(?:\[as \w+\] )?\(",  # V8
        r"^\s*(?P<function>[\w$.]*)[/<]*@\w+://",  # Firefox, Safari
        r"^\s*at \S+:\d+(?::\d+)?$|panicked at |^\s+\S+\.go:\d+$|\.go:\d+ \+0x",  # named on the line above, if at all
    )
]
_GO_FUNCTION = re.compile(r"(?<![^\s\"])([\w./-]+\.(?:\(\*?\w+(?:\[...\])?\)\.)?[\w.]+)(?:\[...\])?(?:\(.*\)| in .*)?$")
_ESCAPED_TRACE = re.compile(r"\\n(?:\\+t|\\+u0009| |#\d|at )|\\n\S+:\d+:in ")
_ESCAPED_BREAK = re.compile(r'(?:\\+r)?\\+n|(?<=\')", ?"')

_NUMBERED = re.compile(r"\s*(?:#\d+ |\d+: )")
_CONTINUED = re.compile(r"\s+at \S+:\d|    [^\s#\d]")
_LOCK = re.compile(r"\s+- +(?:locked|waiting|parking|blocked|eliminated) ")
_NEW_TRACE = re.compile(r'Caused by|^\s*(?:"[^"]*" (?:#\d|daemon|prio=|Id=)|Thread \d+ |goroutine \d+ )')


class StackFrame(NamedTuple):
    path: str = ""
    line: int = 0
    """0 if not given."""
    function: str = ""
    owner: str = ""
    """The class, namespace or module just around the function."""


def places_in(line: str) -> list[StackFrame]:
    return (
        [StackFrame(found["path"], int(found["line"] or 0)) for found in _PLACE.finditer(line)] if "." in line else []
    )


def read_traces(text: str) -> tuple[list[tuple[StackFrame, ...]], list[str]]:
    """Each stack trace, innermost frame first, and the lines that are no frames."""
    traces: list[list[StackFrame]] = []
    others: list[str] = []
    outermost_first: set[int] = set()
    above, gap = "", None
    for line in _joined(_unescaped(text)):
        if frame := _frame(line, above):
            # Python quotes source lines between its frames.
            is_python = frame.path.endswith(".py") or bool(_PYTHON.search(line))
            if gap is None or gap > (8 if is_python else 2):
                traces.append([])
            if is_python and not traces[-1]:
                outermost_first.add(len(traces) - 1)
            gap = 0
            if frame.path or frame.function:
                traces[-1].append(frame)
        elif not _LOCK.match(line):
            others.append(line)
            gap = None if gap is None or _NEW_TRACE.search(line) else gap + 1
        above = line
    return [tuple(trace[::-1] if at in outermost_first else trace) for at, trace in enumerate(traces) if trace], others


def _unescaped(text: str) -> Iterator[str]:
    """Structured logs hold a whole trace in one quoted string."""
    for line in text.split("\n"):
        if _ESCAPED_TRACE.search(line) or "'\"," in line:
            for part in _ESCAPED_BREAK.split(line):
                plain = re.sub(r"\\+(?:t|u0009)", "\t", re.sub(r'\\+(["/])', r"\1", part))
                plain = plain.replace(r"\u003c", "<").replace(r"\u003e", ">")
                # The string's first and last frame share their lines with the entry's other fields.
                yield from re.split(r'(?<==")(?= +0: )|(?<=[\d)])(?="[,}\]])', plain)
        else:
            yield line


def _joined(lines: Iterable[str]) -> Iterator[str]:
    """One line for each frame: gdb wraps long ones, and Rust puts the file below the name."""
    held = ""
    for whole in lines:
        line = whole[:MAX_LINE_CHARACTERS].rstrip()
        if held and len(held) < MAX_LINE_CHARACTERS and _CONTINUED.match(line):
            line = f"{held} {line.lstrip()}"
        elif held:
            yield held
        held = line if _NUMBERED.match(line) and " at " not in line else ""
        if not held:
            yield line
    yield held


def _frame(line: str, above: str) -> StackFrame | None:
    """None if the line is no stack frame, and an empty frame if it is one that leads to no source."""
    if "(" in line and (java := _JAVA.search(line)):
        return _java_frame(java["name"], java["file"], int(java["line"] or 0))
    places = places_in(line)
    if (dotnet := _DOTNET.match(line)) and all(place.path.endswith((".cs", ".cshtml", ".razor")) for place in places):
        return _named(places, _dotnet_parts(dotnet["name"]))
    if (rust := _RUST.fullmatch(line.partition(" at ")[0])) and (places or "::" in line):
        return _named(places, symbol_parts(rust["symbol"]))
    if "0x" in line or "#" in line or "@" in line or "inlined" in line:
        for form in _NATIVE_FORMS:
            if found := form.search(line):
                # Arguments may hold file names too, but without a line.
                return _named([place for place in places if place.line][-1:], symbol_parts(found["symbol"]))
    for form in _PLACED_FORMS if places else ():
        if found := form.search(line):
            name = found.groupdict().get("function")
            if not found.groupdict() and ".go:" in line and (go := _GO_FUNCTION.search(above)):
                name = go[1].replace("[...]", "")
            return _named(places, name_parts(name or ""))
    return None


def _named(places: list[StackFrame], parts: list[str]) -> StackFrame:
    *_, owner, function = "", "", *parts
    if places and function == "operator":  # often a lambda, which only its line can place
        function = ""
    return (places[0] if places else StackFrame())._replace(function=function, owner=owner)


def _java_frame(name: str, file: str, line: int) -> StackFrame:
    """`name` is such as `app/shop@1.2/org.shop.Cart$Line.lambda$add$0`: loader, module, package, classes, method."""
    scope, _, method = name.rpartition("/")[2].rpartition(".")
    *package, classes = scope.split(".")
    if file == "Unknown Source":
        file = f"{classes.partition('$')[0]}.java"
    if "$$Lambda" in name or method.startswith("access$") or "." not in file:  # generated or native
        return StackFrame()
    if method.startswith(("lambda$", "$anonfun$")):
        method = method.strip("$").split("$")[1]
        method = _JAVA_LAMBDAS.get(method, method)
    # Kotlin and Scala make classes of their lambdas, and only the line can place those.
    if not file.endswith(".java") and method in ("invoke", "invokeSuspend", "apply"):
        method = ""
    return StackFrame(
        "/".join([*package, file]), line, method.partition("$")[0], classes.rstrip("$").rpartition("$")[2]
    )


def _dotnet_parts(name: str) -> list[str]:
    """The compiler turns an async method or a lambda in `Cart.Add` into `Cart.<Add>d__3.MoveNext`."""
    name = re.sub(r"`\d+|\.<>c\w*", "", name).replace("..ctor", ".<init>").replace("+", ".")
    return re.sub(r"<(\w+)>\w.*", r"\1", name).split(".")
