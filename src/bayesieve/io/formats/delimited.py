"""Delimited text, which is whatever no other format claims."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from bayesieve.errors import SieveError
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.formats.grid import Grid
from bayesieve.io.formats.layout import find_table
from bayesieve.io.limits import check_size
from bayesieve.io.names import plain
from bayesieve.io.values.spelling import WORDS_OR_GAPS, among

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
MARKS = ("delimiter", "quotechar", "escapechar")  # a dialect's, as the csv module names them
SAMPLE_LINES = 90  # that the dialect is found from; the detector is slow on more
BLOCK_BYTES = 2**24  # also the longest line that can be read


class Dialect(NamedTuple):
    separator: str
    quote: str
    escape: str | None


def matches(data: bytes) -> bool:
    return True


def read(data: bytes, hints: Hints) -> Cells:
    data = _as_utf8(data, hints.encoding)
    lines = [line.decode(errors="ignore") for line in data[:BLOCK_BYTES].splitlines()[:SAMPLE_LINES]]
    lines = [line for line in lines if line.strip()]
    if not lines:
        raise SieveError("is empty.")
    if (
        b"\\" in data and (place := data.find(b'\\"')) >= 0
    ):  # this line tells whether a backslash escapes a quote
        line = data[data.rfind(b"\n", 0, place) + 1 : place + BLOCK_BYTES].splitlines()[0]
        lines.insert(len(lines) // 3 + 1, line.decode(errors="ignore"))
    is_one_column = [plain(lines[0].strip('"'))] == list(map(plain, hints.names))
    separator, quote, _ = dialect = _dialect(
        lines, hints.separator or ("\t" if is_one_column else None), hints.quote
    )
    mark, gap = re.escape(quote).encode(), re.escape(separator).encode()
    if separator == " ":  # columns aligned with runs of spaces
        data = re.sub(rb"(?m)(%s[^%s\n]*%s)|^ +| +(?= |\r?$)" % (mark, mark, mark), rb"\1", data)
        lines = [re.sub(" +", " ", line.strip()) for line in lines]
    elif f"{separator} {quote}" in "".join(lines):  # Arrow's quotes must follow their separators directly
        data = re.sub(rb"(?m)(^|%s) *((?:%s[^%s]*%s)+)" % (gap, mark, mark, mark), rb"\1\2", data)
    widths = Counter(len(row) for row in reversed(_split("\n".join(lines), dialect)))
    check_size(0, width := widths.most_common(1)[0][0])
    numbered = re.search(rb'\n"1"(%s.*)?%s[-\d]' % (gap, gap), data[:BLOCK_BYTES])
    return find_table(replace(_parse(data, dialect, width), numbered=bool(numbered)), hints)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    encoding = (
        encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise SieveError("is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding.")
    try:
        return data if encoding == "ascii" and data.isascii() else _without_marks(data.decode(encoding))
    except (LookupError, UnicodeError) as error:
        raise SieveError(
            f"cannot be read as {encoding}: {error}. Name its encoding with --encoding."
        ) from None


def _without_marks(text: str) -> bytes:
    """Files that were joined have a byte-order mark each."""
    return text.replace("\ufeff", "").encode()


def _dialect(lines: list[str], separator: str | None, quote: str | None) -> Dialect:
    if separator is None and re.fullmatch("(?i)sep=.", lines[0]):
        separator = lines[0][-1]
    if separator is not None:
        separator = {name: mark for mark, name in SEPARATORS.items()}.get(separator, separator)
        separator = separator.replace("\\t", "\t")
    if any(mark is not None and not (len(mark) == 1 and mark.isascii()) for mark in (separator, quote)):
        raise SieveError("cannot be read: the separator and the quote must each be one plain character.")
    # Title lines would mislead the detector, so it sees later lines, and fewer if they are wide.
    body = "\n".join(lines[len(lines) // 3 :][: max(2, 10_000 // len(lines[-1]))]) + "\n"
    marks = [mark for mark in SEPARATORS if mark != " " and body.count(mark) >= body.count("\n") / 2] or [" "]
    found = clevercsv.Detector().detect(body, delimiters=[separator] if separator else marks)
    own_separator, own_quote, escape = (getattr(found, name, "") for name in MARKS)
    quote = quote or ("'" if own_quote == "'" else '"')
    return Dialect(separator or own_separator or marks[-1], quote, "\\" if escape == "\\" else None)


def _split(text: str, dialect: Dialect) -> list[list[str]]:
    marks = dict(zip(MARKS, dialect, strict=True))
    try:
        return [*csv.reader(io.StringIO(text), skipinitialspace=True, **marks)]  # type: ignore[arg-type]
    except (csv.Error, ValueError) as error:
        raise SieveError(f"is not a text table: {error}. Is a quote left open?") from None


def _parse(data: bytes, dialect: Dialect, width: int) -> Grid:
    """Arrow reads the rows of the usual width; the others are padded or cut, and put back in their places."""
    (separator, quote, escape), names = dialect, [str(j) for j in range(width)]
    mark, odd = quote.encode(), dict[int, str]()

    def hold(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    def split(bare_gaps: list[str]) -> pa.Table:
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(data),
                # Rows are only numbered when one thread reads them.
                arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=BLOCK_BYTES),
                arrow_csv.ParseOptions(
                    delimiter=separator,
                    quote_char=quote,
                    escape_char=escape or False,
                    newlines_in_values=mark in data,
                    ignore_empty_lines=False,
                    invalid_row_handler=hold,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    check_utf8=False,
                    null_values=bare_gaps,
                    strings_can_be_null=bool(bare_gaps),
                    quoted_strings_can_be_null=False,
                ),
            )
        except (pa.ArrowException, ValueError) as error:
            raise SieveError(f"is not a text table: {error}. Is a quote left open?") from None

    cells, quoted = split([]), set[int]()
    check_size(len(cells), width)
    span = max(data.find(mark), 0), data.rfind(mark) + 1  # often the header alone
    if words := [word for word in WORDS_OR_GAPS if data.find(mark + word.encode() + mark, *span) >= 0]:
        for j, column in enumerate(split(words).columns):
            if among(column, words).any():  # beside these, the same words without quotes are gaps
                cells, quoted = cells.set_column(j, names[j], column.fill_null("")), quoted | {j}
    numbers = np.arange(len(cells) + len(odd)) + 1
    fields = np.full(len(numbers), width)
    if odd:
        rows = [(_split(text, dialect) or [[]])[0] for text in odd.values()]
        places = np.array(list(odd)) - 1
        fields[places] = [len(row) if "".join(row[width:]).strip() else min(len(row), width) for row in rows]
        padded = zip(*((row + [""] * width)[:width] for row in rows), strict=True)
        cells = pa.concat_tables([cells, pa.table([pa.array(column) for column in padded], names)])
        cells = cells.take(np.argsort(np.r_[np.delete(numbers - 1, places), places], kind="stable"))
    grid = Grid(cells, numbers, fields, f"{SEPARATORS.get(separator, repr(separator))}-separated", quoted)
    return grid.with_line_breaks(quote) if mark in data and data.count(b"\n", 0, -1) >= len(numbers) else grid
