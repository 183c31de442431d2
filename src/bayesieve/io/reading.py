"""Read a table as people really save it."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.errors import SieveError
from bayesieve.io.formats import delimited, excel, labelled, parquet, r
from bayesieve.io.formats.base import Cells, Format, Hints
from bayesieve.io.names import distinct_names, find_column
from bayesieve.io.sources import read_bytes
from bayesieve.io.table import Table
from bayesieve.io.values.columns import from_arrow, read_column, with_plain_type
from bayesieve.io.values.numbers import infer_decimal
from bayesieve.io.values.spelling import MANY_VALUES, Expected, Spelling, Written, is_text, sample_of
from bayesieve.io.values.text import is_missing, is_value

# The first that matches a file's content reads it.
FORMATS: tuple[Format, ...] = (parquet, excel, labelled, r, delimited)
NUMERIC = {pa.type_for_alias(name) for name in "f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split()}


def read_table(
    source: str | Path,
    *,
    drop: Sequence[str] = (),
    category: Sequence[str] = (),
    missing: Sequence[str] = (),
    literal: Sequence[str] = (),
    separator: str | None = None,
    quote: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
    latest_year: int | None = None,
) -> pd.DataFrame:
    """Read CSV, Excel, Parquet, or a file of Stata, SPSS, SAS or R; "-" is standard input. None is inferred.

    `drop` names columns to leave out, `category` columns to keep as levels whatever they look like, and
    `literal` columns in which NA or −999 is a value. `missing` has further codes for an empty cell. `skip` is
    the number of lines above the table. No year of two digits is after `latest_year`.
    `attrs["form"]` and `attrs["notes"]` of the result say what was read and what was skipped, and
    `attrs["header"]` names all the file's columns, dropped ones too. A fit remembers `attrs["written"]`, the
    columns' units and limits.
    """
    file = File.open(source, Hints(**{name: given for name, given in locals().items() if name != "source"}))
    table, form = file.table()
    frame = pd.DataFrame(dict(zip(table.names, table, strict=True)), pd.RangeIndex(table.rows), copy=False)
    frame.attrs = {
        "form": form,
        "notes": file.notes,
        "header": file.names,
        "written": table.reading["written"],
    }
    return frame


def open_parquet(
    path: str | Path,
    *,
    drop: Sequence[str] = (),
    category: Sequence[str] = (),
    missing: Sequence[str] = (),
    literal: Sequence[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    latest_year: int | None = None,
) -> Table:
    """A table for `fit` or `predict` that reads a few columns at a time. The options are `read_table`'s."""
    options = {name: given for name, given in locals().items() if name != "path"}
    return File.open(path, Hints(**options, on_disk=True)).table()[0]


@dataclass(frozen=True)
class File:
    """A file whose table has been found, and whose cells are still to be read."""

    label: str
    names: list[str]
    cells: Cells
    hints: Hints

    @classmethod
    def open(cls, source: str | Path, hints: Hints) -> "File":
        label, hints = source_label(source), _checked(hints)
        try:
            if hints.on_disk or (str(source) != "-" and parquet.is_stored(Path(source))):
                cells = parquet.read(Path(source), hints)
            else:
                data = read_bytes(source)
                cells = next(format for format in FORMATS if format.matches(data)).read(data, hints)
        except SieveError as error:
            raise SieveError(f"{label} {error}" if str(error)[0].islower() else f"{label}: {error}") from None
        return cls(label, distinct_names(cells.names), cells, hints)

    @property
    def notes(self) -> list[str]:
        repeated = self.names != self.cells.names
        return [*self.cells.notes, *["Some names occur twice; the later ones are numbered."] * repeated]

    def place(self, name: str, numbered: bool = True) -> int:
        return self.names.index(find_column(self.names, name, self.label, numbered))

    def as_written(self, place: int) -> pd.Series:
        """A column, with its text untouched; empty text is a gap."""
        if pa.types.is_integer((cells := self.cells.table.select([place])[0]).type):
            return cells.to_pandas(integer_object_nulls=True)
        column = with_plain_type(from_arrow(cells))
        return column.mask(column == "") if is_text(cells) else column

    def table(
        self, wanted: Mapping[int, Expected] | None = None, names: Sequence[str] = ()
    ) -> tuple[Table, str]:
        """The columns at these places and under these names, or all but those dropped; and the form."""
        hints, cells = self.hints, self.cells
        dropped, levels, literal = (
            set(map(self.place, n)) for n in (hints.drop, hints.category, hints.literal)
        )
        if wanted is None:
            kept = (place for place in range(len(self.names)) if place not in dropped)
            wanted = {place: Expected("category" if place in levels else None) for place in kept}
        places, types = list(wanted), cells.table.schema
        called = dict(zip(places, names or [self.names[place] for place in places], strict=True))
        texts = [place for place in range(len(self.names)) if is_text(types.field(place))]
        decimal = cells.decimal or hints.decimal
        if decimal is None and cells.lines is not None:  # a typed file's columns each have their own
            samples = ((called[j], sample_of(cells.table[j])) for j in places if wanted[j].kind != "category")
            decimal = infer_decimal(samples, cells.dots_are_decimal)
        is_gap = cache(lambda word: any(_is_gap(word, cells.table.select([place])[0]) for place in texts))
        spelling = Spelling(
            decimal, hints.day_first, hints.latest_year, (*hints.missing,), cells.lines, is_gap
        )
        written: dict[str, Written] = {}

        def typed(place: int, raw: pa.ChunkedArray) -> pd.Series:
            quoted = cells.quoted is None or place in cells.quoted
            expected = wanted[place]._replace(
                quoted=quoted, literal=wanted[place].literal or place in literal
            )
            column, how = read_column(called[place], raw, spelling, expected)
            if how or place in literal:
                written[called[place]] = how | ({"literal": True} if place in literal else {})
            return column

        def read(chosen: Sequence[int]) -> list[pd.Series]:
            own = [places[j] for j in chosen]
            with ThreadPoolExecutor(pa.cpu_count()) as pool:
                return list(pool.map(typed, own, cells.table.select(own).columns))

        names, rows = list(called.values()), cells.table.num_rows
        if cells.on_disk:
            numeric = [types.field(p).type in NUMERIC and wanted[p].kind != "category" for p in places]
            kinds: list[str] = ["f" if plain else read([j])[0].dtype.kind for j, plain in enumerate(numeric)]
            table = Table(names, rows, kinds, read, on_disk=True)
        else:
            table = Table.of_series(names, rows, read(range(len(places))))
        return replace(table, reading={"written": written}), cells.form + ", decimal comma" * (decimal == ",")


def _checked(hints: Hints) -> Hints:
    """One name may stand for a list of one, and a whole float for a number, as R passes them."""
    if hints.decimal not in (None, ".", ","):
        raise SieveError(f'decimal={hints.decimal!r} must be "." or ",".')
    given = hints._asdict()
    for name in ("drop", "category", "missing", "literal"):
        listed = given[name] if pd.api.types.is_list_like(given[name]) else [given[name]]
        given[name] = [str(item).removesuffix(".0" * isinstance(item, float)) for item in listed]
    given |= {name: int(given[name]) for name in ("skip", "latest_year") if given[name] is not None}
    return Hints(**given)


def _is_gap(word: str, cells: pa.ChunkedArray) -> bool:
    """Whether the word is among a column's measurements or dates, where it can only be a gap."""
    if not pc.any(pc.equal(cells, word)).as_py():
        return False
    others = {
        cell.strip() for cell in sample_of(cells).drop_null().to_pylist() if not is_missing(cell.strip())
    }
    return all(map(is_value, others)) and (len(others) > MANY_VALUES or not all(map(str.isdecimal, others)))


def source_label(source: str | Path) -> str:
    return "standard input" if str(source) == "-" else Path(source).name
