"""Clients of PostgreSQL and Redis. Spans name statements and keys, and never values."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager
from typing import Any

import asyncpg
from opentelemetry import trace
from redis.asyncio import Redis

from ...apps.kit.tracing import traced
from .addresses import address

TABLE = re.compile(r"\b(?:FROM|INTO|UPDATE|TABLE|TRUNCATE)\s+(\w+)")


class Statements:
    """Runs SQL on a pool, or on one connection."""

    def __init__(self, executor: Any, tracer: trace.Tracer, place: dict[str, str]) -> None:
        self._executor, self._tracer, self._place = executor, tracer, place

    async def run(self, statement: str, *values: object) -> list[dict[str, Any]]:
        table = TABLE.search(statement)
        name = f"{statement.split()[0]} {table[1] if table else ''}".strip()
        with traced(self._tracer, name, {**self._place, "db.query.text": " ".join(statement.split())}) as span:
            rows = [dict(row) for row in await self._executor.fetch(statement, *values)]
            if rows or name.startswith("SELECT"):
                span.set_attribute("db.rows", len(rows))
            return rows

    async def one(self, statement: str, *values: object) -> Any:
        return next(iter(await self.run(statement, *values)), None)

    async def pairs(self, statement: str, *values: object) -> dict[Any, Any]:
        """The second column by the first."""
        return dict(tuple(row.values()) for row in await self.run(statement, *values))

    async def close(self) -> None:
        await self._executor.close()


class Database(Statements):
    """The `shop` database, on the primary or on its read replica."""

    @classmethod
    async def open(cls, user: str, server: str, tracer: trace.Tracer) -> "Database":
        pool = await asyncpg.create_pool(**address(user, "shop", server), min_size=0, max_size=4, reset=_no_reset)
        return cls(pool, tracer, {"db.host": server})

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Statements]:
        async with self._executor.acquire() as connection, connection.transaction():
            yield Statements(connection, self._tracer, self._place)


class Ledger:
    """The `ledger` database allows few connections, so nobody keeps a pool of them."""

    def __init__(self, tracer: trace.Tracer) -> None:
        self._tracer = tracer

    async def connect(self) -> Statements:
        with traced(self._tracer, "connect ledger", {}):
            connection = await asyncpg.connect(**address("finance", "ledger"))
        return Statements(connection, self._tracer, {"db.namespace": "ledger"})

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Statements]:
        connection = await self.connect()
        try:
            yield connection
        finally:
            await connection.close()


class Cache:
    """JSON values in the one Redis that all services share."""

    def __init__(self, tracer: trace.Tracer) -> None:
        self.redis: Any = Redis(
            unix_socket_path="redis.sock", decode_responses=True, socket_timeout=None, driver_info=None
        )
        self._tracer = tracer

    async def get(self, key: str) -> Any:
        with self._span("GET", key) as span:
            stored = await self.redis.get(key)
            span.set_attribute("db.hit", stored is not None)
        return None if stored is None else json.loads(stored)

    async def get_all(self, pattern: str) -> list[Any]:
        keys = await self.keys(pattern)
        with self._span("MGET", pattern):
            return [json.loads(stored) for stored in await self.redis.mget(keys or [pattern]) if stored]

    async def set(self, key: str, value: Any, seconds: int) -> None:
        with self._span("SET", key) as span:
            text = json.dumps(value)
            span.set_attributes({"db.bytes": len(text), "db.ttl": seconds})
            await self.redis.set(key, text, ex=seconds)

    async def count(self, key: str, seconds: int) -> int:
        """Add one to a counter that is forgotten after `seconds` without use."""
        with self._span("INCR", key):
            return int((await self.redis.pipeline().incr(key).expire(key, seconds).execute())[0])

    async def delete(self, key: str) -> None:
        with self._span("DEL", key):
            await self.redis.delete(key)

    async def keys(self, pattern: str) -> list[str]:
        with self._span("KEYS", pattern):
            return sorted(await self.redis.keys(pattern))

    def _span(self, command: str, key: str) -> AbstractContextManager[trace.Span]:
        return traced(self._tracer, f"redis {command}", {"db.key": key})


async def _no_reset(connection: object) -> None:
    """Nobody changes a session's settings, so a pooled connection needs no statement after each use."""
