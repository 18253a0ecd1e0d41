"""Lazebnik's dense SIFT, which Yang's ScSPM code uses. Unlike VLFeat's, it leaves weak patches weak."""

import numpy as np
import scipy

from foveate.arrays import Array, l2_normalize

_SIGMA = 0.8
_ANGLES = np.arange(8) * np.pi / 4


def patch_sift(grey: Array, step: int, patch: int) -> tuple[Array, Array]:
    """Describe square patches, `patch` pixels wide in all, on a grid centred in a float32 grey image.

    Returns centres (n, 2) as x, y, and descriptors (n, 128) of length at most one.
    """
    (ys, down), (xs, across) = (_bins(side, step, patch) for side in grey.shape)
    bins = down @ _orientation_planes(grey) @ across.T
    descriptors = bins.reshape(8, len(ys), 4, len(xs), 4).transpose(1, 3, 2, 4, 0).reshape(-1, 128)
    lengths = np.linalg.norm(descriptors, axis=1, keepdims=True)
    clamped = np.minimum(descriptors / np.maximum(lengths, 1), 0.2)
    centres = np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2)
    return centres, np.where(lengths >= 1, l2_normalize(clamped), clamped)


def _orientation_planes(grey: Array) -> Array:
    """The gradient's magnitude times the ninth power of its cosine with each of eight directions."""
    bell = np.exp(-0.5 * (np.arange(-2, 3) / _SIGMA) ** 2)
    slope = np.gradient(bell)
    bell, slope = bell / bell.sum(), 2 * slope / np.abs(slope).sum()
    gy, gx = (
        scipy.ndimage.correlate1d(
            scipy.ndimage.correlate1d(grey, first, 0, mode="nearest"), second, 1, mode="nearest"
        )
        for first, second in ((slope, bell), (bell, slope))
    )
    magnitude = np.sqrt(gx * gx + gy * gy)
    directions = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
    cosines = np.tensordot(directions, np.stack([gx, gy]) / np.maximum(magnitude, 1e-12), 1)
    # Not zero: powers of tiny cosines would be subnormal numbers, which are slow.
    np.maximum(cosines, 0.01, out=cosines)
    powers = np.square(cosines)
    for _ in range(2):
        powers *= powers
    powers *= cosines
    return powers * np.where(magnitude > 1e-6, magnitude, 0)


def _bins(side: int, step: int, patch: int) -> tuple[Array, Array]:
    """Along one axis: the patches' centres, and the bilinear weights of their four bins each."""
    starts = np.arange((side - patch) % step // 2, side - patch + 1, step)
    offsets = np.arange(side) - starts[:, None, None]
    middles = (np.arange(4)[:, None] + 0.5) * patch / 4 - 0.5
    weights = np.maximum(1 - np.abs(offsets - middles) * 4 / patch, 0) * ((offsets >= 0) & (offsets < patch))
    return starts + (patch - 1) / 2, weights.reshape(-1, side).astype(np.float32)
