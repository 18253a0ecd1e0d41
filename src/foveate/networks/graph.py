"""A small builder of ONNX graphs from NumPy weights."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from foveate.arrays import Array
from foveate.networks.families import Family

_MICROSOFT = "com.microsoft"
_MICROSOFT_OPERATORS = {
    "DynamicQuantizeMatMul",
    "MatMulIntegerToFloat",
    "MultiHeadAttention",
    "Gelu",
    "FastGelu",
}
_LARGE_BYTES = 2**16

Inputs = dict[str, tuple[type, list[int | str]]]
"""The type and shape of each input."""
Value = str | Array | list[int]
"""The name of a computed value, or a constant."""


def normalisation(family: Family) -> tuple[Array, Array]:
    """What to multiply 8-bit RGB by, and then add."""
    mean, std = np.array([family.mean, family.std], np.float32)
    return 1 / (255 * std), -mean / std


class Graph:
    """With `saturating`, int8 weights are fit for x86 without VNNI; see `_quantise`."""

    def __init__(self, *, int8: bool, saturating: bool = False) -> None:
        self.int8, self._saturating = int8, saturating
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._large: dict[str, Array] = {}

    def op(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        """Add a node and return the name of its output."""
        return self.multi_op(1, operator, *inputs, **attributes)[0]

    def multi_op(self, count: int, operator: str, *inputs: Value, **attributes: Any) -> list[str]:
        outputs = [f"{operator}{len(self._nodes)}.{index}" for index in range(count)]
        domain = _MICROSOFT if operator in _MICROSOFT_OPERATORS else ""
        names = [self._name(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def linear(self, x: str, weight: Array, bias: Array, *, exact: bool = False) -> str:
        """`x @ weight.T + bias`. In int8, all of `x` shares a scale, so `x` must be one photo's."""
        if exact or not self.int8:
            return self.op("Add", self.op("MatMul", x, weight.T), bias)
        return self.op("DynamicQuantizeMatMul", x, *self._quantise(weight), "", bias)

    def linear_after_gelu(self, x: str, weight: Array, bias: Array) -> str:
        """As `linear`, with a scale for each token.

        A few tokens have huge activations here. With one scale for all they round every other
        token to zero, and DINOv2-base's output keeps a cosine of only 0.2 with the true one.
        """
        if not self.int8:
            return self.linear(x, weight, bias)
        zero, gelu_minimum = np.array(32, np.uint8), -0.17
        steps = self.op("Div", self.op("ReduceMax", x, [2]), np.array([255 - zero], np.float32))
        steps = self.op("Max", steps, np.array([-gelu_minimum / zero], np.float32))
        flat = self.op("Reshape", steps, [-1])
        x = self.op("QuantizeLinear", x, flat, self.op("Expand", zero, self.op("Shape", flat)), axis=1)
        integers, scales = self._quantise(weight)
        y = self.op("MatMulIntegerToFloat", x, integers, np.array(1, np.float32), scales, zero)
        return self.op("Add", self.op("Mul", y, steps), bias)

    def serialise(
        self, inputs: Inputs, outputs: dict[str, str], output_type: int = TensorProto.FLOAT
    ) -> dict[str, Array]:
        """The finished `graph`, given the value of each output, and its large constants.

        Those stay outside it, since protocol buffers would copy them several times over.
        """
        nodes = self._nodes + [helper.make_node("Identity", [value], [n]) for n, value in outputs.items()]
        graph = helper.make_graph(
            nodes,
            "foveate",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
                for name, (dtype, shape) in inputs.items()
            ],
            [helper.make_tensor_value_info(name, output_type, None) for name in outputs],
            self._constants,
        )
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_MICROSOFT, 1)]
        model = helper.make_model(graph, ir_version=9, opset_imports=versions)
        return {"graph": np.frombuffer(model.SerializeToString(), np.uint8), **self._large}

    def _quantise(self, weight: Array) -> tuple[Array, Array]:
        """Symmetric int8 weights, transposed, and the scale of each output.

        Without VNNI, x86 adds the products of two neighbouring weights in 16 bits. That is exact if
        the two sum to at most 128, which costs a third of a bit and is a fifth faster than widening them.
        """
        bounded = [weight, weight[:, :-1:2] + weight[:, 1::2]] if self._saturating else [weight]
        largest = np.max([np.maximum(values.max(axis=1), -values.min(axis=1)) for values in bounded], axis=0)
        scales = np.maximum(largest, 1e-12) / 127
        scaled = weight / scales[:, None]
        return np.rint(scaled, out=scaled).astype(np.int8).T, scales

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.array(value, np.int64) if isinstance(value, list) else value
        name, large = f"constant{len(self._constants)}", array.nbytes >= _LARGE_BYTES
        tensor = numpy_helper.from_array(array[:0] if large else array, name)
        if large:
            self._large[name] = np.ascontiguousarray(array)
            tensor.dims[0], tensor.data_location = len(array), TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=name)
            tensor.ClearField("raw_data")
        self._constants.append(tensor)
        return name


def byte_product() -> dict[str, Array]:
    """A graph for the int32 product of uint8 `rows` and int8 `columns`."""
    graph = Graph(int8=True)
    inputs: Inputs = {"rows": (np.uint8, ["n", "d"]), "columns": (np.int8, ["d", "k"])}
    return graph.serialise(
        inputs, {"product": graph.op("MatMulInteger", "rows", "columns")}, TensorProto.INT32
    )
