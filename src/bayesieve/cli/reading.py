"""The options that say how to read a file, for every command that reads one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from bayesieve.cli.options import Names
from bayesieve.cli.terminal import say

if TYPE_CHECKING:
    from bayesieve.io.reading import File
    from bayesieve.io.table import Table


@Parameter(name="*", group="Reading the file (each is inferred unless given)")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the file.

    Args:
        drop: A column to leave out. Repeat for more.
        category: A column to read as categories, whatever it looks like. Repeat for more.
        missing: A further code for a missing value, such as -200. Repeat for more.
        literal: A column in which NA, None or -999 is a value, and no gap. Repeat for more.
        separator: The character between fields, or "tab".
        quote: The character around fields.
        decimal: The decimal mark.
        encoding: The text encoding.
        header: Whether the first row names the columns.
        skip: The number of lines above the table.
        sheet: The sheet of a workbook, or the data frame of an .RData file.
        day_first: Whether 01/02/2024 is in February or in January.
        latest_year: The latest that a year of two digits can be.
    """

    drop: Names = ()
    category: Names = ()
    missing: Names = ()
    literal: Names = ()
    separator: str | None = None
    quote: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    day_first: Annotated[bool | None, Parameter(negative="--month-first")] = None
    latest_year: int | None = None

    def open(self, path: str, names: Sequence[str] = (), on_disk: bool | None = None) -> "File":
        """`names` are known to be in its header. A large Parquet file stays on disk."""
        from bayesieve.io.formats.base import Hints
        from bayesieve.io.reading import File

        return File.open(path, Hints(**asdict(self), names=names, on_disk=on_disk))


def read_columns(file: "File", *wanted: Any) -> tuple["Table", list[str]]:
    """`File.table`, and what was said of it."""
    table, form = file.table(*wanted)
    notes = [f"Read {table.rows:,} rows from {file.label} ({form}): {_described(table.kinds)}.", *file.notes]
    for note in notes:
        say(note)
    return table, notes


def _described(letters: list[str]) -> str:
    """Such as "12 columns, 7 numeric, 5 text", from NumPy's letter for each type."""
    words = {"M": "date", "m": "numeric", "f": "numeric", "i": "numeric", "u": "numeric", "b": "numeric"}
    kinds = Counter(words.get(letter, "text") for letter in letters)
    return ", ".join([f"{len(letters):,} columns", *(f"{count:,} {kind}" for kind, count in kinds.items())])
