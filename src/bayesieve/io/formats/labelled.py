"""Stata, SPSS and SAS files, through pyreadstat; and what value labels make of a column."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from bayesieve.errors import SieveError, extra
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.limits import check_size
from bayesieve.io.names import plain
from bayesieve.io.values.columns import with_plain_type

# How each kind of file starts, with its maker and pyreadstat's function for it.
KINDS = {
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": ("Stata", "read_dta"),
    rb"\$FL[23]": ("SPSS", "read_sav"),
    rb"(?s).{40}ASCII SPSS PORT FILE": ("SPSS", "read_por"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
}


def matches(data: bytes) -> bool:
    return any(re.match(start, data) for start in KINDS)


def read(data: bytes, hints: Hints) -> Cells:
    """Declared missing codes are gaps."""
    maker, function = next(kind for start, kind in KINDS.items() if re.match(start, data))
    pyreadstat = extra("pyreadstat", "formats", f"Reading {maker} files")
    options = {"encoding": hints.encoding} if hints.encoding and function != "read_por" else {}
    try:
        about = getattr(pyreadstat, function)(io.BytesIO(data), metadataonly=True, **options)[1]
        check_size(about.number_rows or 0, about.number_columns)
        columns, about = getattr(pyreadstat, function)(io.BytesIO(data), output_format="dict", **options)
    except (pyreadstat.ReadstatError, ValueError, OverflowError) as error:
        raise SieveError(f"is no readable {maker} file: {error}.") from None
    series = {
        name: with_plain_type(pd.Series(cells, name=name, dtype=object)) for name, cells in columns.items()
    }
    return typed_cells(series, about.variable_value_labels, maker, hints)


def typed_cells(
    columns: Mapping[str, pd.Series], labels: Mapping[str, Mapping[Any, str]], form: str, hints: Hints
) -> Cells:
    if not any(map(len, columns.values())):
        raise SieveError("holds no table.")
    literal = set(map(plain, hints.literal))
    arrays = [
        pa.array(_labelled(column, {} if plain(name) in literal else labels.get(name, {}), hints))
        for name, column in columns.items()
    ]
    return Cells(list(columns), pa.table(arrays, list(columns)), form)


def _labelled(column: pd.Series, labels: Mapping[Any, str], hints: Hints) -> pd.Series:
    """Levels, if every value has a label. If only some have, as a scale's ends do, it keeps its codes."""
    if not labels:
        return column
    gaps = set(map(plain, hints.missing))
    declared = [
        code for code, label in labels.items() if {plain(str(code)).removesuffix(".0"), plain(label)} & gaps
    ]
    column = column.mask(column.isin([*declared, ""]))
    if not column.dropna().isin(list(labels)).all():
        return column
    uses = Counter(map(plain, labels.values()))
    names = {
        code: label if uses[plain(label)] == 1 else f"{label} ({code})" for code, label in labels.items()
    }
    return column.map(names).astype("category")
