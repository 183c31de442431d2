"""One simulated data set, with its true columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import SieveError


@dataclass(frozen=True)
class Replicate:
    """One simulated data set. `truth` holds the positions of the columns that matter."""

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    truth: tuple[int, ...]
    outcome: str = "auto"  # or "count" or "survival"
    exposure: Floats | None = None
    cluster: np.ndarray | None = None
    curves: dict[str, list[int]] | None = None  # each counts as one column, when answers are scored
    weight: Floats | None = None  # sampling or class weights
    frequency: Indices | None = None
    gaps_as_value: list[int] | None = None  # columns in which an empty cell means "has none"

    def as_table(self) -> pd.DataFrame:
        extras = {name: getattr(self, name) for name in ("exposure", "cluster", "weight", "frequency")}
        table = self.X.assign(**{name: values for name, values in extras.items() if values is not None})
        return pd.concat([table, self.y], axis=1)

    @classmethod
    def of(cls, drawn: Any) -> "Replicate":
        """Accept a plain (X, y, truth) too, with the true columns by position or by name."""
        if isinstance(drawn, Replicate):
            return drawn
        if not (isinstance(drawn, tuple) and len(drawn) == 3):
            raise SieveError("A scenario must return a Replicate or a tuple (X, y, truth).")
        X, truth = pd.DataFrame(drawn[0]), np.asarray(list(drawn[2]))
        y = pd.Series(drawn[1]) if np.ndim(drawn[1]) == 1 else pd.DataFrame(drawn[1])
        if truth.dtype == bool:
            truth = np.flatnonzero(truth)
        elif truth.dtype.kind != "i":
            truth = X.columns.get_indexer(pd.Index(truth))
        if ((truth < 0) | (truth >= X.shape[1])).any():
            raise SieveError(f"The scenario's truth, {drawn[2]!r}, names a column that its X does not have.")
        return cls(X, y, tuple(truth.tolist()))


Scenario = Callable[..., Replicate]  # called with a Generator, and with `n` to change the number of rows


def replicate(x: Floats, y: np.ndarray, truth: object) -> Replicate:
    """Wrap arrays; `x` is (columns, rows), and its columns are named x1, x2, …"""
    table = pd.DataFrame(x.T, columns=[f"x{j + 1}" for j in range(len(x))])
    return Replicate(table, pd.Series(y, name="y"), tuple(sorted(np.asarray(truth, int).tolist())))
