"""The two axes of evidence difficulty. Both use the gold blocks, so they describe cases and not live incidents."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from crosscause.cases.blocks import LineRange, normal_path

DISTANCES = ("local_or_adjacent", "cross_component", "no_stack_trace")
ANCHORS = ("method", "file_class", "opaque")

_GENERIC = re.compile(
    "compareTo|connect|create|decode|delete|deserialize|disconnect|doStart|doStop|encode|equals|execute|handle|"
    "handleRequest|hashCode|initialize|invoke|notify|process|processRequest|receive|register|remove|serialize|"
    "teardown|toString|unregister|update|validate|verify"
)
_JAVA_LIBRARY = re.compile(
    r"(?:java|javax|jdk|sun|com\.(?:sun|google|fasterxml|codahale)|io\.(?:netty|grpc)|scala|akka|play|ch\.qos|"
    r"org\.(?:junit|slf4j|mockito|hamcrest|jboss|eclipse|springframework|apache\.(?:hbase|hadoop)\.thirdparty))\."
)
_GO_LIBRARY = re.compile(
    r"runtime|sync|fmt|os|io|net|context|strings|bytes|encoding|reflect|testing|errors|math|sort|time|unicode|path|"
    r"strconv|golang\.org|google\.golang\.org"
)
_PATH = r"(?<![\w./@-])([\w./@-]+"
_OTHER_FRAMES = (r'File "([^"\n]+\.py)", line \d+', _PATH + r"\.(?:cc|cpp|h)):\d+", _PATH + r"\.rs):\d+")


def difficulty(report: str, gold: Sequence[LineRange], stored: Sequence[str | None] = ()) -> tuple[str, str]:
    """The crash-to-fix distance and the textual anchor. The benchmark's own values are used where it has them."""
    distance, anchor = stored or (None, None)
    if distance in ("co_located", "adjacent"):
        distance = "local_or_adjacent"
    return (
        distance if distance in DISTANCES else _distance(report, gold),
        anchor if anchor in ANCHORS else _anchor(report, gold),
    )


def _anchor(report: str, gold: Sequence[LineRange]) -> str:
    methods, places = [], []
    for block in gold:
        *owners, method = re.split(r"\.|::", block.function)
        methods.append(re.sub(r"<.*>", "", method))
        places += [*owners[-1:], PurePosixPath(block.file).stem]
    if any(len(method) > 5 and not _GENERIC.fullmatch(method) and method in report for method in methods):
        return "method"
    return "file_class" if any(len(place) > 3 and place in report for place in places) else "opaque"


def _frames(report: str) -> Iterator[tuple[str, str]]:
    """Each frame's file name, and its package or folder. Upstream takes them by language, not in the text's order."""
    for name, file in re.findall(r"\bat\s+([\w.$<>]+)\((\w+\.java):\d+\)", report):
        if not _JAVA_LIBRARY.match(name):
            yield file, ".".join(name.split(".")[:-2])
    paths = [path for path in re.findall(_PATH + r"\.go):\d+", report) if not _GO_LIBRARY.match(path)]
    for path in (*paths, *(path for pattern in _OTHER_FRAMES for path in re.findall(pattern, report))):
        folder, _, file = path.rpartition("/")
        yield file, folder


def _distance(report: str, gold: Sequence[LineRange]) -> str:
    crash = next(_frames(report), None)
    if crash is None:
        return "no_stack_trace"
    for block in gold:
        folder, _, file = normal_path(block.file).rpartition("/")
        if file == crash[0] or (folder and _last_two(folder) == _last_two(crash[1])):
            return "local_or_adjacent"
    return "cross_component"


def _last_two(context: str) -> list[str]:
    return re.split(r"[./]", context.lower())[-2:]
