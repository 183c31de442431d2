"""The quick way through a large text file: read its two ends with care, and let Arrow type the middle."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from bayesieve.errors import SieveError
from bayesieve.io.cells import PLAIN_GAPS, plain_numbers
from bayesieve.io.formats.delimited import text_grid
from bayesieve.io.formats.grid import Grid, find_table, is_blank
from bayesieve.io.limits import check_size
from bayesieve.io.numbers import infer_decimal

END_LINES = 300
SMALLEST_FILE = 2**21


def read_in_bulk(
    data: bytes,
    separator: str | None,
    quote: str | None,
    decimal: str | None,
    header: bool | None,
    skip: int | None,
) -> tuple[list[str], Grid, list[str], str] | None:
    """What `find_table` gives, with plain numbers already typed, and the decimal mark.

    None if anything in the middle is out of the ordinary: the careful way then reads it, or names the fault.
    """
    start, stop = 0, len(data)
    for _ in range(END_LINES + (skip or 0)):
        start, stop = data.find(b"\n", start) + 1, data.rfind(b"\n", 0, max(stop - 1, 0)) + 1
    if len(data) < SMALLEST_FILE or not 0 < start < stop:
        return None
    head_lines, middle_lines = data.count(b"\n", 0, start), data.count(b"\n", start, stop)
    try:
        ends = text_grid(data[:start] + data[stop:], None, separator, quote)
        width = ends.cells.num_columns
        ends = replace(ends, lines=ends.lines + middle_lines * (ends.lines > head_lines))
        names, ends, notes = find_table(ends, header, skip)
        decimal = decimal or infer_decimal(zip(names, ends.cells.columns, strict=True), ends.dots_are_decimal)
    except SieveError:
        return None
    check_size(middle_lines, width)
    if ends.verbatim is None or ends.cells.num_columns < width:
        return None

    typed = [plain_numbers(column, decimal) for column in ends.cells.columns]
    edges = pa.table(
        [text if t is None else t for text, t in zip(ends.cells.columns, typed, strict=True)],
        ends.cells.column_names,
    )
    separator, quote = ends.verbatim
    try:
        middle = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:stop]),
            arrow_csv.ReadOptions(column_names=edges.column_names, block_size=max(2**19, 2 * start)),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=quote, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=edges.schema, null_values=PLAIN_GAPS, decimal_point=decimal
            ),
        )
    except (pa.ArrowException, ValueError):
        return None
    if len(middle) != middle_lines or _has_oddities(middle):
        return None
    above = int(np.sum(ends.lines <= head_lines))
    cells = pa.concat_tables([edges[:above], middle, edges[above:]])
    lines = np.r_[ends.lines[:above], head_lines + 1 + np.arange(middle_lines), ends.lines[above:]]
    return names, replace(ends, cells=cells, lines=lines, fields=np.full(len(lines), width)), notes, decimal


def _has_oddities(middle: pa.Table) -> bool:
    """An infinity, or a row that is empty past its first cell, as blank rows and comments are."""
    numeric = [column for column in middle.columns if column.type == pa.float64()]
    if any(np.isinf(bound.as_py() or 0) for column in numeric for bound in pc.min_max(column).values()):
        return True
    empty = np.ones(len(middle), bool)
    for column in middle.columns[1:]:
        if empty.any():
            empty &= column.is_null().to_numpy() if column.type == pa.float64() else is_blank(column)
    return bool(empty.any())
