"""Keeping BLAS to one thread: its pool would fight ours, and its sums vary with the thread count."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import OpenBLASController, get_cached_controller

_Scope = tuple[str, int | None]
"""A library's file and, if each thread has its own limit there, the thread."""

_lock = threading.RLock()  # the garbage collector may close a generator that holds a limit
_holders: Counter[_Scope] = Counter()
_before: dict[_Scope, int] = {}


@contextmanager
def serial_blas() -> Iterator[None]:
    """Limit BLAS for the calling thread. Calls may overlap and end in any order: the last one restores."""
    libraries = {_scope(lib): lib for lib in get_cached_controller().select(user_api="blas").lib_controllers}
    with _lock:
        for scope, library in libraries.items():
            _holders[scope] += 1
            _before.setdefault(scope, library.num_threads)
        for library in libraries.values():
            _set_threads(library, 1)
    try:
        yield
    finally:
        with _lock:
            for scope, library in libraries.items():
                _holders[scope] -= 1
                if not _holders[scope]:
                    del _holders[scope]
                    _set_threads(library, _before.pop(scope))


def _scope(library: Any) -> _Scope:
    kind = library.internal_api
    per_thread = kind == "mkl" or (kind == "openblas" and library.threading_layer == "openmp")
    return library.filepath, threading.get_ident() if per_thread else None


def _set_threads(library: Any, count: int) -> None:
    if library.num_threads != count:
        # threadpoolctl heeds only the thread that set OpenBLAS first, but another may be the last to end.
        OpenBLASController.clear_controlling_thread(force=True)
        library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()
