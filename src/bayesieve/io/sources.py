"""Open files within the size limits: raw bytes, Parquet and Excel. Messages follow the file's name."""

import gzip
import io
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from bayesieve.errors import SieveError
from bayesieve.io.formats.grid import Grid
from bayesieve.io.limits import check_size, most_file_bytes

MOST_EXPANSION = 200  # times its own size that a compressed file may grow, past SMALL_FILE
SMALL_FILE = 256 * 2**20


def read_bytes(source: str | Path) -> bytes:
    """The content of a file, or of standard input for "-", unpacked if it is gzip."""
    limit = most_file_bytes()
    try:
        if str(source) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            _check_bytes(Path(source).stat().st_size, limit)
            data = Path(source).read_bytes()
        if data.startswith(b"\x1f\x8b"):
            limit = _unpacked_limit(data)
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise SieveError(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    _check_bytes(len(data), limit)
    return data


def _unpacked_limit(data: bytes) -> int:
    return min(most_file_bytes(), max(SMALL_FILE, MOST_EXPANSION * len(data)))


def _check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise SieveError(f"holds more than the limit of {limit / 2**20:,.0f} MB once unpacked.")


def check_zip(data: bytes) -> None:
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    _check_bytes(sum(part.file_size for part in parts), _unpacked_limit(data))


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and data.endswith(b"PAR1")


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def parquet_table(data: bytes) -> pa.Table:
    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_bytes(sum(group.total_byte_size for group in groups), _unpacked_limit(data))
        return file.read()
    except (pa.ArrowException, OSError) as error:
        raise SieveError(f"is a damaged Parquet file: {error}") from None


def parquet_names(names: list[str]) -> list[str]:
    """pandas stores an unnamed index as a column."""
    return ["Unnamed: 0" if name.startswith("__index_level_") else name.strip() for name in names]


def workbook_grid(data: bytes, sheet: str | None) -> Grid:
    """The named sheet, or the only one that holds a table."""
    try:
        if data.startswith(b"PK"):
            check_zip(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            n for n in book.sheet_names if sheet is None or n.strip().casefold() == sheet.strip().casefold()
        ]
        if not names:
            raise SieveError(f'has no sheet "{sheet}". Its sheets are: {", ".join(book.sheet_names)}.')
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        sheets = [found for found in sheets if found.height > 1 and found.width > 1]
        if len(sheets) > 1:
            raise SieveError(
                f"has tables on several sheets: {', '.join(s.name for s in sheets)}. Name one with --sheet."
            )
        if not sheets:
            raise SieveError("holds no table.")
        check_size(sheets[0].total_height, sheets[0].total_width)
        rows = sheets[0].to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise SieveError(f"is not a readable Excel workbook: {error}.") from None
    columns = {
        str(j): pa.array(map(_cell_text, cells), pa.string())
        for j, cells in enumerate(zip(*rows, strict=True))
    }
    lines = np.arange(len(rows)) + 1
    return Grid(pa.table(columns), lines, np.full(len(rows), len(columns)), f'sheet "{sheets[0].name}"')


def _cell_text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell)
