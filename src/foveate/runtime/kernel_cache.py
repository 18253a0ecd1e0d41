"""Numba's cache of compiled code, made unable to stop a run."""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache


class ForgivingCache(FunctionCache):  # type: ignore[misc]
    """An entry that cannot be read or written is a miss. A damaged pickle can raise anything."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # the index is written first, and may now name a file of older code

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()
