"""Compiling hot loops with Numba, which is imported only when one of them runs."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise; infinities and NaN keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the code if any folder can be written."""
    return cast(Function, update_wrapper(_Kernel(function), function))


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)

    @cached_property
    def _compiled(self) -> Any:
        import numba

        from foveate.runtime.kernel_cache import ForgivingCache

        compiled = numba.njit(**_OPTIONS)(self._function)
        with suppress(RuntimeError):  # no folder can be written
            compiled._cache = ForgivingCache(self._function)
        return compiled

    @property
    def _numba_type_(self) -> Any:
        """How Numba sees this when another kernel calls it."""
        return self._compiled._numba_type_
