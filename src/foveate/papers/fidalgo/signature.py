"""The image signature saliency map of Hou, Harel and Koch (2012); Fidalgo et al., section 2.1."""

import math
from functools import lru_cache

import numpy as np
import scipy
import skimage
from PIL import Image

from foveate.arrays import Array
from foveate.bicubic import cubic_matrix, resize_separably
from foveate.errors import SettingError
from foveate.photos.images import read_image
from foveate.photos.sources import Source

WIDTH = 64
DEFAULT_SIGMA = 0.045
MAX_SIGMA = 10.0

# An image twice this wide, or more, is first averaged down.
_WIDE = 1024
# A sliver of a photo is squashed, not scaled to a map of millions of rows.
_MAX_HEIGHT = 1024
# DCT coefficients below this, in Lab units, are rounding noise, whose sign means nothing.
_NOISE = 2e-3


def image_signature(image: Source, sigma: float = DEFAULT_SIGMA) -> Array:
    """Compute how much each part of an image stands out (Eq. 3).

    Parameters
    ----------
    image
        Anything that `read_image` takes.
    sigma
        The blur, as a share of the image's width. Raising it merges details into objects.

    Returns
    -------
    A float32 map in [0, 1], 64 wide, with the image's aspect. A flat image gives zeros.
    """
    return saliency_map(signature_energy(read_image(image)), sigma)


def signature_energy(image: Array) -> Array:
    """The squared reconstruction from the signs of the DCT (Eq. 1 and 2), before any blur."""
    coefficients = scipy.fft.dctn(
        skimage.color.rgb2lab(_thumbnail(image) / np.float64(255)), axes=(0, 1), norm="ortho"
    )
    signs = np.sign(coefficients) * (np.abs(coefficients) > _NOISE)
    if not signs.reshape(-1, 3)[1:].any():
        return np.zeros(signs.shape[:2], np.float32)
    return np.square(scipy.fft.idctn(signs, axes=(0, 1), norm="ortho")).mean(axis=2, dtype=np.float32)


def saliency_map(energy: Array, sigma: float) -> Array:
    """Blur the energy and stretch it to [0, 1]."""
    if not 0 < sigma <= MAX_SIGMA:
        raise SettingError(f"sigma is a share of the width, above 0 and at most {MAX_SIGMA:g}, not {sigma}")
    blurred = _blur_matrix(len(energy), sigma) @ energy @ _blur_matrix(WIDTH, sigma).T
    blurred -= blurred.min()
    return blurred / blurred.max() if blurred.any() else blurred


def _thumbnail(image: Array) -> Array:
    height, width = image.shape[:2]
    rows = min(math.ceil(height * WIDTH / width), _MAX_HEIGHT)
    across = max(1, width // _WIDE)
    down = max(across, height // (4 * _MAX_HEIGHT))
    scale = min(WIDTH / width, _MAX_HEIGHT / height)
    if down > 1:
        image = np.asarray(Image.fromarray(image).reduce((across, down)))
    return resize_separably(
        image,
        cubic_matrix(image.shape[0], rows, scale * down, "matlab"),
        cubic_matrix(image.shape[1], WIDTH, WIDTH / width * across, "matlab"),
    ).clip(0, 255)


@lru_cache(maxsize=128)
def _blur_matrix(length: int, sigma: float) -> Array:
    """MATLAB's Gaussian: four deviations wide, off centre if that is even, and zero outside the map.

    The zero border is a bias toward the centre, on which AutoBlur's choice of sigma depends.
    """
    deviation = WIDTH * sigma
    taps = max(1, math.floor(4 * deviation + 0.5))
    tap = np.arange(length) - np.arange(length)[:, None] + (taps - 1) // 2
    weights = np.exp(-0.5 * ((tap - (taps - 1) / 2) / deviation) ** 2)
    return np.where((tap >= 0) & (tap < taps), weights, 0).astype(np.float32)
