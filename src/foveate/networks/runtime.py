"""Building a backbone's graph once, keeping it on disk, and opening it in ONNX Runtime."""

import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.data.store import read_arrays, write_arrays
from foveate.networks.backbones import Backbone

PRECISIONS = ("int8", "float32")

# Any change to this package may change a graph or its inputs, and so sets aside what was stored.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]
_STALE_SECONDS = 30 * 24 * 3600
_lock = threading.RLock()


class Network(NamedTuple):
    session: Any
    """Runs on the calling thread alone; photos go through it in parallel, one to a call."""
    tables: dict[str, Array]


def open_network(backbone: Backbone, precision: str) -> Network:
    with _lock:
        return _open_once(backbone, precision)


def graph_key(backbone: Backbone, precision: str) -> str:
    """Names all that a network's outputs depend on here: weights, rounding and foveate's own code."""
    return f"{_name(backbone, precision)}.{_VERSION}"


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
    tables = _cached(_name(backbone, precision), lambda: _build(backbone, precision))
    return Network(_session(tables.pop("graph")), tables)


def _name(backbone: Backbone, precision: str) -> str:
    return f"{backbone.family}-{backbone.sha256[:16]}-{precision}{'-saturating' * _saturates(precision)}"


@cache
def _saturates(precision: str) -> bool:
    largest = {"rows": np.full((1, 64), 255, np.uint8), "columns": np.full((64, 16), 127, np.int8)}
    return precision == "int8" and bool(byte_products().run(None, largest)[0].min() < 64 * 255 * 127)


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

    path = Path(HF_ASSETS_CACHE, "foveate", Path(f"{name}.{_VERSION}.npz").name)
    if (arrays := read_arrays(path)) is None:
        arrays = build()
        write_arrays(path, arrays)
        with suppress(OSError):  # a recent graph may belong to another installed release
            for other in path.parent.glob("*.npz"):
                if _VERSION not in other.name and time.time() - other.stat().st_mtime > _STALE_SECONDS:
                    other.unlink()
    return arrays


def _build(backbone: Backbone, precision: str) -> dict[str, Array]:
    from safetensors.numpy import load_file

    from foveate.networks.graph import Graph

    definition = import_module(f"foveate.networks.{backbone.family}_graph")
    weights = {name: np.asarray(array, np.float32) for name, array in load_file(backbone.weights()).items()}
    builder = Graph(int8=precision == "int8", saturating=_saturates(precision))
    graph, tables = definition.build(builder, weights)
    return {"graph": np.frombuffer(graph, np.uint8), **tables}
