"""From what the user hands to `compress` to the rows that are trained on, and those held out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.compression.starts import Weights, as_network
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.kinds import kind_of
from bayesieve.encoding.numeric import Numeric, as_floats
from bayesieve.encoding.pixels import Pixels
from bayesieve.encoding.roles import Roles
from bayesieve.errors import SieveError
from bayesieve.estimators.compressed import Columns, CompressedNetwork
from bayesieve.fitting.sample import FEWEST_ROWS
from bayesieve.io.frames import (
    as_classes,
    as_numbers,
    as_table,
    as_targets,
    is_frame,
    matched_by_name,
    with_parsed_columns,
)
from bayesieve.io.limits import check_size

HELD_OUT = 10  # one row in so many, unless others are given


@dataclass(frozen=True)
class Examples:
    model: CompressedNetwork  # all but its weights
    inputs: Floats  # (rows, features)
    target: Floats  # (rows, outputs)
    held_inputs: Floats
    held_outcome: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        source = self.model.source
        return source.planes if isinstance(source, Pixels) else self.inputs.shape[1:]

    def adopted(self, weights: Weights, activation: str) -> PrunedNetwork:
        """A network from raw columns to the raw outcome, moved to the scales that are used here."""
        source, (centre, spread) = self.model.source, self.model.scales
        shape = source.planes if isinstance(source, Pixels) else (len(source.names),)
        network = as_network(weights, shape, activation)
        matrices, biases, outputs = list(network.weights), list(network.biases), self.target.shape[1]
        if isinstance(source, Columns):
            matrices[0], biases[0] = _on_features(source, matrices[0], biases[0], self.inputs.shape[1])
        if self.model.classes_ is not None and (len(biases[-1]), outputs) == (1, 2):  # one log odds
            matrices[-1], biases[-1] = matrices[-1] * [-0.5, 0.5], biases[-1] * [-0.5, 0.5]
        if len(biases[-1]) != outputs:
            raise SieveError(
                f"The given weights have {len(biases[-1])} outputs, and the target needs {outputs}."
            )
        matrices[-1], biases[-1] = matrices[-1] / spread, (biases[-1] - centre) / spread
        return replace(
            network, features=np.arange(self.inputs.shape[1]), weights=(*matrices,), biases=(*biases,)
        )


def _on_features(source: Columns, weight: Floats, bias: Floats, features: int) -> tuple[Floats, Floats]:
    moved = np.zeros((features, weight.shape[1]))
    if source.encoder.set_aside:
        place, reason = next(iter(source.encoder.set_aside.items()))
        raise SieveError(f'Column "{source.names[place]}" is {reason}, so the given weights cannot be kept.')
    for part, row in zip(source.encoder.parts, weight, strict=True):
        if not isinstance(part.coder, Numeric):
            raise SieveError(f'Given weights need numbers, and "{source.names[part.places[0]]}" holds none.')
        moved[part.features.start], bias = row * part.coder.scale, bias + row * part.coder.centre
        if part.coder.excess_scale:
            moved[part.features.start + 1] = moved[part.features.start] * part.coder.excess_scale
    return moved, bias


def read_examples(
    X: Any, y: Any, outcome: str, held_out: tuple[Any, Any] | None, given: bool, rng: np.random.Generator
) -> Examples:
    source, inputs, notes = _encoded(X, given)
    targets = as_targets(y, len(inputs))
    if len(inputs) < FEWEST_ROWS:
        raise SieveError(f"Too few rows: {len(inputs)}, and at least {FEWEST_ROWS} are needed.")
    if outcome == "auto":
        outcome = kind_of(targets)
        if isinstance(source, Pixels) and targets.shape[1] == 1 and outcome == "continuous":
            outcome = "continuous" if (as_floats(targets.iloc[:, 0]) % 1).any() else "multiclass"
    if outcome == "continuous":
        classes, values = None, np.transpose([as_numbers(column) for _, column in targets.items()])
        scales = np.array([values.mean(axis=0), values.std(axis=0)])
        target = (values - scales[0]) / scales[1]
    elif targets.shape[1] > 1:
        raise SieveError("Several targets must all be continuous.")
    else:
        classes, codes = as_classes(targets.iloc[:, 0])
        values = classes[codes]
        target = np.eye(len(classes))[codes]
        scales = np.outer([0, 1], np.ones(len(classes)))
    model = CompressedNetwork(b"", source, classes, scales, list(map(str, targets.columns)), {"notes": notes})
    target = np.ascontiguousarray(target, np.float32)
    if held_out is None:
        held = rng.permutation(len(inputs)) % HELD_OUT == 0
        return Examples(model, inputs[~held], target[~held], inputs[held], values[held])
    held_inputs = _new_rows(source, held_out[0], inputs.shape[1])
    held_targets = as_targets(held_out[1], len(held_inputs))
    return Examples(
        model, inputs, target, held_inputs, _held_values(held_targets, len(model.targets), classes)
    )


def _encoded(X: Any, given: bool) -> tuple[Columns | Pixels, Floats, list[str]]:
    if not is_frame(X) and np.ndim(X) > 2:
        images = np.asarray(X)
        check_size(len(images), images[:1].size, "pixels")
        pixels = Pixels.fit(images, rescale=not given)
        return pixels, pixels.encode(images), []
    table = replace(with_parsed_columns(as_table(X), []), on_disk=False)
    encoder = Encoder.fit(table, is_frame(X) and not given, Roles())
    notes = encoder.notes(table.names)
    if not encoder.parts:
        raise SieveError(" ".join(["No column is left to train on.", *notes]))
    return (
        Columns(encoder, table.names, is_frame(X)),
        np.ascontiguousarray(encoder.encode(table).values.T),
        notes,
    )


def _new_rows(source: Columns | Pixels, X: Any, features: int) -> Floats:
    if isinstance(source, Pixels):
        return source.encode(X)
    table = as_table(X)
    if source.named and is_frame(X):
        table = matched_by_name(table, source.names, source.names)
    if table.shape[1] != len(source.names):
        raise SieveError(f"The held-out X has {table.shape[1]} columns, not {len(source.names)}.")
    return source.encoder.encode_some(table, np.arange(features)).T


def _held_values(targets: pd.DataFrame, count: int, classes: np.ndarray | None) -> np.ndarray:
    if targets.shape[1] != count:
        raise SieveError(f"The held-out y has {targets.shape[1]} columns, not {count}.")
    if classes is not None:
        return targets.iloc[:, 0].to_numpy()
    return np.transpose([as_floats(column) for _, column in targets.items()])
