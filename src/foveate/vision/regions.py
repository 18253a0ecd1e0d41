"""From a coarse map of figure scores to the regions worth a closer look."""

import numpy as np
import scipy
from PIL import Image

from foveate.arrays import Array

EIGHT_NEIGHBOURS = np.ones((3, 3), bool)

_UPSAMPLING = 4


def smoothed(scores: Array) -> Array:
    """Blur just enough that a lone cell counts for less than a cluster."""
    return scipy.ndimage.gaussian_filter(scores, 0.5, mode="nearest")


def strongest_regions(scores: Array, level: float, rivals: float = 1.0) -> Array:
    """Threshold at `level` times the peak, and keep regions with `rivals` times the strongest's mass."""
    excess = scores - level * scores.max()
    labels, _ = scipy.ndimage.label(excess > 0, EIGHT_NEIGHBOURS)
    mass = np.bincount(labels.ravel(), np.maximum(excess, 0).ravel())
    return ((mass > 0) & (mass >= rivals * mass.max()))[labels]


def outline(scores: Array, level: float, margin: float, rivals: float) -> tuple[Array, Array]:
    """Weights and mask of the objects in a smoothed map with a positive peak, on a finer grid.

    `level` is a share of the peak, and `margin` one of the object's size.
    """
    size = scores.shape[1] * _UPSAMPLING, scores.shape[0] * _UPSAMPLING
    fine = np.asarray(Image.fromarray(scores).resize(size, Image.Resampling.BICUBIC))
    core = strongest_regions(fine, level, rivals)
    mask = core if core.all() else scipy.ndimage.distance_transform_edt(~core) <= margin * np.sqrt(core.sum())
    return np.clip(fine / fine.max(), 0.1, 1) * mask, mask
