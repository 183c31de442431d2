"""Parquet: read whole, or as a table that stays on disk."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from bayesieve.errors import SieveError
from bayesieve.io.cells import Spelling, is_text, sample_of, typed_column
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.limits import check_size
from bayesieve.io.names import distinct_names, find_column
from bayesieve.io.numbers import infer_decimal
from bayesieve.io.sources import check_unpacked
from bayesieve.io.table import Table

LARGE_CELLS = 2**24  # 128 MB as float64; from here the commands leave a file on disk


def matches(data: bytes) -> bool:
    return data.startswith(b"PAR1") and data.endswith(b"PAR1")


def read(data: bytes, hints: Hints) -> Cells:
    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_unpacked(data, sum(group.total_byte_size for group in groups))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise SieveError(f"is a damaged Parquet file: {error}") from None
    return Cells(_names(table.column_names), table, "Parquet", [])


def is_large_parquet(path: str | Path) -> bool:
    """Anything else, damaged Parquet too, is for `read_table`."""
    if not Path(path).is_file():
        return False
    try:
        metadata = parquet.read_metadata(path)
    except (pa.ArrowException, OSError):
        return False
    return bool(metadata.num_rows * metadata.num_columns >= LARGE_CELLS)


def open_parquet(
    path: str | Path,
    *,
    drop: Sequence[str] = (),
    category: Sequence[str] = (),
    missing: Sequence[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """A table for `fit` or `predict` that reads a few columns at a time. The options are `read_table`'s."""
    label = Path(path).name
    try:
        metadata = parquet.read_metadata(path)
        schema = metadata.schema.to_arrow_schema()
    except (pa.ArrowException, OSError) as error:
        raise SieveError(f"{label} is missing, or is a damaged Parquet file: {error}") from None
    check_size(metadata.num_rows, len(schema), on_disk=True)
    names = distinct_names(_names(schema.names))
    dropped, levels = ({find_column(names, name, label) for name in given} for given in (drop, category))

    def typed(name: str, cells: pa.ChunkedArray) -> pd.Series:
        mark = decimal
        if mark is None and is_text(cells) and name not in levels:
            mark = infer_decimal([(name, sample_of(cells))], dots_are_decimal=True)
        return typed_column(name, cells, Spelling.of(mark, day_first, missing), None, name in levels)

    def columns(places: Sequence[int]) -> list[pd.Series]:
        try:
            with parquet.ParquetFile(path, metadata=metadata) as file:
                cells = file.read([schema.names[place] for place in places]).columns
        except (pa.ArrowException, OSError) as error:
            raise SieveError(f"{label} is a damaged Parquet file: {error}") from None
        return [typed(names[place], column) for place, column in zip(places, cells, strict=True)]

    if len(set(schema.names)) < len(schema):
        raise SieveError(f"{label} has two columns of one name.")
    kinds = [dtype.kind for dtype in schema.empty_table().to_pandas(ignore_metadata=True).dtypes]
    kinds = ["O" if name in levels else kind for name, kind in zip(names, kinds, strict=True)]
    table = Table(names, metadata.num_rows, kinds, columns, on_disk=True)
    return table.of_columns([place for place, name in enumerate(names) if name not in dropped])


def _names(names: list[str]) -> list[str]:
    """pandas stores an unnamed index as a column."""
    return ["Unnamed: 0" if name.startswith("__index_level_") else name.strip() for name in names]
