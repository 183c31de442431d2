"""Parquet: a file, or a folder of them with Hive's partitions. Columns are read when they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import parquet

from bayesieve.errors import SieveError
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.limits import check_size
from bayesieve.io.sources import check_unpacked

LARGE_CELLS = 2**24  # 128 MB as float64; from here the commands leave a file on disk
OLD_TIMES = "us"  # in nanoseconds, Spark's and Impala's timestamps wrap around outside 1677 to 2262


class _Stored(NamedTuple):
    schema: pa.Schema
    num_rows: int
    read: Callable[[list[str]], pa.Table]

    def select(self, places: Sequence[int]) -> pa.Table:
        names = self.schema.names
        with _intact():
            return self.read([names[place] for place in places])


@contextmanager
def _intact() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise SieveError(f"Missing or damaged Parquet: {' '.join(str(error).split())}") from None


def matches(data: bytes) -> bool:
    return data.startswith(b"PAR1") and data.endswith(b"PAR1")


def is_stored(path: Path) -> bool:
    """Whether it can be read in place."""
    try:
        return path.is_dir() or (path.is_file() and bool(parquet.read_metadata(path)))
    except (pa.ArrowException, OSError):
        return False


def read(data: bytes | Path, hints: Hints) -> Cells:
    with _intact():
        table, files = _folder(data) if isinstance(data, Path) and data.is_dir() else _file(data)
    if len(set(table.schema.names)) < len(table.schema):
        raise SieveError("has two columns of one name.")
    if not table.num_rows:
        raise SieveError("has no rows.")
    is_large = isinstance(data, Path) and table.num_rows * len(table.schema) >= LARGE_CELLS
    on_disk = is_large if hints.on_disk is None else hints.on_disk
    check_size(table.num_rows, len(table.schema), on_disk=on_disk)
    if not on_disk:
        groups = [file.row_group(k) for file in files for k in range(file.num_row_groups)]
        packed = len(data) if isinstance(data, bytes) else _size(data)
        check_unpacked(packed, sum(group.total_byte_size for group in groups))
    # pandas stores an unnamed index as a column.
    names = [
        "Unnamed: 0" if name.startswith("__index_level_") else name.strip() for name in table.schema.names
    ]
    return Cells(names, table, "Parquet" + ", a few columns at a time" * on_disk, on_disk=on_disk)


def _size(path: Path) -> int:
    return sum(part.stat().st_size for part in (path, *path.rglob("*.*")) if part.is_file())


def _file(data: bytes | Path) -> tuple[_Stored, list[Any]]:
    def opened(metadata: Any) -> parquet.ParquetFile:
        source = pa.BufferReader(data) if isinstance(data, bytes) else data
        return parquet.ParquetFile(source, metadata=metadata, coerce_int96_timestamp_unit=OLD_TIMES)

    def columns(names: list[str]) -> pa.Table:
        with opened(metadata) as file:
            return file.read(names).select(names)

    with opened(None) as file:
        metadata = file.metadata
        return _Stored(file.schema_arrow, metadata.num_rows, columns), [metadata]


def _folder(path: Path) -> tuple[_Stored, list[Any]]:
    from pyarrow import dataset

    form = dataset.ParquetFileFormat(read_options={"coerce_int96_timestamp_unit": OLD_TIMES})
    found = dataset.dataset(path, format=form, partitioning="hive")
    parts = list(found.get_fragments())
    if not parts:
        raise SieveError("is a folder with no Parquet files.")
    # Left to itself, Arrow would read the partition 007 as 7, and only the first file's columns.
    schema = pa.unify_schemas([part.physical_schema for part in parts], promote_options="permissive")
    keys = pa.schema([(name, pa.string()) for name in found.schema.names if name not in schema.names])
    partitioning = dataset.partitioning(keys, flavor="hive") if keys else None
    whole = dataset.dataset(path, pa.unify_schemas([schema, keys]), form, partitioning=partitioning)
    files = [part.metadata for part in parts]
    return _Stored(whole.schema, sum(file.num_rows for file in files), whole.to_table), files
