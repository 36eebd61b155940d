"""The service that wrote a log, when the log does not say: from the file's name, its folder or its layout."""

import re

from crosscause.ingest.archives import without_compression_suffix
from crosscause.ingest.sources import Source

_SUFFIX = re.compile(
    r"(?i)(?:\.(?:logs?|txt|text|out|err|stdout|stderr|json|jsonl|ndjson|logfmt|csv|prom|\d{1,3})"
    r"|[._-]\d{4}-?\d\d-?\d\d(?:[T_-][\d-]{2,8})?|[_-](?:logs?|stdout|stderr|out|err)|[._-](?:access|errors?))$"
)
_NAMES_OF_NO_SERVICE = re.compile(
    r"(?i)|\.+|logs?|out|output|stdout|stderr|current|\d|access|errors?|debug|combined|production|development|test"
)
_FOLDERS_OF_NO_SERVICE = re.compile(
    r"(?i)failing|failed|healthy|passing|passed|tmp|var|storage|artifacts?|(?:test-)?results|.*\.(?:zip|tar|t?gz)"
)
# Kubernetes makes these up from an alphabet without vowels.
_POD_SUFFIX = re.compile(r"-[b-df-hj-np-tv-xz24-9]{8,10}-[b-df-hj-np-tv-xz24-9]{5}$")
_LAYOUTS = {
    "nginx": r"^\d{4}/\d\d/\d\d [\d:]{8} \[\w+\] \d+#\d+: ",
    "apache": r"^\[[^\]\n]+\] \[\w*:\w+\] \[pid \d+",
    "rails": r'Started [A-Z]+ "/',
    "postgres": r" \[\d+\] (?:\S+ )?(?:LOG|ERROR|FATAL):  ",
    "mysql": r" \d+ \[(?:System|Note|Warning|ERROR)\] ",
    "redis": r"^\d+:[MCS] \d\d \w{3} \d{4} ",
    "php": r"\]:? PHP \w",
}


def without_pod_suffix(name: str) -> str:
    """`cart-7d9f8b6c5-x2x4z` is a pod of `cart`."""
    return _POD_SUFFIX.sub("", name)


def service_of_file(source: Source) -> str:
    """`logs/cart.log.1.gz` and `cart/stdout.log` both give `cart`, and nginx's `logs/error.log` gives `nginx`."""
    *_, folder, name = f"/{without_compression_suffix(source.name)}".replace("\\", "/").split("/")
    stem = name[:255]
    while suffix := _SUFFIX.search(stem):
        stem = stem[: suffix.start()]
    if not _NAMES_OF_NO_SERVICE.fullmatch(stem):
        return without_pod_suffix(stem)
    if not _NAMES_OF_NO_SERVICE.fullmatch(folder) and not _FOLDERS_OF_NO_SERVICE.fullmatch(folder):
        return without_pod_suffix(folder)
    # Access logs all look alike, but the error log beside one tells whose it is.
    telling = (stem == "access" and source.neighbour(name.replace("access", "error"))) or source
    head = telling.text_head
    known = (service for service, layout in _LAYOUTS.items() if re.search(layout, head, re.MULTILINE))
    return next(known, "web-server" if stem == "access" else "app")
