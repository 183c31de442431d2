"""Build an ONNX graph of pruned networks. Everything is float64, and (rows, units)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.network.images import POOL

OPSET, IR_VERSION = 18, 8
DOUBLE, FLOAT = TensorProto.DOUBLE, TensorProto.FLOAT


@dataclass(frozen=True)
class Graph:
    nodes: list[Any] = field(default_factory=list)
    constants: list[Any] = field(default_factory=list)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and name its output. An input that is no name becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return f"n{len(self.nodes) - 1}"

    def _constant(self, value: Any) -> str:
        self.constants.append(
            numpy_helper.from_array(np.asarray(value, order="C"), f"c{len(self.constants)}")
        )
        return f"c{len(self.constants) - 1}"

    def columns(self, values: str, places: Any) -> str:
        return self.op("Gather", values, np.asarray(places, np.int64), axis=1)

    def affine(self, values: str, factor: Any, shift: Any) -> str:
        return self.op("Add", self.op("Mul", values, np.asarray(factor, float)), np.asarray(shift, float))

    def clip(self, values: str, low: float, high: float) -> str:
        return self.op("Clip", values, float(low), float(high))

    def mean(self, values: list[str], weights: Any = None) -> str:
        shares = np.full(len(values), 1 / len(values)) if weights is None else weights
        return self.op(
            "Sum", *(self.op("Mul", v, float(share)) for v, share in zip(values, shares, strict=True))
        )

    def network(self, network: PrunedNetwork, inputs: str) -> str:
        """`inputs` holds the network's features."""
        units = inputs if network.convolutions is None else self._convolutions(network, inputs)
        for depth, (weight, bias) in enumerate(zip(network.weights, network.biases, strict=True)):
            units = self._activated(units, network.activation) if depth else units
            units = self.op("Add", self.op("MatMul", units, weight.astype(float)), bias.astype(float))
        return (
            self.op("Add", units, self.op("MatMul", inputs, network.linear)) if len(network.linear) else units
        )

    def _activated(self, units: str, activation: str) -> str:
        return (
            self.op("Relu", units)
            if activation == "relu"
            else self.op("Mul", units, self.op("Sigmoid", units))
        )

    def _convolutions(self, network: PrunedNetwork, pixels: str) -> str:
        """In float32, since onnxruntime convolves nothing else."""
        maps = network.convolutions
        assert maps is not None
        units = self.op(
            "Reshape", self.op("Cast", pixels, to=FLOAT), np.array([-1, *maps.images[:3]], np.int64)
        )
        for weight, bias in zip(maps.weights, maps.biases, strict=True):
            filters = weight.reshape(len(weight), -1, maps.images.kernel, maps.images.kernel)
            units = self.op("Conv", units, filters.astype(np.float32), bias.astype(np.float32))
            units = self.op("MaxPool", units, kernel_shape=[POOL] * 2, strides=[POOL] * 2)
            units = self._activated(units, network.activation)
        return self.op("Cast", self.columns(self.op("Flatten", units), maps.reads), to=DOUBLE)

    def serialised(
        self, shape: tuple[int, ...], outputs: tuple[str, str, int], facts: dict[str, str]
    ) -> bytes:
        """The graph reads "input", of (rows, *shape). `outputs` is a node, its public name, and its width."""
        node, name, width = outputs
        graph = helper.make_graph(
            [*self.nodes, helper.make_node("Identity", [node], [name])],
            "bayesieve",
            [helper.make_tensor_value_info("input", DOUBLE, ["rows", *shape])],
            [helper.make_tensor_value_info(name, DOUBLE, ["rows", width])],
            self.constants,
        )
        model = helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="bayesieve",
        )
        helper.set_model_props(model, facts)
        return bytes(model.SerializeToString())
