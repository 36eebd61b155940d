"""From a request to the code that handles it, and on to that code's templates."""

import re
from collections.abc import Iterator, Sequence

from crosscause.locate.code import code_lines, strings_in
from crosscause.locate.index import Index
from crosscause.locate.languages import is_template
from crosscause.locate.signal import Signal
from crosscause.locate.words import identifiers, stems_of

Route = tuple[str, str]
"""A method and a path."""

_PATTERN = re.compile(
    r"""["'`](?:[A-Z]{3,7} |\$\{[\w.]+\})?(/[^"'`\s?]+)|\b(?:path|Http\w+|Route)\(r?["']\^?([^"'\s$]+)"""
)
_PARAMETER = re.compile(r"\$?\{.*\}|<.*>|:\w+|\*|\[.*\]")
_VERB = re.compile(r"(?:\b|Http|Map)(get|post|put|patch|delete)(?:Mapping)?\b", re.IGNORECASE)
_FILE_ROUTE = re.compile(
    r"(?:^|/)(?:app|pages|routes|server)(/.*?)(?:/(?:index|\+?page|route|\+server))?(?:\.server)?\.\w+$"
)
_ACTIONS = {
    "GET": ("index", "show"),
    "POST": ("create", "store"),
    "PUT": ("update",),
    "PATCH": ("update",),
    "DELETE": ("destroy", "delete"),
}
_MOST_UNITS_READ = 300
_INTO_HANDLER = 4
_IN_A_TEMPLATE = 0.3


def route_signal(index: Index, routes: Sequence[Route]) -> Signal:
    """The handlers of the routes, and the page code that calls them."""
    signal = Signal.empty(index)
    for method, path in routes:
        for find in (_by_pattern, _by_file, _by_controller):
            for unit, strength, line in find(index, method.upper(), path):
                signal.offer(unit, strength, f"has the route of {method} {path}", line)
    return signal


def _by_pattern(index: Index, method: str, path: str) -> Iterator[tuple[int, float, int]]:
    """Units with a string such as `/seats/{id}`."""
    holders = sorted((index.users(word) for word in [*identifiers(path), b"route"]), key=len)
    for unit in list(dict.fromkeys(int(unit) for units in holders for unit in units))[:_MOST_UNITS_READ]:
        for number, line in code_lines(index, unit).items():
            if not (patterns := _PATTERN.findall(line)):
                continue
            verbs = {verb.upper() for verb in _VERB.findall(line)}
            if not method or not verbs or method in verbs:
                fit = max(_fit(rooted or bare, path) for rooted, bare in patterns)
                line_in_body = min(number + _INTO_HANDLER, index.span(unit)[-1])
                yield unit, fit * (_IN_A_TEMPLATE if is_template(index.path(unit)) else 1), line_in_body


def _by_file(index: Index, method: str, path: str) -> Iterator[tuple[int, float, int]]:
    """A script that is served under its own name, as in PHP, or from its folder, as in Next.js."""
    for file, name in enumerate(index.paths):
        routed = _FILE_ROUTE.search(name)
        is_script = name.endswith(".php") and path.endswith(f"/{name.removeprefix('public/')}")
        if is_script or (routed and _fit(re.sub(r"/\(\w+\)", "", routed[1]), path) == 1):
            for unit in index.units_of(file):
                yield unit, 1 if index.tables.names[unit] == method else 0.6, 0


def _by_controller(index: Index, method: str, path: str) -> Iterator[tuple[int, float, int]]:
    """By the convention of Rails, Laravel and ASP.NET: `/seats/7/edit` is the `edit` of `SeatsController`."""
    parts = [part.partition(".")[0] for part in path.strip("/").split("/")]
    for file, name in enumerate(index.paths):
        if not (controller := re.search(r"(\w+?)_?[cC]ontroller\.\w+$", name)):
            continue
        places = [at for at, part in enumerate(parts) if stems_of(part.encode()) == stems_of(controller[1].encode())]
        if not places:
            continue
        rest = parts[places[-1] + 1 :]
        usual = _ACTIONS.get(method, ())
        usual = usual[bool(rest) :][:1] if method == "GET" else (*usual, "update") if rest else usual
        actions = {
            index.tables.names[unit].lower().split(".")[-1].split("::")[-1]: unit for unit in index.units_of(file)
        }
        for action in [*(part.lower().replace("-", "_") for part in rest[-1:]), *usual]:
            if action and action in actions:
                # In /shops/3/seats the last resource is the one that is asked for.
                yield actions[action], 1 if action in rest or len(rest) <= 1 else 0.4, 0
                break


def template_signal(index: Index, handlers: Signal) -> Signal:
    """The templates that a handler names, or that are named after it."""
    signal = Signal.empty(index)
    templates = {file: f"/{path}" for file, path in enumerate(index.paths) if is_template(path)}
    for handler in (unit for unit in handlers.reasons if index.tables.names[unit] and templates):
        names = {name for name in strings_in("\n".join(code_lines(index, handler).values())) if len(name) > 3}
        controller = re.sub(r"_?controller\..*", "", index.path(handler).rpartition("/")[2].lower())
        names.add(f"{controller}/{index.tables.identifiers[index.tables.unit_method[handler]].decode().lower()}")
        for file, path in templates.items():
            bare = re.sub(r"\.[^/]*$", "", path).lower()
            if any(path.endswith(f"/{name}") or bare.endswith(f"/{name}") for name in names):
                for unit in index.units_of(file):
                    signal.offer(unit, handlers.values[handler], f"is a template of {index.title(handler)}")
    return signal


def _fit(pattern: str, path: str) -> float:
    """The share of a path that a pattern matches from its end, since routers are mounted under prefixes."""
    wanted, actual = pattern.strip("/").split("/"), path.strip("/").split("/")
    pairs = list(zip(reversed(wanted), reversed(actual), strict=False))
    fixed = [ours == theirs for ours, theirs in pairs if not _PARAMETER.fullmatch(ours)]
    if len(wanted) > len(actual) or not all(fixed):
        return 0
    return len(wanted) / len(actual) if fixed else 0.6 * (len(wanted) == len(actual) and actual != [""])
