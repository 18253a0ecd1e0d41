"""Building a backbone's graph once, keeping it on disk, and opening it in ONNX Runtime."""

import threading
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.networks import assets
from foveate.networks.backbones import Backbone
from foveate.networks.weights import Weights

PRECISIONS = ("int8", "float32")

_lock = threading.RLock()


class Network(NamedTuple):
    session: Any
    """Runs on the calling thread alone; photos go through it in parallel, one to a call."""
    arrays: dict[str, Array]
    """Tables for its caller, and the constants that the session reads."""


def open_network(
    backbone: Backbone, precision: str, *, text: bool = False, stop: int | None = None
) -> Network:
    """The image side or the text side, whole or up to the block `stop`."""
    with _lock:
        return _open_once(backbone, precision, text, stop)


def graph_key(backbone: Backbone, precision: str) -> str:
    """Names all that a network's outputs depend on here: weights, rounding and foveate's own code."""
    return f"{_name(backbone, precision)}.{assets.VERSION}"


def byte_products() -> Any:
    """A session that multiplies uint8 `rows` by int8 `columns`, three times faster than BLAS does floats.

    It is exact on every CPU if no value in `rows` is over 127.
    """
    with _lock:
        return _byte_products_once()


@cache
def _byte_products_once() -> Any:
    def build() -> dict[str, Array]:
        from foveate.networks.graph import byte_product

        return byte_product()

    return start_session(assets.cached("byte-product", build))


@cache
def _open_once(backbone: Backbone, precision: str, text: bool, stop: int | None) -> Network:
    """Building needs the weights and the onnx package, which is slow to import. Opening needs neither."""

    def build() -> dict[str, Array]:
        from foveate.networks import cnn_graph, vit_graph
        from foveate.networks.graph import Graph

        family, graph = (
            backbone.architecture,
            Graph(int8=precision == "int8", saturating=_saturates(precision)),
        )
        names = family.text if text and family.text else family.image
        weights = Weights(backbone.weights(names), names)
        return (
            vit_graph.build(graph, weights, family, stop)
            if family.patch
            else cnn_graph.build(graph, weights, family)
        )

    arrays = assets.cached(
        _name(backbone, precision) + "-text" * text + f"-to-{stop}" * (stop is not None), build
    )
    return Network(start_session(arrays), arrays)


def _name(backbone: Backbone, precision: str) -> str:
    return f"{backbone.family}-{backbone.sha256[:16]}-{precision}{'-saturating' * _saturates(precision)}"


@cache
def _saturates(precision: str) -> bool:
    largest = {"rows": np.full((1, 64), 255, np.uint8), "columns": np.full((64, 16), 127, np.int8)}
    return precision == "int8" and bool(byte_products().run(None, largest)[0].min() < 64 * 255 * 127)


def start_session(arrays: dict[str, Array]) -> Any:
    """A session for what `Graph.serialise` gave, which must outlive it."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller imported it before we could say so
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for each number of patches
    names = [name for name in arrays if name.startswith("constant")]
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(arrays[name]) for name in names]
    options.add_external_initializers(names, values)
    return onnxruntime.InferenceSession(arrays["graph"].tobytes(), options, ["CPUExecutionProvider"])
