"""Reaching a Dask scheduler, and sending cases to workers that share no file system with us."""

import asyncio
import io
import logging
import zipfile
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from crosscause.cases.case import MANIFEST, Case
from crosscause.errors import InputError, needs_extra

CONNECT_SECONDS = 15
WORKER_WAIT_SECONDS = 120
SCHEDULER_LOST = "The Dask scheduler stopped answering. Start it again, then run the same command to resume."
T = TypeVar("T")


@asynccontextmanager
async def connect(address: str) -> AsyncIterator[Any]:
    """An asynchronous `distributed.Client` of a scheduler that has at least one worker."""
    with needs_extra("dask"):
        from distributed import Client

    logging.getLogger("distributed.client").addFilter(_is_no_cancellation)
    new_client: Any = Client
    try:
        client = await new_client(address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, AssertionError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give it as tcp://HOST:PORT."
        ) from error
    async with client:
        try:
            await client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"{address} has no workers. Start some with `dask worker {address}`.") from None
        yield client


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A client that is closed while it looks for a lost scheduler logs a traceback, on top of our own message."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


async def result_of(task: Awaitable[T]) -> T:
    """A task's result. Raises `InputError` if the scheduler is lost, or a worker lacks a package."""
    from distributed.client import FutureCancelledError

    try:
        return await task
    except FutureCancelledError as error:
        raise InputError(SCHEDULER_LOST) from error
    except ImportError as error:
        remedy = "Install this version of Crosscause, with the same extras, on each."
        raise InputError(f"A worker lacks {error.name}. {remedy} Then run the same command to resume.") from error


def pack(case: Case) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", strict_timestamps=False) as archive:
        archive.write(case.folder / MANIFEST, MANIFEST)
        for name in case.manifest.files:
            archive.write(case.path(name), name)
    return data.getvalue()


def unpack(data: bytes, folder: Path) -> Case:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(folder)
    return Case.open(folder)
