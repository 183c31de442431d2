"""A fitted model as a document of the current format, for a file or a pickle, and back."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from bayesieve.compression.model import Compressed
from bayesieve.errors import SieveError
from bayesieve.families.base import Family
from bayesieve.predictor import Columns, PrunedEnsemble
from bayesieve.storage import container
from bayesieve.storage.container import Arrays, Document
from bayesieve.storage.migrations import migrated
from bayesieve.storage.schema import FAMILIES, decode, encode
from bayesieve.summaries.results import FittedSieve

Fitted = FittedSieve | Compressed


class Stored(NamedTuple):
    model: Fitted
    parameters: dict[str, Any]  # a sieve's


def to_document(model: Fitted, parameters: dict[str, Any]) -> Document:
    state: dict[str, Any]
    source = model.source if isinstance(model, Compressed) else model.columns
    if isinstance(model, Compressed):
        if isinstance(source, Columns):
            source = replace(source, encoder=source.encoder.reading(model.predictor.features))
        state = {"kind": "compressed", "model": replace(Compressed.of(model), source=source)}
    else:
        kind = next((name for name, record in FAMILIES.items() if record.kind is type(model.family)), None)
        state = {"kind": kind, **FAMILIES[kind].stored(model.family)} if kind else {"kind": model.family}
        state |= {"encoder": model.columns.encoder, "named": model.columns.named}
        state |= {"networks": model.ensemble.networks, "path": model.ensemble.path}
        state |= {"n_features_in": len(model.columns.names), "results": model.results, "notes": model.notes}
        state |= {"parameters": _plain(parameters)}
    state |= {"written_by": version("bayesieve"), "reading": dict(getattr(source, "reading", {}))}
    arrays: Arrays = {}
    return container.FORMAT_VERSION, {name: encode(value, arrays) for name, value in state.items()}, arrays


def from_document(document: Document) -> Stored:
    container.check_version(document[0], "This model")
    content, arrays = migrated(document)
    if content["kind"] == "checkpoint":
        raise SieveError("it is a checkpoint of training, not a model")
    state = {name: decode(value, arrays) for name, value in content.items()}
    if state["kind"] == "compressed":
        if isinstance(source := state["model"].source, Columns):
            source = replace(source, reading=dict(state["reading"]))
        return Stored(replace(state["model"], source=source), {})
    # In a pickle, a family that has no place in the format stands for itself.
    family = state["kind"] if isinstance(state["kind"], Family) else FAMILIES[state["kind"]].made(state)
    results, ensemble = state["results"], PrunedEnsemble(state["networks"], state["path"])
    if results.tests.leader.max() >= len(results.labels) or state["n_features_in"] != len(results.names):
        raise ValueError("its results do not fit its columns")
    columns = Columns(state["encoder"], results.names, state["named"], dict(state["reading"]))
    model = FittedSieve(columns, ensemble, family, results, state["notes"])
    return Stored(model, state["parameters"])


def write_model(path: str | Path, model: Fitted, parameters: dict[str, Any]) -> None:
    _, content, arrays = to_document(model, parameters)
    if isinstance(content["kind"], Family):
        raise SieveError(f"The file format has no place for the family {type(content['kind']).__name__}.")
    container.write(path, content, arrays)


def _plain(parameters: dict[str, Any]) -> dict[str, Any]:
    def listed(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: listed(item) for key, item in value.items()}
        return list(value) if isinstance(value, Iterable) and not isinstance(value, str | tuple) else value

    unseeded = not isinstance(parameters.get("random_state"), Real)
    dropped = {"progress", "random_state"} if unseeded else {"progress"}
    return {name: None if name in dropped else listed(value) for name, value in parameters.items()}
