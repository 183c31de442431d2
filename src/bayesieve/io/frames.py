"""Take X and y in whatever container they come."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d

from bayesieve.errors import SieveError
from bayesieve.io.limits import check_size
from bayesieve.io.names import find_column
from bayesieve.io.table import Table, as_floats
from bayesieve.io.values.columns import read_column, with_plain_type
from bayesieve.io.values.spelling import TEXT, Expected, Spelling
from bayesieve.io.values.units import check_unit


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame | Table) or hasattr(X, "to_pandas")


def unmasked(values: Any) -> Any:
    """A masked array with gaps where its mask was; anything else as it is."""
    if not np.ma.isMaskedArray(values):
        return values
    if values.dtype.names:
        return pd.DataFrame({name: unmasked(values[name]) for name in values.dtype.names})
    kind = values.dtype if values.dtype.kind in "fmM" else float if values.dtype.kind in "biu" else object
    if not np.ma.is_masked(values):
        return np.ma.getdata(values)
    return np.ma.filled(
        values.astype(kind), values.dtype.type("NaT") if values.dtype.kind in "mM" else np.nan
    )


def check_aligned(X: Any, **others: Any) -> None:
    """Rows are paired by position, so the same labels in another order are a mistake, or mean nothing."""
    labelled = {k: v.index for k, v in ({"X": X} | others).items() if isinstance(v, pd.DataFrame | pd.Series)}
    for first, index in list(labelled.items())[:1]:
        for name, own in labelled.items():
            if (
                len(own) == len(index)
                and not own.equals(index)
                and own.isin(index).all()
                and index.isin(own).all()
            ):
                raise SieveError(
                    f"{name} has the index of {first} in another order. Pair rows by label with "
                    f"{name}.loc[{first}.index], or by position with {name}.to_numpy()."
                )


def as_table(X: Any) -> Table:
    """With plain column types. An array's columns are x0, x1, …"""
    if isinstance(X, Table):
        return X
    if is_frame(X := unmasked(X)):
        frame = pd.DataFrame(X.copy(deep=False) if isinstance(X, pd.DataFrame) else X.to_pandas())
        frame.index = pd.RangeIndex(len(frame))
    else:
        dense = _densified(X) if sparse.issparse(X) else X
        array = check_array(dense, dtype=None, ensure_all_finite=False, input_name="X")
        if array.dtype.kind in "biuf":
            return Table.of_numbers(array, on_disk=isinstance(X, np.memmap))
        if array.dtype.kind in "US":  # a list that mixes words and numbers has made words of them all
            array = np.asarray(X, object)
        frame = pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])], copy=False)
    names = [str(name) for name in frame.columns]
    table = Table.of_series(names, len(frame), [with_plain_type(column) for _, column in frame.items()])
    written = X.attrs.get("written") if isinstance(X, pd.DataFrame) else None
    return replace(table, reading={"written": written}) if isinstance(written, dict) else table


def header_of(X: Any, table: Table) -> Any:
    """What scikit-learn needs to see of X to count and name its columns. To it, a number is no name."""
    if is_frame(X) and (not isinstance(X, pd.DataFrame) or any(isinstance(n, str) for n in X)):
        return pd.DataFrame(columns=table.names)
    return np.empty((0, table.shape[1]))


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
    places = [place for place, kind in enumerate(table.kinds) if kind in "Om" and place not in except_for]
    if table.on_disk or not places:
        return table
    columns, written = list(table), dict(table.reading.get("written", {}))
    for place in places:
        columns[place], how = read_column(table.names[place], columns[place], Spelling(), Expected())
        written |= {table.names[place]: how} if how else {}
    reading = {**table.reading, "written": written} if written else table.reading
    return replace(Table.of_series(table.names, table.rows, columns), reading=reading)


def with_expected_columns(table: Table, expected: Mapping[int, Expected], spelling: Spelling) -> Table:
    """New rows, with each column read as a model expects it."""
    written = table.reading.get("written")

    def as_expected(place: int, column: pd.Series) -> pd.Series:
        name, is_text = str(column.name), column.dtype == TEXT
        column, how = read_column(name, column, spelling, expected[place])
        # A frame's own numbers are taken as they are, unless it was read from a file.
        if expected[place].kind == "number" and (is_text or written is not None):
            how = how if is_text or written is None else written.get(name, {})
            if not how.get("literal") and (is_text or column.dtype.kind != "m" or expected[place].unit):
                check_unit(name, how.get("unit", ""), as_floats(column), expected[place])
        return column

    def read(places: Sequence[int]) -> list[pd.Series]:
        return list(map(as_expected, places, table.read(places)))

    return replace(table, read=read)


def as_targets(y: Any, rows: int) -> pd.DataFrame:
    """One column for each target."""
    if y is None:
        raise SieveError("fit requires y to be passed, but the target y is None.")
    if is_frame(y := unmasked(y)):
        targets = pd.DataFrame(y if isinstance(y, pd.DataFrame) else y.to_pandas())
    else:
        name = getattr(y, "name", None) or "y"
        if not isinstance(y, pd.Series):
            y = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False)
        targets = pd.DataFrame(y).set_axis([name], axis=1) if y.ndim == 1 else pd.DataFrame(y).add_prefix("y")
    if len(targets) != rows:
        raise SieveError(f"X has {rows} rows and y has {len(targets)}: inconsistent numbers of samples.")
    for name, column in targets.items():
        if empty := (with_plain_type(column) if column.dtype.kind == "i" else column).isna().sum():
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
