"""A fitted model as an ONNX file, with its encoding of the columns inside."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.numeric import Category
from bayesieve.encoding.pixels import Pixels
from bayesieve.errors import SieveError
from bayesieve.estimators.classifier import SieveClassifier
from bayesieve.estimators.compressed import CompressedNetwork
from bayesieve.estimators.counts import SieveCounts
from bayesieve.estimators.regressor import SieveRegressor
from bayesieve.estimators.saving import Model
from bayesieve.families.transforms import TargetTransform
from bayesieve.storage.container import write_atomically

if TYPE_CHECKING:
    from bayesieve.compression.onnx_graph import Graph


def to_onnx(model: Model, path: str | Path) -> None:
    try:
        from bayesieve.compression.onnx_graph import Graph
    except ImportError:
        raise SieveError('ONNX export needs the extra: pip install ".[onnx]".') from None
    graph, classes = Graph(), getattr(model, "classes_", None)
    if not isinstance(model, CompressedNetwork):
        names = model._fitted().names
        members, shape, facts = _on_columns(graph, model._encoder, names, model.networks_)
        output, width = _prediction(graph, model, members), len(model.networks_[0].biases[-1])
    else:
        if isinstance(source := model.source, Pixels):
            planes = graph.op("Transpose", "input", perm=[0, 3, 1, 2]) if source.channels_last else "input"
            pixels = graph.op(
                "Mul", graph.columns(graph.op("Flatten", planes), model.network.features), source.scale
            )
            members, shape, facts = [graph.network(model.network, pixels)], source.shape, {}
        else:
            members, shape, facts = _on_columns(graph, source.encoder, source.names, [model.network])
        output, width = graph.affine(members[0], *model.scales[::-1]), model.scales.shape[1]
        output = output if classes is None else graph.op("Softmax", output)
    if classes is not None:
        facts["classes"], width = list(map(str, classes)), len(classes)
    name = "prediction" if classes is None else "probabilities"
    texts = {k: json.dumps(v) for k, v in facts.items()}
    write_atomically(path, graph.serialised(shape, (output, name, width), texts))


def _on_columns(
    graph: "Graph", encoder: Encoder, names: list[str], networks: list[PrunedNetwork]
) -> tuple[list[str], tuple[int, ...], dict[str, Any]]:
    """Each network's outputs, the shape of an input row, and what its entries are."""
    from bayesieve.estimators.onnx_columns import add_features

    parts = encoder.parts_of(np.concatenate([network.features for network in networks]))
    values, features = add_features(graph, parts)
    outputs = [
        graph.network(n, graph.columns(values, np.searchsorted(features, n.features))) for n in networks
    ]
    columns = [names[place] for part in parts for place in part.places]
    levels = {names[part.places[0]]: part.coder.levels for part in parts if isinstance(part.coder, Category)}
    return outputs, (len(columns),), {"columns": columns, "levels": levels}


def _prediction(graph: "Graph", sieve: Any, members: list[str]) -> str:
    if isinstance(sieve, SieveClassifier):
        if len(sieve.classes_) == 2:
            members = [graph.op("Mul", log_odds, np.array([0.0, 1.0])) for log_odds in members]
        return graph.mean([graph.op("Softmax", outputs) for outputs in members])
    if isinstance(sieve, SieveCounts):
        rates = graph.mean([graph.op("Exp", graph.clip(outputs, -50, 50)) for outputs in members])
        return graph.op("Div", rates, float(sieve._unit))
    outputs = graph.mean(members)
    if not isinstance(sieve, SieveRegressor):
        return outputs
    targets = [
        _unwarped(graph, warp, graph.columns(outputs, [k]), *sieve._smears(k))
        for k, warp in enumerate(sieve._warps)
    ]
    return graph.op("Concat", *targets, axis=1)


def _unwarped(graph: "Graph", warp: TargetTransform, output: str, shifts: Floats, shares: Floats) -> str:
    t = graph.affine(graph.clip(graph.op("Add", output, shifts), *warp.reach), warp.spread, warp.centre)
    if warp.kind == "log":
        t = graph.op("Sub", graph.op("Exp", t), 1.0)
    elif warp.kind == "asinh":
        t = graph.op("Mul", graph.op("Sub", graph.op("Exp", t), graph.op("Exp", graph.op("Neg", t))), 0.5)
    return graph.affine(graph.op("MatMul", t, shares[:, None]), warp.unit, warp.origin)
