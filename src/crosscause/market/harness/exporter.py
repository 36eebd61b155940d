"""Samples the servers' own statistics, and keeps them in Prometheus's text format."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import aiohttp
import asyncpg
from redis.asyncio import Redis

from ..runtime.addresses import address

SECONDS_APART = 10

_SESSIONS = """SELECT datname AS database, usename AS user, state, count(*),
    round(max(extract(epoch FROM now() - xact_start))) AS oldest
FROM pg_stat_activity WHERE datname = 'ledger' OR datname = 'shop' AND state <> 'idle' GROUP BY 1, 2, 3"""
_LAG = "SELECT pg_last_wal_receive_lsn() - pg_last_wal_replay_lsn(), now() - pg_last_xact_replay_timestamp()"
_REDIS = {"used_memory": "memory_used_bytes", "maxmemory": "memory_max_bytes", "evicted_keys": "evicted_keys_total"}

Sample = tuple[str, str, dict[str, str], Any]
"""A service, a metric, its labels and its value."""


async def export(base_url: str) -> None:
    """Runs until it is cancelled."""
    primary = await asyncpg.connect(**address("postgres", "postgres"))
    replica = await asyncpg.connect(**address("postgres", "postgres", "replica"))
    async with Redis(unix_socket_path="redis.sock", driver_info=None) as redis, aiohttp.ClientSession(base_url) as edge:
        while True:
            lines, now = [], round(time.time() * 1000)
            for samples in (_postgres(primary, replica), _redis(redis), _nginx(edge)):
                async for service, name, labels, value in samples:
                    pairs = ",".join(f'{key}="{text}"' for key, text in {"job": service, **labels}.items())
                    lines.append(f"{name}{{{pairs}}} {value} {now}\n")
            with Path("logs/metrics.prom").open("a") as file:
                file.writelines(lines)
            await asyncio.sleep(SECONDS_APART)


async def _postgres(primary: asyncpg.Connection, replica: asyncpg.Connection) -> AsyncIterator[Sample]:
    for service, connection in (("postgres", primary), ("postgres-replica", replica)):
        for row in await connection.fetch(_SESSIONS):
            labels = {name: row[name] for name in ("database", "user", "state")}
            yield service, "pg_stat_activity_count", labels, row["count"]
            if row["oldest"]:
                yield service, "pg_stat_activity_max_tx_seconds", labels, row["oldest"]
    unapplied, age = await replica.fetchrow(_LAG)
    yield (
        "postgres-replica",
        "pg_replication_lag_seconds",
        {},
        round(age.total_seconds(), 1) if unapplied and age else 0,
    )


async def _redis(redis: Any) -> AsyncIterator[Sample]:
    info = await redis.info()
    for field, name in _REDIS.items():
        yield "redis", f"redis_{name}", {}, info[field]
    for queue in ("articles", "costs", "mail", "stock"):
        yield "redis", "redis_queue_length", {"queue": queue}, await redis.llen(f"queue:{queue}")


async def _nginx(edge: aiohttp.ClientSession) -> AsyncIterator[Sample]:
    async with edge.get("/status", headers={"Connection": "close"}) as reply:
        words = (await reply.text()).split()
    yield "edge", "nginx_connections_active", {}, words[2]
    yield "edge", "nginx_http_requests_total", {}, words[9]
