"""How the prediction moves with each column: partial dependence (Friedman 2001) on a sample of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.encoder import Encoder, Part
from bayesieve.io.table import Table
from bayesieve.predictor import PrunedEnsemble
from bayesieve.stats.reductions import thinning
from bayesieve.summaries.plots import Shape

EFFECT_ROWS, SHAPE_ROWS = 300, 60  # averaged over; a shape is centred, so its average settles sooner
MOST_SHAPES, SHAPE_OUTPUTS = 24, 6  # two pages of panels, and the lines that one panel can tell apart
COVERAGE = 0.95  # the convention


@dataclass(frozen=True)
class PartialDependence:
    encoder: Encoder
    ensemble: PrunedEnsemble
    inputs: Floats  # of the ensemble
    predict: Callable[[Floats], Floats]  # from a member's outputs to the user's units
    features: Indices  # those whose columns get an effect

    @property
    def parts(self) -> list[Part]:
        return self.encoder.parts_of(self.features)

    @cached_property
    def outputs(self) -> Floats:
        """(members, outputs, rows)."""
        return np.array(self.ensemble(self.inputs))

    def on(self, rows: int) -> "PartialDependence":
        return replace(self, inputs=self.inputs[:, thinning(self.inputs.shape[1], rows)].copy())

    def means(self, features: Indices, values: Floats) -> Floats:
        """Mean predictions with some features set to each point's values, (members, outputs, points)."""
        part = self.ensemble.moved_by(features)
        inputs = self.inputs[np.searchsorted(self.ensemble.features, part.features)]
        moved = np.repeat(inputs[:, None], 1 + values.shape[1], axis=1)
        slots, source = np.nonzero(part.features[:, None] == features)
        moved[slots, 1:] = values[source, :, None]
        outputs = np.array(part(moved.reshape(len(moved), -1))).reshape(
            *self.outputs.shape[:2], *moved.shape[1:]
        )
        outputs = outputs[:, :, 1:] - outputs[:, :, :1] + self.outputs[:, :, None]
        return np.array([self.predict(each).mean(axis=2) for each in outputs])

    def effects(self, columns: int) -> Floats:
        """Each column's effect with the ends of its interval, (3, columns); NaN where it has no meaning."""
        sample, effects = self.on(EFFECT_ROWS), np.full((3, columns), np.nan)
        for part in self.parts if len(self.predict(sample.outputs[0])) == 1 else ():
            if (ends := part.coder.ends()) is not None:
                means = sample.means(part.numbers, ends)[:, 0]
                effects[:, part.places[0]] = with_interval(means[:, 1] - means[:, 0])
        return effects

    def shapes(self, table: Table, units: Indices) -> list[Shape]:
        """What the prediction does across the range of the first of these units."""
        sample, rank, shapes = self.on(SHAPE_ROWS), {u: place for place, u in enumerate(units.tolist())}, []
        parts = sorted((part for part in self.parts if part.unit in rank), key=lambda part: rank[part.unit])
        for part in parts[:MOST_SHAPES]:
            for kind, axis, values, moved, suffix, levels, contrast in part.coder.profiles(part.cells(table)):
                means = sample.means(part.numbers[moved], values)[:, :SHAPE_OUTPUTS]
                drawn = means - means.mean(axis=2, keepdims=True) if contrast is None else means @ contrast
                name = self.encoder.label(part, table.names) + suffix
                shapes.append(Shape(part.unit, name, kind, axis, with_interval(drawn), list(levels)))
        return shapes


def with_interval(estimates: Floats) -> Floats:
    """The members' mean and the ends of its interval, along the first axis.

    Members differ by one left-out fold each, so their spread gives a delete-a-group jackknife interval.
    """
    freedom, mean = len(estimates) - 1, estimates.mean(axis=0)
    margin = stdtrit(freedom, (1 + COVERAGE) / 2) * np.sqrt(freedom * estimates.var(axis=0))
    return np.array([mean, mean - margin, mean + margin])
