"""Keeping a cache's folder within its size limit."""

import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path

from foveate.errors import SettingError

LIMIT_VARIABLE, _DEFAULT_GB = "FOVEATE_CACHE_GB", "10"
# Whatever else a user keeps in the folder is never counted or removed.
_ENTRY = re.compile(r"[0-9a-f]{38}\.npz")
_BLOCK_BYTES = 4096
# This share of the limit is freed at a time, and written before the folder is measured again.
_BATCH = 0.1


class Evictor:
    """Makes room by removing the entries that were used longest ago, as their files' times tell.

    It spares what this run has used: runs pass over their photos again and again, and would evict
    each entry just before it is needed. Other processes may share the folder.
    """

    def __init__(self, folder: Path) -> None:
        given = os.environ.get(LIMIT_VARIABLE) or _DEFAULT_GB
        if not re.fullmatch(r"\d+\.?\d*|\.\d+", given):
            raise SettingError(f"{LIMIT_VARIABLE} must be a number of gigabytes, such as 2.5, not {given!r}")
        self._folder, self._limit, self._start = folder, float(given) * 1e9, time.time_ns()
        self._room, self._is_full, self._lock = 0.0, False, threading.Lock()

    def touch(self, entry: Path) -> None:
        """Note that an entry was used."""
        with suppress(OSError):
            os.utime(entry, ns=(time.time_ns(),) * 2)

    def admits(self, size: int) -> bool:
        """Make room for an entry of this many bytes, if that is possible."""
        size += _BLOCK_BYTES
        with self._lock:
            if self._room < size <= self._limit and not self._is_full:
                wanted = max(size, _BATCH * self._limit)
                self._room = min(wanted, self._free(wanted))
                self._is_full = self._room < wanted
            fits = size <= self._room
            self._room -= size * fits
            return fits

    def _free(self, wanted: float) -> float:
        entries = []
        for path in self._folder.glob("[0-9a-f][0-9a-f]/*.npz"):
            with suppress(OSError):
                if _ENTRY.fullmatch(path.name):
                    entries.append(((status := path.stat()).st_mtime_ns, status.st_size + _BLOCK_BYTES, path))
        room = self._limit - sum(size for _, size, _ in entries)
        for used, size, path in sorted(entries) if room < wanted else ():
            if room >= wanted or used >= self._start:
                break
            with suppress(OSError):
                path.unlink()
                room += size
        return room
