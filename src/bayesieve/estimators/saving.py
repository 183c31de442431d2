"""Save a fitted model, and load it without JAX. docs/format.md describes the file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.encoding.encoder import Encoder
from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve
from bayesieve.estimators.catalogue import ESTIMATORS
from bayesieve.estimators.compressed import Columns, CompressedNetwork
from bayesieve.storage import container
from bayesieve.storage.schema import Codec

Model = Sieve | CompressedNetwork

KINDS = {"regressor": "continuous", "classifier": "multiclass", "counts": "count", "survival": "survival"}
SHARED = ("n_features_in_", "notes_", "networks_", "_likelihood", "_results")


def save(model: Model, path: str | Path, reading: dict[str, Any] | None = None) -> None:
    """`reading` says how the command line read the table, so that it reads new rows alike."""
    state: dict[str, Any]
    if isinstance(model, CompressedNetwork):
        source = model.source
        if isinstance(source, Columns):
            source = replace(source, encoder=_only_read(source.encoder, [model.network]))
        kind, state = "compressed", {"model": replace(model, source=source)}
    else:
        model._fitted()
        kind = next(name for name, outcome in KINDS.items() if isinstance(model, ESTIMATORS[outcome]))
        state = {name.strip("_"): getattr(model, name) for name in (*SHARED, *model._STATE)}
        state |= {
            "encoder": _only_read(model._encoder, model.networks_),
            "named": hasattr(model, "feature_names_in_"),
            "parameters": _plain(model.get_params()),
        }
    codec = Codec({})
    content = {name: codec.encode(value) for name, value in (state | {"reading": reading or {}}).items()}
    container.write(path, {"kind": kind, "written_by": version("bayesieve"), **content}, codec.arrays)


def load(path: str | Path) -> Any:
    """The sieve or compressed network that `save` wrote."""
    return load_with_reading(path)[0]


def load_with_reading(path: str | Path) -> tuple[Model, dict[str, Any]]:
    with container.reading(path) as (content, arrays), np.errstate(all="ignore"):
        if content["kind"] == "checkpoint":
            raise SieveError("it is a checkpoint of training, not a model")
        codec = Codec(arrays)
        state = {name: codec.decode(value) for name, value in content.items()}
        model = _compressed(state["model"]) if state["kind"] == "compressed" else _sieve(state)
        return model, dict(state["reading"])


def _only_read(encoder: Encoder, networks: list[PrunedNetwork]) -> Encoder:
    """The levels and quartiles of columns that prediction has no use for stay out of the file."""
    parts = encoder.parts_of(np.concatenate([network.features for network in networks]))
    return Encoder(parts, [], encoder.set_aside)


def _plain(parameters: dict[str, Any]) -> dict[str, Any]:
    def listed(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: listed(item) for key, item in value.items()}
        return list(value) if isinstance(value, Iterable) and not isinstance(value, str | tuple) else value

    seed = parameters["random_state"]
    dropped = {"progress": None, "random_state": seed if isinstance(seed, Integral) else None}
    return {name: listed(value) for name, value in (parameters | dropped).items()}


def _sieve(state: dict[str, Any]) -> Sieve:
    """Rebuilt, and then used once, so that a file whose parts do not fit together fails here."""
    sieve = ESTIMATORS[KINDS[state["kind"]]](**state["parameters"])
    for name in (*SHARED, *sieve._STATE, "_encoder"):
        setattr(sieve, name, state[name.strip("_")])
    results = sieve._fitted()
    if results.findings.leader.max() >= len(results.labels) or sieve.n_features_in_ != len(results.names):
        raise ValueError("its results do not fit its columns")
    if state["named"]:
        sieve.feature_names_in_ = np.array(results.names, object)
    _ = sieve.results_, sieve.interactions_, sieve.stretches_
    sieve.predict(_empty_row(results.names) if state["named"] else np.full((1, len(results.names)), np.nan))
    return sieve


def _compressed(model: CompressedNetwork) -> CompressedNetwork:
    source = model.source
    if isinstance(source, Columns):
        model.predict(_empty_row(source.names))
    elif model.network.features[-1] >= np.prod(source.planes, dtype=float):
        raise ValueError("its network does not fit its images")
    model.from_outputs(np.eye(len(model.network.biases[-1]), 1, 1 - len(model.network.biases[-1])))
    return model


def _empty_row(names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(np.full((1, len(names)), np.nan), columns=names)
