"""Which code an agent ran: hashes of its files, and its git revision."""

import ast
import inspect
import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from crosscause.agents.registry import COMMAND, AgentSpec
from crosscause.cases.taxonomy import Strict
from crosscause.errors import InputError
from crosscause.files import encodable, sha256_of, short_digest
from crosscause.workspace.git import run_git

_HASH_DIGITS = 12
_PROMPT_SUFFIXES = (".txt", ".md", ".prompt", ".j2", ".jinja", ".jinja2", ".yaml", ".yml", ".toml", ".json")
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".go", ".rs")
_INSTALLED_FOLDERS = frozenset({"site-packages", "dist-packages", "node_modules"})
_PACKAGE = Path(__file__).parents[1]
_BUILT_IN_PACKAGES = ("agents", "analysis", "tools")


class AgentVersion(Strict):
    files: dict[str, str]
    """A hash for each part of the agent, by a name that is the same on every machine."""
    revision: str | None = None
    """The git commit. It ends in `-dirty` if those files had uncommitted changes."""

    @property
    def source_hash(self) -> str:
        return _hash_of(sorted(self.files.items()))

    def changes_since(self, earlier: "AgentVersion") -> list[str]:
        return sorted(name for name in self.files | earlier.files if self.files.get(name) != earlier.files.get(name))


def agent_version(spec: AgentSpec, agent: Any = None, mounts: Sequence[str] = ()) -> AgentVersion:
    """`agent` is the loaded object, for an agent that runs in this process."""
    if spec.built_in and not spec.command:
        return _built_in_version()
    module = spec.path.partition(":")[0]
    hashes, paths = {}, {}
    if spec.command:
        paths = _program_files(spec.command)
        hashes = {f"--mount {Path(mount).name}": _folder_hash(Path(mount)) for mount in mounts}
    elif module == "__main__":  # The rest of a script or notebook, such as its budget, is not the agent.
        hashes = {spec.path: _hash_of(list(_definitions(agent, paths, set())))}
    else:
        _add_module(module, module.partition(".")[0], paths)
    hashes |= {name: sha256_of(path)[:_HASH_DIGITS] for name, path in paths.items()}
    return AgentVersion(
        files={encodable(name): digest for name, digest in sorted(hashes.items())},
        revision=_revision(list(paths.values())),
    )


def _hash_of(value: object) -> str:
    return short_digest(ascii(value), _HASH_DIGITS)


@cache
def _built_in_version() -> AgentVersion:
    files = {f"crosscause/{name}": _folder_hash(_PACKAGE / name) for name in _BUILT_IN_PACKAGES}
    return AgentVersion(files=files, revision=_revision([_PACKAGE / name for name in _BUILT_IN_PACKAGES]))


def _folder_hash(folder: Path) -> str:
    """Covers a file, or the source code in a folder without its hidden folders and installed packages."""
    paths = [folder] if folder.is_file() else []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _INSTALLED_FOLDERS]
        paths += [Path(parent, name) for name in names if name.endswith(_CODE_SUFFIXES)]
    return _hash_of(sorted((path.relative_to(folder).as_posix(), sha256_of(path)) for path in _readable(paths)))


def _readable(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK)]  # noqa: PTH113 - never raises


def _program_files(command: str) -> dict[str, Path]:
    """The files that a command line names, with the modules beside a Python script, and then the program."""
    from crosscause.agents.command.presets import PRESETS

    program, *words = [PRESETS[command].program] if command in PRESETS else shlex.split(command.removeprefix(COMMAND))
    paths: dict[str, Path] = {}
    for path in _readable(map(Path, [*words, shutil.which(program) or program])):
        paths[path.name] = path
        if path.suffix == ".py":
            _add_references(path, "", "", paths, beside=path.parent)
    return paths


def _add_module(name: str, own_package: str, paths: dict[str, Path], beside: Path | None = None) -> None:
    """Add a module and what it refers to. Installed libraries are left out, unless the agent is part of one."""
    top = name.partition(".")[0]
    if top in ("crosscause", "__main__") or (top in sys.stdlib_module_names and top != own_package):
        return
    for spec in _specs_along(name, beside):
        if not (spec.origin and spec.has_location and _readable([path := Path(spec.origin)])):
            continue
        installed = _INSTALLED_FOLDERS & set(path.parts) or path.is_relative_to(sysconfig.get_path("stdlib"))
        if top != own_package and installed:
            return
        key = "/".join([*filter(None, (spec.parent or "").split(".")), path.name])
        if key not in paths:
            paths[key] = path
            _add_references(path, spec.parent or "", own_package, paths, beside)


def _specs_along(name: str, beside: Path | None) -> Iterator[ModuleSpec]:
    """The packages that lead to a module, and the module. None of them is imported."""
    top, *parts = name.split(".")
    with suppress(ImportError, ValueError, KeyError):
        spec = PathFinder.find_spec(top, [str(beside)]) if beside else find_spec(top)
        while spec:
            yield spec
            if not (parts and spec.submodule_search_locations):
                return
            spec = PathFinder.find_spec(f"{spec.name}.{parts.pop(0)}", list(spec.submodule_search_locations))


def _add_references(path: Path, package: str, own_package: str, paths: dict[str, Path], beside: Path | None) -> None:
    """Add what a Python file imports, within functions too, and the prompt files that it names."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # compiled code
        return
    for node in ast.walk(tree):
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                modules = [f"{base}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(_PROMPT_SUFFIXES):
            places = (path.parent, path.parent / "prompts", path.parent / "templates", Path())
            for found in _readable(place / node.value for place in places)[:1]:
                paths.setdefault(found.name if Path(node.value).is_absolute() else node.value, found)
        for module in modules:
            _add_module(module, own_package, paths, beside)


def _definitions(value: Any, paths: dict[str, Path], seen: set[int]) -> Iterator[str]:
    """The source of a function or class of the main script, and of the definitions and texts that it uses there."""
    if isinstance(value, str):
        yield value
        return
    if not (inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)):
        value = type(value)
    if id(value) in seen:
        return
    seen.add(id(value))
    module = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    if module != "__main__":
        _add_module(module or "builtins", "", paths)
    elif inspect.isclass(value):
        for name, member in vars(value).items():
            yield from () if name == "__doc__" else _definitions(member, paths, seen)
    elif inspect.isfunction(function := getattr(value, "__func__", value)):
        codes = [function.__code__]
        for code in codes:
            codes += filter(inspect.iscode, code.co_consts)
            yield code.co_code.hex()
            yield from (
                repr(constant) for constant in code.co_consts if isinstance(constant, str | float | int | tuple)
            )
            for name in code.co_names:
                yield name
                yield from _definitions(function.__globals__.get(name), paths, seen)


def _revision(paths: Sequence[Path]) -> str | None:
    """Of the repository that tracks the first path. An agent installed inside a project is not that project's."""
    if not paths:
        return None
    home = paths[0].absolute().parent

    def git(*arguments: str | Path) -> str:
        done = run_git("--no-optional-locks", "-C", home, *arguments)
        return "" if done.returncode else done.stdout.decode(errors="replace").strip()

    with suppress(InputError):  # git is not installed
        if git("ls-files", "--", paths[0].absolute()) and (found := git("rev-parse", "HEAD", "--show-toplevel")):
            commit, root = found.split("\n", 1)
            inside = [path.resolve() for path in paths if path.resolve().is_relative_to(root)]
            return commit[:_HASH_DIGITS] + ("-dirty" if git("status", "--porcelain", "--", *inside) else "")
    return None
