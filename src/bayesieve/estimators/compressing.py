"""`compress`: from examples to a packed network, with a report on its size and error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, get_args

import numpy as np

from bayesieve.compression.examples import read_examples
from bayesieve.compression.packing import ACTIVATIONS, pack, range_coding
from bayesieve.compression.schedule import Schedule, final_report
from bayesieve.compression.starts import Weights, as_network, random_weights
from bayesieve.errors import SieveError
from bayesieve.estimators.compressed import CompressedNetwork
from bayesieve.families.classes import Classes
from bayesieve.families.continuous import Continuous
from bayesieve.fitting.settings import as_whole, as_widths, check_choice, check_count, check_widths, seeded
from bayesieve.io.formats.arrays import read_weights
from bayesieve.network.recipe import PriorName
from bayesieve.network.runtime import single_precision
from bayesieve.storage.checkpoints import Checkpoint

HIDDEN = (300, 100)  # LeNet-300-100's


@single_precision()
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
    range_coding()  # if it is absent, before the training
    hidden, filters = as_widths(hidden), as_widths(filters)
    kernel, epochs, shift = map(as_whole, (kernel, epochs, shift))
    check_choice("activation", activation, ACTIVATIONS)
    check_choice("prior", prior, get_args(PriorName))
    check_choice("outcome", outcome, ("auto", *Continuous.outcomes, *Classes.outcomes))
    check_widths("hidden", () if hidden is None else hidden)
    check_widths("filters", filters)
    for name, count, least in (("kernel", kernel, 1), ("epochs", epochs, 1), ("shift", shift, 0)):
        check_count(name, count, least)
    for name, value, least in (("rate", 1 if rate is None else rate, 1), ("squeeze", squeeze, 0)):
        if not (isinstance(value, Real) and least <= float(value) < math.inf):
            raise SieveError(f"{name}={value!r} must be a number, at least {least}.")
    if weights is not None and (hidden is not None or filters):
        raise SieveError("The given weights have a shape of their own, so leave out hidden and filters.")

    report, rng = progress or (lambda stage, share: None), seeded(random_state)
    given = read_weights(weights) if isinstance(weights, str | Path) else weights
    examples = read_examples(X, y, outcome, held_out, given is not None, rng)
    if given is None:
        widths = (*(HIDDEN if hidden is None else hidden), examples.target.shape[1])
        drawn = random_weights(examples.shape, filters, kernel, widths, rng)
        dense = as_network(drawn, examples.shape, activation)
    else:
        dense = examples.adopted([(np.asarray(w, float), np.asarray(b, float)) for w, b in given], activation)

    size, seed = sum(weight.size for weight in dense.weights), int(rng.integers(2**31))
    schedule = Schedule(examples, prior, epochs, size, rate and float(rate), seed, shift)
    start = schedule.start(dense)
    keeper = checkpoint and Checkpoint.of(checkpoint, schedule, start)
    state, stages = keeper.resume(start) if keeper else (start, [])
    for state, stage in schedule.stages(state, len(stages), partial(report, "Training")):  # noqa: B020
        stages.append(stage)
        if keeper:
            keeper.save(state, stages)

    packed = pack(schedule.on_grid(state, squeeze, partial(report, "Rounding")))
    model = CompressedNetwork.of(replace(examples.model, packed=packed))
    networks = {"pruned": state.network(), "packed": model.predictor.ensemble.networks[0]}
    networks = networks if given is None else {"given": dense} | networks
    model.report_.update(final_report(examples, start, state, model))
    model.report_.update({f"error_{name}": examples.error(network) for name, network in networks.items()})
    return model
