"""DINOv2 (Oquab et al., 2023) as a graph that takes any set of patches."""

import math
from collections.abc import Mapping

import numpy as np

from foveate.arrays import Array
from foveate.networks.graph import PIXEL_OFFSET, PIXEL_SCALE, Graph

_HEAD_WIDTH = 64
_EPSILON = 1e-6


def build(graph: Graph, weights: Mapping[str, Array]) -> tuple[bytes, dict[str, Array]]:
    """Return the graph, and the table of position embeddings that its caller resizes.

    Inputs: `patches` (1, n, 588) uint8, each row-major RGB, and their `positions` (1, n, width).
    Outputs: the final class token `summary`; the normalised `tokens` that enter the last block;
    and the class token's `attention` to each of them in that block, averaged over heads.
    """
    positions = weights["embeddings.position_embeddings"]
    width, side = positions.shape[2], math.isqrt(positions.shape[1])
    depth = sum(name.endswith("norm1.weight") for name in weights)

    kernel = weights["embeddings.patch_embeddings.projection.weight"].transpose(0, 2, 3, 1)
    bias = weights["embeddings.patch_embeddings.projection.bias"] + (kernel * PIXEL_OFFSET).sum((1, 2, 3))
    kernel = (kernel * PIXEL_SCALE).reshape(width, -1)
    x = graph.linear(graph.op("Cast", "patches", to=1), kernel, bias, exact=True)
    first = weights["embeddings.cls_token"] + positions[:, :1]
    x = graph.op("Concat", first, graph.op("Add", x, "positions"), axis=1)

    for index in range(depth - 1):
        x = _Block(graph, weights, index).on_every_token(x)
    tokens = graph.op("LayerNormalization", x, np.ones(width, np.float32), epsilon=_EPSILON)
    x, attention = _Block(graph, weights, depth - 1).on_class_token(x)
    x = graph.op(
        "LayerNormalization", x, weights["layernorm.weight"], weights["layernorm.bias"], epsilon=_EPSILON
    )
    model = graph.serialise(
        {"patches": (np.uint8, [1, "n", kernel.shape[1]]), "positions": (np.float32, [1, "n", width])},
        {"summary": x, "tokens": tokens, "attention": attention},
    )
    return model, {"positions": positions[0, 1:].reshape(side, side, width)}


class _Block:
    def __init__(self, graph: Graph, weights: Mapping[str, Array], index: int) -> None:
        self.graph, self.index = graph, index
        prefix = f"encoder.layer.{index}."
        self.weights = {
            name.removeprefix(prefix): weights[name] for name in weights if name.startswith(prefix)
        }
        self.width = len(self.weights["norm1.weight"])
        self.heads = self.width // _HEAD_WIDTH

    def on_every_token(self, x: str) -> str:
        mixed = self.graph.op("MultiHeadAttention", *self._queries_keys_values(x), num_heads=self.heads)
        return self._finish(x, mixed)

    def on_class_token(self, x: str) -> tuple[str, str]:
        """Nothing reads the patch tokens after the last block, so it updates the class token alone."""
        op = self.graph.op
        queries, keys, values = self._queries_keys_values(x)
        query, x = (op("Slice", value, [0], [1], [1]) for value in (queries, x))
        query, keys, values = (
            op("Transpose", op("Reshape", value, [-1, self.heads, _HEAD_WIDTH]), perm=order)
            for value, order in ((query, [1, 0, 2]), (keys, [1, 2, 0]), (values, [1, 0, 2]))
        )
        attention = op(
            "Softmax", op("Mul", op("MatMul", query, keys), np.array([_HEAD_WIDTH**-0.5], np.float32))
        )
        mixed = op("Reshape", op("MatMul", attention, values), [1, 1, self.width])
        return self._finish(x, mixed), op("ReduceMean", attention, [0])

    def _queries_keys_values(self, x: str) -> list[str]:
        names = [f"attention.attention.{part}" for part in ("query", "key", "value")]
        return self.graph.multi_op(3, "Split", self._normed_linear(x, "norm1", names), axis=-1, num_outputs=3)

    def _finish(self, x: str, mixed: str) -> str:
        op = self.graph.op
        x = op("Add", x, self.graph.linear(mixed, *self._scaled("attention.output.dense", "layer_scale1")))
        # Rounding here in the first block costs more accuracy than anywhere else.
        hidden = op("Gelu", self._normed_linear(x, "norm2", ["mlp.fc1"], exact=self.index == 0))
        return op("Add", x, self.graph.linear_after_gelu(hidden, *self._scaled("mlp.fc2", "layer_scale2")))

    def _normed_linear(self, x: str, norm: str, layers: list[str], *, exact: bool = False) -> str:
        """The norm's uneven gains are shared between activations and weights, so both round well."""
        weight, bias = (
            np.concatenate([self.weights[f"{n}.{p}"] for n in layers]) for p in ("weight", "bias")
        )
        gain, shift = self.weights[f"{norm}.weight"], self.weights[f"{norm}.bias"]
        half = np.sqrt(np.abs(gain)) + _EPSILON
        x = self.graph.op("LayerNormalization", x, half, epsilon=_EPSILON)
        return self.graph.linear(x, weight * (gain / half), bias + (weight * shift).sum(axis=1), exact=exact)

    def _scaled(self, layer: str, layer_scale: str) -> tuple[Array, Array]:
        scale = self.weights[f"{layer_scale}.lambda1"]
        return self.weights[f"{layer}.weight"] * scale[:, None], self.weights[f"{layer}.bias"] * scale
