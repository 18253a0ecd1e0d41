"""The one store for per-photo work, within a run and, given a folder, between runs."""

import hashlib
import shutil
import tempfile
import threading
import weakref
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from foveate.arrays import Array
from foveate.data.files import prepare_folder, replacing

Work = tuple[Array, ...]

# Raise this when any stored computation changes its result.
_VERSION = 1
_MEMORY_BYTES = 512 * 2**20
_OVERFLOW_BYTES = 4 * 2**30


class Store:
    """Arrays by key. The first entries stay in memory and the rest go to disk.

    Nothing is evicted: runs pass over their photos again and again, where keeping the newest
    entries would miss every time. A damaged or unwritable entry is only a miss.
    """

    def __init__(self, folder: Path | None = None, memory_bytes: int = _MEMORY_BYTES) -> None:
        if folder is not None:
            prepare_folder(folder)
        self._folder, self._lasting = folder, folder is not None
        self._memory: dict[str, Work] = {}
        self._memory_left, self._overflow_left = memory_bytes, _OVERFLOW_BYTES
        self._lock = threading.Lock()

    def get(self, key: str) -> Work | None:
        if key in self._memory or self._folder is None:
            return self._memory.get(key)
        try:
            with self._path(key).open("rb") as file, np.lib.npyio.NpzFile(file) as entry:
                return tuple(entry[name] for name in entry.files) or None
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None

    def put(self, key: str, work: Work) -> None:
        size = sum(array.nbytes for array in work)
        with self._lock:
            fits = size <= self._memory_left
            if fits:
                self._memory[key] = work
                self._memory_left -= size
            if not self._lasting and (fits or not self._overflows(size)):
                return
        with suppress(OSError):
            path = self._path(key)
            path.parent.mkdir(exist_ok=True)
            with replacing(path, durable=False) as partial, partial.open("wb") as file:
                np.savez(file, *work)

    def _overflows(self, size: int) -> bool:
        """Make room in a temporary folder, which goes when the store does."""
        if size > self._overflow_left:
            return False
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="foveate-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._overflow_left -= size
        return True

    def _path(self, key: str) -> Path:
        assert self._folder is not None
        name = hashlib.sha256(f"{_VERSION} {key}".encode()).hexdigest()[:40]
        return self._folder / name[:2] / f"{name[2:]}.npz"
