"""Bulk evidence (spans, logs, metric points) as Parquet, written and queried through DuckDB."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from uuid import uuid4

import msgspec
from more_itertools import chunked
from msgspec import inspect

from crosscause.cases.records import Record

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

RecordT = TypeVar("RecordT", bound=Record)

_BATCH = 10_000
_BLOCK_BYTES = 4 * 2**20
_MEMORY_LIMIT = "256MB"
_SCALARS: dict[type[inspect.Type], str] = {
    inspect.StrType: "VARCHAR",
    inspect.LiteralType: "VARCHAR",
    inspect.IntType: "BIGINT",
    inspect.FloatType: "DOUBLE",
    inspect.BoolType: "BOOLEAN",
}
_MOST_REMEMBERED = 16
_MOST_ANSWERS, _MOST_ROWS_OF_AN_ANSWER = 64, 1_000
_TIME = attrgetter("time_ns")
_local = threading.local()


def _connect(**config: str) -> "DuckDBPyConnection":
    import duckdb

    offline = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}
    connection = duckdb.connect(config={**offline, **config})
    connection.execute("SET enable_progress_bar = false")
    return connection


def _reader() -> "DuckDBPyConnection":
    if not hasattr(_local, "connection"):
        _local.connection = _connect(enable_external_file_cache="false", temp_directory="")
    connection: DuckDBPyConnection = _local.connection
    return connection


def _literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _file_literal(path: Path) -> str:
    """A path as SQL, with `*`, `?` and `[` escaped, since DuckDB reads them as a pattern."""
    return _literal("".join(f"[{char}]" if char in "*?[" else char for char in str(path.absolute())))


@cache
def _columns(record: type[Record]) -> dict[str, tuple[str, str]]:
    """Each field's SQL type and default. Lists and dictionaries are kept as JSON."""
    info = inspect.type_info(record)
    assert isinstance(info, inspect.StructType)
    columns = {}
    for field in info.fields:
        declared = field.type.types[0] if isinstance(field.type, inspect.UnionType) else field.type
        if type(declared) in _SCALARS:
            absent = field.default in (None, msgspec.NODEFAULT)
            columns[field.name] = (_SCALARS[type(declared)], "NULL" if absent else _literal(field.default))
        else:
            columns[field.name] = ("JSON", "'{}'" if isinstance(declared, inspect.DictType) else "'[]'")
    return columns


class Spool(Generic[RecordT]):
    """Collects any number of records on disk as blocks of JSON lines, until they are frozen into a `Table`."""

    def __init__(self, record: type[RecordT], folder: Path, identity: Sequence[str] = ()) -> None:
        """Records that agree on every `identity` field are one record, and the first is kept."""
        self.record, self.folder = record, folder
        self.supplied = False
        self._identity = attrgetter(*identity) if identity else None
        self._seen: set[int] = set()
        self._count = 0
        self._period: tuple[int, int] | None = None
        self._in_time_order = True
        self._encoder = msgspec.json.Encoder()
        self._pending = bytearray()
        self._blocks: list[Path] = []

    def extend(self, records: Iterable[RecordT]) -> None:
        self.supplied = True
        for batch in map(self._unseen, chunked(records, _BATCH)):
            self._note_order(list(map(_TIME, batch)))
            self._pending += self._encoder.encode_lines(batch)
            self._count += len(batch)
            if len(self._pending) >= _BLOCK_BYTES:
                self._flush()

    def absorb(self, other: "Spool[RecordT]") -> None:
        """Take over another spool's blocks, without reading them."""
        self._flush()
        self.folder.mkdir(exist_ok=True)
        for block in other.blocks():
            self._blocks.append(block.rename(self.folder / f"{len(self._blocks)}.jsonl"))
        self._count += len(other)
        self._in_time_order = self._in_time_order and other._in_time_order
        self._note_order([*(other._period or ())])

    def rewrite(self, change: Callable[[RecordT], RecordT | None]) -> None:
        """Put each record's change in its place. None drops it."""
        decoder = msgspec.json.Decoder(self.record)
        self._count, self._period, self._in_time_order = 0, None, True
        for block in self.blocks():
            kept = [*filter(None, map(change, decoder.decode_lines(block.read_bytes())))]
            block.write_bytes(self._encoder.encode_lines(kept))
            self._count += len(kept)
            self._note_order(list(map(_TIME, kept)))

    def _note_order(self, times: list[Any]) -> None:
        """Track whether the records came in time order, so that `freeze` can skip a sort that takes half its time."""
        if self._in_time_order and times:
            first, last = self._period or (times[0], times[0])
            self._in_time_order = None not in times and last <= times[0] and times == sorted(times)
            self._period = first, times[-1]

    def _unseen(self, batch: list[RecordT]) -> list[RecordT]:
        if self._identity is None:
            return batch
        # 64-bit hashes take a fifth of the memory of the identities themselves.
        fresh, seen = [], self._seen
        for record, key in zip(batch, map(hash, map(self._identity, batch)), strict=True):
            if key not in seen:
                seen.add(key)
                fresh.append(record)
        return fresh

    def _flush(self) -> None:
        if self._pending:
            self.folder.mkdir(exist_ok=True)
            self._blocks.append(self.folder / f"{len(self._blocks)}.jsonl")
            self._blocks[-1].write_bytes(self._pending)
            self._pending = bytearray()

    def blocks(self) -> list[Path]:
        """The files that hold the records, one on each line. Redaction rewrites them in place."""
        self._flush()
        return self._blocks

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[RecordT]:
        decoder = msgspec.json.Decoder(self.record)
        for block in self.blocks():
            yield from decoder.decode_lines(block.read_bytes())

    def freeze(self, target: Path, prefix: str) -> None:
        """Write Parquet in time order, and otherwise as collected. Column `n` is the number in each record's id."""
        columns = {name: column for name, column in _columns(self.record).items() if name != "id"}
        types = ", ".join(f"{_literal(name)}: {_literal(kind)}" for name, (kind, _) in columns.items())
        values = ", ".join(
            f'coalesce("{name}", {default}::{kind}) AS "{name}"' for name, (kind, default) in columns.items()
        )
        if blocks := self.blocks():
            longest = max(block.stat().st_size for block in blocks) + 1
            source = (
                f"read_json([{', '.join(map(_file_literal, blocks))}], format='newline_delimited', "
                f"columns={{{types}}}, maximum_object_size={longest}, hive_partitioning=false)"
            )
        else:
            source = f"({_no_rows(self.record)})"
        if not self._in_time_order:
            source = f"(SELECT * FROM (SELECT row_number() OVER () AS place, * FROM {source}) ORDER BY time_ns, place)"
        # One thread needs the least CPU and memory, and writes the same bytes on every machine.
        with _connect(memory_limit=_MEMORY_LIMIT, threads="1", temp_directory=f"{self.folder}.spill") as database:
            database.execute(
                f"COPY (SELECT n, '{prefix}-' || n AS id, {values} FROM (SELECT row_number() OVER () AS n, "
                f"* FROM {source})) "
                f"TO {_literal(target)} (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, "
                "DICTIONARY_SIZE_LIMIT 2048, ROW_GROUP_SIZE 32768)"
            )


def _no_rows(record: type[Record]) -> str:
    nulls = ", ".join(f'NULL::{kind} AS "{name}"' for name, (kind, _) in _columns(record).items())
    return f"SELECT {nulls} WHERE false"


class Table(Generic[RecordT]):
    """Frozen records. Conditions are SQL over the record's fields; users' text goes in `parameters`."""

    def __init__(self, record: type[RecordT], path: Path | None) -> None:
        self.record, self.path = record, path
        self._answers: dict[str, list[tuple[Any, ...]]] = {}

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        """Run a SELECT in which the table is called `records`."""
        key = repr((sql, parameters))  # A diagnosis asks the same thing many times, and the records never change.
        if (rows := self._answers.get(key)) is None:
            statement = f"WITH records AS NOT MATERIALIZED ({self._source}) FROM ({sql})"
            rows = _reader().execute(statement, list(parameters)).fetchall()
            if len(rows) <= _MOST_ROWS_OF_AN_ANSWER and len(self._answers) < _MOST_ANSWERS:
                self._answers[key] = rows
        return list(rows)

    def remember(self, sql: str, **others: "Table[RecordT]") -> "Table[RecordT]":
        """A SELECT's result as a table in memory. In `sql` this table is `records`, and `others` have their names."""
        return _Remembered(self, sql, others)

    @cached_property
    def _identity(self) -> object:
        """Equal for tables that are hard links to one file, as those of cases that share a log are."""
        status = self.path and self.path.stat()
        return status and (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)

    @cached_property
    def _source(self) -> str:
        """The SELECT that reads the file. A field that the record gained later reads as its default."""
        if self.path is None:
            return f"SELECT 0 AS n, * FROM ({_no_rows(self.record)})"
        file = f"read_parquet({_file_literal(self.path)}, hive_partitioning = false)"
        stored = _reader().sql(f"FROM {file}").columns
        added = [
            f'{default}::{kind} AS "{name}"'
            for name, (kind, default) in _columns(self.record).items()
            if name not in stored
        ]
        return f"SELECT {', '.join(['*', *added])} FROM {file}"

    def select(
        self,
        where: str = "true",
        parameters: Sequence[Any] = (),
        *,
        order: str = "n",
        limit: int | None = None,
        offset: int = 0,
    ) -> list[RecordT]:
        if self.path is None:
            return []
        fields = ", ".join(f"'{name}': \"{name}\"" for name in _columns(self.record))
        page = f"LIMIT {'ALL' if limit is None else int(limit)} OFFSET {int(offset)}"
        rows = self.query(
            f"SELECT to_json({{{fields}}}) FROM records WHERE {where} ORDER BY {order} {page}", parameters
        )
        decode = msgspec.json.Decoder(self.record).decode
        return [decode(row[0]) for row in rows]

    def count(self, where: str = "true", parameters: Sequence[Any] = ()) -> int:
        return int(self.query(f"SELECT count(*) FROM records WHERE {where}", parameters)[0][0]) if self.path else 0

    def __len__(self) -> int:
        return self.count()

    def __iter__(self) -> Iterator[RecordT]:
        for start in range(0, len(self), _BATCH):
            yield from self.select("n > ? AND n <= ?", [start, start + _BATCH])


class _Remembered(Table[RecordT]):
    """Each thread has its own database, which keeps the results that were used last and makes others again."""

    def __init__(self, table: Table[RecordT], sql: str, others: dict[str, Table[RecordT]]) -> None:
        super().__init__(table.record, table.path)
        self._inputs, self._sql = {"records": table, **others}, sql
        self._identity = (sql, *(table._identity for table in self._inputs.values()))

    @property
    def _source(self) -> str:
        names: dict[object, str] = vars(_local).setdefault("remembered", {})
        if not (name := names.pop(self._identity, None)):
            name = f"remembered_{uuid4().hex}"
            inputs = ", ".join(f"{key} AS NOT MATERIALIZED ({table._source})" for key, table in self._inputs.items())
            _reader().execute(f"CREATE TEMP TABLE {name} AS WITH {inputs} FROM ({self._sql})")
            if len(names) >= _MOST_REMEMBERED:
                _reader().execute(f"DROP TABLE {names.pop(next(iter(names)))}")
        names[self._identity] = name
        return f"FROM {name}"

    def __iter__(self) -> Iterator[RecordT]:
        return iter(self.select())
