"""The options that say how to read a file, for every command that reads one."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from bayesieve.cli.options import Names
from bayesieve.cli.terminal import say

if TYPE_CHECKING:
    import pandas as pd


@Parameter(name="*", group="Reading the file (each is inferred unless given)")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the file.

    Parameters
    ----------
    drop
        A column to leave out. Repeat for more.
    category
        A column to read as categories, whatever it looks like. Repeat for more.
    missing
        A further code for a missing value, such as -200. Repeat for more.
    separator
        The character between fields, or "tab".
    quote
        The character around fields.
    decimal
        The decimal mark.
    encoding
        The text encoding.
    header
        Whether the first row names the columns.
    skip
        The number of lines above the table.
    sheet
        The sheet of a workbook.
    day_first
        Whether 01/02/2024 is in February or in January.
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

    def read(self, file: str) -> "pd.DataFrame":
        """Read the file, and say what was read."""
        from bayesieve.tables.kinds import describe_kinds
        from bayesieve.tables.reading import read_table, source_label

        table = read_table(file, **asdict(self))
        form, notes = table.attrs.pop("form"), table.attrs.pop("notes")
        say(f"Read {len(table):,} rows from {source_label(file)} ({form}): {describe_kinds(table)}.")
        for note in notes:
            say(note)
        return table
