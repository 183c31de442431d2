"""Each coder as ONNX nodes: from a matrix of the used columns to the features."""

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.onnx_graph import DOUBLE, Graph
from bayesieve.encoding.curve import Curve
from bayesieve.encoding.encoder import Part
from bayesieve.encoding.numeric import TAME_LIMIT, Category, Date, Numeric, indicator


def add_features(graph: Graph, parts: list[Part]) -> tuple[str, Indices]:
    """The node that holds all these parts' features, and the features' numbers."""
    blocks, start = [], 0
    for part in parts:
        cells, coder = graph.columns("input", start + np.arange(len(part.places))), part.coder
        start += len(part.places)
        if isinstance(coder, Curve):
            blocks.append(graph.op("MatMul", graph.op("Sub", cells, coder.mean), coder.projection.T))
        elif isinstance(coder, Category):
            blocks.append(_category(graph, coder, cells))
        elif isinstance(coder, Date):
            time, *rest = _numeric(graph, coder.time, cells)
            blocks += [time, *(_cycle(graph, cycle, cells) for cycle in coder.cycles), *rest]
        else:
            assert isinstance(coder, Numeric)
            blocks += _numeric(graph, coder, cells)
    numbers = [np.arange(part.features.start, part.features.stop) for part in parts]
    return (
        (graph.op("Concat", *blocks, axis=1), np.concatenate(numbers))
        if parts
        else ("input", np.zeros(0, int))
    )


def _gaps(graph: Graph, cells: str) -> str:
    return graph.op("Not", graph.op("Equal", cells, cells))


def _numeric(graph: Graph, coder: Numeric, cells: str) -> list[str]:
    def tamed(z: str, limit: float) -> str:
        inside = graph.clip(z, -limit, limit)
        beyond = graph.op("Log", graph.op("Add", graph.op("Abs", graph.op("Sub", z, inside)), 1.0))
        return graph.op("Add", inside, graph.op("Mul", graph.op("Sign", z), beyond))

    gaps, features = _gaps(graph, cells), []
    if coder.scale:
        z = graph.op(
            "Where",
            gaps,
            0.0,
            graph.op("Div", graph.op("Sub", cells, float(coder.centre)), float(coder.scale)),
        )
        features.append(graph.clip(z, -coder.limit, coder.limit) if coder.clipped else tamed(z, coder.limit))
        if coder.excess_scale:
            excess = graph.op("Div", graph.op("Sub", z, features[0]), float(coder.excess_scale))
            features.append(tamed(excess, TAME_LIMIT))
    if coder.gap_share:
        filled, empty = indicator(np.array([False, True]), coder.gap_share)
        features.append(graph.affine(graph.op("Cast", gaps, to=DOUBLE), empty - filled, filled))
    return features


def _cycle(graph: Graph, cycle: float, days: str) -> str:
    # The sine of a quarter turn more is the cosine, which onnxruntime lacks in float64.
    waves = graph.op("Sin", graph.affine(days, 2 * np.pi / cycle, [np.pi / 2, 0]))
    return graph.op("Where", _gaps(graph, days), 0.0, graph.op("Mul", waves, np.sqrt(2)))


def _category(graph: Graph, coder: Category, codes: str) -> str:
    count = len(coder.levels)
    table: Floats = coder.of_places(np.arange(count + 2)).T
    known = graph.op("And", graph.op("GreaterOrEqual", codes, 0.0), graph.op("Less", codes, float(count)))
    places = graph.op(
        "Where", known, codes, graph.op("Where", _gaps(graph, codes), float(count), count + 1.0)
    )
    return graph.op("Flatten", graph.op("Gather", table, graph.op("Cast", places, to=7)))
