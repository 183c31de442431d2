"""Read a table as people really save it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bayesieve.encoding.kinds import typed_column
from bayesieve.errors import SieveError
from bayesieve.io import sources
from bayesieve.io.cells import Spelling, is_text, sample_of
from bayesieve.io.formats.bulk import read_in_bulk
from bayesieve.io.formats.delimited import text_grid
from bayesieve.io.formats.grid import find_table
from bayesieve.io.names import distinct_names, find_column
from bayesieve.io.numbers import infer_decimal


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
    only: Callable[[list[str]], dict[str, bool]] | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, Excel or Parquet, gzipped or not; "-" is standard input. None means infer it.

    `drop` names columns to leave out, `category` columns to keep as levels whatever they look like, and
    `missing` further codes for an empty cell. `skip` is the number of lines above the table.
    `only` takes the file's names, and says which columns to read and whether each is a category.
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
            names = sources.parquet_names(cells.column_names)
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
    if only is not None:
        wanted = {find_column(names, name, label, numbered=False): text for name, text in only(names).items()}
        dropped, levels = set(names) - set(wanted), {name for name, text in wanted.items() if text}
    columns = {name: column for name, column in zip(names, cells.columns, strict=True) if name not in dropped}
    if decimal is None:
        texts = {name: column for name, column in columns.items() if is_text(column) and name not in levels}
        samples = ((name, sample_of(column)) for name, column in texts.items())
        decimal = infer_decimal(samples, dots_are_decimal)
    spelling = Spelling.of(decimal, day_first, missing)

    def parse(name: str) -> pd.Series:
        return typed_column(name, columns[name], spelling, lines, name in levels)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        parsed = dict(zip(columns, pool.map(parse, columns), strict=True))
    table = pd.DataFrame(parsed, pd.RangeIndex(cells.num_rows), copy=False)
    table.attrs = {
        "form": form + (", decimal comma" if decimal == "," else ""),
        "notes": notes,
        "header": names,
    }
    return table


def source_label(source: str | Path) -> str:
    return "standard input" if str(source) == "-" else Path(source).name
