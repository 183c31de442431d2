"""Take X, y and weights in whatever container they come."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import SieveError
from bayesieve.tables.columns import as_floats
from bayesieve.tables.kinds import with_parsed_text, with_plain_type
from bayesieve.tables.limits import check_size


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")


def as_table(X: Any) -> pd.DataFrame:
    """A frame with plain column types and rows numbered from 0. An array's columns are x0, x1, …"""
    if is_frame(X):
        table = pd.DataFrame(X if isinstance(X, pd.DataFrame) else X.to_pandas()).reset_index(drop=True)
    else:
        if sparse.issparse(X):
            X = _densified(X)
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


def _densified(matrix: Any) -> np.ndarray:
    check_size(matrix.shape[0], matrix.shape[-1])
    return matrix.toarray()


def with_parsed_columns(table: pd.DataFrame, except_for: list[int]) -> pd.DataFrame:
    """Read the text columns that hold numbers or dates as such."""
    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if isinstance(dtype, pd.StringDtype) and place not in except_for:
            table.isetitem(place, with_parsed_text(table.iloc[:, place]).array)
    return table


def as_targets(y: Any, rows: int) -> pd.DataFrame:
    """One column for each target."""
    if y is None:
        raise SieveError("fit requires y to be passed, but the target y is None.")
    if is_frame(y):
        targets = pd.DataFrame(y if isinstance(y, pd.DataFrame) else y.to_pandas())
    else:
        values = (
            y
            if isinstance(y, pd.Series)
            else check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False)
        )
        targets = pd.DataFrame(values)
        names = (
            [getattr(y, "name", None) or "y"]
            if values.ndim == 1
            else [f"y{k}" for k in range(values.shape[1])]
        )
        targets = targets.set_axis(names, axis=1)
    if len(targets) != rows:
        raise SieveError(f"X has {rows} rows and y has {len(targets)}: inconsistent numbers of samples.")
    for name, empty in targets.isna().sum().items():
        if empty:
            raise SieveError(f'The target "{name}" is empty (NaN) in {empty} row(s). Drop them.')
    return targets.reset_index(drop=True)


def as_target(y: Any, rows: int) -> pd.Series:
    targets = as_targets(y, rows)
    if np.asarray(y).ndim > 1:
        column_or_1d(targets, warn=True)
    return targets.iloc[:, 0]


def as_numbers(target: pd.Series) -> Floats:
    values = as_floats(target)
    if values.min() == values.max():
        raise SieveError(f'The target "{target.name}" is constant: every row is {values[0]:g}.')
    return values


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
    offset = rng.random() if (weights % 1).any() else 0
    return np.diff(np.floor(np.r_[0, weights.cumsum()] + offset)).astype(int)
