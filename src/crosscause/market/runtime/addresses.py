"""Where the services and the databases are. All their sockets lie in the working folder."""

from pathlib import Path
from typing import Any

PORTS = {"primary": 5432, "replica": 5433}
REPLICATED = ("storefront", "catalog", "pricing", "checkout", "accounts")
PARTNERS = ("supplier", "warehouse", "bank", "carrier", "processor", "relay", "bureau", "affiliates", "archive")
"""Other companies' systems. They send us no telemetry."""


def replica_for(service: str, visitor: str) -> str:
    """A visitor stays with one replica. nginx has the same rule."""
    return "b" if service in REPLICATED and visitor[-1:] >= "8" else "a"


def address(user: str, database: str, server: str = "primary") -> dict[str, Any]:
    """Arguments for asyncpg."""
    place = {"host": str(Path.cwd()), "port": PORTS[server]}
    return place | {"user": user, "database": database, "ssl": False}
