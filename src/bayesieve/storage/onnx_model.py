"""A predictor as an ONNX file, with its encoding of the columns inside."""

import json
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from bayesieve.encoding.category import Category
from bayesieve.encoding.pixels import Pixels
from bayesieve.families.classes import Classes
from bayesieve.io.writing import write_atomically
from bayesieve.predictor import Predictor
from bayesieve.storage.tracing import Traced

OPSET, IR_VERSION = 18, 8  # the first that takes a reduction's axes as an input, and its file version


def write_onnx(predictor: Predictor, path: str | Path) -> None:
    source, features, facts = predictor.source, predictor.features, dict[str, Any]()
    if isinstance(source, Pixels):
        given: Any = Traced("input", np.zeros((1, *source.shape)))
        images = given.transpose(*((3, 1, 2) if source.channels_last else range(1, len(given.shape))), 0)
        values = images.reshape(math.prod(source.shape), 1)[features] * source.scale
    else:
        parts, columns = source.encoder.parts_of(features), source.used(features)
        named = ((source.names[part.places[0]], part.coder) for part in parts)
        facts = {"columns": columns, "levels": {n: c.levels for n, c in named if isinstance(c, Category)}}
        given = Traced("input", np.zeros((1, len(columns))))
        values, ends = given.transpose(1, 0), np.cumsum([0, *(len(part.places) for part in parts)])
        if parts:
            blocks = [p.coder.transform(values[a:b]) for p, (a, b) in zip(parts, pairwise(ends), strict=True)]
            values, features = np.concatenate(blocks), np.concatenate([part.numbers for part in parts])
    output: Any = predictor.family.mean(predictor.ensemble(values, features))

    name = "prediction"
    if isinstance(predictor.family, Classes):
        name, facts["classes"] = "probabilities", list(map(str, predictor.family.labels))
    graph = helper.make_graph(
        [*given.nodes, helper.make_node("Transpose", [output.name], [name], perm=[1, 0])],
        "bayesieve",
        [helper.make_tensor_value_info("input", TensorProto.DOUBLE, ["rows", *given.shape[1:]])],
        [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows", len(output)])],
        given.constants,
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="bayesieve")
    helper.set_model_props(model, {key: json.dumps(value) for key, value in facts.items()})
    write_atomically(path, model.SerializeToString())
