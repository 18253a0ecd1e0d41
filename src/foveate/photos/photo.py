"""A photo that decodes itself at the size asked for and remembers the work that steps share."""

import copy
import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from PIL import Image

from foveate.arrays import Array, Box, Size, fitted_to
from foveate.photos.budget import Slot
from foveate.photos.images import Decoded, decode
from foveate.photos.sources import Source, opened, rereadable
from foveate.runtime.cache import Cache, Work

_REDUCTIONS = (8, 4, 2, 1)


class Photo:
    """One photo, used by one thread at a time. Sizes and boxes are in its upright, full-size frame."""

    def __init__(self, source: Source, cache: Cache | None = None) -> None:
        self.source = rereadable(source)
        self._cache = cache
        self._decoded: dict[int, Slot[Decoded]] = {}
        self._at_hand: dict[str, Work] = {}

    @cached_property
    def size(self) -> Size:
        """Width and height. Raises `UnreadablePhotoError` unless the whole file decodes."""

        def compute() -> Work:
            with self._pixels(_REDUCTIONS[0]) as decoded:
                return (np.array(decoded.full_size),)

        (size,) = self.remember("size", compute)
        return int(size[0]), int(size[1])

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever the file is called."""
        if isinstance(self.source, np.ndarray | Image.Image):
            with self._pixels(1) as (image, _):
                return hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()
        with opened(self.source) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def read(self, size: Size | None = None, box: Box | None = None) -> Array:
        """The uint8 RGB pixels of `box` (the whole photo by default), resized to `size` if given."""
        width, height = self.size
        left, top, right, bottom = box or (0, 0, width, height)
        size = size or (right - left, bottom - top)
        shrink = min((right - left) / size[0], (bottom - top) / size[1])
        with self._pixels(next((r for r in _REDUCTIONS if r <= shrink), 1)) as (image, _):
            if size == image.size and box in (None, (0, 0, width, height)):
                return np.asarray(image)
            region = (
                left * image.width / width,
                top * image.height / height,
                right * image.width / width,
                bottom * image.height / height,
            )
            return np.asarray(image.resize(size, Image.Resampling.BICUBIC, region, reducing_gap=2.0))

    def size_within(self, pixels: int) -> Size:
        """The photo's size, shrunk to about `pixels` pixels if it has more."""
        return fitted_to(self.size, pixels) if math.prod(self.size) > pixels else self.size

    def remember(self, key: str, compute: Callable[[], Work], *, keep: bool = True) -> Work:
        """Return `compute()`, or the earlier result for this content and `key`.

        `key` must name every setting that affects the result. With `keep` off, a new result
        lasts only until `release`; use that for bulky work that later passes will not need.
        """
        if key not in self._at_hand:
            self._at_hand[key] = (
                self._cache.remember(f"{self.digest} {key}", compute, keep=keep) if self._cache else compute()
            )
        return self._at_hand[key]

    def twin(self) -> "Photo":
        """The same photo, for another thread. It shares cached work, but no pixels."""
        twin = copy.copy(self)
        twin.release()
        return twin

    def release(self) -> None:
        """Free the decoded pixels. The photo stays usable."""
        self._decoded, self._at_hand = {}, {}

    @contextmanager
    def _pixels(self, reduction: int) -> Iterator[Decoded]:
        slot = self._decoded.setdefault(reduction, Slot())
        with slot.using(lambda reserve: decode(self.source, reduction, reserve)) as decoded:
            if reduction > 1 and decoded.image.size == decoded.full_size:  # it cannot be read any smaller
                self._decoded = dict.fromkeys(_REDUCTIONS, slot)
            yield decoded
