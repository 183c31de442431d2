"""Take X, y and weights in whatever container they come."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d

from bayesieve.arrays import Indices
from bayesieve.errors import SieveError
from bayesieve.tables.kinds import with_parsed_text, with_plain_type
from bayesieve.tables.limits import check_size


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")


def as_table(X: Any) -> pd.DataFrame:
    """A frame with plain column types and rows numbered from 0. An array's columns are x0, x1, …"""
    if is_frame(X):
        table = pd.DataFrame(X if isinstance(X, pd.DataFrame) else X.to_pandas()).reset_index(drop=True)
    else:
        if sparse.issparse(X) and X.ndim == 2:
            check_size(*X.shape)
            X = X.toarray()
        array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        if array.dtype.kind in "US":  # a list that mixes words and numbers has made words of them all
            array = np.asarray(X, object)
        table = pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])], copy=False)
    for place, dtype in enumerate(table.dtypes):
        if pd.api.types.is_complex_dtype(dtype):
            raise SieveError(f'Complex data not supported, in column "{table.columns[place]}".')
        if pd.api.types.is_object_dtype(dtype):
            table.isetitem(place, with_plain_type(table.iloc[:, place]).array)
    return table


def with_parsed_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Read the text columns that hold numbers or dates as such."""
    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if isinstance(dtype, pd.StringDtype):
            table.isetitem(place, with_parsed_text(table.iloc[:, place]).array)
    return table


def as_target(y: Any, rows: int) -> pd.Series:
    if y is None:
        raise SieveError("fit requires y to be passed, but the target y is None.")
    name = getattr(y, "name", None)
    values = y.to_numpy() if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
    if len(values) != rows:
        raise SieveError(f"X has {rows} rows and y has {len(values)}: inconsistent numbers of samples.")
    target = pd.Series(values, name=name or "y")
    if target.isna().any():
        raise SieveError(
            f'The target "{target.name}" is empty (NaN) in {target.isna().sum()} rows. Drop them.'
        )
    return target


def as_frequencies(sample_weight: Any, rows: int, rng: np.random.Generator) -> Indices:
    """How many times each row counts. Fractions are rounded up or down at random, keeping the total."""
    if sample_weight is None:
        return np.ones(rows, int)
    weights = np.asarray(sample_weight, float)
    if weights.shape != (rows,):
        raise SieveError(
            f"sample_weight has shape {weights.shape}; it needs one number for each of {rows} rows."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise SieveError("sample_weight is a frequency, so it cannot be negative, infinite or missing.")
    if not weights.any():
        raise SieveError("sample_weight is zero for every row; at least one weight must be non-zero.")
    check_size(int(weights.sum()), 1)
    return np.diff(np.floor(np.r_[0, weights.cumsum()] + rng.random())).astype(int)
