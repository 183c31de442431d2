"""What a file format provides."""

from typing import NamedTuple, Protocol

import pyarrow as pa

from bayesieve.arrays import Indices


class Hints(NamedTuple):
    """What the user has said of a file, as `read_table` takes it; None is to be inferred."""

    separator: str | None = None
    quote: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    keeps_text: bool = False  # whether some column must keep its spelling, which typing would lose


class Cells(NamedTuple):
    """A file's columns: text that is still to be parsed, or typed by the file."""

    names: list[str]
    table: pa.Table
    form: str  # such as "comma-separated"
    notes: list[str]  # on what was passed over
    lines: Indices | None = None  # where each row starts in the file
    decimal: str | None = None  # the mark, if the format has settled it

    @property
    def dots_are_decimal(self) -> bool:
        """Where semicolons separate fields, 1.234 may well be a thousand and more."""
        return not self.form.startswith("semicolon")


class Format(Protocol):
    """A module of this package. A message that starts in lower case follows the file's name."""

    def matches(self, data: bytes) -> bool: ...

    def read(self, data: bytes, hints: Hints) -> Cells: ...
