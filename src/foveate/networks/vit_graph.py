"""One transformer (Dosovitskiy et al., 2021) for any set of patches, and for words."""

import math
from itertools import count

import numpy as np

from foveate.arrays import Array
from foveate.networks.families import Family
from foveate.networks.graph import Graph, Inputs, Value, normalisation
from foveate.networks.weights import HEAD_WIDTH, Weights

_SCALE = np.array([HEAD_WIDTH**-0.5], np.float32)


def build(graph: Graph, weights: Weights, family: Family, stop: int | None) -> dict[str, Array]:
    """Return the graph's arrays, and the table of `positions` that its caller resizes.

    Inputs: `patches` (1, n, values) uint8, each row-major RGB, and their `positions` (1, n, width);
    or the `embeddings` of a phrase's tokens. Outputs: the `pooled` vector; the normalised `tokens` that
    enter the block that pools, or block `stop`; and its `attention` to each, averaged over heads.
    """
    positions = weights.tensor("pos_embed")
    width = positions.shape[-1]
    positions = positions.reshape(-1, width)
    inputs: Inputs
    if weights.has("patch_embed"):
        kernel, bias = weights.layer("patch_embed")
        kernel, (scale, offset) = kernel.transpose(0, 2, 3, 1), normalisation(family)
        kernel, bias = (kernel * scale).reshape(width, -1), bias + (kernel * offset).sum((1, 2, 3))
        x = graph.op(
            "Add", graph.linear(graph.op("Cast", "patches", to=1), kernel, bias, exact=True), "positions"
        )
        if weights.has("cls_token"):
            x = graph.op("Concat", weights.tensor("cls_token") + positions[0], x, axis=1)
        side = math.isqrt(len(positions))
        positions = positions[-side * side :].reshape(side, side, width)
        inputs = {
            "patches": (np.uint8, [1, "n", kernel.shape[1]]),
            "positions": (np.float32, [1, "n", width]),
        }
    else:
        x, inputs = graph.op("Add", "embeddings", positions), {"embeddings": (np.float32, [1, "n", width])}

    depth = next(index for index in count() if not weights.has("norm1", index))
    *blocks, last = (_Block(graph, weights, family, i) for i in range(depth + weights.has("attn_pool")))
    if stop is not None:
        blocks, last = blocks[:stop], [*blocks, last][stop]
    for block in blocks:
        x = block.on_every_token(x)
    tokens = last.norm(x, np.ones(width, np.float32))
    if last.index == depth:
        x, attention = last.pool(last.norm(x, *weights.layer("norm")))
    else:
        x, attention = last.on_one_token(x, 0 if weights.has("cls_token") else -1)
        x = last.norm(x, *weights.layer("norm"))
    if weights.has("head"):
        x = graph.linear(x, *weights.layer("head"), exact=True)
    outputs = {"pooled": x, "tokens": tokens, "attention": attention}
    return graph.serialise(inputs, outputs) | {"positions": positions}


class _Block:
    def __init__(self, graph: Graph, weights: Weights, family: Family, index: int) -> None:
        self.graph, self.weights, self.family, self.index = graph, weights, family, index
        self.width = len(weights.layer("norm")[1])
        self.heads = self.width // HEAD_WIDTH

    def on_every_token(self, x: str) -> str:
        mixed = self.graph.op("MultiHeadAttention", *self._queries_keys_values(x), num_heads=self.heads)
        return self._finish(x, mixed)

    def on_one_token(self, x: str, token: int) -> tuple[str, str]:
        """Nothing reads the other tokens after the last block, so it updates this one alone."""
        op = self.graph.op
        queries, keys, values = self._queries_keys_values(x)
        query, x = (op("Gather", value, [token], axis=1) for value in (queries, x))
        query, keys, values = (
            op("Transpose", op("Reshape", value, [-1, self.heads, HEAD_WIDTH]), perm=order)
            for value, order in ((query, [1, 0, 2]), (keys, [1, 2, 0]), (values, [1, 0, 2]))
        )
        attention = op("Softmax", op("Mul", op("MatMul", query, keys), _SCALE))
        mixed = op("Reshape", op("MatMul", attention, values), [1, 1, self.width])
        return self._finish(x, mixed), op("ReduceMean", attention, [0])

    def pool(self, x: str) -> tuple[str, str]:
        """Attention pooling. Its query is fixed, so no token needs a key or a value of its own."""
        op, tensor = self.graph.op, self.weights.tensor
        query, keys, values = tensor("pool_qkv").reshape(3, self.heads, HEAD_WIDTH, -1)
        query_bias, _, value_bias = tensor("pool_qkv_bias").reshape(3, self.heads, 1, HEAD_WIDTH)
        probes = ((query @ tensor("attn_pool").ravel())[:, None] + query_bias) @ keys * _SCALE
        attention = op("Softmax", op("Transpose", op("MatMul", x, probes[:, 0].T), perm=[2, 0, 1]))
        mixed = op("Add", op("MatMul", op("MatMul", attention, x), values.swapaxes(1, 2)), value_bias)
        mixed = op("Reshape", mixed, [1, 1, self.width])
        x = self.graph.linear(mixed, *self.weights.layer("pool_proj"), exact=True)
        return self._mlp(x, "pool_"), op("ReduceMean", attention, [0])

    def norm(self, x: str, *gain_and_shift: Value) -> str:
        return self.graph.op("LayerNormalization", x, *gain_and_shift, epsilon=self.family.epsilon)

    def _queries_keys_values(self, x: str) -> list[str]:
        return self.graph.multi_op(
            3, "Split", self._normed_linear(x, "norm1", "q", "k", "v"), axis=-1, num_outputs=3
        )

    def _finish(self, x: str, mixed: str) -> str:
        return self._mlp(self.graph.op("Add", x, self.graph.linear(mixed, *self._scaled("proj", "ls1"))))

    def _mlp(self, x: str, prefix: str = "") -> str:
        # Rounding here in the first block costs more accuracy than anywhere else.
        hidden = self._normed_linear(x, f"{prefix}norm2", f"{prefix}fc1", exact=self.index == 0)
        hidden = self.graph.op(self.family.activation, hidden)
        return self.graph.op(
            "Add", x, self.graph.linear_after_gelu(hidden, *self._scaled(f"{prefix}fc2", "ls2"))
        )

    def _normed_linear(self, x: str, norm: str, *layers: str, exact: bool = False) -> str:
        """The norm's uneven gains are shared between activations and weights, so both round well."""
        weight, bias = map(
            np.concatenate, zip(*(self.weights.layer(n, self.index) for n in layers), strict=True)
        )
        gain, shift = self.weights.layer(norm, self.index)
        half = np.sqrt(np.abs(gain)) + 1e-6
        x = self.norm(x, half)
        return self.graph.linear(x, weight * (gain / half), bias + (weight * shift).sum(axis=1), exact=exact)

    def _scaled(self, layer: str, layer_scale: str) -> tuple[Array, Array]:
        weight, bias = self.weights.layer(layer, self.index)
        if not self.weights.has(layer_scale, self.index):
            return weight, bias
        scale = self.weights.tensor(layer_scale, self.index)
        return weight * scale[:, None], bias * scale
