"""One bound on the decoded pixels that the whole process holds, however many threads it has.

A decoder waits for room. It cannot wait for ever: a thread that waits is using no pixels, and pixels
that lie idle are taken from their owner, who decodes them again if need be.
"""

import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from PIL import _imaging

Value = TypeVar("Value")
Reserve = Callable[[int], None]
"""Waits until there is room for this many pixels, of four bytes each."""

BUDGET_PIXELS = 300_000_000
# Each decoder looks through the filled slots, so even a tiny photo takes a share.
_MOST_SLOTS = 1000
# Idle pixels are safe for this long, plus the time that they took to decode.
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.01

# glibc returns freed blocks over 32 MB to the system, but may hoard smaller ones for each thread.
_imaging.set_block_size(max(_imaging.get_block_size(), 64 * 2**20))

_queue = threading.Lock()  # so that small photos cannot starve a large one
_lock = threading.Lock()


class Slot(Generic[Value]):
    """Holds decoded pixels until it is dropped, or until they lie idle while others need the room."""

    def __init__(self) -> None:
        self.value: Value | None = None
        self._pixels, self._thread, self._busy = 0, 0, False
        self._began = self._grace = self._expiry = 0.0

    @contextmanager
    def using(self, decode: Callable[[Reserve], Value]) -> Iterator[Value]:
        """The value, decoded if it is not at hand. The block must not use another slot."""
        try:
            with _lock:
                self._busy, self._thread = True, threading.get_ident()
            if self.value is None:
                self.value = decode(self._reserve)
                self._grace = _GRACE_SECONDS + time.monotonic() - self._began
            yield self.value
        finally:
            with _lock:
                self._busy, self._expiry = False, time.monotonic() + self._grace
                if self.value is None:
                    _filled.discard(self)

    def _reserve(self, pixels: int) -> None:
        with _lock:
            _filled.discard(self)
        with _queue:
            while not self._admitted(min(max(pixels, BUDGET_PIXELS // _MOST_SLOTS), BUDGET_PIXELS)):
                time.sleep(_POLL_SECONDS)
        self._began = time.monotonic()

    def _admitted(self, pixels: int) -> bool:
        with _lock:
            slots = sorted(_filled, key=lambda slot: slot._expiry)
            excess = pixels + sum(slot._pixels for slot in slots) - BUDGET_PIXELS
            for slot in slots:
                stale = slot._thread == self._thread or slot._expiry < time.monotonic()
                if excess > 0 and stale and not slot._busy:
                    slot.value, excess = None, excess - slot._pixels
                    _filled.discard(slot)
            if excess <= 0:
                self._pixels = pixels
                _filled.add(self)
            return excess <= 0


_filled: "weakref.WeakSet[Slot[Any]]" = weakref.WeakSet()
