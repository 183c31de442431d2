"""From what the user hands to `compress` to the rows that are trained on, and those held out."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.model import Compressed
from bayesieve.compression.starts import Weights, as_network
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.numeric import Numeric
from bayesieve.encoding.pixels import Pixels
from bayesieve.encoding.roles import Roles
from bayesieve.errors import SieveError
from bayesieve.families.base import as_numbers, infer_outcome
from bayesieve.families.classes import as_classes
from bayesieve.io.frames import as_table, as_targets, check_aligned, is_frame, with_parsed_columns
from bayesieve.io.limits import FEWEST_ROWS, check_size
from bayesieve.io.table import as_floats
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.predictor import Columns

HELD_OUT = 10  # one row in so many, as is usual, unless others are given


@dataclass(frozen=True)
class Examples:
    model: Compressed  # all but its weights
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
        features = np.arange(self.inputs.shape[1])
        return replace(network, features=features, weights=tuple(matrices), biases=tuple(biases))

    def error(self, network: PrunedNetwork) -> float:
        """The held-out share misclassified, or RMSE."""
        predicted = self.model.family.predict([network(self.held_inputs.T[network.features])])
        if self.model.classes_ is not None:
            return float(np.mean(predicted != self.held_outcome))
        return math.sqrt(np.mean((predicted - self.held_outcome.reshape(predicted.shape)) ** 2))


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
    check_aligned(X, y=y)
    source, inputs, notes = _encoded(X, given)
    targets = as_targets(y, len(inputs))
    if len(inputs) < FEWEST_ROWS:
        raise SieveError(f"Too few rows: {len(inputs)}, and at least {FEWEST_ROWS} are needed.")
    if outcome == "auto":
        outcome = infer_outcome(targets)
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
    model = Compressed(b"", source, classes, scales, list(map(str, targets.columns)), {"notes": notes})
    target = np.ascontiguousarray(target, np.float32)
    if held_out is None:
        held = rng.permutation(len(inputs)) % HELD_OUT == 0
        return Examples(model, inputs[~held], target[~held], inputs[held], values[held])
    check_aligned(held_out[0], y=held_out[1])
    held_inputs = source.features(held_out[0], np.arange(inputs.shape[1])).T
    new = as_targets(held_out[1], len(held_inputs))
    if new.shape[1] != targets.shape[1]:
        raise SieveError(f"The held-out y has {new.shape[1]} columns, not {targets.shape[1]}.")
    values = new.apply(as_floats).to_numpy() if classes is None else new.iloc[:, 0].to_numpy()
    return Examples(model, inputs, target, held_inputs, values)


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
    inputs = np.ascontiguousarray(encoder.encode(table).values.T)
    return Columns.of(encoder, table, is_frame(X)), inputs, notes
