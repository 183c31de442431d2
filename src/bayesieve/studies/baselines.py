"""Ordinary least squares, the method that most tables get today."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.stats.multiplicity import q_values
from bayesieve.studies.replicate import Replicate
from bayesieve.studies.scoring import Answer


def ols_p_values(X: pd.DataFrame, y: pd.Series | pd.DataFrame) -> Floats:
    """An F test of each column; all ones if there are no more rows than coefficients.

    Gaps are filled with the mean, and categories become indicators.
    """
    if isinstance(y, pd.DataFrame) or y.dtype.kind not in "biuf":
        raise SieveError("OLS takes one numeric or yes/no target.")
    blocks = [
        column.astype(float).fillna(column.mean()).fillna(0).to_numpy()[:, None]
        if pd.api.types.is_numeric_dtype(column)
        else pd.get_dummies(column, drop_first=True, dtype=float).to_numpy()
        for _, column in X.items()
    ]
    design = np.hstack(blocks)
    design = (design - design.mean(axis=0)) / np.maximum(design.std(axis=0), 1e-300)
    target = y.to_numpy(float) - y.mean()
    freedom = len(target) - 1 - design.shape[1]
    p_values = np.ones(len(blocks))
    if freedom < 1:
        return p_values
    # The ridge is too small to matter, except that a redundant column gets a vast variance and no error.
    inverse = np.linalg.inv(design.T @ design + 1e-8 * np.eye(design.shape[1]))
    slopes = inverse @ (design.T @ target)
    noise = np.sum((target - design @ slopes) ** 2) / freedom
    ends = np.cumsum([block.shape[1] for block in blocks])
    for index, own in enumerate(np.split(np.arange(ends[-1]), ends[:-1])):
        if len(own):
            wald = slopes[own] @ np.linalg.solve(inverse[np.ix_(own, own)], slopes[own])
            p_values[index] = fdtrc(len(own), freedom, wald / len(own) / noise)
    return p_values


def ols(data: Replicate, seed: int, levels: Sequence[float]) -> list[Answer]:
    """Every column with p < 0.05, whatever the level."""
    selected = ols_p_values(data.X, data.y) < 0.05
    return [Answer.of_mask(selected, level) for level in levels]


def ols_bh(data: Replicate, seed: int, levels: Sequence[float]) -> list[Answer]:
    adjusted = q_values(ols_p_values(data.X, data.y))
    return [Answer.of_mask(adjusted <= level, level) for level in levels]
