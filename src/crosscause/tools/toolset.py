"""Which tools an agent gets: a base, which decides the sides it sees, and add-ons."""

import re
from dataclasses import dataclass
from importlib import import_module

from crosscause.cases.case import Case
from crosscause.cases.evidence import Side
from crosscause.errors import InputError, unknown_name
from crosscause.tools.tool import Tool

BASES: dict[str, tuple[Side, ...]] = {"browser": ("browser",), "backend": ("backend",), "full": ("browser", "backend")}
ADDONS = ("source", "shell", "locate", "healthy", "analysis", "retrieval")
CODE_ADDONS = frozenset({"source", "shell"})
"""What a code case gets by default."""
SOURCE_ADDONS = CODE_ADDONS | {"locate"}


@dataclass(frozen=True)
class Toolset:
    base: str | None
    """`None` for code cases, which have neither browser nor backend evidence."""
    addons: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str, default_base: str | None = None) -> "Toolset":
        """Read `full`, `browser+source` or just `source`."""
        names = set(re.findall(r"[^+,\s]+", text.lower()))
        if unknown := sorted(names - {*BASES, *ADDONS}):
            raise InputError(unknown_name("toolset", unknown[0], [*BASES, *ADDONS]) + " Join add-ons with +.")
        bases = names & BASES.keys()
        base = "full" if len(bases) > 1 else next(iter(bases), default_base)
        return cls(base, frozenset(names - bases))

    @classmethod
    def widest(cls, case: Case) -> "Toolset":
        """Every tool that has something to read in this case. The shell is given only when asked for."""
        if case.manifest.kind == "code":
            return cls(None, frozenset({"source", "locate"}))
        needed_part = {"source": "source", "locate": "source", "healthy": "healthy"}
        optional = {addon for addon, part in needed_part.items() if case.files(part)}
        return cls("full", frozenset({"analysis", "retrieval", *optional}))

    def __str__(self) -> str:
        return "+".join(name for name in (*BASES, *ADDONS) if name in (self.base, *self.addons))

    @property
    def sides(self) -> tuple[Side, ...]:
        return BASES[self.base] if self.base else ()

    @property
    def reads_source(self) -> bool:
        return bool(self.addons & SOURCE_ADDONS)

    def tools(self) -> list[Tool]:
        """Those that each side's and add-on's module defines, in its order."""
        modules = [
            import_module(f"crosscause.tools.{name}") for name in (*self.sides, *sorted(self.addons, key=ADDONS.index))
        ]
        return [member for module in modules for member in vars(module).values() if isinstance(member, Tool)]
