"""Split delimited text into a grid of cells."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace

import clevercsv
import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from bayesieve.errors import SieveError
from bayesieve.io.formats.base import Hints
from bayesieve.io.formats.grid import Grid
from bayesieve.io.limits import check_size

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
SAMPLE_LINES = 90  # that the dialect is found from; the detector is slow on more
BLOCK_BYTES = 2**24  # also the longest line that can be read


def text_grid(data: bytes, hints: Hints) -> Grid:
    given, data = data.removeprefix(codecs.BOM_UTF8), _as_utf8(data, hints.encoding)
    lines = [line.decode(errors="ignore") for line in data[:BLOCK_BYTES].splitlines()[:SAMPLE_LINES]]
    lines = [line for line in lines if line.strip()]
    if not lines:
        raise SieveError("is empty.")
    separator, quote = _dialect(lines, hints.separator, hints.quote)
    if separator == " ":  # columns aligned with runs of spaces
        data = re.sub(rb'(?m)("[^"\n]*")|^ +| +(?= |\r?$)', rb"\1", data)
        lines = [re.sub(" +", " ", line.strip()) for line in lines]
    elif f"{separator} {quote}" in "".join(lines):  # a quote must follow its separator directly
        gap = re.escape(separator).encode() + b" +" + re.escape(quote).encode()
        data = re.sub(gap + rb"(?![,;\t|\r\n])", (separator + quote).encode(), data)
    widths = Counter(len(row) for row in reversed(_split("\n".join(lines), separator, quote)))
    width = widths.most_common(1)[0][0]
    check_size(0, width)
    grid = _parse(data, separator, quote, width)
    return replace(grid, verbatim=(separator, quote)) if data == given and separator != " " else grid


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise SieveError(f"cannot be read as {encoding}: {error}.") from None
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise SieveError("is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding.")
    return data if match.encoding == "ascii" else str(match).encode()


def _dialect(lines: list[str], separator: str | None, quote: str | None) -> tuple[str, str]:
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
    dialect = clevercsv.Detector().detect(body, delimiters=[separator] if separator else marks)
    found, found_quote = (dialect.delimiter, dialect.quotechar) if dialect else (None, None)
    return separator or found or marks[-1], quote or ("'" if found_quote == "'" else '"')


def _split(text: str, separator: str, quote: str) -> list[list[str]]:
    try:
        return [*csv.reader(io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True)]
    except (csv.Error, ValueError) as error:
        raise SieveError(f"is not a text table: {error}. Is a quote left open?") from None


def _parse(data: bytes, separator: str, quote: str, width: int) -> Grid:
    """Arrow reads the rows of the usual width; the others are padded or cut, and put back in their places."""
    odd: dict[int, str] = {}

    def hold(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(j) for j in range(width)]
    quoted = quote.encode() in data
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(data),
            # Rows are only numbered when one thread reads them.
            arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char=quote,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=hold,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except (pa.ArrowException, ValueError) as error:
        raise SieveError(f"is not a text table: {error}. Is a quote left open?") from None
    check_size(len(cells), width)
    numbers = np.arange(len(cells) + len(odd)) + 1
    fields = np.full(len(numbers), width)
    if odd:
        rows = [(_split(text, separator, quote) or [[]])[0] for text in odd.values()]
        places = np.array(list(odd)) - 1
        fields[places] = [len(row) if "".join(row[width:]).strip() else min(len(row), width) for row in rows]
        padded = zip(*((row + [""] * width)[:width] for row in rows), strict=True)
        cells = pa.concat_tables([cells, pa.table([pa.array(column) for column in padded], names)])
        cells = cells.take(np.argsort(np.r_[np.delete(numbers - 1, places), places], kind="stable"))
    grid = Grid(cells, numbers, fields, f"{SEPARATORS.get(separator, repr(separator))}-separated")
    return grid.with_line_breaks(quote) if quoted else grid
