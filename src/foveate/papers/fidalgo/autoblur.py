"""Binary saliency (Eq. 4) and AutoBlur's choice of blur; Fidalgo et al., sections 2.2 and 2.3."""

import numpy as np
import scipy

from foveate.arrays import Array, Size
from foveate.papers.fidalgo.signature import saliency_map, signature_energy
from foveate.photos.images import read_image
from foveate.photos.sources import Source
from foveate.vision.attention import Attention
from foveate.vision.regions import EIGHT_NEIGHBOURS

SIGMAS = (0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28)


class Salient(Attention):
    """The part of a photo that is salient at the blur `sigma`. Its weights are the squared saliency."""

    def __init__(self, size: Size, energy: Array, sigma: float) -> None:
        saliency = saliency_map(energy, sigma)
        super().__init__(size, saliency**2, saliency > otsu_threshold(saliency))
        self.sigma = sigma


def auto_blur(image: Source) -> Salient:
    """Find the salient object, blurring just enough that it is in one piece.

    Parameters
    ----------
    image
        Anything that `read_image` takes.

    Returns
    -------
    An `Attention` (`mask`, `weights`, `box`) that also has the chosen `sigma`. A flat image is
    kept whole.
    """
    pixels = read_image(image)
    energy = signature_energy(pixels)
    return Salient((pixels.shape[1], pixels.shape[0]), energy, choose_sigma(energy)).showing(pixels)


def choose_sigma(energy: Array) -> float:
    """Double the blur until one region is left, then double it once more."""
    for sigma in SIGMAS[:-1]:
        saliency = saliency_map(energy, sigma)
        if scipy.ndimage.label(saliency > otsu_threshold(saliency), EIGHT_NEIGHBOURS)[1] <= 1:
            return 2 * sigma
    return SIGMAS[-1]


def otsu_threshold(values: Array) -> float:
    """Otsu's threshold of values in [0, 1], as MATLAB finds it: 256 levels, and the mean of tied maxima."""
    counts = np.bincount((values.ravel() * 255 + 0.5).astype(np.intp), minlength=256)
    below, moment = np.cumsum(counts), np.cumsum(counts * np.arange(256))
    spread = (moment[-1] * below - moment * below[-1]).astype(float) ** 2
    spread /= np.maximum(below * (below[-1] - below), 1)
    return float(np.flatnonzero(spread == spread.max()).mean() / 255)
