"""A Gaussian blur for large float32 images, where SciPy's would take longer than dense SIFT itself."""

import math

import numpy as np

from foveate.arrays import Array
from foveate.runtime.kernels import kernel


def gaussian_blur(grey: Array, sigma: float) -> Array:
    """Blur as VLFeat's vl_imsmooth does: out to four deviations, with the border repeated."""
    reach = math.ceil(4 * sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return _convolve(np.pad(grey, reach, "edge"), (taps / taps.sum()).astype(np.float32))


@kernel
def _convolve(padded: Array, taps: Array) -> Array:
    out = np.zeros((padded.shape[0] - len(taps) + 1, padded.shape[1] - len(taps) + 1), np.float32)
    column = np.empty(padded.shape[1], np.float32)
    for y in range(len(out)):
        column[:] = 0
        for tap in range(len(taps)):
            add_scaled(column, padded[y + tap], taps[tap])
        for tap in range(len(taps)):
            add_scaled(out[y], column[tap:], taps[tap])
    return out


@kernel
def add_scaled(total: Array, values: Array, weight: np.float32) -> None:
    for i in range(len(total)):
        total[i] += weight * values[i]
