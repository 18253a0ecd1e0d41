"""Building a backbone's graph once, keeping it on disk, and opening it in ONNX Runtime."""

import threading
import zipfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foveate.arrays import Array
from foveate.data.files import replacing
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


@cache
def _open_once(backbone: Backbone, precision: str) -> Network:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller imported it before we could say so
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for each number of patches
    tables = _cached_graph(backbone, precision)

    def session(name: str) -> Any:
        return onnxruntime.InferenceSession(tables.pop(name).tobytes(), options, ["CPUExecutionProvider"])

    # On x86 without VNNI, sums of unsigned times signed bytes saturate. This setting avoids them,
    # but takes 60% more time everywhere else, so it is used only where a test shows the need.
    (total,) = session("saturation_test").run(None, {"bytes": np.full((1, 64), 255, np.uint8)})
    if total.min() < 64 * 255 * 127:
        options.add_session_config_entry("session.x64quantprecision", "1")
    return Network(session("graph"), tables)


def _cached_graph(backbone: Backbone, precision: str) -> dict[str, Array]:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    name = f"{backbone.family}-{backbone.sha256[:16]}-{precision}-v{_GRAPH_VERSION}.npz"
    path = Path(HF_ASSETS_CACHE, "foveate", Path(name).name)
    # The archive's checksums make a damaged graph a miss and not a wrong answer.
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        return dict(np.lib.npyio.NpzFile(file))
    arrays = _build(backbone, precision)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
    return arrays


def _build(backbone: Backbone, precision: str) -> dict[str, Array]:
    from safetensors.numpy import load_file

    from foveate.networks.graph import saturation_test

    definition = import_module(f"foveate.networks.{backbone.family}_graph")
    weights = {name: np.asarray(array, np.float32) for name, array in load_file(backbone.weights()).items()}
    graph, tables = definition.build(weights, int8=precision == "int8")
    graphs = {"graph": graph, "saturation_test": saturation_test()}
    return {name: np.frombuffer(content, np.uint8) for name, content in graphs.items()} | tables
