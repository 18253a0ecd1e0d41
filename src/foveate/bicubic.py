"""Bicubic resizing that must agree with another program to the last digit, and so is not Pillow's."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np

from foveate.arrays import Array

_BAND = 8


@lru_cache(maxsize=256)
def cubic_matrix(source: int, target: int, scale: float, like: Literal["matlab", "torch"]) -> Array:
    """The (target, source) matrix that resizes one axis by `scale` with Keys' cubic kernel.

    MATLAB widens the kernel when it shrinks and mirrors the border. PyTorch uses a sharper
    kernel, never widens it and repeats the border.
    """
    a, width = (-0.5, max(1.0, 1 / scale)) if like == "matlab" else (-0.75, 1.0)
    centres = (np.arange(target)[:, None] + 0.5) / scale - 0.5
    taps = np.floor(centres - 2 * width).astype(int) + np.arange(math.ceil(4 * width) + 2)
    t = np.abs(taps - centres) / width
    weights = np.where(t <= 1, ((a + 2) * t - a - 3) * t * t + 1, a * (((t - 5) * t + 8) * t - 4) * (t < 2))
    weights /= weights.sum(axis=1, keepdims=True)
    if like == "matlab":
        taps = np.minimum(taps % (2 * source), (-1 - taps) % (2 * source))
    cells = np.arange(target)[:, None] * source + taps.clip(0, source - 1)
    matrix = np.bincount(cells.ravel(), weights.ravel(), target * source)
    return matrix.reshape(target, source).astype(np.float32)


def resize_separably(planes: Array, rows: Array, columns: Array) -> Array:
    """Apply one resizing matrix to each of the first two axes of (height, width, channels)."""
    height, width, channels = planes.shape
    lines = planes.reshape(height, -1)
    shrunk = np.empty((len(rows), width * channels), np.float32)
    # A band of output rows reads only a band of input rows, which is converted while it is in the cache.
    for start in range(0, len(rows), _BAND):
        band = rows[start : start + _BAND]
        used = np.flatnonzero(band.any(axis=0))
        span = slice(used[0], used[-1] + 1)
        np.matmul(band[:, span], lines[span].astype(np.float32), out=shrunk[start : start + _BAND])
    return columns @ shrunk.reshape(-1, width, channels)
