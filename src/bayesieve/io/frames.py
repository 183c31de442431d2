"""Take X and y in whatever container they come."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d

from bayesieve.errors import SieveError
from bayesieve.io.cells import with_parsed_text, with_plain_type
from bayesieve.io.limits import check_size
from bayesieve.io.names import find_column
from bayesieve.io.table import Table


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame | Table) or hasattr(X, "to_pandas")


def as_table(X: Any) -> Table:
    """With plain column types. An array's columns are x0, x1, …"""
    if isinstance(X, Table):
        return X
    if is_frame(X):
        table = pd.DataFrame(X if isinstance(X, pd.DataFrame) else X.to_pandas()).reset_index(drop=True)
    else:
        dense = _densified(X) if sparse.issparse(X) else X
        array = check_array(dense, dtype=None, ensure_all_finite=False, input_name="X")
        if array.dtype.kind in "biuf":
            return Table.of_numbers(array, on_disk=isinstance(X, np.memmap))
        if array.dtype.kind in "US":  # a list that mixes words and numbers has made words of them all
            array = np.asarray(X, object)
        table = pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])], copy=False)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind == "c":
            raise SieveError(f'Complex data not supported, in column "{table.columns[place]}".')
        if dtype == np.dtype(object):
            table.isetitem(place, with_plain_type(table.iloc[:, place]).array)
    return Table.of_frame(table)


def header_of(X: Any, table: Table) -> Any:
    """What scikit-learn needs to see of X to count and name its columns."""
    if isinstance(X, Table):
        return pd.DataFrame(columns=table.names)
    return X if is_frame(X) else np.empty((0, table.shape[1]))


def matched_by_name(table: Table, names: list[str], used: list[str]) -> Table:
    """The table with its columns where `names` has them. Only the `used` ones need be there."""
    if table.names == names:
        return table
    counts, place = Counter(table.names), {name: index for index, name in enumerate(table.names)}
    found = {n: n if n in place else find_column(table.names, n, "X", numbered=False) for n in used}
    for name in (name for name in found.values() if counts[name] > 1):
        raise SieveError(f'X has more than one column "{name}".')
    return replace(table, names=names, read=lambda ours: table.read([place[found[names[j]]] for j in ours]))


def with_parsed_columns(table: Table, except_for: list[int]) -> Table:
    """Read the text columns that hold numbers or dates as such. A file's reader has done so already."""
    places = [place for place, kind in enumerate(table.kinds) if kind == "O" and place not in except_for]
    if table.on_disk or not places:
        return table
    parsed = dict(zip(places, map(with_parsed_text, table.read(places)), strict=True))
    columns = [parsed.get(place, column) for place, column in enumerate(table)]
    return Table.of_series(table.names, table.rows, columns)


def as_targets(y: Any, rows: int) -> pd.DataFrame:
    """One column for each target."""
    if y is None:
        raise SieveError("fit requires y to be passed, but the target y is None.")
    if is_frame(y):
        targets = pd.DataFrame(y if isinstance(y, pd.DataFrame) else y.to_pandas())
    else:
        name = getattr(y, "name", None) or "y"
        if not isinstance(y, pd.Series):
            y = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False)
        targets = pd.DataFrame(y).set_axis([name], axis=1) if y.ndim == 1 else pd.DataFrame(y).add_prefix("y")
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


def _densified(matrix: Any) -> np.ndarray:
    check_size(matrix.shape[0], matrix.shape[-1])
    return matrix.toarray()
