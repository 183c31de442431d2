"""Delimited text, which is whatever no other format claims."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bayesieve.errors import SieveError
from bayesieve.io.cells import PLAIN_GAPS, plain_numbers
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.formats.delimited import text_grid
from bayesieve.io.formats.grid import find_table, is_blank
from bayesieve.io.limits import check_size
from bayesieve.io.numbers import infer_decimal

END_LINES = 300  # read with care at each end: more than the header is looked for in
SMALLEST_FILE = 2**21  # below it the careful way takes no time worth saving


def matches(data: bytes) -> bool:
    return True


def read(data: bytes, hints: Hints) -> Cells:
    return read_in_bulk(data, hints) or find_table(text_grid(data, hints), hints)


def read_in_bulk(data: bytes, hints: Hints) -> Cells | None:
    """Read a large file's two ends with care, and let Arrow type the plain numbers of its middle.

    None if anything in the middle is out of the ordinary: the careful way then reads it, or names the fault.
    """
    start, stop = 0, len(data)
    for _ in range(END_LINES + (hints.skip or 0)):
        start, stop = data.find(b"\n", start) + 1, data.rfind(b"\n", 0, max(stop - 1, 0)) + 1
    if hints.encoding or hints.keeps_text or len(data) < SMALLEST_FILE or not 0 < start < stop:
        return None
    head_lines, middle_lines = data.count(b"\n", 0, start), data.count(b"\n", start, stop)
    try:
        grid = text_grid(data[:start] + data[stop:], hints)
        ends = find_table(replace(grid, lines=grid.lines + middle_lines * (grid.lines > head_lines)), hints)
        texts = ends.table.columns
        decimal = hints.decimal or infer_decimal(zip(ends.names, texts, strict=True), ends.dots_are_decimal)
    except SieveError:
        return None
    check_size(middle_lines, grid.cells.num_columns)
    if grid.verbatim is None or ends.lines is None or len(texts) < grid.cells.num_columns:
        return None

    typed = [text if (numbers := plain_numbers(text, decimal)) is None else numbers for text in texts]
    edges, (separator, quote) = pa.table(typed, ends.table.column_names), grid.verbatim
    try:
        middle = csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:stop]),
            csv.ReadOptions(column_names=edges.column_names, block_size=max(2**19, 2 * start)),
            csv.ParseOptions(delimiter=separator, quote_char=quote, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=edges.schema, null_values=PLAIN_GAPS, decimal_point=decimal),
        )
    except (pa.ArrowException, ValueError):
        return None
    if len(middle) != middle_lines or _has_oddities(middle):
        return None
    above = int(np.sum(ends.lines <= head_lines))
    table = pa.concat_tables([edges[:above], middle, edges[above:]])
    lines = np.insert(ends.lines, above, head_lines + 1 + np.arange(middle_lines))
    return ends._replace(table=table, lines=lines, decimal=decimal)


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
