"""A covariate measured along a grid: many columns, a few smooth features."""

import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.encoding.base import Coder, Profile
from bayesieve.errors import SieveError
from bayesieve.io.table import as_floats

FEWEST_POINTS = 4  # a cubic's
MOST_SPLINES = 40  # the usual ceiling for a spline basis
MOST_COMPONENTS, ROWS_PER_COMPONENT = 20, 8  # half the splines, and no more than the rows can estimate
# Of singular values: a tail that falls under 3-fold is noise if the first is 10 times it; 1.5 clears it.
LEVEL_TAIL, ABOVE_NOISE, NOISE_MARGIN = 3, 10, 1.5
STRETCHES = 10  # more would mostly stand in for one another


def grid_of(names: list[str]) -> Floats:
    """Where each column lies: the last number in its name if those all differ, else its place."""
    numbers = [re.findall(r"(?:(?<![^\W_])-)?\d+(?:\.\d+)?", name) for name in names]
    if all(numbers):
        grid = np.array([float(found[-1]) for found in numbers])
        # A dash before every number, as in "day-1", is a separator and no sign.
        grid = np.abs(grid) if (grid <= 0).all() else grid
        if len(set(grid)) == len(grid):
            return grid
    return np.arange(len(names), dtype=float)


@dataclass(frozen=True)
class Curve(Coder):
    """Standardised principal components of the curve, once smoothed by cubic splines."""

    kind: ClassVar[str] = "curve"
    grid: Floats  # (points,), in the order of the columns
    mean: Floats  # (points,)
    projection: Floats  # (components, points)

    @classmethod
    def fit(cls, table: pd.DataFrame, name: str) -> "Curve":
        if table.shape[1] < FEWEST_POINTS:
            raise SieveError(f'The curve "{name}" has {table.shape[1]} column(s); it needs {FEWEST_POINTS}.')
        grid = grid_of([str(column) for column in table.columns])
        values = _as_matrix(table)
        seen = ~np.isnan(values)
        sparse_mean = np.nansum(values, axis=0) / np.where(seen.any(axis=0), seen.sum(axis=0), np.nan)
        mean = _bridged(sparse_mean[None], grid)[0]
        centred = _bridged(values - mean, grid)

        # Weighting each point by the stretch that it covers makes an uneven grid count evenly.
        order = np.argsort(grid)
        roots = np.empty(len(grid))
        roots[order] = np.sqrt(np.gradient(grid[order]))
        inner = np.quantile(grid, np.linspace(0, 1, min(len(grid), MOST_SPLINES) - 2))
        splines = BSpline.design_matrix(grid, np.pad(inner, 3, mode="edge"), 3).toarray()
        smoother = np.linalg.qr(splines * roots[:, None])[0].T * roots
        _, sizes, directions = np.linalg.svd(centred @ smoother.T, full_matrices=False)
        # Measurement noise shows as a level tail of sizes, and components within it carry nothing.
        tail = sizes[: len(values) - 1][len(sizes) // 2 :]
        noisy = len(tail) >= 5 and tail[0] < LEVEL_TAIL * tail[len(tail) * 2 // 3]
        # A curve that is level throughout is rough, not noisy, and keeps all its components.
        floor = NOISE_MARGIN * tail[0] if noisy and sizes[0] > ABOVE_NOISE * tail[0] else 1e-7 * sizes[0]
        count = min(MOST_COMPONENTS, max(len(values) // ROWS_PER_COMPONENT, 2), np.sum(sizes > floor))
        if count == 0:
            raise SieveError(f'The curve "{name}" is the same in every row.')
        projection = directions[:count] @ smoother * (np.sqrt(len(values)) / sizes[:count, None])
        return cls(grid, mean, projection)

    @property
    def suffixes(self) -> list[str]:
        return [f": component {index + 1}" for index in range(len(self.projection))]

    def encode(self, cells: pd.DataFrame) -> Floats:
        return self.projection @ _bridged(_as_matrix(cells) - self.mean, self.grid).T

    def transform(self, numbers: Floats) -> Floats:
        """As `encode`, but gaps are not bridged."""
        return self.projection @ (numbers - self.mean[:, None])

    def profiles(self, cells: pd.DataFrame) -> list[Profile]:
        """The change for one unit more at each point, from a step along each component."""
        order, steps = np.argsort(self.grid), np.kron([-0.5, 0.5], np.eye(self.width))
        contrast = np.kron([[-1], [1]], self.projection[:, order])
        return [Profile("curve", self.grid[order], steps, contrast=contrast)]

    def stretches(self) -> list[Indices]:
        """The curve's columns, by place, in consecutive stretches."""
        return np.array_split(np.argsort(self.grid), min(STRETCHES, len(self.grid)))

    def stretch_means(self, table: pd.DataFrame) -> Floats:
        """The standardised mean of each stretch, (stretches, rows)."""
        centred = _bridged(_as_matrix(table) - self.mean, self.grid)
        means = np.array([centred[:, points].mean(axis=1) for points in self.stretches()])
        return means / np.maximum(means.std(axis=1, keepdims=True), 1e-300)


def _as_matrix(table: pd.DataFrame) -> Floats:
    return np.transpose([as_floats(column) for _, column in table.items()])


def _bridged(values: Floats, grid: Floats) -> Floats:
    """Fill each row's gaps along straight lines, and its ends with the nearest value; empty rows are zero."""
    gaps: Mask = np.isnan(values)
    order = np.argsort(grid)
    filled = np.nan_to_num(values)
    for row in np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1)):
        seen = order[~gaps[row, order]]
        filled[row] = np.interp(grid, grid[seen], values[row, seen])
    return filled
