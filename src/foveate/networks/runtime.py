"""Building a backbone's graph once, keeping it on disk, and opening it in ONNX Runtime."""

import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.data.store import read_arrays, write_arrays
from foveate.networks.backbones import Backbone

PRECISIONS = ("int8", "float32")

# Raise this when a graph's definition changes.
_GRAPH_VERSION = 1
_lock = threading.Lock()


class Network(NamedTuple):
    session: Any
    """Runs on the calling thread alone; photos go through it in parallel, one to a call."""
    tables: dict[str, Array]


def open_network(backbone: Backbone, precision: str) -> Network:
    with _lock:
        return _open_once(backbone, precision)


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

        return {"graph": np.frombuffer(byte_product(), np.uint8)}

    return _session(_cached("byte-product", build)["graph"])


@cache
def _open_once(backbone: Backbone, precision: str) -> Network:
    saturating = precision == "int8" and _products_saturate()
    name = f"{backbone.family}-{backbone.sha256[:16]}-{precision}{'-saturating' * saturating}"
    tables = _cached(name, lambda: _build(backbone, precision, saturating))
    return Network(_session(tables.pop("graph")), tables)


def _products_saturate() -> bool:
    largest = {"rows": np.full((1, 64), 255, np.uint8), "columns": np.full((64, 16), 127, np.int8)}
    return bool(_byte_products_once().run(None, largest)[0].min() < 64 * 255 * 127)


def _session(graph: Array) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller imported it before we could say so
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for each number of patches
    return onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])


def _cached(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Building needs the weights and the onnx package, which is slow to import. Opening needs neither."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    path = Path(HF_ASSETS_CACHE, "foveate", Path(f"{name}-v{_GRAPH_VERSION}.npz").name)
    if (arrays := read_arrays(path)) is None:
        arrays = build()
        write_arrays(path, arrays)
    return arrays


def _build(backbone: Backbone, precision: str, saturating: bool) -> dict[str, Array]:
    from safetensors.numpy import load_file

    from foveate.networks.graph import Graph

    definition = import_module(f"foveate.networks.{backbone.family}_graph")
    weights = {name: np.asarray(array, np.float32) for name, array in load_file(backbone.weights()).items()}
    graph, tables = definition.build(Graph(int8=precision == "int8", saturating=saturating), weights)
    return {"graph": np.frombuffer(graph, np.uint8), **tables}
