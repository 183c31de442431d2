"""What a file format provides."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple, Protocol

from bayesieve.arrays import Indices


class Hints(NamedTuple):
    """What the user has said of a file, as `read_table` takes it; None is to be inferred."""

    drop: Sequence[str] = ()
    category: Sequence[str] = ()
    missing: Sequence[str] = ()
    literal: Sequence[str] = ()
    separator: str | None = None
    quote: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    day_first: bool | None = None
    latest_year: int | None = None
    names: Sequence[str] = ()  # some that the header is known to have
    on_disk: bool | None = False  # whether Parquet is read a few columns at a time; None if it is large


class Cells(NamedTuple):
    """A file's columns: text that is still to be parsed, or typed by the file."""

    names: list[str]
    table: Any  # Arrow's, or whatever has its `schema`, `num_rows` and `select`
    form: str  # such as "comma-separated"
    notes: Sequence[str] = ()  # on what was passed over
    lines: Indices | None = None  # where each row starts in the file
    decimal: str | None = None  # the mark, if the format has settled it
    quoted: Container[int] | None = (
        None  # the columns in which a word such as NA is marked as text; None for all
    )
    on_disk: bool = False

    @property
    def dots_are_decimal(self) -> bool:
        """Where semicolons separate fields, 1.234 may well be a thousand and more."""
        return not self.form.startswith("semicolon")


class Format(Protocol):
    """A module of this package. A message that starts in lower case follows the file's name."""

    def matches(self, data: bytes) -> bool: ...

    def read(self, data: bytes, hints: Hints) -> Cells: ...
