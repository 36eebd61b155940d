"""From a request to the code that handles it and the code that requests it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from crosscause.locate.code import code_lines
from crosscause.locate.index import SourceIndex
from crosscause.locate.languages import is_template
from crosscause.locate.literals import places_with
from crosscause.locate.references import files_of
from crosscause.locate.signal import Signal
from crosscause.locate.words import identifiers, is_compound, stems_of


class Route(NamedTuple):
    method: str
    path: str
    commands: tuple[str, ...] = ()
    """The values by which a front controller chooses the handler, as in `/?task=mail&action=send`."""
    worth: float = 1
    is_outgoing: bool = False
    """The suspect itself sent it, so the code that requests it takes the handler's place."""


_PATTERN = re.compile(
    r"""["'`](?:[A-Z]{3,7} |\$?\{[\w.]+\})?(\^?/(?:[^"'`\s?]|(?<=\()\?)*)"""
    r"""|(?:\b(?:re_path|path|url|Http\w+|Route|\w+Mapping)|@[A-Z]\w+|Route::\w+)\(r?["']([^"'\s]+)"""
    r"""|[(=:] ?/(\^\\/\S+?)\$?/[,;)]"""
)
_DECLARES = re.compile(r"^\s*(?:@|#?\[)|\b(?:function|func|lambda|do)\b|=>|->|/\^|\bpath\s*[=:]")
_AWAITS = re.compile(r"\bawait\b|\.then\(|\$\.|\b(?:fetch|axios|ajax|http|href|action|redirect\w*)\b(?![.]\w*[A-Z])")
_PARAMETER = re.compile(r"\$?\{.*\}|<.*>|:.+|\*\w*|\[.*\]|\(.*\).?")
_REST_OF_PATH = re.compile(r"\*|<path:|\.\.\.|\.\+")
_MOUNT = re.compile(r"api\w?\d?|v\d+|rest")
_VERB = re.compile(r"(?:\b|Http|Map|Method)(get|post|put|patch|delete)(?:Mapping)?\b", re.IGNORECASE)
_METHOD_FIELD = re.compile(r"""\bmethod ?[:=] ?["'](\w+)["'][,;]?(?:\s|$)(?!.*["']/)""")
_FILE_ROUTE = re.compile(
    r"(?:^|/)(?:app|pages|routes|server)(/.*?)(?:/(?:index|\+?page|route|\+server))?(?:\.server)?\.\w+$"
)
_PAGE_SCRIPT = re.compile(r"(?:^|/)(?:js|javascripts?|static|assets|public)/.*\.[jt]s$")
_ACTIONS = {
    "GET": ("index", "show"),
    "POST": ("create", "store"),
    "PUT": ("update",),
    "PATCH": ("update",),
    "DELETE": ("destroy", "delete"),
}
_ENTRY = re.compile(rb"(?i)(?:run|execute|handle|__invoke|call|process|main|get|post|dispatch|render)(?:_?request)?")
_HANDLING = set(stems_of(b"ajax_action_handle_handler_api_view_controller_command_resolve"))
_ROUTE_FILES = set(stems_of(b"routes_router_urls"))
_MOST_UNITS_READ = 300
_MOST_NAMESAKES = 4
_HANDLER_LINES = 30
_SMALL_FILE_FUNCTIONS = 3
_IN_A_TEMPLATE = 0.3
_ONLY_DISPATCHES = 0.5


def route_signals(index: SourceIndex, routes: Sequence[Route]) -> tuple[Signal, Signal]:
    """The code that handles the routes, and the code that requests them."""
    ends = Signal.empty(index), Signal.empty(index)
    for method, path, commands, worth, is_outgoing in routes:
        handlers, callers = ends[::-1] if is_outgoing else ends
        handles = " ".join(["handles", method, path, *commands])
        for unit, fit in (named_after := _by_name(index, commands)):
            handlers.offer(unit, worth * fit, handles)
        worth *= _ONLY_DISPATCHES if named_after else 1
        for unit, fit in chain(_by_file(index, method, path), _by_controller(index, method, path)):
            handlers.offer(unit, worth * fit, handles)
        matches = list(_by_pattern(index, method, path))
        best = max((fit for _, fit, _ in matches), default=1)
        for unit, fit, code in matches:
            fit *= worth / best**0.75  # The rest of the path may be a prefix under which the app is mounted.
            first, *_ = numbers = list(code)
            statement = _first_statement(code.values())
            named = _handlers_named(index, unit, method, _PATTERN.sub("", statement))
            if is_template(index.path(unit)):
                callers.offer(unit, fit * _IN_A_TEMPLATE, f"requests {method} {path}", first)
            elif (
                _PAGE_SCRIPT.search(index.path(unit))
                or _AWAITS.search(code[first])
                or not (named or _DECLARES.search(statement))
            ):
                callers.offer(unit, fit, f"requests {method} {path}", first)
            elif named or (named := _file_handlers(index, unit, statement)):
                for handler in named:
                    handlers.offer(handler, fit / len(named) ** 0.5, handles)
            else:
                handlers.offer(unit, fit, handles, first, numbers[-1])
    return ends


def near_routes(index: SourceIndex, method: str, path: str) -> Iterator[tuple[int, int, float]]:
    """The units and lines with a route that would fit but for its method or its spelling, and how well."""
    matches = list(_by_pattern(index, method, path, near=True))
    for unit, fit, code in matches:
        yield unit, min(code), fit**2 / sum(other**4 for _, other, _ in matches) ** 0.5


def _by_pattern(
    index: SourceIndex, method: str, path: str, near: bool = False
) -> Iterator[tuple[int, float, dict[int, str]]]:
    """Units with a string such as `/seats/{id}`, how well it fits, and their code from there to the next route."""
    words = {stem for word in identifiers(path) for stem in stems_of(word)}
    holders: list[Sequence[int]] = [index.users(word).tolist() for word in [*identifiers(path), b"route"]]
    holders += (
        index.units_of(file)
        for file, name in enumerate(index.paths)
        if (words | _ROUTE_FILES) & _stems(name.split("/")[-1])
    )
    holders += (np.flatnonzero(index.counts(stem, False)).tolist() for stem in sorted(words) if near)
    holders.sort(key=len)
    for unit in list(dict.fromkeys(chain.from_iterable(holders)))[:_MOST_UNITS_READ]:
        code = code_lines(index, unit)
        for number, line in code.items():
            patterns = list(map("".join, _PATTERN.findall(line)))
            if not patterns:
                continue
            rest, above = _PATTERN.sub("", line), code.get(number - 1, "") + code.get(number - 2, "")
            verbs = {verb.upper() for verb in _VERB.findall(rest) or _METHOD_FIELD.findall(above)[:1]}
            if method and verbs and method not in verbs:
                patterns = patterns if near else []
            elif near:
                patterns = [mended for each in patterns if (mended := _respelt(each, path)) != each]
            if fit := max((_fit(pattern, path, f"{index.path(unit)} {rest}") for pattern in patterns), default=0):
                after = [at for at in code if number < at < number + _HANDLER_LINES]
                own = takewhile(lambda at: not _is_sibling(code[at], line), after)  # noqa: B023
                yield unit, fit, {at: code[at] for at in (number, *own)}


def _respelt(pattern: str, path: str) -> str:
    def nearest(part: re.Match[str]) -> str:
        like = process.extractOne(part[0], path.split("/"), scorer=fuzz.ratio, score_cutoff=70)
        return like[0] if like else part[0]

    return re.sub(r"(?<![^/])[\w.-]+(?![^/])", nearest, pattern)


def _is_sibling(line: str, route: str) -> bool:
    return bool(_PATTERN.search(line)) and len(line) - len(line.lstrip()) <= len(route) - len(route.lstrip())


def _first_statement(lines: Iterable[str]) -> str:
    """Up to the first line that ends it. A comma does not, since arguments may have a line each."""
    statement = ""
    for line in lines:
        statement += line
        depth = sum(map(statement.count, "([{")) - sum(map(statement.count, ")]}"))
        if not line.rstrip().endswith(",") or (depth <= 0 and re.search(r"[)}],\s*$", line)):
            break
    return statement


def _handlers_named(index: SourceIndex, unit: int, method: str, statement: str) -> list[int]:
    """The function or class that a route's statement passes on. Middleware comes before it."""
    if re.search(r"^\s*(?:@|#?\[)|[{:]\s*$|\bdo\b", statement):  # The handler's own code follows.
        return []
    tables, mentioned = index.tables, {word.lower() for word in identifiers(statement)}
    for name in reversed(re.findall(r"(?<=[\s.:,('\"])(\w{3,})(?=['\"\]]*\s*[,)]|\.as_view|::class|\s*$)", statement)):
        methods = np.flatnonzero(tables.unit_owner == index.identifier_ids.get(name.encode(), -1)).tolist()
        units = index.definitions.get(name.encode(), [])
        for chosen in (
            [each for each in methods if index.method(each).upper() == method.encode()],
            [each for each in units if tables.unit_file[each] == tables.unit_file[unit]],
            [each for each in units if index.owner(each).lower() in mentioned],
            units if len(units) <= _MOST_NAMESAKES else [],
            methods,
        ):
            if chosen:
                return chosen
        # A handler that a factory made is a value, and no function.
        if is_compound(name.encode()) and 0 < len(made := places_with(index, f"{name} =")) <= _MOST_NAMESAKES:
            return list(made)
    return []


def _file_handlers(index: SourceIndex, unit: int, statement: str) -> list[int]:
    """The functions of a small file that declares its one route at the top."""
    functions = [each for each in index.units_of(int(index.tables.unit_file[unit])) if index.tables.names[each]]
    is_declared = not index.tables.names[unit] and not statement.rstrip().endswith(("{", "|", "do"))
    return functions if is_declared and len(functions) <= _SMALL_FILE_FUNCTIONS else []


def _by_file(index: SourceIndex, method: str, path: str) -> Iterator[tuple[int, float]]:
    """A page that is served under its own name, as in PHP, JSP and CGI, or from its folder, as in Next.js."""
    served = [] if path.endswith("js") else files_of(index, path)
    for file, name in enumerate(index.paths):
        routed = _FILE_ROUTE.search(name)
        if [file] == served or (routed and _fit(re.sub(r"/\(\w+\)", "", routed[1]), path, "") == 1):
            for unit in index.units_of(file):
                yield unit, 1 if index.tables.names[unit] == method else 0.6


def _by_name(index: SourceIndex, commands: Sequence[str]) -> list[tuple[int, float]]:
    """Functions and files named after a request's commands, as `actions/mail/send.php` or `ajax_add_tag` are."""
    wanted = _stems(" ".join(commands))
    fits: dict[int, float] = {}
    if not wanted:
        return []
    tables = index.tables
    names = tables.piece_identifier[np.isin(tables.piece_stem, [index.stem_ids.get(stem, -1) for stem in wanted])]
    files = set(tables.unit_file[np.isin(tables.unit_method, names)].tolist())
    for file, path in enumerate(index.paths):
        if file not in files and not wanted & _stems(path.rpartition("/")[2]):
            continue
        *folders, name = path.rpartition(".")[0].split("/")
        own, around = _stems(name), _stems(" ".join([*folders[-2:], name]))
        if is_template(path) or _PAGE_SCRIPT.search(path):
            continue
        for unit in index.units_of(file):
            method = set(stems_of(index.method(unit)))
            is_entry = not method or bool(_ENTRY.fullmatch(index.method(unit)))
            if wanted & (called := own if is_entry else method) and wanted <= called | around:
                fits[unit] = (0.6 if not method else 1) / (1 + len(called - wanted - _HANDLING - (around - called)))
    total = sum(fit**2 for fit in fits.values())
    return [(unit, fit / max(1, total) ** 0.25) for unit, fit in fits.items()]


def _by_controller(index: SourceIndex, method: str, path: str) -> Iterator[tuple[int, float]]:
    """By the convention of Rails, Laravel and ASP.NET: `/seats/7/edit` is the `edit` of `SeatsController`."""
    parts = [part.partition(".")[0] for part in path.strip("/").split("/")]
    for file, name in enumerate(index.paths):
        if not (controller := re.search(r"(\w+?)_?[cC]ontroller\.\w+$", name)):
            continue
        places = [at for at, part in enumerate(parts) if _stems(part) and _stems(part) == _stems(controller[1])]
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
                yield actions[action], 1 if action in rest or len(rest) <= 1 else 0.4
                break


def _fit(pattern: str, path: str, context: str) -> float:
    """The share of a path that a pattern accounts for, from its end.

    Routers are mounted under prefixes, so `/:id` in `routes/seats.js` accounts for all of `/api/seats/7`.
    """
    parts = re.findall(r"(?:\([^()]*\)|[^/])+", pattern.replace("\\", "").strip("^$"))
    fixed = [part for part in parts if not _PARAMETER.fullmatch(part)]
    if not all(part in path for part in fixed):
        return 0
    wanted = (re.escape(part) if part in fixed else ".+" if _REST_OF_PATH.search(part) else "[^/]+" for part in parts)
    if not (found := re.search("".join(f"/{part}" for part in wanted) + "/?$", path)):
        return 0
    prefix = [part for part in path[: found.start()].split("/") if part and not _MOUNT.fullmatch(part)]
    mounted = [part for part in prefix if _stems(part) and _stems(part) <= _stems(context)]
    if not fixed and not (prefix and prefix[-1] in mounted):
        return 0.6 * ((bool(parts) or path == "/") and not prefix and not _REST_OF_PATH.search(pattern))
    return (len(parts) + len(mounted)) / (len(parts) + len(prefix))


@lru_cache(maxsize=2**15)
def _stems(text: str) -> set[bytes]:
    return {stem for word in identifiers(text) for stem in stems_of(word)}
