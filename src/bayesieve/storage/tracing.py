"""Run NumPy code on a stand-in for its input, and get an ONNX graph: prediction is then written only once."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

from bayesieve.network.blocks.convolution import POOL, convolve_and_pool

OPERATORS = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "matmul": "MatMul"}
OPERATORS |= {"negative": "Neg", "absolute": "Abs", "sign": "Sign", "maximum": "Max", "minimum": "Min"}
OPERATORS |= {"exp": "Exp", "log": "Log", "sin": "Sin", "tanh": "Tanh", "sqrt": "Sqrt", "fmod": "Mod"}
OPERATORS |= {"equal": "Equal", "less": "Less", "greater_equal": "GreaterOrEqual"}
OPERATORS |= {"bitwise_and": "And", "invert": "Not", "positive": "Identity"}
# What ONNX lacks, or onnxruntime in float64.
COMPOSED: dict[str, Callable[..., Any]] = {
    "isnan": lambda x: ~np.equal(x, x),
    "cos": lambda x: np.sin(x + np.pi / 2),
    "log1p": lambda x: np.log(x + 1),
    "expm1": lambda x: np.exp(x) - 1,
    "sinh": lambda x: (np.exp(x) - np.exp(-x)) / 2,
    "logaddexp": lambda x, y: np.maximum(x, y) + np.log1p(np.exp(-np.abs(x - y))),
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
}


@dataclass(frozen=True, eq=False)
class Traced(NDArrayOperatorsMixin):
    """A value in a graph. Its last axis is the rows; `sample` has its type and its shape for one row."""

    name: str
    sample: np.ndarray
    nodes: list[Any] = field(default_factory=list)  # these two are the whole graph's
    constants: list[Any] = field(default_factory=list)

    def op(self, kind: str, sample: np.ndarray, *inputs: Any, **attributes: Any) -> "Traced":
        """Add a node. An input that is not traced becomes a constant."""
        names = [given.name if isinstance(given, Traced) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(kind, names, [name := f"n{len(self.nodes)}"], **attributes))
        return replace(self, name=name, sample=sample)

    def _constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, order="C"), name))
        return name

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None) -> Any:
        if (name := ufunc.__name__) in COMPOSED:
            return COMPOSED[name](*inputs)
        attributes = {"fmod": 1} if name == "fmod" else {}
        return self.op(OPERATORS[name], ufunc(*_samples(inputs)), *_doubles(inputs), **attributes)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function is np.concatenate:
            return self.op("Concat", function(_samples(inputs[0])), *_doubles(inputs[0]), axis=0)
        if function is np.where:
            return self.op("Where", function(*_samples(inputs)), *_doubles(inputs))
        return COMPOSED[function.__name__](*inputs)

    def __getitem__(self, index: Any) -> "Traced":
        return self.op("Gather", self.sample[index], self, np.arange(len(self))[index], axis=0)

    def __len__(self) -> int:
        return len(self.sample)

    def __getattr__(self, name: str) -> Any:
        if name not in ("shape", "dtype", "__array_namespace__"):
            raise AttributeError(name)
        return getattr(self.sample, name)

    def any(self) -> bool:
        """A graph takes no short cut."""
        return True

    def astype(self, kind: Any, copy: bool = True) -> "Traced":
        sample = self.sample.astype(kind)
        return self.op("Cast", sample, self, to=helper.np_dtype_to_tensor_dtype(sample.dtype))

    def reshape(self, *shape: int) -> "Traced":
        return self.op("Reshape", self.sample.reshape(shape), self, np.array([*shape[:-1], -1], np.int64))

    def transpose(self, *axes: int) -> "Traced":
        return self.op("Transpose", self.sample.transpose(axes), self, perm=axes)

    def max(self, axis: int) -> "Traced":
        return self.op("ReduceMax", self.sample.max(axis), self, np.array([axis], np.int64), keepdims=0)

    def sum(self, axis: int) -> "Traced":
        return self.op("ReduceSum", self.sample.sum(axis), self, np.array([axis], np.int64), keepdims=0)


def _samples(inputs: Iterable[Any]) -> list[Any]:
    return [given.sample if isinstance(given, Traced) else given for given in inputs]


def _doubles(inputs: Iterable[Any]) -> list[Any]:
    return [given if isinstance(given, Traced) else np.asarray(given, float) for given in inputs]


@convolve_and_pool.register
def _(units: Traced, weight: Any, bias: Any, sides: tuple[int, int], kernel: int) -> Traced:
    """ONNX's own operators, in float32, since onnxruntime convolves nothing else."""
    sample = convolve_and_pool(units.sample, weight, bias, sides, kernel).transpose(3, 0, 1, 2)
    images = units.reshape(len(units) // math.prod(sides), *sides, 1).transpose(3, 0, 1, 2).astype(np.float32)
    filters = weight.reshape(len(weight), -1, kernel, kernel)
    maps = units.op("Conv", sample, images, filters.astype(np.float32), bias.astype(np.float32))
    pooled = units.op("MaxPool", sample, maps, kernel_shape=[POOL] * 2, strides=[POOL] * 2)
    return pooled.astype(float).transpose(1, 2, 3, 0)
