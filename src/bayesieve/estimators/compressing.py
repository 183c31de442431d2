"""`compress`: from examples to a packed network, with a report on its size and error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, get_args

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.bits import layer_bits, paper_rates
from bayesieve.compression.examples import Examples, read_examples
from bayesieve.compression.packing import ACTIVATIONS, Packable, pack
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.compression.schedule import Schedule
from bayesieve.compression.shrinking import Shrinking
from bayesieve.compression.starts import Weights, as_network, random_weights
from bayesieve.errors import SieveError
from bayesieve.estimators.compressed import CompressedNetwork
from bayesieve.families.classes import Categorical
from bayesieve.families.continuous import Gaussian
from bayesieve.fitting.settings import check_choice, check_count, seeded
from bayesieve.io.formats.arrays import read_weights
from bayesieve.network.recipe import PriorName
from bayesieve.storage.checkpoints import Checkpoint

HIDDEN = (300, 100)


def compress(
    X: Any,
    y: Any,
    *,
    hidden: Sequence[int] | None = None,
    filters: Sequence[int] = (),
    kernel: int = 5,
    activation: str = "relu",
    weights: Weights | str | Path | None = None,
    prior: str = "normal-jeffreys",
    rate: float | None = None,
    squeeze: float = 0.03,
    epochs: int = 60,
    shift: int = 0,
    outcome: str = "auto",
    held_out: tuple[Any, Any] | None = None,
    checkpoint: str | Path | None = None,
    random_state: Any = None,
    progress: Callable[[str, float], None] | None = None,
) -> CompressedNetwork:
    """Train a network that prunes itself, and pack what is left.

    Parameters
    ----------
    X, y : a table, or an array of images; and classes or numbers.
    hidden : widths of the dense hidden layers; (300, 100) unless there are `weights`.
    filters : the filters of each convolution before them. Each is unpadded, and pooled by 2.
    kernel : the side of a filter.
    activation : "relu" or "silu".
    weights : a trained network to start from: (weight, bias) pairs in PyTorch's layout, or a file of them.
    prior : "normal-jeffreys", "horseshoe", "lasso" or "spike-and-slab".
    rate : prune until the weights are at least so many times fewer. None prunes only closed gates.
    squeeze : the price of the weights' bits against the fit. More gives a smaller file and more errors.
    epochs : passes over the rows.
    shift : train on images that are moved by up to so many pixels, too.
    outcome : "continuous", "binary", "multiclass" or "auto".
    held_out : (X, y) to measure the error on, and nothing else. Otherwise a tenth of the rows is held out.
    checkpoint : a file that keeps the training's progress. With the same seed, a stopped run resumes.
    random_state : a seed.
    progress : called with a stage's name and the share of it that is done.
    """
    _check(hidden, filters, kernel, activation, weights, prior, rate, squeeze, epochs, outcome)
    check_count("shift", shift, 0)
    report, rng = progress or (lambda stage, share: None), seeded(random_state)
    given = read_weights(weights) if isinstance(weights, str | Path) else weights
    examples = read_examples(X, y, outcome, held_out, given is not None, rng)
    if given is None:
        widths = (*(HIDDEN if hidden is None else hidden), examples.target.shape[1])
        dense = as_network(
            random_weights(examples.shape, filters, kernel, widths, rng), examples.shape, activation
        )
    else:
        dense = examples.adopted([(np.asarray(w, float), np.asarray(b, float)) for w, b in given], activation)

    likelihood = Gaussian() if examples.model.classes_ is None else Categorical()
    size = _checked_size(dense, rate)
    if shift and shift >= min(examples.shape[1:], default=0):
        raise SieveError(f"shift={shift} needs images that are larger than that.")
    seed = int(rng.integers(2**31))
    schedule = Schedule(
        examples.inputs,
        examples.target,
        likelihood,
        prior,
        epochs,
        size,
        rate and float(rate),
        seed,
        examples.shape,
        shift,
    )
    state = Shrinking.start(dense, schedule.recipe)
    units, keeper = state.units, checkpoint and Checkpoint.of(checkpoint, schedule, state)
    state, stages = keeper.resume(state) if keeper else (state, [])
    for state, stage in schedule.stages(state, len(stages), lambda share: report("Training", share)):  # noqa: B020
        stages.append(stage)
        if keeper:
            keeper.save(state, stages)

    shape, first = state.architecture, len(state.posterior.convolutions)
    grids = schedule.on_grid(state, squeeze, lambda share: report("Rounding", share))
    packed = pack(
        Packable(grids, activation, np.array(shape.reads) if first else state.features, shape.images, first)
    )
    model, layers = replace(examples.model, packed=packed), state.summaries()
    bits = [layer_bits(layer.mean, layer.variance) for layer in layers]
    errors = {
        "error_given": None if given is None else dense,
        "error_pruned": state.network([layer.mean for layer in layers], state.biases()),
        "error_packed": model.network,
    }
    model.report_.update(
        units_before=units,
        units_kept=state.units,
        weights_before=size,
        weights_kept=sum(state.sizes),
        weights_not_zero=model.network.size,
        bits=bits,
        **{f"rate_{name}": value for name, value in paper_rates(size, state.sizes, bits)._asdict().items()},
        packed_bytes=len(packed),
        rate_true=4 * size / len(packed),
        error_kind="RMSE" if model.classes_ is None else "share misclassified",
        held_out_rows=len(examples.held_inputs),
        **{name: _error(examples, network) for name, network in errors.items() if network is not None},
    )
    return model


def _checked_size(dense: PrunedNetwork, rate: float | None) -> int:
    maps = dense.convolutions
    size = sum(weight.size for weight in (*(maps.weights if maps else ()), *dense.weights))
    fewest = len(dense.weights) - 1 + len(dense.biases[-1])
    fewest += maps.images.kernel**2 * (maps.images.channels + len(maps.weights) - 1) if maps else 0
    if rate and size / rate < fewest:
        raise SieveError(
            f"rate={rate:g} leaves under {fewest} of {size:,} weights, the fewest that can connect."
        )
    return size


def _error(examples: Examples, network: PrunedNetwork) -> float:
    predicted: Floats = examples.model.from_outputs(network(examples.held_inputs.T[network.features]))
    if examples.model.classes_ is not None:
        return float(np.mean(predicted != examples.held_outcome))
    return math.sqrt(np.mean((predicted - examples.held_outcome.reshape(predicted.shape)) ** 2))


def _check(
    hidden: Any,
    filters: Any,
    kernel: int,
    activation: str,
    weights: Any,
    prior: str,
    rate: Any,
    squeeze: Any,
    epochs: int,
    outcome: str,
) -> None:
    check_choice("activation", activation, ACTIVATIONS)
    check_choice("prior", prior, get_args(PriorName))
    check_choice("outcome", outcome, ("auto", "continuous", "binary", "multiclass"))
    for name, widths in (("hidden", () if hidden is None else hidden), ("filters", filters)):
        if not isinstance(widths, tuple | list):
            raise SieveError(f"{name}={widths!r} must list the layers' widths, such as (20, 50).")
        for width in widths:
            check_count(name, width, 1)
    check_count("kernel", kernel, 1)
    check_count("epochs", epochs, 1)
    for name, value, least in (("rate", 1 if rate is None else rate, 1), ("squeeze", squeeze, 0)):
        if not (isinstance(value, Real) and least <= float(value) < math.inf):
            raise SieveError(f"{name}={value!r} must be a number, at least {least}.")
    if weights is not None and (hidden is not None or filters):
        raise SieveError("The given weights have a shape of their own, so leave out hidden and filters.")
