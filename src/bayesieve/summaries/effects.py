"""How the prediction moves with each column, averaged over a sample of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.encoding.curve import Curve
from bayesieve.encoding.encoder import Encoder, Part
from bayesieve.encoding.numeric import Category, Date, Numeric, as_floats, quantiles
from bayesieve.io.names import level_key
from bayesieve.io.table import Table
from bayesieve.summaries.plots import Shape

AVERAGED_ROWS = 300
SHAPE_ROWS = 60
SHAPE_POINTS = 15
SHAPE_LEVELS = 10
SHAPE_OUTPUTS = 6
COVERAGE = 0.95
CYCLE_AXES = {365.2425: ("day of the year", 1, 0), 7.0: ("weekday, from Monday", 1, 4), 1.0: ("hour", 24, 0)}


@dataclass(frozen=True)
class PartialDependence:
    networks: list[PrunedNetwork]
    inputs: list[Floats]  # each network's, on the same rows
    predict: Callable[[Floats], Floats]  # from a member's outputs to the user's units

    def on(self, rows: int) -> "PartialDependence":
        step = -(-self.inputs[0].shape[1] // rows)
        return replace(self, inputs=[inputs[:, ::step].copy() for inputs in self.inputs])

    def means(self, features: Indices, values: Floats) -> Floats:
        """Mean predictions with some features set to each point's values, (members, outputs, points)."""
        means, points = [], values.shape[1]
        for network, inputs in zip(self.networks, self.inputs, strict=True):
            slots, source = np.nonzero(network.features[:, None] == features)
            moved = np.repeat(inputs[:, None], points, axis=1)
            moved[slots] = values[source, :, None]
            predictions = self.predict(network(moved.reshape(len(moved), points * inputs.shape[1])))
            means.append(predictions.reshape(len(predictions), points, -1).mean(axis=2))
        return np.array(means)


def with_interval(estimates: Floats) -> Floats:
    """The members' mean and the ends of its interval, along the first axis.

    Members differ by one left-out fold each, so their spread gives a delete-a-group jackknife interval.
    """
    freedom, mean = len(estimates) - 1, estimates.mean(axis=0)
    margin = stdtrit(freedom, (1 + COVERAGE) / 2) * np.sqrt(freedom * estimates.var(axis=0))
    return np.array([mean, mean - margin, mean + margin])


def _features(part: Part) -> Indices:
    return np.arange(part.features.start, part.features.stop)


def measure_effects(encoder: Encoder, dependence: PartialDependence, columns: int) -> Floats:
    """Each column's effect with the two ends of its interval, (3, columns); NaN where it has no meaning."""
    dependence, effects = dependence.on(AVERAGED_ROWS), np.full((3, columns), np.nan)
    for part in encoder.parts_of(np.concatenate([network.features for network in dependence.networks])):
        if not isinstance(part.coder, Curve) and (ends := part.coder.ends) is not None:
            means = dependence.means(_features(part), part.coder.encode(ends))[:, 0]
            effects[:, part.places[0]] = with_interval(means[:, 1] - means[:, 0])
    return effects


def trace_shapes(part: Part, label: str, table: Table, dependence: PartialDependence) -> list[Shape]:
    """What the prediction does across a column's range; for a date, across each of its cycles too."""
    dependence, coder, features = dependence.on(SHAPE_ROWS), part.coder, _features(part)

    def shape(kind: str, axis: Floats, values: Floats, moved: Indices = features, name: str = label) -> Shape:
        means = dependence.means(moved, values)[:, :SHAPE_OUTPUTS]
        return Shape(part.unit, name, kind, axis, with_interval(means - means.mean(axis=2, keepdims=True)))

    if isinstance(coder, Curve):
        means = dependence.means(features, np.kron([-0.5, 0.5], np.eye(coder.width)))[:, :SHAPE_OUTPUTS]
        slopes, order = np.subtract(*np.split(means, 2, axis=2)[::-1]), np.argsort(coder.grid)
        return [
            Shape(
                part.unit,
                label,
                "curve",
                coder.grid[order],
                with_interval(slopes @ coder.projection[:, order]),
            )
        ]
    cells = part.cells(table).dropna()
    if isinstance(coder, Category):
        spelled = {level_key(level): str(level) for level in cells.unique()[::-1]}
        levels = [spelled.get(level, level) for level in coder.levels[:SHAPE_LEVELS]]
        drawn = shape(
            "levels", np.arange(len(levels), dtype=float), coder.encode(pd.Series(levels, dtype="str"))
        )
        return [replace(drawn, levels=levels)] if len(levels) > 1 else []
    number = coder.time if isinstance(coder, Date) else coder
    assert isinstance(number, Numeric)
    if not number.scale or cells.empty:
        return []
    values = as_floats(cells)
    axis = np.unique(values)
    if len(axis) > SHAPE_POINTS:
        middle = np.unique(quantiles(values, np.linspace(0.02, 0.98, SHAPE_POINTS)))
        axis = middle if len(middle) > 4 else axis[np.linspace(0, len(axis) - 1, SHAPE_POINTS).astype(int)]
    if not isinstance(coder, Date):
        return [shape("number", axis, number.encode(pd.Series(axis)))]
    shapes = [shape("date", axis, number.encode(pd.Series(axis))[:1], features[:1])]
    for index, cycle in enumerate(coder.cycles):
        name, per_day, start = CYCLE_AXES[cycle]  # time counts from a Thursday
        days = np.linspace(0, cycle, SHAPE_POINTS)
        pair = slice(1 + 2 * index, 3 + 2 * index)
        turns = coder.encode(pd.Series(pd.to_datetime(days + start, unit="D")))[pair]
        shapes.append(shape("number", days * per_day, turns, features[pair], f"{label}: {name}"))
    return shapes
