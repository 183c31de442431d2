"""Read a table as people really save it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bayesieve.errors import SieveError
from bayesieve.tables import sources
from bayesieve.tables.bulk import read_in_bulk
from bayesieve.tables.cells import Spelling, parse_column, sample_of
from bayesieve.tables.delimited import text_grid
from bayesieve.tables.grid import find_table
from bayesieve.tables.kinds import with_plain_type
from bayesieve.tables.names import distinct_names, find_column
from bayesieve.tables.numbers import infer_decimal


def read_table(
    source: str | Path,
    *,
    drop: Sequence[str] = (),
    category: Sequence[str] = (),
    missing: Sequence[str] = (),
    separator: str | None = None,
    quote: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, Excel or Parquet, gzipped or not; "-" is standard input. None means infer it.

    `drop` names columns to leave out, `category` columns to keep as levels whatever they look like, and
    `missing` further codes for an empty cell. `skip` is the number of lines above the table.
    `attrs["form"]` and `attrs["notes"]` of the result say what was read and what was skipped, and
    `attrs["header"]` names all the file's columns, dropped ones too.
    """
    label = source_label(source)
    if decimal not in (None, ".", ","):
        raise SieveError(f'decimal={decimal!r} must be "." or ",".')
    lines, notes, form, dots_are_decimal = None, list[str](), "Parquet", True
    try:
        data = sources.read_bytes(source)
        if sources.is_parquet(data):
            cells = sources.parquet_table(data)
            names = [name.strip() for name in cells.column_names]
            names = ["Unnamed: 0" if name.startswith("__index_level_") else name for name in names]
        else:
            workbook = sources.is_workbook(data)
            # A column that is to stay text must keep its spelling, which typing would lose.
            plain = not (workbook or encoding or category)
            if plain and (bulk := read_in_bulk(data, separator, quote, decimal, header, skip)):
                names, grid, notes, decimal = bulk
            elif workbook:
                names, grid, notes = find_table(sources.workbook_grid(data, sheet), header, skip)
                decimal = decimal or "."
            else:
                names, grid, notes = find_table(text_grid(data, encoding, separator, quote), header, skip)
            cells, lines, form, dots_are_decimal = grid.cells, grid.lines, grid.form, grid.dots_are_decimal
    except SieveError as error:
        raise SieveError(f"{label} {error}" if str(error)[0].islower() else f"{label}: {error}") from None

    if len(set(names)) < len(names):
        notes.append("Some names occur twice; the later ones are numbered.")
    names = distinct_names(names)
    dropped, levels = ({find_column(names, name, label) for name in given} for given in (drop, category))
    columns = {name: column for name, column in zip(names, cells.columns, strict=True) if name not in dropped}
    if decimal is None:
        texts = {name: column for name, column in columns.items() if _is_text(column) and name not in levels}
        samples = ((name, sample_of(column)) for name, column in texts.items())
        decimal = infer_decimal(samples, dots_are_decimal)
    spelling = Spelling(decimal, day_first, frozenset(str(code).strip().lower() for code in missing))

    def parse(name: str) -> pd.Series:
        column = columns[name]
        if _is_text(column):
            parsed = parse_column(name, column, spelling, lines, text=name in levels)
        else:
            parsed = spelling.without_codes(with_plain_type(column.to_pandas()))
        return parsed.astype("category") if name in levels else parsed

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        table = pd.DataFrame(dict(zip(columns, pool.map(parse, columns), strict=True)), copy=False)
    table.attrs = {
        "form": form + (", decimal comma" if decimal == "," else ""),
        "notes": notes,
        "header": names,
    }
    return table


def source_label(source: str | Path) -> str:
    return "standard input" if str(source) == "-" else Path(source).name


def _is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))
