"""Mean shift segmentation (Comaniciu and Meer, 2002) as EDISON does it, without its edge weights."""

import math

import numpy as np

from foveate.arrays import Array
from foveate.errors import SettingError
from foveate.papers.shared.fusion import fuse_regions
from foveate.papers.shared.modes import find_modes
from foveate.photos.images import read_image
from foveate.photos.sources import Source

_XYZ = np.array([[0.4125, 0.3576, 0.1804], [0.2125, 0.7154, 0.0721], [0.0193, 0.1192, 0.9502]], np.float32)
_WHITE_U, _WHITE_V = 0.19784978, 0.46834508


def mean_shift(
    image: Source,
    spatial_bandwidth: float = 30,
    range_bandwidth: float = 5,
    min_size: int = 40,
    *,
    exact: bool = False,
) -> Array:
    """Divide an image into regions of even colour.

    Parameters
    ----------
    image
        Anything that `read_image` takes.
    spatial_bandwidth
        The window's radius in pixels. Raising it smooths over wider areas, and takes longer.
    range_bandwidth
        The window's radius in L*u*v* units. Raising it gives fewer, larger regions.
    min_size
        Regions of fewer pixels join the neighbour nearest in colour.
    exact
        Follow every pixel all the way to its mode. By default a pixel stops when it comes close
        to the path of an earlier one, and takes that one's mode.

    Returns
    -------
    Int32 labels of shape (height, width), numbered from 0 in the order in which rows meet them.
    """
    for name, value in (("spatial_bandwidth", spatial_bandwidth), ("range_bandwidth", range_bandwidth)):
        if not 0 < value < math.inf:
            raise SettingError(f"{name} must be a number above 0, not {value!r}")
    if not min_size >= 0:
        raise SettingError(f"min_size must be 0 or more pixels, not {min_size!r}")
    modes = find_modes(to_luv(read_image(image)), spatial_bandwidth, range_bandwidth, exact=exact)
    return fuse_regions(modes, range_bandwidth, min_size)


def to_luv(rgb: Array) -> Array:
    """EDISON's L*u*v*, which does not undo the gamma of its input. Float32 (height, width, 3)."""
    x, y, z = (_XYZ / np.float32(255)) @ rgb.reshape(-1, 3).T.astype(np.float32)
    lightness = np.where(y > 0.008856, 116 * np.cbrt(y) - 16, 903.3 * y)
    denominator = np.maximum(x + 15 * y + 3 * z, 1e-12)
    u, v = (
        13 * lightness * (4 * x / denominator - _WHITE_U),
        13 * lightness * (9 * y / denominator - _WHITE_V),
    )
    return np.stack([lightness, u, v], axis=1).reshape(rgb.shape)
