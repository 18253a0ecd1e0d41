"""Keeping on disk what is derived from weights."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from foveate.arrays import Array
from foveate.runtime.cache import read_arrays, write_arrays

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]
"""Any change to this package may change a graph or its inputs, and so sets aside what was stored."""
_STALE_SECONDS = 30 * 24 * 3600


def cached(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    path = Path(HF_ASSETS_CACHE, "foveate", Path(f"{name}.{VERSION}.npz").name)
    if (arrays := read_arrays(path)) is None:
        arrays = build()
        write_arrays(path, arrays)
        with suppress(OSError):  # a recent file may belong to another installed release
            for other in path.parent.glob("*.npz"):
                if VERSION not in other.name and time.time() - other.stat().st_mtime > _STALE_SECONDS:
                    other.unlink()
    return arrays
