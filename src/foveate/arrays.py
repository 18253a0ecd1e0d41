"""Array types and helpers that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Size = tuple[int, int]
"""Width and height in pixels."""
Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels. Right and bottom are exclusive."""


def l2_normalize(vectors: Array) -> Array:
    """Scale vectors along the last axis to length one. Zero vectors stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def softmax(scores: Array) -> Array:
    """Turn scores along the last axis into probabilities."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def fitted_to(size: Size, pixels: int) -> Size:
    """The size with the same aspect and about `pixels` pixels."""
    scale = (pixels / (size[0] * size[1])) ** 0.5
    return min(pixels, max(1, round(size[0] * scale))), min(pixels, max(1, round(size[1] * scale)))


def at_most(count: int, total: int, rng: np.random.Generator) -> Array:
    """Sorted indices of a random sample of up to `count` out of `total` items."""
    return np.sort(rng.choice(total, min(count, total), replace=False))
