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

    return _session(_cached("byte-product", build)["graph"], unsigned_weights=False)


@cache
def _open_once(backbone: Backbone, precision: str) -> Network:
    tables = _cached(
        f"{backbone.family}-{backbone.sha256[:16]}-{precision}", lambda: _build(backbone, precision)
    )
    # On x86 without VNNI, sums of unsigned times signed bytes saturate. Unsigned weights avoid that,
    # but take 60% more time everywhere else, so they are used only where a test shows the need.
    largest = {"rows": np.full((1, 64), 255, np.uint8), "columns": np.full((64, 16), 127, np.int8)}
    saturates = _byte_products_once().run(None, largest)[0].min() < 64 * 255 * 127
    return Network(_session(tables.pop("graph"), unsigned_weights=saturates), tables)


def _session(graph: Array, *, unsigned_weights: bool) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller imported it before we could say so
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for each number of patches
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
    return onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])


def _cached(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Building needs the weights and the onnx package, which is slow to import. Opening needs neither."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    path = Path(HF_ASSETS_CACHE, "foveate", Path(f"{name}-v{_GRAPH_VERSION}.npz").name)
    if (arrays := read_arrays(path)) is None:
        arrays = build()
        write_arrays(path, arrays)
    return arrays


def _build(backbone: Backbone, precision: str) -> dict[str, Array]:
    from safetensors.numpy import load_file

    definition = import_module(f"foveate.networks.{backbone.family}_graph")
    weights = {name: np.asarray(array, np.float32) for name, array in load_file(backbone.weights()).items()}
    graph, tables = definition.build(weights, int8=precision == "int8")
    return {"graph": np.frombuffer(graph, np.uint8), **tables}
