"""Read a table as people really save it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bayesieve.errors import SieveError
from bayesieve.io.cells import Spelling, is_text, sample_of, typed_column
from bayesieve.io.formats import excel, parquet, text
from bayesieve.io.formats.base import Format, Hints
from bayesieve.io.names import distinct_names, find_column
from bayesieve.io.numbers import infer_decimal
from bayesieve.io.sources import read_bytes

FORMATS: tuple[Format, ...] = (parquet, excel, text)  # the first that matches a file's content reads it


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
    hints = Hints(separator, quote, decimal, encoding, header, skip, sheet, keeps_text=bool(category))
    try:
        data = read_bytes(source)
        cells = next(format for format in FORMATS if format.matches(data)).read(data, hints)
    except SieveError as error:
        raise SieveError(f"{label} {error}" if str(error)[0].islower() else f"{label}: {error}") from None

    names, decimal = distinct_names(cells.names), cells.decimal or decimal
    notes = cells.notes + ["Some names occur twice; the later ones are numbered."] * (names != cells.names)
    dropped, levels = ({find_column(names, name, label) for name in given} for given in (drop, category))
    if only is not None:
        wanted = {find_column(names, name, label, numbered=False): kept for name, kept in only(names).items()}
        dropped, levels = set(names) - set(wanted), {name for name, kept in wanted.items() if kept}
    columns = {n: column for n, column in zip(names, cells.table.columns, strict=True) if n not in dropped}
    if decimal is None:
        samples = ((n, sample_of(c)) for n, c in columns.items() if is_text(c) and n not in levels)
        decimal = infer_decimal(samples, cells.dots_are_decimal)
    spelling = Spelling.of(decimal, day_first, missing)

    def parse(name: str) -> pd.Series:
        return typed_column(name, columns[name], spelling, cells.lines, name in levels)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        parsed = dict(zip(columns, pool.map(parse, columns), strict=True))
    table = pd.DataFrame(parsed, pd.RangeIndex(cells.table.num_rows), copy=False)
    table.attrs = {"form": cells.form + ", decimal comma" * (decimal == ","), "notes": notes, "header": names}
    return table


def source_label(source: str | Path) -> str:
    return "standard input" if str(source) == "-" else Path(source).name
