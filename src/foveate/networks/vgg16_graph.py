"""VGG16 (Simonyan and Zisserman, 2015) up to its first fully connected layer."""

from collections.abc import Mapping

import numpy as np

from foveate.arrays import Array
from foveate.networks.graph import PIXEL_OFFSET, PIXEL_SCALE, Graph

_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))


def build(graph: Graph, weights: Mapping[str, Array]) -> tuple[bytes, dict[str, Array]]:
    """Return the graph from `pixels` (1, 224, 224, 3) uint8 to `fc1` (1, 4096), after its ReLU.

    Only fc1, which holds most of the weights, is ever int8.
    """
    x = graph.op("Add", graph.op("Mul", graph.op("Cast", "pixels", to=1), PIXEL_SCALE), PIXEL_OFFSET)
    x = graph.op("Transpose", x, perm=[0, 3, 1, 2])
    for stage in _STAGES:
        for layer in stage:
            kernel, bias = weights[f"features.{layer}.weight"], weights[f"features.{layer}.bias"]
            x = graph.op("Relu", graph.op("Conv", x, kernel, bias, pads=[1] * 4))
        x = graph.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    bias = weights["pre_logits.fc1.bias"]
    x = graph.linear(graph.op("Flatten", x), weights["pre_logits.fc1.weight"].reshape(len(bias), -1), bias)
    return graph.serialise({"pixels": (np.uint8, [1, 224, 224, 3])}, {"fc1": graph.op("Relu", x)}), {}
