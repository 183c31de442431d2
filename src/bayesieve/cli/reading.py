"""The options that say how to read a file, for every command that reads one."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from bayesieve.cli.options import Names
from bayesieve.cli.terminal import say

if TYPE_CHECKING:
    import pandas as pd

    from bayesieve.io.table import Table


@Parameter(name="*", group="Reading the file (each is inferred unless given)")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the file.

    Args:
        drop: A column to leave out. Repeat for more.
        category: A column to read as categories, whatever it looks like. Repeat for more.
        missing: A further code for a missing value, such as -200. Repeat for more.
        separator: The character between fields, or "tab".
        quote: The character around fields.
        decimal: The decimal mark.
        encoding: The text encoding.
        header: Whether the first row names the columns.
        skip: The number of lines above the table.
        sheet: The sheet of a workbook.
        day_first: Whether 01/02/2024 is in February or in January.
    """

    drop: Names = ()
    category: Names = ()
    missing: Names = ()
    separator: str | None = None
    quote: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    day_first: Annotated[bool | None, Parameter(negative="--month-first")] = None

    def read(self, file: str, only: Callable[[list[str]], dict[str, bool]] | None = None) -> "pd.DataFrame":
        """Read the file, and say what was read. `attrs["notes"]` keeps what was said."""
        from bayesieve.io.formats.parquet import is_large_parquet, open_parquet
        from bayesieve.io.reading import read_table

        if only is not None and is_large_parquet(file):
            wanted = only(open_parquet(file).names)
            table = replace(self, drop=(), category=tuple(n for n in wanted if wanted[n])).open(file)[0]
            return table.frame([table.names.index(name) for name in wanted])
        frame = read_table(file, **asdict(self), only=only)
        kinds = [dtype.kind for dtype in frame.dtypes]
        frame.attrs["notes"] = _said(file, len(frame), frame.attrs.pop("form"), kinds, frame.attrs["notes"])
        return frame

    def open(self, file: str) -> tuple["Table", list[str], list[str]]:
        """The table, the file's whole header, and what was said. A large Parquet file stays on disk."""
        from bayesieve.io.formats.parquet import is_large_parquet, open_parquet
        from bayesieve.io.table import Table

        if not is_large_parquet(file):
            frame = self.read(file)
            header, notes = frame.attrs.pop("header"), frame.attrs.pop("notes")
            return Table.of_frame(frame), header, notes
        options = ("drop", "category", "missing", "decimal", "day_first")
        table = open_parquet(file, **{name: getattr(self, name) for name in options})
        notes = _said(file, table.rows, "Parquet, a few columns at a time", table.kinds, [])
        return table, open_parquet(file).names, notes


def _said(file: str, rows: int, form: str, kinds: list[str], notes: list[str]) -> list[str]:
    from bayesieve.io.reading import source_label

    notes = [f"Read {rows:,} rows from {source_label(file)} ({form}): {_described(kinds)}.", *notes]
    for note in notes:
        say(note)
    return notes


def _described(letters: list[str]) -> str:
    """Such as "12 columns, 7 numeric, 5 text", from NumPy's letter for each type."""
    words = {"M": "date", "m": "numeric", "f": "numeric", "i": "numeric", "u": "numeric", "b": "numeric"}
    kinds = Counter(words.get(letter, "text") for letter in letters)
    return ", ".join([f"{len(letters):,} columns", *(f"{count:,} {kind}" for kind, count in kinds.items())])
