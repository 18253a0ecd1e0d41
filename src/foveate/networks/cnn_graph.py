"""VGG16 (Simonyan and Zisserman, 2015) up to its first fully connected layer."""

import numpy as np

from foveate.arrays import Array
from foveate.networks.families import Family
from foveate.networks.graph import Graph, normalisation
from foveate.networks.weights import Weights

_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))


def build(graph: Graph, weights: Weights, family: Family) -> dict[str, Array]:
    """Return the graph from `pixels` (1, 224, 224, 3) uint8 to `fc1` (1, 4096), after its ReLU.

    Only fc1, which holds most of the weights, is ever int8.
    """
    scale, offset = normalisation(family)
    x = graph.op("Add", graph.op("Mul", graph.op("Cast", "pixels", to=1), scale), offset)
    x = graph.op("Transpose", x, perm=[0, 3, 1, 2])
    for stage in _STAGES:
        for layer in stage:
            x = graph.op("Relu", graph.op("Conv", x, *weights.layer("conv", layer), pads=[1] * 4))
        x = graph.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    weight, bias = weights.layer("fc1")
    x = graph.linear(graph.op("Flatten", x), weight.reshape(len(bias), -1), bias)
    return graph.serialise({"pixels": (np.uint8, [1, 224, 224, 3])}, {"fc1": graph.op("Relu", x)})
