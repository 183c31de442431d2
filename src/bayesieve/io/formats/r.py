"""R's data frames, in .rds and .RData files, through rdata."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.errors import SieveError, extra
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.formats.labelled import typed_cells
from bayesieve.io.limits import check_size
from bayesieve.io.names import the_table
from bayesieve.io.values.columns import with_plain_type

SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}  # in a difftime's units


def matches(data: bytes) -> bool:
    return bool(re.match(rb"RD[XAB][23]\n|X\n\x00{3}[\x02\x03]|A\n[23]\n\d{6}\n", data))


def read(data: bytes, hints: Hints) -> Cells:
    """The named data frame, or the only one."""
    rdata = extra("rdata", "formats", "Reading R's files")
    is_workspace = data.startswith(b"RD")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Missing constructor|Unknown encoding")
            parsed = rdata.parser.parse_data(data, extension=".rda" if is_workspace else ".rds")
            constructors = dict(rdata.conversion.DEFAULT_CLASS_MAP) | CONSTRUCTORS
            found = rdata.conversion.convert(parsed, constructors, default_encoding=hints.encoding or "utf-8")
    except Exception as error:  # rdata has no errors of its own
        raise SieveError(f"is no readable file of R's: {error or type(error).__name__}.") from None
    frames = {
        name: held for name, held in (found if is_workspace else {"": found}).items() if type(held) is _Frame
    }
    frame = frames[the_table(list(frames), hints.sheet if is_workspace else None, "data frame")]
    labels = {name: column.labels for name, column in frame.items() if isinstance(column, _Labelled)}
    columns = {str(name): _series(name, column) for name, column in frame.items()}
    check_size(max(map(len, columns.values()), default=0), len(columns))
    return typed_cells(columns, labels, "R", hints)


class _Frame(dict[str, Any]):
    """A data frame's columns, before pandas has had to agree to them."""


class _Labelled:
    """A column from the package haven."""

    def __init__(self, values: Any, attributes: Mapping[str, Any]) -> None:
        labels, column = attributes.get("labels"), _series("", values)
        pairs = (
            [] if labels is None else zip(labels.values, labels.coords[labels.dims[0]].values, strict=True)
        )
        self.labels = {code: str(label) for code, label in pairs}
        declared = column.isin(attributes.get("na_values", []))
        if "na_range" in attributes:
            declared |= column.between(*attributes["na_range"])
        self.column = column.mask(declared)


def _series(name: str, column: Any) -> pd.Series:
    if isinstance(column, _Labelled):
        return column.column
    if isinstance(column, list | dict) or np.ndim(column) != 1:
        raise SieveError(f'Column "{name}" holds a list or a matrix. Save its parts as columns.')
    if np.ma.isMaskedArray(column):
        column = np.ma.filled(column.astype(float), np.nan)
    series = with_plain_type(pd.Series(column, name=name))
    return series.mask(series.isna()) if series.dtype == float else series  # R's NA is a signalling NaN


def _frame(columns: Any, attributes: Mapping[str, Any]) -> _Frame:
    names = attributes["row.names"]
    return _Frame(({"Unnamed: 0": names} if names.dtype.kind in "OU" else {}) | dict(columns))


def _durations(values: Any, unit: str) -> Any:
    lengths = _series("", values).to_numpy(float) * SECONDS[unit] * 1e6
    return np.where(np.isinf(lengths), np.nan, lengths).round().astype("timedelta64[us]")


def _long_integers(values: Any, attributes: Mapping[str, Any]) -> Any:
    """bit64 keeps them in the bits of floats, with the least for NA."""
    whole = np.asarray(values, float).view(np.int64)
    return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)


# For the classes that rdata leaves as bare numbers, and for data frames.
CONSTRUCTORS = {
    "data.frame": _frame,
    "Date": lambda values, attributes: np.datetime64(0, "us") + _durations(values, "days"),
    "POSIXct": lambda values, attributes: np.datetime64(0, "us") + _durations(values, "secs"),
    "difftime": lambda values, attributes: _durations(values, attributes["units"][0]),
    "haven_labelled": _Labelled,
    "integer64": _long_integers,
}
