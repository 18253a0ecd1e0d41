"""Visual words: k-means and hard assignment, on descriptors of seven bits.

The nearest word is the one with the largest 2 x.w - |w|^2, so assignment is a matrix product.
In integers it is exact, the same on every CPU, and three times faster than in floats.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from foveate.arrays import Array, at_most
from foveate.networks.runtime import byte_products
from foveate.runtime.kernels import kernel

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""A `map` that may run in parallel."""

SAMPLES_PER_WORD = 50

_ROUNDS = 12
_CANDIDATES_PER_WORD, _STARTS_AT_ONCE = 10, 16
_CHUNK = 8192
# Products for this many pairs of descriptor and word stay in the cache.
_PAIRS = 2**20
# A word's number is packed below its closeness, so that one maximum finds both.
_WORD_BITS = 13


def to_bytes(descriptors: Array) -> Array:
    """Round descriptors of length one to 0..127, clipping at a half as VLFeat's bytes do."""
    return _scale(descriptors.reshape(-1)).reshape(descriptors.shape)


class Vocabulary:
    """Up to 8192 words, laid out once for many searches."""

    def __init__(self, words: Array) -> None:
        self._columns = np.ascontiguousarray(words.T, np.int8)
        lengths = np.square(words, dtype=np.int64).sum(axis=1)
        self._offsets = (np.arange(len(words))[::-1] - (lengths << _WORD_BITS)).astype(np.int32)

    def nearest(self, descriptors: Array) -> tuple[Array, Array]:
        """Each descriptor's nearest word, and its closeness: |x|^2 less the squared distance."""
        session, count = byte_products(), len(self._offsets)
        best, rows = np.empty(len(descriptors), np.int32), _PAIRS // count
        for start in range(0, len(descriptors), rows):
            (products,) = session.run(
                None, {"rows": descriptors[start : start + rows], "columns": self._columns}
            )
            _best_of_rows(products, self._offsets, best[start : start + rows])
        return count - 1 - (best & (2**_WORD_BITS - 1)), best >> _WORD_BITS


def learn_words(descriptors: Array, count: int, rng: np.random.Generator, spread: Spread = map) -> Array:
    """Lloyd's k-means. A word that loses all its descriptors starts again from a random one."""
    from scipy.sparse import csc_array

    total, values = len(descriptors), descriptors.astype(np.float32)
    words = _spread_out(descriptors[at_most(_CANDIDATES_PER_WORD * count, total, rng)], count, rng)
    chunks = np.split(descriptors, range(_CHUNK, total, _CHUNK))
    for _ in range(_ROUNDS):
        nearest = np.concatenate([found for found, _ in spread(Vocabulary(words).nearest, chunks)])
        sums = csc_array((np.ones(total, np.float32), nearest, np.arange(total + 1)), (count, total)) @ values
        sizes = np.bincount(nearest, minlength=count)
        words[:] = np.rint(sums / np.maximum(sizes, 1)[:, None])
        words[sizes == 0] = descriptors[rng.integers(total, size=(sizes == 0).sum())]
    return words


def _spread_out(candidates: Array, count: int, rng: np.random.Generator) -> Array:
    """k-means++: draw starting words, a few at a time, by squared distance from those drawn so far."""
    lengths = np.square(candidates, dtype=np.int32).sum(axis=1)
    distances, words = np.full(len(candidates), 2.0**30), []
    for _ in range(0, count, _STARTS_AT_ONCE):
        words.append(rng.choice(candidates, _STARTS_AT_ONCE, p=distances / distances.sum()))
        np.minimum(distances, lengths - Vocabulary(words[-1]).nearest(candidates)[1] + 1e-3, out=distances)
    return np.concatenate(words)[:count]


@kernel
def _scale(values: Array) -> Array:
    scaled = np.empty(len(values), np.uint8)
    for i in range(len(values)):
        scaled[i] = np.int32(min(values[i] * np.float32(256) + np.float32(0.5), np.float32(127)))
    return scaled


@kernel
def _best_of_rows(products: Array, offsets: Array, best: Array) -> None:
    for row in range(len(products)):
        top, values = np.int32(-(2**31)), products[row]
        for word in range(len(offsets)):
            top = max(top, np.int32((values[word] << (_WORD_BITS + 1)) + offsets[word]))
        best[row] = top
