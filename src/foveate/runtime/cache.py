"""The one cache for per-photo work, within a run and, given a folder, between runs."""

import hashlib
import os
import shutil
import tempfile
import threading
import weakref
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np

from foveate.arrays import Array
from foveate.runtime.eviction import Evictor
from foveate.runtime.files import prepare_folder, replacing

Work = tuple[Array, ...]

# Raise this when any cached computation changes its result.
_VERSION = 2
_MEMORY_BYTES = 512 * 2**20
_OVERFLOW_BYTES = 4 * 2**30
# An entry needs room for this many of its size, so that bulky work cannot crowd out small work.
_ROOM = 100
_HEADER_BYTES = 300


def read_arrays(path: Path) -> dict[str, Array] | None:
    """None if the file is missing, or if its checksums show damage."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return dict(archive) or None
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None


def write_arrays(path: Path, arrays: dict[str, Array]) -> None:
    """Write a cache file if that is possible. Work goes on without it."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, durable=False) as partial, partial.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]


class Cache:
    """Arrays by key. The first entries stay in memory and the rest go to disk.

    Given a folder, it keeps every entry there too, within a size limit. A damaged or unwritable entry is
    only a miss.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, memory_bytes: int = _MEMORY_BYTES
    ) -> None:
        if folder is not None:
            prepare_folder(folder := Path(folder).absolute())
        self._folder, self._evictor = folder, Evictor(folder) if folder else None
        self._memory: dict[str, Work] = {}
        self._memory_left, self._overflow_left = memory_bytes, _OVERFLOW_BYTES
        self._lock = threading.Lock()

    @classmethod
    def for_one_pass(cls, folder: str | os.PathLike[str] | None) -> Self | None:
        """Work that sees each photo once gains nothing from memory."""
        return None if folder is None else cls(folder, memory_bytes=0)

    def get(self, key: str) -> Work | None:
        if key in self._memory or self._folder is None:
            return self._memory.get(key)
        arrays = read_arrays(path := self._path(key))
        if arrays and self._evictor:
            self._evictor.touch(path)
        return tuple(arrays.values()) if arrays else None

    def remember(self, key: str, compute: Callable[[], Work], *, keep: bool = True) -> Work:
        work = self.get(key)
        if work is None:
            work = compute()
            if keep:
                self.put(key, work)
        return work

    def put(self, key: str, work: Work) -> None:
        size = sum(array.nbytes for array in work)
        with self._lock:
            fits = size * _ROOM <= self._memory_left
            if fits:
                self._memory[key] = work
                self._memory_left -= size
            if not self._evictor and (fits or not self._overflows(size)):
                return
        if not self._evictor or self._evictor.admits(size + _HEADER_BYTES * len(work)):
            write_arrays(path := self._path(key), {str(index): array for index, array in enumerate(work)})
            if self._evictor:
                self._evictor.touch(path)  # the file system's own clock is coarser than the run's

    def _overflows(self, size: int) -> bool:
        """Make room in a temporary folder, which goes when the cache does."""
        if size * _ROOM > self._overflow_left:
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
